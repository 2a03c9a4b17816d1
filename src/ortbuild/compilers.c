#include "ortbuild/compilers.h"

#include "base/path.h"

#include <string.h>

typedef struct {
    const char *title, *machine;
    const char *mark, *option; // what shows in the source's CMake files, and what it then passes
    const char *instruction;
    int gcc;       // the first that has it
    bool optional; // the source does without where the compiler lacks the option
    const char *binutils;
} Extension;

// clang-format off
static const Extension EXTENSIONS[] = {
    {"BFLOAT16", "aarch64", "+bf16",     "-march=armv8.2-a+bf16",    "bfmmla v0.4s, v1.8h, v2.8h",    10, false, "2.34"},
    {"I8MM",     "aarch64", "+i8mm",     "-march=armv8.2-a+i8mm",    "smmla v0.4s, v1.16b, v2.16b",   10, false, "2.34"},
    {"FP16",     "aarch64", "+fp16",     "-march=armv8.2-a+fp16",    "fmla v0.8h, v1.8h, v2.8h",      7,  false, "2.28"},
    {"DOTPROD",  "aarch64", "+dotprod",  "-march=armv8.2-a+dotprod", "sdot v0.4s, v1.16b, v2.16b",    8,  false, "2.30"},
    {"AVX-VNNI", "x86_64",  "-mavxvnni", "-mavxvnni",                "{vex} vpdpbusd %ymm0, %ymm1, %ymm2", 11, true, "2.36"},
};
// clang-format on

static const char IDENTITY[] = "#if defined __clang__\n"
                               "ongpu clang __clang_major__ __clang_minor__ __clang_patchlevel__\n"
                               "#elif defined __GNUC__\n"
                               "ongpu gcc __GNUC__ __GNUC_MINOR__ __GNUC_PATCHLEVEL__\n"
                               "#endif\n";

static const char *c_compiler_beside(const Trials *trials, const char *cxx) {
    static const char *const NAMES[][2] = {{"clang++", "clang"}, {"g++", "gcc"}, {"c++", "cc"}};
    Arena *arena = trials->arena;
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        if (str_contains(path_name(cxx), NAMES[i][0]))
            return trial_program(
                trials, path_join(arena, path_parent(arena, cxx),
                                  str_replace(arena, path_name(cxx), NAMES[i][0], NAMES[i][1])));
    }
    return NULL;
}

static const HostCompiler *describe(Trials *trials, const char *cc, const char *cxx) {
    Arena *arena = trials->arena;
    if (!cc || !cxx)
        return NULL;
    SubprocessResult identity = trial_command(
        trials, WORDS(arena, cxx, "-E", "-P", trial_file(trials, "identity.cc", IDENTITY)));
    Strings words = str_words(arena, str_after(identity.output, "ongpu "), " \n");
    if (identity.status || words.count < 4)
        return NULL;
    HostCompiler *compiler = NEW(arena, HostCompiler);
    const char *version =
        str_format(arena, "%s.%s.%s", words.items[1], words.items[2], words.items[3]);
    *compiler = (HostCompiler){
        cc,
        cxx,
        str_format(arena, "%s %s", words.items[0], version),
        str_until(arena, trial_command(trials, WORDS(arena, cxx, "-dumpmachine")).output, "-\n"),
        version_parse(version),
        str_equal(words.items[0], "gcc")};
    return compiler;
}

// CXX may hold a launcher and options, as in "ccache g++ -m64".
static const char *program_in_variable(const Trials *trials, const char *name) {
    const char *value = trial_variable(trials, name), *program = NULL;
    if (!value || trial_program(trials, value))
        return value;
    Strings words = str_words(trials->arena, value, " ");
    for (size_t i = 0; i < words.count && *words.items[i] != '-'; i++)
        program = words.items[i];
    return program;
}

static Strings installed_compilers(const Trials *trials) {
    static const char *const PATTERNS[] = {"g++", "c++", "g++-*", "clang++", "clang++-*"};
    Strings paths = {0};
    for (size_t i = 0; i < COUNT_OF(PATTERNS); i++) {
        Strings found = trial_programs(trials, PATTERNS[i]);
        EACH (path, found)
            PUSH(trials->arena, paths, *path);
    }
    Strings toolsets = source_glob(trials->source, "/opt/rh", "*/root/usr/bin/g++");
    EACH (path, toolsets)
        PUSH(trials->arena, paths, *path);
    return paths;
}

HostCompilers compilers_find(Trials *trials, Findings *findings) {
    Arena *arena = trials->arena;
    const BuildRequest *request = trials->request;
    const char *cxx = request->cxx ? request->cxx : program_in_variable(trials, "CXX");
    const char *cc = request->cc || request->cxx ? request->cc : program_in_variable(trials, "CC");
    Strings paths = cxx ? WORDS(arena, trial_program(trials, cxx)) : installed_compilers(trials);
    HostCompilers compilers = {0};
    Map seen = {0};
    EACH (path, paths) {
        const char *real = source_real_path(trials->source, *path);
        // ccache's links lead to a compiler that comes later on PATH.
        if (!real || (!cxx && str_ends(real, "ccache")) || !map_add(arena, &seen, real))
            continue;
        const HostCompiler *compiler =
            describe(trials,
                     cc && (cxx || request->cc) ? trial_program(trials, cc)
                                                : c_compiler_beside(trials, *path),
                     *path);
        if (compiler)
            PUSH(arena, compilers, compiler);
    }
    if (!compilers.count) {
        Finding *finding = build_error(arena, findings, CODE_BUILD_TOOL_MISSING, "g++",
                                       cxx ? SAY(arena, MSG_BUILD_BAD_COMPILER, cxx)
                                           : text_of(MSG_BUILD_NO_COMPILER));
        finding_fix(arena, finding, text_of(MSG_BUILD_INSTALL_IT), "sudo apt install gcc g++");
    }
    return compilers;
}

static bool is_used(const Extension *extension, const HostCompiler *compiler,
                    const BuildNeeds *needs) {
    return str_equal(extension->machine, compiler->machine) &&
           str_contains(needs->instructions, extension->mark);
}

static SubprocessResult compile(Trials *trials, const char *program, const char *option,
                                const char *file) {
    return trial_command(trials, WORDS(trials->arena, program, option, "-c", file, "-o",
                                       trial_file(trials, "trial.o", NULL)));
}

// The compiler proper takes the option or not; only an instruction reaches the assembler.
static SubprocessResult try_extension(Trials *trials, const HostCompiler *compiler,
                                      const Extension *extension, bool *assembler) {
    Arena *arena = trials->arena;
    SubprocessResult result =
        trial_command(trials, WORDS(arena, compiler->cxx, extension->option, "-fsyntax-only",
                                    trial_file(trials, "empty.cc", "int ongpu;\n")));
    *assembler = !result.status;
    if (result.status)
        return extension->optional ? (SubprocessResult){0} : result;
    const char *file = trial_file(trials, str_format(arena, "%s.c", extension->title),
                                  str_format(arena, "__asm__(\"%s\");\n", extension->instruction));
    result = compile(trials, compiler->cc, extension->option, file);
    *assembler = str_contains(result.errors, "Assembler messages");
    return extension->optional && !*assembler ? (SubprocessResult){0} : result;
}

static void try_extensions(Trials *trials, const HostCompiler *compiler, const BuildNeeds *needs,
                           Findings *faults) {
    Arena *arena = trials->arena;
    struct {
        Strings titles, complaints;
        const char *binutils;
    } lacks[2] = {0}; // by whether the assembler is at fault
    for (const Extension *each = EXTENSIONS; each < EXTENSIONS + COUNT_OF(EXTENSIONS); each++) {
        bool assembler = false;
        SubprocessResult result = is_used(each, compiler, needs)
                                      ? try_extension(trials, compiler, each, &assembler)
                                      : (SubprocessResult){0};
        if (!result.status)
            continue;
        PUSH(arena, lacks[assembler].titles, each->title);
        strings_add(arena, &lacks[assembler].complaints, trial_complaint(arena, result));
        if (!lacks[assembler].binutils)
            lacks[assembler].binutils = each->binutils;
    }
    for (size_t assembler = 0; assembler < 2; assembler++) {
        if (!lacks[assembler].titles.count)
            continue;
        Finding *finding = build_error(
            arena, faults, CODE_BUILD_COMPILER_UNSUPPORTED,
            assembler ? "binutils" : compiler->title,
            SAY(arena, assembler ? MSG_BUILD_ASSEMBLER_LACKS : MSG_BUILD_COMPILER_LACKS,
                compiler->title, text_list(arena, lacks[assembler].titles), needs->version));
        finding->evidence = lacks[assembler].complaints;
        if (assembler)
            finding_fix(arena, finding, SAY(arena, MSG_BUILD_GET_BINUTILS, lacks[1].binutils),
                        NULL);
    }
}

// Links too: a clang without its libstdc++ and a gcc without its libc-dev fail only here.
static SubprocessResult try_standard(Trials *trials, const HostCompiler *compiler, int standard) {
    static const char PROGRAM[] = "#include <optional>\n"
                                  "#if __cplusplus > 201703L\n#include <span>\n#endif\n"
                                  "int main() { return *std::optional<int>(0); }\n";
    Arena *arena = trials->arena;
    return trial_command(trials,
                         WORDS(arena, compiler->cxx, str_format(arena, "-std=c++%d", standard),
                               trial_file(trials, "standard.cc", PROGRAM), "-o",
                               trial_file(trials, "trial", NULL)));
}

Findings compiler_faults(Trials *trials, const HostCompiler *compiler, const BuildNeeds *needs) {
    Arena *arena = trials->arena;
    Findings faults = {0};
    bool too_old = compiler->gnu && needs->gcc && version_below(compiler->version, needs->gcc);
    if (too_old)
        build_error(arena, &faults, CODE_BUILD_COMPILER_UNSUPPORTED, compiler->title,
                    SAY(arena, MSG_BUILD_TOO_OLD, needs->version, "gcc", needs->gcc, compiler->cxx,
                        version_text(arena, compiler->version)));
    SubprocessResult result =
        too_old ? (SubprocessResult){0} : try_standard(trials, compiler, needs->cxx_standard);
    if (result.status)
        finding_evidence(arena,
                         build_error(arena, &faults, CODE_BUILD_COMPILER_UNSUPPORTED,
                                     compiler->title,
                                     SAY(arena, MSG_BUILD_NO_STANDARD, compiler->title,
                                         str_number(arena, needs->cxx_standard))),
                         trial_complaint(arena, result));
    try_extensions(trials, compiler, needs, &faults);
    return faults;
}

int compiler_oldest_gcc(const HostCompiler *compiler, const BuildNeeds *needs) {
    int oldest = needs->cxx_standard >= 20 ? 10 : 8, stated = version_parse(needs->gcc).part[0];
    oldest = stated > oldest ? stated : oldest;
    for (const Extension *each = EXTENSIONS; each < EXTENSIONS + COUNT_OF(EXTENSIONS); each++) {
        if (is_used(each, compiler, needs) && !each->optional && each->gcc > oldest)
            oldest = each->gcc;
    }
    return oldest;
}
