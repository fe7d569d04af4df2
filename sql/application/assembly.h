/* Makes one plan of several that each write a relation. While a context has an assembly, plans are
 * left unpruned, so that they can share nodes. */
#pragma once

#include "sql/select.h"

typedef struct Assembly {
    const Reach *virtuals;
    List(Plan *) parts;
    Nodes ends; /* Each part's root, and the nodes that refuse rows. */
} Assembly;

/* A planner for what no one statement of the assembly holds. `position` is for its errors. */
MUST_CHECK bool assembly_begin_planner(Planner *planner, const PlanContext *context, int position,
                                       Error *err);
/* `part` is a persistent query's plan, made under the planner's assembly. */
void assembly_add_part(Planner *planner, const Plan *part, const Relation *sink);
/* The rows become bad records. `cause` is VARCHAR, and never NULL. */
void assembly_add_refusal(Planner *planner, const Node *rows, const Expr *cause,
                          const char *summary);
/* There is at least one part. Whatever they have in common, as a source, is done once. */
const Plan *assembly_finish(Planner *planner);
