#include "observe/verify/plan_trtexec.h"

#include "base/path.h"
#include "base/variables.h"
#include "machine/shims.h"
#include "observe/verify/scratch.h"

enum { TRTEXEC_SECONDS = 300 };

// From the library's folder: a tarball's two layouts, then a deb's two.
static const char PLACES[] = "../bin ../../../bin ../../src/tensorrt/bin ../../bin";
static const char ONE_RUN[] = "--iterations=1 --duration=0 --warmUp=0";

static const char *find_trtexec(const Setting *setting, const Library *library) {
    Arena *arena = setting->arena;
    const Source *source = &setting->session->source;
    Strings places = str_words(arena, PLACES, " ");
    EACH (place, places) {
        const char *path = str_format(arena, "%s/%s/trtexec", library->folder, *place);
        if (source_is_file(source, path) && source_info(source, path).executable)
            return source_tidy_path(source, path);
    }
    return command_on_path(source, variable(setting->session->variables, "PATH"), "trtexec", NULL);
}

static void set_command(const Setting *setting, Probe *probe, const char *program,
                        const Library *library) {
    Arena *arena = setting->arena;
    probe->scores_file = scratch_path(setting, str_format(arena, "scores-%d.json", probe->gpu));
    Strings words = strings_of(arena, program), one_run = str_words(arena, ONE_RUN, " ");
    PUSH(arena, words, str_format(arena, "--onnx=%s", scratch_path(setting, "digit.onnx")));
    PUSH(arena, words,
         str_format(arena, "--loadInputs=image:%s", scratch_path(setting, SCRATCH_DIGIT)));
    PUSH(arena, words, str_format(arena, "--exportOutput=%s", probe->scores_file));
    PUSH(arena, words, str_format(arena, "--device=%d", probe->gpu));
    EACH (word, one_run)
        PUSH(arena, words, *word);
    if (version_below(library->version, "8"))
        PUSH(arena, words, "--explicitBatch");
    probe_set_command(setting, probe, words, TRTEXEC_SECONDS);
    probe_log_loader(setting, probe);

    // trtexec has no search path of its own, and must get the library that the target does.
    const char *earlier = variable_nonempty(setting->session->variables, "LD_LIBRARY_PATH");
    PUSH(arena, probe->process.variables,
         str_format(arena, "LD_LIBRARY_PATH=%s%s%s", earlier ? earlier : "", earlier ? ":" : "",
                    library->folder));
}

void plan_trtexec(const Setting *setting, const Stacks *stacks, int gpu, Probes *probes) {
    Arena *arena = setting->arena;
    EACH (stack, stacks->stacks) {
        const UsedLibrary *used = stack_library(arena, stack, "libnvinfer");
        if (!used || !used->library || (stack->framework && stack->trace->component->module))
            continue;
        Probe *probe = probe_add(setting, probes, KIND_PROGRAM, "trtexec",
                                 SAY(arena, MSG_VERIFY_TRTEXEC, used->library->version_text));
        probe->gpu = gpu;
        probe->suspects = stack->findings;
        PUSH(arena, probe->libraries, *used);
        const char *program = find_trtexec(setting, used->library);
        if (program) {
            probe->tasks = strings_of(arena, "digit");
            set_command(setting, probe, program, used->library);
        } else {
            probe->detail = SAY(arena, MSG_VERIFY_NOT_FOUND, "trtexec");
        }
        return;
    }
}
