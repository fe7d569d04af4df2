#include "exec/time/time.h"

#include "base/clock.h"
#include "exec/timers.h"

/* Timers this close together share a step. */
#define WAKE_GRAIN_US (10 * US_PER_MS)

void time_wake_for(Operator *self, Shard *timers)
{
    int64_t due_us = timers_earliest(timers);
    if (due_us != INT64_MAX)
        operator_wake_at(self, roundup(due_us, WAKE_GRAIN_US));
}

const OperatorClass *time_class_for(const PlanNode *node)
{
    if (node->kind == PLAN_SESSION)
        return &session_class;
    switch (node->expire->kind) {
    case EXPIRE_STAMP_ARRIVAL:
        return &arrival_stamp_class;
    case EXPIRE_CLOSED_WINDOWS:
        return &closed_windows_class;
    default:
        return &expire_class;
    }
}
