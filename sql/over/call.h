/* One call of a window function, bound. */
#pragma once

#include "sql/bind.h"
#include "sql/over/plan.h"

/* What an EXPR_WINDOW_CALL's index names. Its arguments are the partition's expressions, the sort
 * keys' and the operands', and the columns here are places among those. */
typedef struct WindowCallRecord {
    const char *name;
    int partition_count;
    const SortKey *keys;
    int key_count;
    OverCall call;
    uint64_t meaning; /* Of all the above. */
    int position;
} WindowCallRecord;

typedef struct WindowCalls {
    List(WindowCallRecord) records;
} WindowCalls;

/* bind_frame.c: fills in the call's frame. `key` is the first sort key, if there is one.
 * edges[side] is set where a bound's value has to be computed for each row. */
MUST_CHECK bool over_bind_frame(const Binder *binder, const AstWindow *window, const Expr *key,
                                OverCall *call, const Expr **edges);
/* Whether it is the same for every row, and can be evaluated before the first. */
bool over_is_fixed(const Expr *expr);
uint64_t over_call_meaning(const OverCall *call);
