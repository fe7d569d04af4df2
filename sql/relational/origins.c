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
    for (int i = 0; i < query->visible_count; i++) {
        const Expr *output = query->outputs.items[i].expr;
        /* Aggregates are columns too, past the input's. */
        if (output->kind == EXPR_COLUMN && output->index < scope->node->plan.column_count)
            origins[i] = of_input[output->index];
    }
    planner->origins = origins;
}
