// The folders in which NVIDIA's DLLs lie on Windows.
#ifndef ONGPU_INVENTORY_WINDOWS_INVENTORY_H
#define ONGPU_INVENTORY_WINDOWS_INVENTORY_H

#include "target/survey.h"

// The target's own first, then its PATH, then what NVIDIA's installers have made.
Strings inventory_windows_folders(const Survey *survey, const Process *process);

#endif
