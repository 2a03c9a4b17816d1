// A Jetson: its GPU is part of the chip, and its driver is part of Jetson Linux.
#ifndef ONGPU_MACHINE_JETSON_H
#define ONGPU_MACHINE_JETSON_H

#include "machine/host.h"

// Sets the host's release and JetPack where it is a Jetson, or is assumed to be one, and lists
// its GPU. Call it once the other GPUs are listed.
void jetson_survey(const Source *source, Host *host);
void jetson_read_devices(const Source *source, Host *host);
// True for a Jetson before JetPack 7, which cannot run NVIDIA's builds for Arm servers.
bool jetson_needs_own_builds(const Host *host);

typedef enum { ARM_EITHER, ARM_SERVER, ARM_JETSON } ArmKind;

// The kind of machine that this host is; ARM_EITHER where it is not known, or runs both builds.
ArmKind arm_kind_of_host(const Host *host);
// True for a part of Jetson Linux, such as libnvrm_gpu.so, which no other system has.
bool arm_is_jetson_library(const char *name);
// What an archive is built for, from its name or that of its top folder.
ArmKind arm_kind_of_archive(const char *name);

#endif
