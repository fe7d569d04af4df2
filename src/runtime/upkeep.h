/* What the stepper does for state while nobody waits for it. */
#pragma once

#include "runtime/engine.h"

/* After a round: loads a little of the restored state that nothing has asked for yet. */
void upkeep_load_state(Runtime *runtime);
/* Once a second: drops the views' columns that are idle, or do not fit in the memory limit. */
void upkeep_tend_views(Runtime *runtime);
