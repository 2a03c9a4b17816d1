#include "python/windows_python.h"

#include "base/path.h"
#include "base/variables.h"
#include "machine/places.h"
#include "source/settings.h"

// ComfyUI's, WinPython's and those of other portable applications. The likeliest first.
static const char BUNDLED[] = "python_embeded python_embedded python python-3* runtime "
                              "system/python installer_files/env WPy*/python WPy*/python-3* "
                              "*/python_embeded";

static const struct {
    const char *variable, *patterns;
} USUAL_PLACES[] = {
    {"LOCALAPPDATA", "Programs/Python/Python3* Python/pythoncore-* miniconda3 miniconda3/envs/* "
                     "anaconda3 anaconda3/envs/* pypoetry/Cache/virtualenvs/* pipx/pipx/venvs/*"},
    {"APPDATA", "uv/tools/* mamba/envs/*"},
    {"USERPROFILE", "Envs/* .pyenv/pyenv-win/versions/*"},
    {"ProgramFiles", "Python3*"},
    {"ProgramData", "miniconda3 miniconda3/envs/* anaconda3 anaconda3/envs/* miniforge3 "
                    "miniforge3/envs/*"},
};

// conda's Python registers these with AddDllDirectory as it starts.
static const char CONDA_DLL_FOLDERS[] =
    "Library/mingw-w64/bin Library/usr/bin Library/bin Scripts bin";

const char *windows_bundled_interpreter(const Source *source, const char *folder) {
    Strings patterns = str_words(source->arena, BUNDLED, " ");
    EACH (pattern, patterns) {
        Strings found =
            source_glob(source, folder, path_join(source->arena, *pattern, "python.exe"));
        if (found.count)
            return found.items[found.count - 1];
    }
    return NULL;
}

Strings windows_python_places(const Source *source, Strings variables) {
    Strings folders = {0};
    for (size_t i = 0; i < COUNT_OF(USUAL_PLACES); i++) {
        Strings found =
            places_below(source, places_folder(source, variables, USUAL_PLACES[i].variable, true),
                         USUAL_PLACES[i].patterns);
        EACH (folder, found)
            PUSH(source->arena, folders, *folder);
    }
    return folders;
}

// "310" from python310.dll, "313t" from python313t.dll; NULL where the folder has no such DLL.
static const char *tag_in(const Source *source, const char *folder, bool free_threaded) {
    Strings files = source_glob_any_case(source, folder, "python3*.dll");
    EACH (file, files) {
        const char *tag = str_until(source->arena, path_name(*file) + strlen("python"), ".");
        size_t digits = strspn(tag, "0123456789");
        if (digits >= 2 && digits <= 3 && str_equal(tag + digits, free_threaded ? "t" : ""))
            return tag;
    }
    return NULL;
}

static Version version_of_installation(const Source *source, const char *base, const char *settings,
                                       bool free_threaded) {
    const char *tag = tag_in(source, base, free_threaded);
    if (tag)
        return version_of(3, version_parse(tag + 1).part[0]);
    const char *stated = setting_in(source->arena, settings, "version", '=');
    stated = stated ? stated : setting_in(source->arena, settings, "version_info", '=');
    return version_head(version_parse(stated), 2);
}

static PythonKind kind_of_base(const Source *source, const Python *python) {
    const char *above = path_parent(source->arena, python->prefix);
    if (python->path_file)
        return PYTHON_EMBEDDED;
    if (source_glob_any_case(source, above, "WinPython*.exe").count ||
        source_glob_any_case(source, above, "settings/winpython.ini").count)
        return PYTHON_WINPYTHON;
    return PYTHON_SYSTEM;
}

bool windows_python_locate(const Source *source, Strings variables, const char *settings,
                           Python *python) {
    Arena *arena = source->arena;
    const char *folder = path_parent(arena, python->interpreter);
    const char *stated = setting_in(arena, settings, "home", '=');
    const char *home = places_path(source, variables, stated, true);
    // A venv's python.exe only starts its base's, and that is the process that loads the DLLs.
    const char *base = home ? home : folder;
    bool free_threaded = str_ends(python->interpreter, "t.exe");
    python->windows = true;
    python->version = version_of_installation(source, base, settings, free_threaded);
    if (python->version.count < 2)
        return false;
    python->folder_name = str_format(arena, "python%s%s", version_text(arena, python->version),
                                     free_threaded ? "t" : "");
    python->process_image = home     ? path_join(arena, base, "python.exe")
                            : stated ? ""
                                     : python->interpreter;
    Strings path_files = source_glob_any_case(source, base, "python*._pth");
    python->path_file = path_files.count && !settings ? path_files.items[0] : NULL;
    const char *chosen =
        python->path_file ? NULL : places_folder(source, variables, "PYTHONHOME", true);
    python->base_prefix = chosen ? chosen : base;
    bool in_scripts = !source_exists(source, path_join(arena, folder, "pyvenv.cfg"));
    python->prefix = !settings    ? python->base_prefix
                     : in_scripts ? path_parent(arena, folder)
                                  : folder;
    const char *library = source_match_case(source, path_join(arena, python->base_prefix, "Lib"));
    python->standard_library =
        source_exists(source, path_join(arena, library, "os.py")) ? library : NULL;
    python->install_folder =
        source_match_case(source, path_join(arena, python->prefix, "Lib/site-packages"));
    python->kind = kind_of_base(source, python);
    if (source_is_folder(source, path_join(arena, base, "conda-meta")))
        python->dll_folders = places_below(source, base, CONDA_DLL_FOLDERS);
    return true;
}
