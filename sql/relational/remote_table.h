/* Tables that another database holds. A plan can read one only as the right side of a JOIN_LOOKUP.
 * Thread: any. */
#pragma once

#include "sql/ast.h"
#include "sql/plan.h"

struct Node;
struct Planner;

/* Whether it is a CREATE TABLE that names a store other than the local one. */
bool statement_creates_remote_table(const Statement *create);

/* The scan beneath a remote table that is at most filtered and projected; else NULL. */
const PlanNode *remote_side_scan(const PlanNode *side);
/* The column of that scan which a column of the side has the values of; else -1. */
int remote_side_source(const PlanNode *side, int column);

/* Refuses the properties of a look-up on any other relation. */
MUST_CHECK bool remote_table_check_properties(const Relation *relation, const From *from,
                                              Error *err);
/* Gives the node back, or NULL if it reads a remote table in any other way. Accepts NULL. */
struct Node *remote_tables_check(struct Planner *planner, struct Node *root);
