#include "recipes/torch/dlls.h"

#include "base/path.h"
#include "loader/windows.h"

static Strings torch_dll_folders(const Replay *replay) {
    Arena *arena = replay->arena;
    const Survey *survey = replay->survey;
    Strings folders = strings_of(arena, replay_path(replay, "lib"));
    strings_add(arena, &folders, path_join(arena, survey->python->prefix, "Library/bin"));
    strings_add(arena, &folders, path_join(arena, survey->python->base_prefix, "Library/bin"));
    bool has_runtime = false;
    EACH (folder, folders)
        has_runtime |= source_glob(survey->source, *folder, "cudart64*.dll").count > 0;
    Version cuda = replay->trace->cuda;
    if (has_runtime || cuda.count < 2)
        return folders;
    const char *toolkit =
        survey_folder(survey, str_format(arena, "CUDA_PATH_V%d_%d", cuda.part[0], cuda.part[1]));
    const char *programs = survey_folder(survey, "ProgramFiles");
    if (!toolkit && programs)
        toolkit = str_format(arena, "%s/NVIDIA GPU Computing Toolkit/CUDA/v%d.%d", programs,
                             cuda.part[0], cuda.part[1]);
    if (toolkit)
        PUSH(arena, folders, path_join(arena, toolkit, "bin"));
    return folders;
}

void torch_load_dlls(Replay *replay) {
    Strings folders = torch_dll_folders(replay);
    replay_add_dll_folders(replay, folders);
    Strings files = source_glob(replay->survey->source, folders.items[0], "*.dll");
    bool extended = false;
    EACH (file, files) {
        if (replay_try(replay, replay_ctypes(replay), *file, 0))
            continue;
        // Its second try goes by PATH, with its folders in front.
        for (size_t i = folders.count; !extended && i-- > 0;)
            process_prepend_path(replay->process, folders.items[i]);
        extended = true;
        replay_require(replay, NULL, *file, 0, IMPORT_FAILS);
    }
}
