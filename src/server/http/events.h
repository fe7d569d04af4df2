/* Readers of a body of events. Each is the `feed` hook of a run of COPY FROM: it decodes a part of
 * the body at each call, and ends the input after the last. Errors name the line and field. Thread:
 * loop. */
#pragma once

#include "server/http/run.h"

/* The run's context. */
typedef struct Events {
    Slice body; /* Followed by RECORD_PADDING bytes. */
    bool is_lines;
    void *reader; /* Made at the first call. */
    uint64_t count;
} Events;

MUST_CHECK bool json_events_feed(Run *run, Error *err);
MUST_CHECK bool csv_events_feed(Run *run, Error *err);
