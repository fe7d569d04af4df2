/* One query while it is being planned, as the files that plan its clauses share it. */
#pragma once

#include "sql/select.h"

typedef List(int) Indexes;

typedef struct Query {
    Planner *planner;
    const Select *select;
    const Destination *destination; /* May be NULL. */
    bool is_arm;                    /* Of a set operation, which settles its open types. */
    bool keeps_order; /* Its rows go in the order of its input and its set-returning calls. */

    Scope scope;
    Grouping grouping;
    Outputs outputs; /* The select list; then what only ORDER BY and DISTINCT ON need. */
    int visible_count;
    Exprs open; /* For an arm: each item whose type is open, or NULL. */
    Outputs keys;
    List(Indexes) sets; /* The grouping sets, of keys. A plain GROUP BY is one. */
    const Expr *having;
    List(SortKey) order;
    Indexes distinct_on;
} Query;

typedef enum Use {
    USE_WHERE,
    USE_RESULT, /* It goes straight to the statement's output. */
    USE_OTHER,
} Use;

/* select.c */
Node *select_plan_query(Query *query, const Reach *reach);
/* Counts against the statement's size: `*` and CUBE make many columns from little text. */
MUST_CHECK bool select_charge_columns(Planner *planner, size_t count, int position);
/* Filters by a bound WHERE, HAVING or ON. */
Node *select_filter(Planner *planner, Node *node, const Expr *predicate, Use use);
/* A row is retracted, or rebuilt from a view, by computing it again, which must give the same. */
MUST_CHECK bool select_check_repeatable(Planner *planner, const Node *input, const Expr *expr,
                                        Use use);

/* select_list.c */
/* `in_list` is for the select list and ORDER BY, which allow windows and set-returning calls. */
Binder select_binder(Query *query, const char *clause, bool allows_aggregates, bool in_list);
MUST_CHECK bool select_bind_items(Query *query);
MUST_CHECK bool select_add_output(Query *query, Outputs *outputs, const Expr *expr,
                                  const char *name, int position);
/* The item of the select list that a clause means by a number or a name; else -1. */
MUST_CHECK bool select_find_item(const Query *query, const Ast *ast, const char *clause,
                                 int *index);

/* groups.c */
MUST_CHECK bool select_bind_groups(Query *query);
/* Gives the groups, or the scope's node if there are none, with the outputs in its terms. */
Node *select_plan_groups(Query *query);

/* ordering.c */
/* Whether none of its clauses gives its rows an order, or merges them. */
bool select_has_natural_order(const Select *select);
MUST_CHECK bool select_bind_order(Query *query);
/* Makes the rows of the outputs' set-returning calls. */
Node *select_plan_generators(Query *query, Node *node);
/* DISTINCT ON, ORDER BY and LIMIT, over the outputs. */
Node *select_plan_order(const Query *query, Node *node);

/* set_operation.c */
Node *select_plan_set_operation(Planner *planner, const Select *select, const Reach *reach);

/* common_tables.c */
/* Plans those of the select's WITH, and adds them to *reach. */
MUST_CHECK bool select_plan_common_tables(Planner *planner, const Select *select,
                                          const Reach **reach);
/* The node's visible columns, under the names that the table gives them. Accepts NULL. */
Node *select_name_columns(Planner *planner, const CommonTable *table, Node *node);
/* NULL if the name is not that of one. */
const Reach *select_find_common_table(const Reach *reach, const Name *name);
Node *select_read_common_table(Planner *planner, const Reach *definition);

/* recursion.c */
bool select_is_recursive(const CommonTable *table);
Node *select_plan_recursion(Planner *planner, const CommonTable *table, const Reach *reach);
