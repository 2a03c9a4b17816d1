#include "check/why_dlls.h"

#include "base/fold.h"
#include "base/path.h"
#include "check/verdict.h"
#include "loader/windows.h"
#include "python/python.h"

enum { FIRST_SAFE_PYTHON_MINOR = 8, NEWEST_PYTHON_MINOR = 20 };

// The graphics driver installs them in the system folder.
static const char DRIVER_DLLS[] = "nvcuda.dll nvml.dll nvapi64.dll nvcuvid.dll nvEncodeAPI64.dll "
                                  "OpenCL.dll vulkan-1.dll";

bool why_names_windows_file(Arena *arena, const char *name) {
    name = str_fold(arena, name);
    return str_ends(name, ".dll") || str_ends(name, ".pyd") || str_ends(name, ".exe");
}

const char *why_windows_path(const Survey *survey, const char *text) {
    const Source *source = survey->source;
    const char *path =
        source_exists(source, text) ? NULL : windows_path(source, survey->variables, text);
    return path ? path : source_absolute(source, text);
}

static LoaderSetup setup_for(const Survey *survey) {
    LoaderSetup setup = survey_loader_setup(survey);
    bool has_system = windows_system_folder(survey->source, survey->variables) != NULL;
    setup.assumed = str_words(survey->arena, has_system ? NULL : DRIVER_DLLS, " ");
    return setup;
}

Process *why_start_windows_python(const Survey *survey) {
    return verdict_start_windows_python(survey, setup_for(survey));
}

Process *why_start_windows(Survey *survey, const char *program, const char *file) {
    Arena *arena = survey->arena;
    LoaderSetup setup = setup_for(survey);
    if (program)
        return process_start(setup, program);
    // Whatever loads an extension module has loaded its Python before.
    PUSH(arena, setup.assumed, "python3.dll");
    for (int minor = 0; minor <= NEWEST_PYTHON_MINOR; minor++) {
        PUSH(arena, setup.assumed, str_format(arena, "python3%d.dll", minor));
        PUSH(arena, setup.assumed, str_format(arena, "python3%dt.dll", minor));
    }
    bool arm = store_open(survey->store, file)->machine == ELF_AARCH64;
    return process_start_blank_windows(setup, arm ? ELF_AARCH64 : ELF_X86_64,
                                       path_parent(arena, source_tidy_path(survey->source, file)));
}

const char *why_prepare_windows(const Survey *survey, Process *process, const WhyRequest *request) {
    const WindowsCalls *calls = &request->windows;
    EACH (folder, calls->added_folders) {
        const char *path = why_windows_path(survey, *folder);
        if (!process_add_dll_folder(process, path))
            return SAY(survey->arena, MSG_CANNOT_READ, path,
                       file_problem(source_info(survey->source, path).kind));
    }
    if (calls->set_folder)
        process_set_dll_folder(
            process, *calls->set_folder ? why_windows_path(survey, calls->set_folder) : "");
    if (calls->default_flags)
        process_set_default_folders(process, calls->default_flags);
    return NULL;
}

// Of the python3N.dll that the program imports; 0 where it is no Python.
static int python_minor(const Process *process) {
    const char *name = str_fold(process->arena, path_name(process->program->path));
    EACH (need, process->program->needs) {
        const char *library = str_fold(process->arena, (*need)->name);
        if (str_starts(name, "python") && str_starts(library, "python3"))
            return version_parse(str_after(library, "python3")).part[0];
    }
    return 0;
}

// An extension module is opened by `import`, and any other DLL by ctypes.
int why_windows_flags(const Survey *survey, const Process *process, const WhyRequest *request,
                      const char *file) {
    if (request->windows.has_flags)
        return request->windows.flags;
    if (!request->from)
        return OPEN_ALTERED_PATH;
    int minor = survey->python ? survey->python->version.part[1] : python_minor(process);
    if (!minor || request->caller)
        return 0;
    bool imported = str_ends(str_fold(survey->arena, file), ".pyd");
    if (minor >= FIRST_SAFE_PYTHON_MINOR)
        return OPEN_DEFAULT_FOLDERS | OPEN_DLL_FOLDER;
    return imported ? OPEN_ALTERED_PATH : 0;
}

void why_add_delay_loads(Process *process, Load *load) {
    Arena *arena = process->arena;
    for (size_t i = 0; i < load->added.count; i++) {
        Object *object = load->added.items[i];
        if (path_within(object->path, process->windows->folder))
            continue;
        const Load *later = process_open_delayed(process, object, NULL, OPEN_KEEP | OPEN_LAZY);
        EACH (request, later->requests)
            PUSH(arena, load->requests, *request);
        EACH (added, later->added)
            PUSH(arena, load->added, *added);
        EACH (problem, later->problems)
            PUSH(arena, load->problems, *problem);
    }
}

void why_note_assumptions(const Process *process, Findings *notes) {
    Arena *arena = process->arena;
    Strings names = {0};
    EACH (object, process->loaded) {
        const Request *request = (*object)->request;
        if (request && request->via == VIA_ASSUMED &&
            dll_kind(arena, request->name) != DLL_CXX_RUNTIME)
            PUSH(arena, names, request->name);
    }
    if (names.count)
        finding_note(arena, notes, CODE_LIBRARY_ASSUMED,
                     SAY(arena, MSG_DLLS_ASSUMED, text_short_list(arena, names)))
            ->subjects = names;
}
