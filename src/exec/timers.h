/* Timers, as entries of an ordered table: the time, then the key of whatever is due. Like all state
 * they are saved and rolled back. A timer belongs in the shard of the key group that it concerns.
 * Thread: worker. */
#pragma once

#include "state/table.h"

/* Setting a timer that is set, or cancelling one that is not, does nothing. */
void timer_set(Shard *timers, int64_t time_us, Slice key, Arena *step_arena);
void timer_cancel(Shard *timers, int64_t time_us, Slice key, Arena *step_arena);

/* Start from `(DueTimers){shard, up_to_us}`; the shard may be NULL. */
typedef struct DueTimers {
    Shard *timers;
    int64_t up_to_us;
    Entry *last;
    int64_t time_us; /* Of the timer that was taken last. */
    Slice key;       /* Valid until the step is settled. */
} DueTimers;

/* Removes the next timer that is due, earliest first. One set meanwhile is seen if it is later. */
bool timers_take(DueTimers *due, Arena *step_arena);
/* INT64_MAX if none is set. The shard may be NULL. */
int64_t timers_earliest(Shard *timers);
