#include "catalog/query_state.h"

#define IN(state) (1U << QUERY_##state)
#define ACTIVE (IN(NEW) | IN(RUNNING) | IN(RESTARTING))

static const struct {
    unsigned from;
    QueryState to;
} transitions[TRIGGER_COUNT] = {
    [TRIGGER_PROGRESS] = {IN(NEW) | IN(RESTARTING), QUERY_RUNNING},
    [TRIGGER_PASSING_FAULT] = {ACTIVE, QUERY_RESTARTING},
    [TRIGGER_LASTING_FAULT] = {ACTIVE, QUERY_ERRORED},
    [TRIGGER_END_OF_INPUT] = {ACTIVE, QUERY_COMPLETED},
    [TRIGGER_STOP] = {ACTIVE | IN(ERRORED), QUERY_STOPPED},
    [TRIGGER_START] = {IN(STOPPED), QUERY_RUNNING},
    [TRIGGER_RESTART] = {ACTIVE | IN(ERRORED) | IN(STOPPED), QUERY_RUNNING},
    [TRIGGER_TERMINATE] = {~IN(TERMINATED), QUERY_TERMINATED},
};

const char *query_state_name(QueryState state)
{
    static const char *const names[QUERY_STATE_COUNT] = {
        [QUERY_NEW] = "NEW",
        [QUERY_RUNNING] = "RUNNING",
        [QUERY_RESTARTING] = "RESTARTING",
        [QUERY_ERRORED] = "ERRORED",
        [QUERY_STOPPED] = "STOPPED",
        [QUERY_COMPLETED] = "COMPLETED",
        [QUERY_TERMINATED] = "TERMINATED",
    };
    return names[state];
}

bool query_state_next(QueryState state, QueryTrigger trigger, QueryState *next)
{
    *next = transitions[trigger].to;
    return (transitions[trigger].from & (1U << state)) != 0;
}

bool query_state_is_active(QueryState state)
{
    return (ACTIVE & (1U << state)) != 0;
}
