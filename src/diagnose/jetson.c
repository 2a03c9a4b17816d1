// A Jetson's driver and libraries all come from JetPack, so no desktop advice applies.
#include "base/path.h"
#include "base/quote.h"
#include "diagnose/arm.h"
#include "diagnose/builds.h"
#include "diagnose/fixes.h"
#include "diagnose/rules.h"
#include "finding/commands.h"

static const char LIBCUDA[] = "libcuda.so.1";

const char *jetpack_title(Arena *arena, const Host *host) {
    return host->jetpack->name
               ? SAY(arena, MSG_NAME_AND_VERSION, "JetPack", host->jetpack->name)
               : SAY(arena, MSG_JETSON_LINUX, str_number(arena, host->jetson_release));
}

static const Library *libcuda_among(const Facts *facts, bool compat) {
    EACH (copy, facts->inventory) {
        if (str_equal(path_name((*copy)->path), LIBCUDA) && !(*copy)->stub &&
            (*copy)->compat == compat && !(*copy)->version.count)
            return *copy;
    }
    return NULL;
}

// Jetson's own is libcuda.so.1.1; every other driver's is named for its version.
static JetsonFault foreign_driver(const Facts *facts, const Library *library) {
    Arena *arena = facts->arena;
    const char *drop = command_drop_library_path(arena, facts->variables, library->folder);
    return (JetsonFault){
        CODE_DRIVER_LIBRARY_SHADOWED,
        strings_of(arena, LIBCUDA),
        text_of(MSG_LIBCUDA_SHADOWED),
        SAY(arena, MSG_LIBCUDA_NOT_FOR_JETSON, library->path, library->version_text),
        drop ? SAY(arena, MSG_FIX_DROP_FOLDER, library->folder)
             : SAY(arena, MSG_FIX_REMOVE_DESKTOP_DRIVER,
                   library->owner ? library->owner->name : library->path),
        drop};
}

JetsonFault jetson_driver_fault(const Facts *facts) {
    Arena *arena = facts->arena;
    const Host *host = facts->host;
    const UsedLibrary *driver = &facts->trace->driver;
    if (!host->jetson_release || host->assumed || host->hidden)
        return (JetsonFault){0};
    bool absent = driver->via == VIA_ASSUMED && !libcuda_among(facts, false);
    if (host->container && (absent || host->absent_devices.count)) {
        Strings missing = absent ? strings_of(arena, LIBCUDA) : host->absent_devices;
        return (JetsonFault){CODE_GPU_NOT_EXPOSED, missing, text_of(MSG_CONTAINER_WITHOUT_GPU),
                             SAY(arena, MSG_JETSON_CONTAINER_LACKS, text_list(arena, missing)),
                             text_of(MSG_FIX_JETSON_CONTAINER)};
    }
    if (host->denied_devices.count)
        return (JetsonFault){
            CODE_GPU_NOT_EXPOSED,
            host->denied_devices,
            text_of(MSG_DEVICES_UNUSABLE),
            SAY(arena, MSG_DEVICES_DENIED, text_list(arena, host->denied_devices)),
            text_of(host->container ? MSG_FIX_JETSON_CONTAINER_GROUP : MSG_FIX_DEVICE_GROUP),
            host->container ? NULL : "sudo usermod -aG video \"$USER\""};
    if (absent)
        return (JetsonFault){CODE_DRIVER_MISSING, strings_of(arena, LIBCUDA),
                             text_of(MSG_NO_LIBCUDA), .advice = text_of(MSG_FIX_JETSON_DRIVER),
                             "sudo apt-get install --reinstall nvidia-l4t-cuda"};
    const Library *library = driver->library;
    if (library && library->version.count && !library->stub && jetson_needs_own_builds(host) &&
        arm_kind_of_library(library) != ARM_JETSON)
        return foreign_driver(facts, library);
    return (JetsonFault){0};
}

static void advise_newer_cuda(const Facts *facts, Finding *finding, int wanted) {
    Arena *arena = facts->arena;
    const char *compat = facts->host->jetpack->compat_cuda;
    const JetsonChip *chip = jetson_chip_of(oldest_visible_sm(facts));
    const Library *copy = libcuda_among(facts, true);
    if (wanted <= version_parse(compat).part[0]) {
        finding_fix(arena, finding, SAY(arena, MSG_FIX_JETSON_COMPAT, compat),
                    copy ? NULL
                         : str_format(arena, "sudo apt-get install cuda-compat-%s",
                                      str_replace(arena, compat, ".", "-")));
        const char *folder =
            copy ? copy->folder : str_format(arena, "/usr/local/cuda-%s/compat", compat);
        finding_fix(arena, finding, NULL,
                    command_prepend_library_path(arena, strings_of(arena, folder)));
    } else if (chip && !chip->last_release) {
        finding_fix(arena, finding, SAY(arena, MSG_FIX_NEWER_JETPACK, str_number(arena, wanted)),
                    NULL);
    }
}

void rule_jetpack_age(const Facts *facts, Findings *findings) {
    Arena *arena = facts->arena;
    const Trace *trace = facts->trace;
    const Library *libcuda = trace->driver.library;
    int supported = facts->host->cuda.part[0], wanted = trace->cuda.part[0];
    if (!supported || wanted <= supported || (libcuda && libcuda->compat))
        return;
    Finding *finding = finding_add(
        arena, findings, CODE_DRIVER_TOO_OLD, trace->without_gpu,
        SAY(arena, MSG_JETSON_TOO_OLD, trace->title, str_number(arena, wanted),
            str_number(arena, facts->host->jetson_release), str_number(arena, supported)));
    finding_subject(arena, finding, "driver");
    advise_newer_cuda(facts, finding, wanted);
    fix_other_build(facts, finding, MSG_FIX_BUILD_FOR_JETPACK_CUDA, supported);
}

// JetPack's package for a library; NULL where it has another major, or none.
static const char *jetpack_package(const Facts *facts, const char *soname) {
    const JetPack *jetpack = facts->host->jetpack;
    Product product = family_of(soname)->product;
    int major = so_version(soname).part[0], cuda = facts->trace->cuda.part[0];
    if (cuda && cuda != facts->host->cuda.part[0])
        return NULL;
    const char *own = product == PRODUCT_CUDNN ? jetpack->cudnn : jetpack->tensorrt;
    bool same_major = !own || !major || version_parse(own).part[0] == major;
    if (product == PRODUCT_CUDNN && same_major && major)
        return str_format(facts->arena, "nvidia-cudnn%d", major);
    return product == PRODUCT_TOOLKIT                  ? "nvidia-cuda"
           : product == PRODUCT_TENSORRT && same_major ? "nvidia-tensorrt"
                                                       : NULL;
}

void jetson_advise_libraries(const Facts *facts, Finding *finding, Strings sonames) {
    Arena *arena = facts->arena;
    const JetPack *jetpack = facts->host->jetpack;
    const char *title = jetpack_title(arena, facts->host);
    Strings packages = {0}, others = {0};
    bool of_other_jetpack = false;
    EACH (soname, sonames) {
        const char *package = jetpack_package(facts, *soname);
        strings_add(arena, package ? &packages : &others, package ? package : *soname);
        of_other_jetpack |= !package && family_of(*soname)->product != PRODUCT_ADD_ON;
    }
    if (packages.count)
        finding_fix(arena, finding, SAY(arena, MSG_FIX_JETPACK_PACKAGES, title),
                    str_format(arena, "sudo apt-get install %s", quote_words(arena, packages)));
    if (of_other_jetpack && jetpack->cudnn)
        finding_evidence(
            arena, finding,
            SAY(arena, MSG_JETPACK_HOLDS, title, jetpack->cuda, jetpack->cudnn, jetpack->tensorrt));
    if (of_other_jetpack && facts->trace->component && facts->python)
        arm_advise_own_build(facts, finding);
    else if (others.count)
        finding_fix(arena, finding,
                    SAY(arena, MSG_FIX_JETSON_ARCHIVE, text_short_list(arena, others)), NULL);
}
