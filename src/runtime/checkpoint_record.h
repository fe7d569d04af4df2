/* A query's part of a commit: its id, its record as JSON, and its output for each destination. */
#pragma once

#include "runtime/query.h"

/* Its next record, for the caller to free. */
char *checkpoint_record_make(Query *query);
/* Appends its part, with the output that it has saved and not yet delivered. */
void checkpoint_record_append(const Query *query, const char *record, Buffer *commit);

/* The last part of each query, while the commit log is replayed. A zeroed one is ready. */
typedef struct Recovery {
    json_t *index; /* From id to a place in `parts`. */
    List(Buffer) parts;
} Recovery;

/* A FrameConsumer, whose context is the Recovery. */
bool recovery_add_commit(void *context, Slice commit, Error *err);
/* Gives a new query its last checkpoint's facts, source and pending output, if it has one. */
void recovery_apply(const Recovery *recovery, Query *query);
/* Those of the last checkpoint; none if there has been none. */
StateFiles recovery_state_files(const Recovery *recovery, const char *first_id);
void recovery_deinit(Recovery *recovery);
