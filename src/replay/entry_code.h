// The GPU side of the default reading, once a trace's entry has loaded. default_use is here too.
#ifndef ONGPU_REPLAY_ENTRY_CODE_H
#define ONGPU_REPLAY_ENTRY_CODE_H

#include "replay/replay.h"

// Reads the GPU code and the CUDA of the entry and of what it links.
void entry_read_code(Replay *replay);
void entry_add_alternatives(Replay *replay, CompiledFiles alternatives);

#endif
