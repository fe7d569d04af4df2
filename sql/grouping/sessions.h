/* An updating aggregate of whole sessions. SESSION gives all of a session's rows again when its end
 * moves, which nearly every new row makes it do. So the groups go by the start instead, and work
 * out the end from their latest row. */
#pragma once

#include "sql/grouping/grouping.h"

/* If the groups are whole sessions, changes the input and the keys so, and adds a call. Then *ends
 * has, for each key that was replaced, its value as an expression over the groups; else NULL. */
bool sessions_regroup(Planner *planner, const Node **input, Outputs *keys, Aggregations *calls,
                      const Expr ***ends);
