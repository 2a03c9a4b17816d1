// Which package installed one of NVIDIA's libraries.
#ifndef ONGPU_INVENTORY_OWNERS_H
#define ONGPU_INVENTORY_OWNERS_H

#include "packages/packages.h"
#include "target/survey.h"

// NULL where no package of the target or of the system lists the file.
const Package *owner_of(Survey *survey, const char *real_path);

#endif
