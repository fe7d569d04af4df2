/* What the stepper does for state while nobody waits for it. */
#pragma once

#include "runtime/engine.h"

/* After a round: loads a little of the restored state that nothing has asked for yet. */
void upkeep_load_state(Runtime *runtime);
/* After a round: once state takes half of the memory limit, gives what steps and checkpoints have
 * freed back to the system, in a twentieth of the time at most. */
void upkeep_return_memory(Runtime *runtime);
/* Once a second: drops the views' columns that are idle, or do not fit in the memory limit. */
void upkeep_tend_views(Runtime *runtime);
