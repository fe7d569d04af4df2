/* What this process may use of the machine, within its affinity mask and control group. */
#pragma once

#include "base/common.h"

int machine_cores(void);
size_t machine_memory(void);
/* Loading and starting some fifty shared libraries maps megabytes of their code that never runs
 * again. This hands their read-only pages back to the page cache; what is used is mapped anew. */
void machine_release_library_pages(void);
