/* The relation that a statement writes to, and how. Immutable once made. Thread: any. */
#pragma once

#include "commands/command.h"
#include "commands/sink.h"

typedef struct WriteTarget {
    StatementKind kind; /* INSERT (for COPY too), UPDATE, DELETE or TRUNCATE. */
    ConflictAction on_conflict;
    const Sink *sink;
    WritePlan plans; /* Zeroed for COPY. */
} WriteTarget;

/* Plans INSERT, UPDATE or DELETE, in the analysis's arena. Thread, for both: loop. */
MUST_CHECK WriteTarget *write_target_plan(Analysis *analysis, const Statement *statement,
                                          Error *err);
/* The same for the analysis's own statement, which it then describes; its `detail` is the target.
 */
MUST_CHECK bool write_target_analyse(Analysis *analysis, const Session *session, Error *err);

static inline bool write_target_is_table(const WriteTarget *target)
{
    return target->sink->relation->kind == RELATION_TABLE;
}
