/* What the planner's passes need to know of an aggregate's call. */
#include "sql/expr_pool.h"

void aggregate_call_mark_columns(const AggregateCall *call, bool *used)
{
    const int columns[] = {call->column, call->separator, call->filter};
    for (size_t i = 0; i < LENGTH_OF(columns); i++)
        if (columns[i] >= 0)
            used[columns[i]] = true;
    for (int i = 0; i < call->order_count; i++)
        used[call->order[i].column] = true;
}

void aggregate_call_move_columns(AggregateCall *call, const Expr *const *moves, Arena *arena)
{
    int *columns[] = {&call->column, &call->separator, &call->filter};
    for (size_t i = 0; i < LENGTH_OF(columns); i++)
        if (*columns[i] >= 0)
            *columns[i] = moves[*columns[i]]->index;
    SortKey *order = ARENA_ARRAY(arena, SortKey, call->order_count);
    for (int i = 0; i < call->order_count; i++) {
        order[i] = call->order[i];
        order[i].column = moves[order[i].column]->index;
    }
    call->order = order;
}

uint64_t aggregate_call_meaning(const AggregateCall *call, uint64_t rows, const uint64_t *columns)
{
    uint64_t meaning = meaning_add(meaning_add_text(rows, call->function->name), call->distinct);
    meaning = meaning_add(meaning, call->column < 0 ? 0 : columns[call->column]);
    if (call->separator >= 0)
        meaning = meaning_add(meaning, columns[call->separator]);
    if (call->filter >= 0)
        meaning = meaning_add(meaning, columns[call->filter]);
    for (int i = 0; i < call->order_count; i++) {
        const SortKey *key = &call->order[i];
        meaning = meaning_add(meaning, columns[key->column]);
        meaning = meaning_add(meaning_add(meaning, key->descending), key->nulls_first);
    }
    return meaning;
}

void aggregate_call_write(const AggregateCall *call, const Column *columns, Buffer *out)
{
    buffer_printf(out, "%s(%s%s", call->function->name, call->distinct ? "DISTINCT " : "",
                  call->column < 0 ? "*" : columns[call->column].name);
    if (call->separator >= 0)
        buffer_printf(out, ", %s", columns[call->separator].name);
    for (int i = 0; i < call->order_count; i++)
        buffer_printf(out, "%s%s%s", i == 0 ? " ORDER BY " : ", ",
                      columns[call->order[i].column].name,
                      call->order[i].descending ? " DESC" : "");
    buffer_append_byte(out, ')');
    if (call->filter >= 0)
        buffer_printf(out, " FILTER %s", columns[call->filter].name);
}

bool aggregate_call_keeps_values(const AggregateCall *call, bool append_only)
{
    const AggregateFunction *function = call->function;
    if (aggregate_picks_one(function))
        return !append_only;
    return call->distinct || function->fold != NULL;
}

bool aggregate_type_has_variants(Type type)
{
    Physical physical = type_physical(type.id);
    return physical == PHYSICAL_F64 || physical == PHYSICAL_INTERVAL || type_is_nested(type.id) ||
           (physical == PHYSICAL_DECIMAL && !type.modified);
}

/* A key is shown as the MIN of its equal values, which may itself take more than an accumulator. */
bool aggregate_keys_are_mergeable(const PlanNode *node)
{
    const AggregatePlan *plan = &node->aggregate;
    bool append_only = node->input->append_only, mergeable = true;
    for (int i = 0; i < plan->key_count; i++) {
        Type type = node->columns[i].type;
        mergeable &= append_only ? !type_is_nested(type.id) : !aggregate_type_has_variants(type);
    }
    return mergeable;
}

bool aggregate_is_mergeable(const PlanNode *node)
{
    const AggregatePlan *plan = &node->aggregate;
    bool mergeable = aggregate_keys_are_mergeable(node);
    for (int i = 0; i < plan->call_count; i++)
        mergeable &= aggregate_only_accumulates(plan->calls[i].function, plan->calls[i].distinct,
                                                node->input->append_only);
    return mergeable;
}
