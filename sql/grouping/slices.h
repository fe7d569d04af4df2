/* A final aggregate right above HOP, CUMULATE or SESSION can read the rows from beneath that, and
 * make the windows itself (Slicing, in plan.h). Then no row is repeated, and none is kept. */
#pragma once

#include "sql/grouping/grouping.h"

typedef struct Sliced {
    Slicing slicing;
    int64_t slice_us;
    const Node *input;
    Outputs keys;
    Aggregations calls;
    Outputs results; /* The keys that were asked for, over the groups. */
} Sliced;

/* Fails if the groups are not such windows, or a call reads their bounds. */
bool slices_find(Planner *planner, const Node *input, const Outputs *keys,
                 const Aggregations *calls, Sliced *sliced);
