// What goes wrong only on Windows: zlibwapi.dll, and Microsoft's C++ runtime.
#ifndef ONGPU_DIAGNOSE_WINDOWS_H
#define ONGPU_DIAGNOSE_WINDOWS_H

#include "diagnose/diagnose.h"

// True for the faults that rule_zlib reports.
bool fault_is_about_zlib(const Fault *fault);
void rule_zlib(const Facts *facts, Findings *findings);

void fix_cxx_runtime_dll(const Facts *facts, Finding *finding);
void rule_cxx_runtime_dll(const Facts *facts, Findings *findings);

#endif
