/* Makes plan nodes, and works out for each whether it is append-only, its key and its time. Until
 * the plan is pruned, a node that has a reader is never changed. */
#pragma once

#include "sql/expr_pool.h"

/* What a column has to do with time. */
typedef enum Role {
    ROLE_NONE,
    ROLE_TIME_COLUMN, /* The one that the source's 'timestamp' names. */
    ROLE_RECORD_TIME, /* Hidden, for rowtime(). */
    ROLE_STAMP,       /* Hidden: the row's event time, as a TIMESTAMP. */
    ROLE_TRACE,       /* Hidden, in a traced query: the event that the row comes from. */
    ROLE_WINDOW_START,
    ROLE_WINDOW_END,
    ROLE_WINDOW_TIME,
    /* From here on, one for each value of an enclosing query: see relational/correlation.h. */
    ROLE_OUTER,
} Role;

typedef struct Node {
    PlanNode plan;
    Role *roles;
    int visible_count; /* Of a query's result: the columns after these are hidden. */
    int64_t window_us; /* The size of the window that its columns bound. */
    int64_t ttl_us;    /* How long a join keeps its rows, if its source says; else 0. */
    bool watermarked;  /* Its stamps and windows follow a watermark. */
    bool windowed;     /* Its rows are those of windows. */
    bool reads_view;
    bool constant; /* It reads no relation. */
    bool revises;  /* Its rows could change if the query were continuous. */

    bool shared; /* It has several readers, so no one reader's filter may go into it. */
    bool guards; /* A filter that might fail stays above it: its error could quote a hidden row. */
    const struct Joining *joining; /* If it is the result of a join, how to make that anew. */
    int height;                    /* Of the longest path to a source. */
    int place, reader_count;       /* As of the last node_list(). */
} Node;

typedef List(Node *) Nodes;

typedef struct Output {
    const Expr *expr;
    const char *name;
    int64_t domain_id; /* If not 0, it stands in for the one that a column would pass on. */
} Output;

typedef List(Output) Outputs;

static inline Node *node_input(const Node *node)
{
    return (Node *)node->plan.input;
}

static inline Node *node_right(const Node *node)
{
    return (Node *)node->plan.right;
}

static inline bool node_is_unit(const Node *node)
{
    return node->plan.kind == PLAN_VALUES && node->plan.column_count == 0 &&
           node->plan.values.row_count == 1;
}

static inline bool role_bounds_window(Role role)
{
    return role >= ROLE_WINDOW_START && role <= ROLE_WINDOW_TIME;
}

/* Append-only and without a key. */
Node *node_source(Planner *planner, PlanKind kind, const Column *columns, int column_count);
/* One row of no columns. */
Node *node_unit(Planner *planner);
/* With all the columns and properties of its input. */
Node *node_over(Planner *planner, PlanKind kind, const Node *input);
/* The same, and then these hidden columns. */
Node *node_adding(Planner *planner, PlanKind kind, const Node *input, const Column *added,
                  int count);
/* Forgets its key and its columns' roles. */
void node_set_columns(Planner *planner, Node *node, const Column *columns, int count);
const Expr *node_column(Planner *planner, const Node *node, int column);
/* The first `count` columns, as they are. */
Outputs node_outputs(Planner *planner, const Node *node, int count);
void outputs_add(Planner *planner, Outputs *outputs, const Expr *expr, const char *name);
/* The place of the expression among the outputs, to which it is added if need be. */
int outputs_include(Planner *planner, Outputs *outputs, const Expr *expr, const char *name);
/* The place of the expression among the outputs, or -1. */
int outputs_find(const Outputs *outputs, const Expr *expr);
/* The first column of that name, or -1. */
int columns_find(const Column *columns, int count, const char *name);
/* The first column with the role, or -1. */
int node_find_role(const Node *node, Role role);
/* Whether no two of its rows agree in the first `count` columns. */
bool node_is_unique_by(const Node *node, int count);
/* Each node beneath the root once, after its inputs. */
Nodes node_list(Planner *planner, Node *root);

Node *node_project(Planner *planner, const Node *input, const Outputs *outputs);
/* A projection of all its columns, whose roles and other properties the caller may change. */
Node *node_relabel(Planner *planner, const Node *input);
/* The same rows, for several readers. */
Node *node_share(Planner *planner, const Node *input);
/* Adds a column for each of the expressions that is not one, and puts the columns in their places.
 */
Node *node_extend(Planner *planner, Node *input, Exprs *exprs, const char *name);
/* A copy of the node, over an input with the same columns as its own but fewer rows. */
Node *node_with_input(Planner *planner, const Node *node, const Node *input);
/* Gives each row as often as `count` (BIGINT) says: the input's columns, and then 0, 1, ... */
Node *node_repeat(Planner *planner, const Node *input, const Expr *count);
/* UNION ALL of one or more nodes whose columns have the same types. */
Node *node_union(Planner *planner, Node *const *inputs, size_t count);
Node *node_net(Planner *planner, const Node *input, bool keeps_rows);

/* pushdown.c: these put each conjunct as far down as it can go, in copies of the nodes. */
Node *node_filter(Planner *planner, Node *input, const Expr *predicate);
Node *node_filter_all(Planner *planner, Node *input, const Exprs *conjuncts);
/* relational/join.c: an ordinary join. `condition`, which may be NULL, is over the left's columns
 * and then the right's. It gives both, or the left's alone, or those and the mark. */
Node *node_join(Planner *planner, JoinKind kind, Node *left, Node *right, const Expr *condition);

/* prune.c: drops what the root's columns do not need, and joins projections. Roles are lost. */
Node *node_prune(Planner *planner, Node *root);
/* identity.c: also makes one node of those that would do the same work. */
void node_name_state(Planner *planner, Node *root);
