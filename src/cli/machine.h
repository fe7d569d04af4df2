/* What this process may use of the machine, within its affinity mask and control group. */
#pragma once

#include "base/common.h"

int machine_cores(void);
size_t machine_memory(void);
