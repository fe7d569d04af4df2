#include "sql/relational/lookup.h"

#include "sql/relational/logic.h"

/* What the conjuncts say of one of the relation's columns. Any may be NULL. */
typedef struct Limits {
    const Expr *equal, *lowest, *highest;
} Limits;

static bool compares_with_constant(const PlanNode *scan, int column, const Expr *tested,
                                   const Expr *other)
{
    int source = expr_source_column(tested);
    if (source < 0 || scan->scan.columns[source] != column)
        return false;
    TypeId type = scan->columns[source].type.id;
    return tested->type.id == other->type.id &&
           type_physical(type) == type_physical(other->type.id) &&
           expr_facts(other)->last_column < 0 && !(expr_facts(other)->volatility & FUNCTION_RANDOM);
}

static Limits find_limits(const PlanNode *scan, const Exprs *conjuncts, int column)
{
    Limits limits = {0};
    for (size_t i = 0; i < conjuncts->count; i++) {
        const Expr *test = conjuncts->items[i];
        bool below = logic_is_call(test, "<") || logic_is_call(test, "<=");
        bool above = logic_is_call(test, ">") || logic_is_call(test, ">=");
        for (int side = 0; side < 2 && (below || above || logic_is_call(test, "=")); side++) {
            const Expr *other = test->args[1 - side];
            if (!compares_with_constant(scan, column, test->args[side], other))
                continue;
            if (!below && !above)
                limits.equal = other;
            else if (below == (side == 0))
                limits.highest = other;
            else
                limits.lowest = other;
        }
    }
    return limits;
}

/* Follows the columns for as long as each must equal something, and then limits the next. */
static IndexRange find_range(Planner *planner, const PlanNode *scan, const Exprs *conjuncts,
                             const int *columns, int count)
{
    const Expr **equal = ARENA_ARRAY(planner->arena, const Expr *, count);
    IndexRange range = {.equal = equal};
    for (int i = 0; i < count; i++) {
        Limits limits = find_limits(scan, conjuncts, columns[i]);
        if (limits.equal == NULL) {
            range.lowest = limits.lowest;
            range.highest = limits.highest;
            break;
        }
        equal[range.equal_count++] = limits.equal;
    }
    return range;
}

static int narrowness(const IndexRange *range)
{
    return range->equal_count * 3 + (range->lowest != NULL) + (range->highest != NULL);
}

void lookup_choose(Planner *planner, PlanNode *scan, const Expr *predicate)
{
    if (scan->kind != PLAN_SCAN_VIEW || planner->continuous)
        return;
    const Relation *relation = scan->scan.relation;
    Exprs conjuncts = {0};
    logic_add_conjuncts(planner, &conjuncts, predicate);
    IndexRange key =
        find_range(planner, scan, &conjuncts, relation->key_columns, relation->key_count);
    if (relation->keyed && key.equal_count > 0 && key.equal_count == relation->key_count) {
        scan->scan.lookup = key.equal;
        return;
    }
    IndexRange best = {0};
    const CatalogSnapshot *snapshot = planner->context->snapshot;
    for (size_t i = 0; i < snapshot->indexes.count; i++) {
        const RelationIndex *index = snapshot->indexes.items[i];
        if (index->relation->id != relation->id)
            continue;
        IndexRange range =
            find_range(planner, scan, &conjuncts, index->columns, index->column_count);
        range.index_id = index->id;
        if (narrowness(&range) > narrowness(&best))
            best = range;
    }
    if (narrowness(&best) > 0)
        scan->scan.range = arena_copy(planner->arena, &best, sizeof best);
}
