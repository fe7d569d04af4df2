/* Plans joins. A join's node remembers how it was described, so that a filter which comes down to
 * it later can make it anew, with more keys, a stricter kind or a bound on time. */
#pragma once

#include "sql/node.h"

typedef enum JoinOrigin {
    JOIN_OF_PLANNER,  /* Part of how something else is computed. No TTL applies. */
    JOIN_OF_SUBQUERY, /* Between a query and one within it. */
    JOIN_OF_FROM,     /* Only these can be temporal, or interval joins. */
} JoinOrigin;

typedef struct Joining {
    JoinKind kind;
    JoinOrigin origin;
    Node *sides[2];
    Exprs conjuncts; /* Over the left's columns and then the right's. */
    bool within;     /* It says WITHIN, whose bounds are among the conjuncts. */
} Joining;

/* join.c. Gives the columns that node_join() does. */
Node *join_pair(Planner *planner, Joining joining);
/* Adds to `above` the conjuncts that the join cannot take in. */
Node *join_filter(Planner *planner, Node *node, const Exprs *conjuncts, Exprs *above);

/* join_order.c. As join_pair(), but sides that are cross products are first taken apart, and their
 * parts joined in an order that follows the conjuncts. */
Node *join_build(Planner *planner, Joining joining);

/* join_result.c. Gives a join's node its key and its time, which may take a projection. `bounded`
 * says that the conjuncts bound one side's time by the other's. */
Node *join_describe(Planner *planner, const Joining *joining, Node *node, bool bounded);

/* join_time.c */
typedef struct TimeBounds {
    int columns[2]; /* Of each side. */
    int64_t lower_us, upper_us;
    Exprs rest; /* The conjuncts that the bounds do not stand for. */
} TimeBounds;

/* Whether the conjuncts keep an event time of the right side within constant bounds of the left's.
 */
bool join_find_time_bounds(Planner *planner, const Joining *joining, TimeBounds *bounds);
/* Where only the bounds of its sides' final windows bound a join, makes each row's event time the
 * last instant of its window, as if the side were grouped. */
void join_stamp_windows(Planner *planner, Joining *joining);
/* Whether its rows are events, which never change, even when the query is continuous. */
bool join_side_is_stream(const Planner *planner, const Node *side);

typedef struct Versions {
    /* Every upsert and tombstone, with the side's columns, then its event time, and then, if the
     * side has a filter, whether the row passes it. */
    Node *node;
    const int *key; /* Where the changelog's key is among those columns. */
    int key_count;
    bool timed; /* The changelog declares a 'timestamp'. */
} Versions;

/* Whether the side is a changelog, perhaps filtered and projected, with all of its key. */
bool join_find_versions(Planner *planner, const Node *side, Versions *versions);
