/* The stepper's side of reading.h. */
#pragma once

#include "runtime/query.h"

/* Moves it on as far as it can go without a step. Returns its job if that wants one at this level.
 */
Job *reading_prepare(Reading *reading, int level);
/* After the step that reading_prepare() asked for, if it did. */
void reading_take_yield(Reading *reading);
/* Fails the readings of a view that is about to be freed. */
void reading_forget_view(const Query *query);
/* Keeps the next topics_tend() from compacting what it is in the middle of. Retention does not wait
 * for a client. */
void reading_hold_compaction(const Reading *reading);
