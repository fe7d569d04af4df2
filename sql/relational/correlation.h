/* Correlated subqueries, planned without ever running once for each outer row.
 *
 * A node that depends on values of the query around it has a hidden column for each, with the role
 * ROLE_OUTER + the value's number, and holds its rows for all those values at once. Every operator
 * above keeps them apart: it groups, ranks and joins by those columns too. In the end the outer
 * query joins on them.
 *
 * A node comes by such a column in one of two ways. Given `inner.x = outer.y`, x itself is the
 * column. Otherwise the node is joined to a domain: the distinct values that the outer query has.
 */
#pragma once

#include "sql/relational/join.h"
#include "sql/select.h"

typedef List(int) OuterIds;

typedef struct Domain {
    OuterIds ids; /* One for each column. */
    Node *node;
    Node *source; /* Beneath it; a stand-in until the outer query supplies its rows. */
} Domain;

/* One subquery's link to the query around it. */
typedef struct Frame {
    struct Frame *parent;
    Binder outer;
    int depth;      /* Of the query that `outer` binds for. */
    bool is_hidden; /* Its names cannot be seen for now. */
    OuterIds ids;
    Exprs values; /* For each id, its expression in the outer query. */
    List(Domain) domains;
} Frame;

typedef struct OuterValue {
    Frame *frame;
    int place;         /* Among the frame's. */
    bool only_matched; /* It is never read, so an equal value will do as well as the very one. */
    bool may_be_null;
} OuterValue;

typedef struct Subqueries {
    Frame *frame;       /* That of the query being planned; NULL if none is around it. */
    const Reach *reach; /* Its common tables. */
    List(OuterValue) values;
    List(struct Subquery *) bound;
    List(struct InputOrder *) orders;
} Subqueries;

Subqueries *correlation_state(Planner *planner);
/* What is planned between these two can see the binder's scope. */
Frame *correlation_enter(const Binder *outer);
void correlation_leave(Planner *planner);
/* Hides the other items of this query's FROM, as from a subquery that is not LATERAL. */
void correlation_hide_neighbours(Planner *planner, bool hidden);
/* Whether a query around this one has what the column reference names. */
bool correlation_sees(Planner *planner, const Ast *reference);
/* Binds an expression in the query around this one, and gives an EXPR_OUTER_COLUMN for it. */
const Expr *correlation_bind(Planner *planner, const Ast *ast);
const Expr *correlation_reference(Planner *planner, int id);

/* The values that the node has columns for. */
OuterIds correlation_ids(Planner *planner, const Node *node);
const Expr *correlation_column(Planner *planner, const Node *node, int id);
/* Adds those columns to the outputs. */
void correlation_carry(Planner *planner, const Node *node, const OuterIds *ids, Outputs *outputs);
/* Adds to `ids` the values that the node has columns for, or that the expression reads. */
void correlation_add_ids(Planner *planner, const Node *node, OuterIds *ids);
void correlation_add_read(Planner *planner, const Expr *expr, OuterIds *ids);
/* The distinct combinations of these values. */
Node *correlation_domain(Planner *planner, const OuterIds *ids);
/* The condition that pairs rows for the same outer values. May be NULL. */
const Expr *correlation_link(Planner *planner, const Node *left, const Node *right);
/* The node with a column for each of the values. Its own columns keep their places. */
Node *correlation_acquire(Planner *planner, Node *node, const OuterIds *ids);
/* The expression, with the node's columns for the outer values that it reads. */
const Expr *correlation_resolve(Planner *planner, const Node *node, const Expr *expr);
/* Applies, and takes out, the conjuncts that equate an outer value with one of the node's. */
Node *correlation_equate(Planner *planner, Node *node, Exprs *conjuncts);
/* For a common table that was planned for an enclosing subquery. */
Node *correlation_import(Planner *planner, Node *node);

/* Gives the frame's domains their rows. `values` are the frame's, over `outer`, and become columns
 * of the node that is given. */
Node *correlation_supply(Planner *planner, Frame *frame, Node *outer, Exprs *values);
const Expr *correlation_supplied(const Planner *planner, const Exprs *values, int id);
/* The condition that pairs an outer row with its own rows of the subquery, whose columns begin at
 * `offset`. NULL if it is not correlated. */
const Expr *correlation_match(Planner *planner, const Exprs *values, const Node *rows, int offset);

/* The subquery's rows as the outer query joins them: its own values are plain columns there. */
Node *correlation_detach(Planner *planner, const Node *rows);

/* correlated_nodes.c: operators that keep each outer value's rows apart. */

/* The outputs are the visible columns. The input's stamp and outer values follow, hidden. */
Node *correlated_project(Planner *planner, const Node *input, Outputs outputs);
/* As node_aggregate(). Without keys, it has a row for each outer value if `total` is set, and else
 * may lack those with no input. */
Node *correlated_aggregate(Planner *planner, Node *input, Outputs keys, const Aggregations *calls,
                           bool total, int *first_call, int position);
/* UNION ALL of the inputs' visible columns, with the hidden ones that they have in common. */
Node *correlated_union(Planner *planner, const Nodes *inputs);
/* A join in FROM, whose conjuncts have no subqueries. The right's columns begin at *offset. */
Node *correlated_join(Planner *planner, Joining joining, int *offset);
/* A call that the planner makes for itself. `argument` is NULL for count(*). */
MUST_CHECK bool correlated_call(Planner *planner, const char *name, const Expr *argument,
                                Aggregations *calls);
