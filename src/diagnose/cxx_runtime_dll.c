// Microsoft's C++ runtime, which Python itself brings only a part of.
#include "base/path.h"
#include "binary/pe.h"
#include "diagnose/windows.h"

// From this release on a std::mutex is set up by the compiler, in a way that older DLLs crash on.
static const char CONSTANT_MUTEX[] = "14.40";

void fix_cxx_runtime_dll(const Facts *facts, Finding *finding) {
    finding_fix(facts->arena, finding, text_of(MSG_FIX_VC_RUNTIME),
                "winget install --id \"Microsoft.VCRedist.2015+.x64\"");
}

static bool has_constant_mutexes(const Pe *pe) {
    bool locks = false, initialises = false;
    EACH (import, pe->imports) {
        EACH (symbol, import->symbols) {
            locks |= str_equal(symbol->name, "_Mtx_lock");
            initialises |= str_equal(symbol->name, "_Mtx_init_in_situ");
        }
    }
    return locks && !initialises && version_at_least(pe->linker, CONSTANT_MUTEX);
}

// Whether a mutex is ever locked depends on the run, so the verdict is left open.
void rule_cxx_runtime_dll(const Facts *facts, Findings *findings) {
    Arena *arena = facts->arena;
    const Process *process = facts->trace->process;
    const Object *runtime = process ? process_find(process, "msvcp140.dll") : NULL;
    const Pe *pe = runtime && runtime->binary ? runtime->binary->pe : NULL;
    if (!pe || pe->from_wine || !version_below(pe->version.file, CONSTANT_MUTEX))
        return;
    EACH (object, process->loaded) {
        if (!(*object)->binary || !has_constant_mutexes((*object)->binary->pe))
            continue;
        const char *needer = path_name((*object)->path);
        Finding *finding = finding_add(arena, findings, CODE_CXX_RUNTIME_TOO_OLD,
                                       (Effect){STAGE_IMPORT, VERDICT_UNKNOWN},
                                       SAY(arena, MSG_VC_RUNTIME_OLD, needer, CONSTANT_MUTEX));
        finding_subject(arena, finding, "msvcp140.dll");
        finding_evidence(arena, finding,
                         SAY(arena, MSG_VC_RUNTIME_LOADED, runtime->path,
                             version_text(arena, version_head(pe->version.file, 2))));
        fix_cxx_runtime_dll(facts, finding);
        finding_fix(arena, finding, text_of(MSG_FIX_VC_RUNTIME_COPY), NULL);
        return;
    }
}
