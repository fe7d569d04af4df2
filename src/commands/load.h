/* Input for a COPY FROM that its front end has decoded itself. These take the place of
 * execution_feed(). Thread: loop. */
#pragma once

#include "commands/session.h"

/* `column` is among those of its description. */
bool execution_has_default(const Execution *execution, int column);
/* The batch has the described columns; one of TYPE_UNKNOWN gets its defaults. So does each row that
 * is set in absent[column], in place. `absent` and its entries may be NULL. */
MUST_CHECK bool execution_feed_batch(Execution *execution, const Batch *batch,
                                     uint8_t *const *absent, Error *err);
