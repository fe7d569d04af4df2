/* Runs a pattern over one partition's rows, in order, without backtracking. Thread: worker. */
#pragma once

#include "exec/operator.h"
#include "exec/pattern/partition.h"

#define MAX_OPEN_PATHS 20000

typedef struct Found {
    int64_t time_us;
    size_t place; /* Among those of the same time. */
    const char *row;
} Found;

typedef List(Found) FoundList;

typedef enum Verdict {
    VERDICT_OPEN,
    VERDICT_YES,
    VERDICT_NO,
} Verdict;

/* Serves one lane in one step. The partition lives in the lane's scratch arena. */
typedef struct Matcher {
    Operator *owner;
    const MatchPlan *plan;
    Lane *lane;
    Partition partition;
    FoundList *found; /* In the step's arena, with its rows. */

    Cells no_cells;
    bool paths_differ; /* Some condition depends on the path. */
    RowView view;
    Verdict *verdicts; /* On this row, by variable, as far as that is the same for all paths. */
    /* Paths that are equivalent are merged within a round. */
    uint64_t round;
    uint64_t *last_rounds; /* By state. */
    KeyMap seen;           /* Instead, if paths differ. */
} Matcher;

Matcher matcher_create(Operator *owner, Lane *lane, FoundList *found);
/* The row must stay in place until the partition is saved. */
MUST_CHECK bool matcher_take_row(Matcher *self, const char *row, int64_t time_us, Error *err);
/* No row before this time will come; with INT64_MAX, none at all. */
MUST_CHECK bool matcher_reach(Matcher *self, int64_t time_us, Error *err);

/* The next two give INT64_MAX for none. The time past which matcher_reach() has work to do: */
int64_t matcher_deadline(const Matcher *self);
/* The earliest time of a match that is found, but may yet be bettered or skipped. */
int64_t matcher_held_since(const Matcher *self);
