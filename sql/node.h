/* Makes plan nodes, and works out for each whether it is append-only, its key and its time. */
#pragma once

#include "sql/expr_pool.h"

/* What a column has to do with time. */
typedef enum Role {
    ROLE_NONE,
    ROLE_TIME_COLUMN, /* The one that the source's 'timestamp' names. */
    ROLE_RECORD_TIME, /* Hidden, for rowtime(). */
    ROLE_STAMP,       /* Hidden: the row's event time, as a TIMESTAMP. */
    ROLE_WINDOW_START,
    ROLE_WINDOW_END,
    ROLE_WINDOW_TIME,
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
} Node;

typedef struct Output {
    const Expr *expr;
    const char *name;
} Output;

typedef List(Output) Outputs;

static inline Node *node_input(const Node *node)
{
    return (Node *)node->plan.input;
}

static inline bool role_bounds_window(Role role)
{
    return role >= ROLE_WINDOW_START;
}

/* Append-only and without a key. */
Node *node_source(Planner *planner, PlanKind kind, const Column *columns, int column_count);
/* With all the columns and properties of its input. */
Node *node_over(Planner *planner, PlanKind kind, const Node *input);
/* Forgets its key and its columns' roles. */
void node_set_columns(Planner *planner, Node *node, const Column *columns, int count);
const Expr *node_column(Planner *planner, const Node *node, int column);
/* The first `count` columns, as they are. */
Outputs node_outputs(Planner *planner, const Node *node, int count);
void outputs_add(Planner *planner, Outputs *outputs, const Expr *expr, const char *name);
/* The place of the expression among the outputs, or -1. */
int outputs_find(const Outputs *outputs, const Expr *expr);
/* The first column with the role, or -1. */
int node_find_role(const Node *node, Role role);

Node *node_project(Planner *planner, const Node *input, const Outputs *outputs);
/* Puts each conjunct as far down as it can go. Changes `input`. */
Node *node_filter(Planner *planner, Node *input, const Expr *predicate);
Node *node_net(Planner *planner, const Node *input, bool keeps_rows);

/* prune.c: drops what the root's columns do not need, and joins projections. Roles are lost. */
Node *node_prune(Planner *planner, Node *root);
/* identity.c */
void node_name_state(Planner *planner, Node *root);
