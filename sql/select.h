/* Plans queries and the items of their FROM clauses. */
#pragma once

#include "sql/bind.h"

/* The common tables in reach, the last defined first. */
typedef struct Reach {
    const CommonTable *table;
    const struct Reach *earlier;
    Node *node;
    bool follows_topic;
} Reach;

/* The columns that a query's results go into. */
typedef struct Destination {
    const Relation *relation;
    const int *columns;
    int count;
    bool named; /* Each of them must get a value. */
} Destination;

/* select.c. Open types take the destination's, if there is one. A LIMIT that ends a client's
 * continuous result is left to the caller, who adds it with select_limit(). */
Node *select_plan(Planner *planner, const Select *select, const Reach *reach,
                  const Destination *destination);
Node *select_limit(Planner *planner, Node *input, const Select *select);

/* from.c. `from` may be NULL. */
MUST_CHECK bool from_plan(Planner *planner, const From *from, const Reach *reach, Scope *scope);

/* scan.c */
Node *relation_plan(Planner *planner, const Relation *relation, const From *from);

/* values.c */
Node *values_plan(Planner *planner, const AstRows *rows);
/* Gives the relation's full rows. */
Node *values_plan_insert(Planner *planner, const AstRows *rows, const Destination *destination);
MUST_CHECK bool destination_check_count(Planner *planner, const Destination *destination, int count,
                                        int position);
