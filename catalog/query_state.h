/* The life of a persistent query: every state, and the one table of transitions. Thread: any. */
#pragma once

#include "base/common.h"

typedef enum QueryState {
    QUERY_NEW,
    QUERY_RUNNING,
    QUERY_RESTARTING, /* Backing off after a fault that may pass. */
    QUERY_ERRORED,    /* Halted by a fault that retrying cannot cure. */
    QUERY_STOPPED,
    QUERY_COMPLETED,
    QUERY_TERMINATED,
    QUERY_STATE_COUNT,
} QueryState;

typedef enum QueryTrigger {
    TRIGGER_PROGRESS, /* It started, or got past a fault. */
    TRIGGER_PASSING_FAULT,
    TRIGGER_LASTING_FAULT,
    TRIGGER_END_OF_INPUT,
    TRIGGER_STOP,
    TRIGGER_START,
    TRIGGER_RESTART,
    TRIGGER_TERMINATE,
    TRIGGER_COUNT,
} QueryTrigger;

/* In upper case. */
const char *query_state_name(QueryState state);
/* False if the trigger does not apply in that state. */
MUST_CHECK bool query_state_next(QueryState state, QueryTrigger trigger, QueryState *next);
/* Whether the query is meant to be taking in records: NEW, RUNNING or RESTARTING. */
bool query_state_is_active(QueryState state);
