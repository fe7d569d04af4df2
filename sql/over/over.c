#include "sql/over/over.h"

static void *refuse(Planner *planner, const char *what)
{
    error_format(planner->err, SQLSTATE_NOT_SUPPORTED, "%s is not supported", what);
    return NULL;
}

const Expr *over_bind(const Binder *binder, const Ast *ast UNUSED)
{
    return refuse(binder->planner, "OVER");
}

Node *over_lower(Planner *planner UNUSED, Node *input, Outputs *outputs UNUSED)
{
    return input;
}

Node *over_absorb_filter(Planner *planner UNUSED, Node *node UNUSED, const Exprs *conjuncts UNUSED)
{
    return NULL;
}

Node *rank_limit(Planner *planner, Node *input UNUSED, const SortKey *keys UNUSED,
                 int key_count UNUSED, const Expr *limit UNUSED, const Expr *offset UNUSED)
{
    return refuse(planner, "a LIMIT that is kept up to date");
}

Node *rank_first(Planner *planner, Node *input UNUSED, const int *partition UNUSED,
                 int partition_count UNUSED, const SortKey *keys UNUSED, int key_count UNUSED,
                 int64_t limit UNUSED, int64_t offset UNUSED)
{
    return refuse(planner, "a LIMIT for each group");
}
