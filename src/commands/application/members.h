/* One statement of an application, under the catalog as those before it would leave it. The task's
 * statement, analysis and context are the member's, and its input is the member's groundwork. */
#pragma once

#include "commands/task.h"

/* Fails with SQLSTATE_PENDING if it needs groundwork and has none. Thread: catalog. */
MUST_CHECK bool member_apply(Task *task, bool is_replacement, Error *err);
/* Thread: an errand's. */
MUST_CHECK bool member_lay_groundwork(Task *errand, Error *err);
