#include "exec/timers.h"

#include "base/hash.h"
#include "state/key.h"

static void change_timer(Shard *timers, int64_t time_us, Slice key, int64_t count,
                         Arena *step_arena)
{
    char time[KEY_NUMBER_SIZE];
    key_put_number(time, time_us);
    Slice whole = arena_join(step_arena, (Slice){time, sizeof time}, key);
    shard_touch(timers, hash_bytes(whole), whole, 0, step_arena)->count = count;
}

void timer_set(Shard *timers, int64_t time_us, Slice key, Arena *step_arena)
{
    change_timer(timers, time_us, key, 1, step_arena);
}

void timer_cancel(Shard *timers, int64_t time_us, Slice key, Arena *step_arena)
{
    change_timer(timers, time_us, key, 0, step_arena);
}

static Entry *next_set(Shard *timers, Entry *after)
{
    if (timers == NULL)
        return NULL;
    Entry *timer = after == NULL ? shard_seek(timers, (Slice){0}) : shard_next(after);
    while (timer != NULL && timer->count == 0)
        timer = shard_next(timer);
    return timer;
}

bool timers_take(DueTimers *due, Arena *step_arena)
{
    Entry *timer = next_set(due->timers, due->last);
    if (timer == NULL || key_get_number(entry_key(timer).data) > due->up_to_us)
        return false;
    shard_touch_entry(due->timers, timer, step_arena);
    timer->count = 0;
    Slice whole = entry_key(timer);
    due->last = timer;
    due->time_us = key_get_number(whole.data);
    due->key = (Slice){whole.data + KEY_NUMBER_SIZE, whole.length - KEY_NUMBER_SIZE};
    return true;
}

int64_t timers_earliest(Shard *timers)
{
    const Entry *timer = next_set(timers, NULL);
    return timer == NULL ? INT64_MAX : key_get_number(entry_key(timer).data);
}
