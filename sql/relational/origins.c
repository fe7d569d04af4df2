#include "sql/relational/origins.h"

void origins_note(const Query *query)
{
    Planner *planner = query->planner;
    if (planner->target != TARGET_CLIENT || query->select != planner->outermost)
        return;
    const Scope *scope = &query->scope;
    ColumnOrigin *of_input =
        ARENA_ARRAY(planner->arena, ColumnOrigin, scope->node->plan.column_count);
    list_each (range, &scope->ranges)
        for (size_t i = 0; range->source != NULL && i < range->columns.count; i++)
            of_input[range->columns.items[i].column] = (ColumnOrigin){range->source, (int)i};
    ColumnOrigin *origins = ARENA_ARRAY(planner->arena, ColumnOrigin, query->visible_count);
    for (int i = 0; i < query->visible_count; i++)
        if (query->outputs.items[i].expr->kind == EXPR_COLUMN)
            origins[i] = of_input[query->outputs.items[i].expr->index];
    planner->origins = origins;
}
