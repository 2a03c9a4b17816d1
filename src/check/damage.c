#include "check/damage.h"

#include "base/path.h"
#include "components/files.h"
#include "finding/commands.h"

static void report_list(const Survey *survey, const BadList *list, Findings *findings) {
    Arena *arena = survey->arena;
    Finding *finding = finding_add(arena, findings, CODE_PACKAGE_CONFLICT, HARMLESS,
                                   SAY(arena, MSG_RECORD_DAMAGED, list->path, list->problem));
    finding_subject(arena, finding, list->package->name);
    finding_subject(arena, finding, list->path);
    finding_evidence(arena, finding, text_of(MSG_RECORD_DAMAGED_EVIDENCE));
    finding_fix(arena, finding, text_of(MSG_FIX_RECORD),
                command_overwrite(arena, survey->python, list->package));
}

static bool is_reported(Findings findings, const char *name) {
    EACH (finding, findings) {
        if (strings_contain((*finding)->subjects, name))
            return true;
    }
    return false;
}

static void report_file(Survey *survey, const CompiledFile *file, Findings *findings) {
    Arena *arena = survey->arena;
    const char *defect = describe_defect(arena, store_open(survey->store, file->path));
    Finding *finding = finding_add(arena, findings, CODE_LIBRARY_CORRUPT, HARMLESS,
                                   SAY(arena, MSG_FILE_DAMAGED, file->path, defect));
    finding_subject(arena, finding, path_name(file->path));
    const Package *package = file->holding->package;
    if (package)
        finding_fix(arena, finding, SAY(arena, MSG_FIX_REINSTALL_PACKAGE, package->name),
                    command_reinstall(arena, survey->python, package));
}

static void report_lost_files(const Survey *survey, const Holding *holding, Findings *findings) {
    Arena *arena = survey->arena;
    Strings lost = {0};
    EACH (file, holding->files) {
        if ((*file)->state == FILE_GONE && !is_reported(*findings, path_name((*file)->path)))
            PUSH(arena, lost, (*file)->path);
    }
    if (!lost.count || !holding->component || !holding->package || !holding->component->folder)
        return;
    const Package *package = holding->package;
    Finding *finding = finding_add(
        arena, findings, CODE_PACKAGE_CONFLICT, HARMLESS,
        SAY(arena, MSG_FILES_LOST, package_title(arena, package), text_short_list(arena, lost)));
    finding_subject(arena, finding, package->name);
    finding_fix(arena, finding, text_of(MSG_FIX_REINSTALL),
                command_reinstall(arena, survey->python, package));
}

void damage_report(Survey *survey, Findings *findings) {
    const FileIndex *index = file_index(survey);
    EACH (list, index->bad_lists)
        report_list(survey, list, findings);
    EACH (holding, index->holdings) {
        report_lost_files(survey, *holding, findings);
        EACH (file, (*holding)->files) {
            if ((*file)->state == FILE_DAMAGED && !is_reported(*findings, path_name((*file)->path)))
                report_file(survey, *file, findings);
        }
    }
}
