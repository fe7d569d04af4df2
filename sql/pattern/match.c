#include "sql/pattern/pattern.h"

Node *match_plan(Planner *planner, const Scope *input UNUSED, const From *from)
{
    planner_fail(planner, from->name.position, SQLSTATE_NOT_SUPPORTED,
                 "MATCH_RECOGNIZE is not supported");
    return NULL;
}
