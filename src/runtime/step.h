/* One step of several jobs that do not feed each other. */
#pragma once

#include "runtime/job.h"

/* Leaves each job's outcome in its `yield`, whose buffers the caller takes. A job whose yield has a
 * failure is as it was before. */
void step_run(Runtime *runtime, const JobList *jobs);
