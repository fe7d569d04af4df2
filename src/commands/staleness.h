/* Tells a client when what it reads is not being kept up to date. Thread: loop. */
#pragma once

#include "commands/command.h"

/* `refuses_stale_views`: the read will fail on a stale view or table, so those need no warning. */
void staleness_warn(Session *session, const Scans *scans, bool refuses_stale_views);
/* For FLUSH, which does not wait for a query that has already failed. */
void staleness_warn_of_errored(Session *session);
