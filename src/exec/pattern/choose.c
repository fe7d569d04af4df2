#include "exec/operator.h"

const OperatorClass *match_class_for(const PlanNode *node UNUSED)
{
    UNREACHABLE(); /* The planner makes no such node. */
}
