/* Rows that enter and leave a result by the wall clock. */
#include "sql/time/time.h"

Node *time_filter(Planner *planner UNUSED, Node *input, Exprs *conjuncts UNUSED)
{
    return input;
}

Node *time_expire(Planner *planner, Node *input UNUSED, int64_t ttl_us UNUSED)
{
    error_format(planner->err, SQLSTATE_NOT_SUPPORTED, "expiry is not supported");
    return NULL;
}

Node *time_retain(Planner *planner, Node *input, int64_t retention_us)
{
    return time_expire(planner, input, retention_us);
}
