/* Narrows a snapshot's scan of a view or table to a range of one of its indexes. */
#include "sql/statement.h"

/* What a filter asks of one column. */
typedef struct Limits {
    const Expr *equal, *lowest, *highest;
} Limits;

/* Whether keys made from the value sort as the column's own do. */
static bool compares_as_stored(const Expr *tested, const Expr *value, Type stored)
{
    TypeId type = value->type.id;
    return tested->type.id == type && expr_facts(value)->last_column < 0 &&
           expr_facts(value)->volatility == 0 &&
           (type == stored.id || (type_is_integer(type) && type_is_integer(stored.id)));
}

static void gather(const Expr *predicate, const PlanNode *scan, int column, Limits *limits)
{
    for (int i = 0; predicate->kind == EXPR_AND && i < predicate->arg_count; i++)
        gather(predicate->args[i], scan, column, limits);
    if (predicate->function == NULL || predicate->arg_count != 2)
        return;
    const char *name = predicate->function->name;
    bool equal = strcmp(name, "=") == 0, less = strcmp(name, "<") == 0 || strcmp(name, "<=") == 0;
    if (!equal && !less && strcmp(name, ">") != 0 && strcmp(name, ">=") != 0)
        return;
    for (int side = 0; side < 2; side++) {
        const Expr *tested = predicate->args[side], *value = predicate->args[1 - side];
        int source = expr_source_column(tested);
        if (source >= 0 && scan->scan.columns[source] == column &&
            compares_as_stored(tested, value, scan->columns[source].type))
            *(equal                 ? &limits->equal
              : less == (side == 0) ? &limits->highest
                                    : &limits->lowest) = value;
    }
}

static IndexRange range_in(Planner *planner, const RelationIndex *index, const PlanNode *filter)
{
    const Expr **equal = ARENA_ARRAY(planner->arena, const Expr *, index->column_count);
    IndexRange range = {index->id, equal};
    for (int i = 0; i < index->column_count; i++) {
        Limits limits = {0};
        gather(filter->predicate, filter->input, index->columns[i], &limits);
        if (limits.equal == NULL) {
            range.lowest = limits.lowest;
            range.highest = limits.highest;
            break;
        }
        equal[range.equal_count++] = limits.equal;
    }
    return range;
}

/* An equality is taken to narrow more than a pair of bounds. */
static int narrowness(const IndexRange *range)
{
    return range->equal_count * 3 + (range->lowest != NULL) + (range->highest != NULL);
}

static int count_readers(const PlanNodes *nodes, const PlanNode *node)
{
    int count = 0;
    for (size_t i = 0; i < nodes->count; i++)
        count += (nodes->items[i]->input == node) + (nodes->items[i]->right == node);
    return count;
}

static const IndexRange *best_range(Planner *planner, const PlanNode *filter)
{
    const CatalogSnapshot *snapshot = planner->context->snapshot;
    IndexRange best = {0};
    for (size_t i = 0; i < snapshot->indexes.count; i++) {
        if (snapshot->indexes.items[i]->relation->id != filter->input->scan.relation->id)
            continue;
        IndexRange range = range_in(planner, snapshot->indexes.items[i], filter);
        if (narrowness(&range) > narrowness(&best))
            best = range;
    }
    return narrowness(&best) > 0 ? arena_copy(planner->arena, &best, sizeof best) : NULL;
}

void index_ranges_choose(Planner *planner, const Plan *plan)
{
    if (plan->continuous || planner->context->snapshot->indexes.count == 0)
        return;
    PlanNodes nodes = plan_nodes(plan, planner->arena);
    for (size_t i = 0; i < nodes.count; i++) {
        const PlanNode *filter = nodes.items[i];
        PlanNode *scan = (PlanNode *)filter->input; /* The plan is not yet anyone else's. */
        if (filter->kind != PLAN_FILTER || scan->kind != PLAN_SCAN_VIEW ||
            scan->scan.lookup != NULL)
            continue;
        const IndexRange *range = best_range(planner, filter);
        if (range != NULL && count_readers(&nodes, scan) == 1)
            scan->scan.range = range;
    }
}
