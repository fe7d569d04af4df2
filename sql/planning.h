/* What the planner's passes share. A statement is bound straight into a tree of nodes, with each
 * filter pushed down as it is added; then the tree is pruned, and its state is named.
 *
 * A function that fails returns NULL or false and leaves the cause in the planner's `err`. */
#pragma once

#include "sql/planner.h"

typedef enum Target {
    TARGET_CLIENT,
    TARGET_INSERT, /* Persistent if it is continuous. */
    TARGET_TOPIC,
    TARGET_VIEW,
} Target;

typedef List(const Expr *) Exprs;

/* A hash set of every expression made so far. */
typedef struct ExprPool {
    const Expr **slots;
    size_t count, capacity;
} ExprPool;

typedef struct Planner {
    const PlanContext *context;
    Arena *arena;
    Error *err;

    Target target;
    const Select *outermost;
    const Relation *sink;   /* Of INSERT, UPDATE or DELETE. */
    const From *whole_rows; /* The item, if any, whose hidden columns can be seen. */
    bool continuous;
    bool reads_catalog;
    bool follows_topic; /* It has met a scan that has no end. */

    const ColumnOrigin *origins; /* Of the outermost select list. */
    ExprPool pool;
    List(Type) parameters;
    struct Subqueries *subqueries;     /* Those that have been bound; NULL before the first. */
    struct WindowCalls *window_calls;  /* The same. */
    int64_t state_ttl_us;              /* The query's 'state.ttl.millis'; 0 for none. */
    const struct Expansion *expansion; /* The view or function being planned; else NULL. */
    int expression_depth;
    int depth;           /* Of queries within queries. */
    int recursion_depth; /* Of recursive terms, within which even a snapshot's rows change. */
    int recursion_count;
    size_t expression_size; /* Of all that have been bound. */
    size_t pushed_count;    /* Of conjuncts, for each node that they have been tried on. */
    int volatile_position;  /* Of the last call that reads the clock or is random. */
} Planner;

/* Starts an error at a position, and gives false. */
#define planner_fail(planner, position, ...) \
    (error_format((planner)->err, __VA_ARGS__), error_at((planner)->err, position))

/* Counts against the limit on a statement's size, which a short text can far exceed. */
MUST_CHECK bool planner_charge(Planner *planner, size_t size, int position);

static inline bool planner_is_persistent(const Planner *planner)
{
    return planner->continuous && planner->target != TARGET_CLIENT;
}
