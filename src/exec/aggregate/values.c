/* The values that a group keeps in order (collect.c has their form), and the results that it stores
 * for them. A CALL_BEST keeps no more than its result. A CALL_FOLD reads all of a group's values
 * for each result; any other call pays for a change by the logarithm of their number at most. */
#include "exec/aggregate/aggregate.h"
#include "exec/coding.h"
#include "state/order.h"
#include "state/row.h"

/* The first entry from this one on that is present, if its key begins so. */
static Entry *present_from(Entry *value, Slice prefix)
{
    for (; value != NULL && slice_starts_with(entry_key(value), prefix); value = shard_next(value))
        if (value->count != 0)
            return value;
    return NULL;
}

static Entry *first_present(Shard *values, Slice prefix)
{
    return values == NULL ? NULL : present_from(shard_seek(values, prefix), prefix);
}

static Slice without_variant(const CallLayout *call, Slice key, Slice row)
{
    return (Slice){key.data, key.length - (call->has_variants ? row.length : 0)};
}

static void change_value(const Aggregate *self, Lane *lane, const CallLayout *call, Shard *values,
                         const Collected *collected)
{
    Entry *value = key_map_find(&values->map, collected->hash, collected->key);
    bool was_present = value != NULL && value->count > 0;
    if (was_present && self->append_only && call->plan.distinct)
        return; /* Its count will never matter, so checkpoints need not hear of it. */
    value = shard_touch(values, collected->hash, collected->key, collected->row.length,
                        lane->step_arena);
    if (!was_present)
        shard_set_value(values, value, collected->row);
    value->count += collected->count;
}

void values_feed(const Aggregate *self, Lane *lane, const CallLayout *call, Entry *group,
                 const char *row, int64_t weight)
{
    ArenaMark mark = arena_mark(lane->scratch);
    Vector arg = rows_decode_column(&row, 1, call_argument_type(self, call), lane->scratch);
    call->plan.function->update(&group->value, call->offset, &arg, &weight, 1);
    arena_rewind(lane->scratch, mark);
}

/* Of a value's variants, the accumulator holds the first. */
static void merge_variant(const Aggregate *self, Lane *lane, const CallLayout *call, Shard *values,
                          Entry *group, const Collected *collected)
{
    Slice prefix = without_variant(call, collected->key, collected->row);
    const Entry *before = first_present(values, prefix);
    change_value(self, lane, call, values, collected);
    const Entry *after = first_present(values, prefix);
    if (after != before && before != NULL)
        values_feed(self, lane, call, group, before->value, -1);
    if (after != before && after != NULL)
        values_feed(self, lane, call, group, after->value, 1);
}

static Stored *stored_of(const CallLayout *call, char *value)
{
    return (Stored *)(value + call->offset);
}

/* Where the call's bytes begin in a group's value. */
static size_t stored_place(const Aggregate *self, const CallLayout *call, char *value)
{
    size_t place = self->fixed_size + ((const GroupHeader *)value)->key_row_length;
    for (const CallLayout *earlier = self->calls.items; earlier < call; earlier++) {
        const Stored *stored = stored_of(earlier, value);
        if (!call_has_accumulator(earlier))
            place += (size_t)stored->column_length + stored->key_length;
    }
    return place;
}

static void store(const Aggregate *self, Lane *lane, const CallLayout *call, size_t key_group,
                  Entry *group, Slice column, Slice key)
{
    const Stored *old = stored_of(call, group->value);
    size_t start = stored_place(self, call, group->value);
    size_t end = start + old->column_length + old->key_length;
    size_t size = group->value_length - (end - start) + column.length + key.length;
    ArenaMark mark = arena_mark(lane->scratch);
    char *value = arena_alloc(lane->scratch, size), *at = mempcpy(value, group->value, start);
    at = mempcpy(mempcpy(at, column.data, column.length), key.data, key.length);
    memcpy(at, group->value + end, group->value_length - end);
    *stored_of(call, value) = (Stored){(uint32_t)column.length, (uint32_t)key.length};
    shard_set_value(state_table_find(self->groups, key_group), group, (Slice){value, size});
    arena_rewind(lane->scratch, mark);
}

static void merge_best(const Aggregate *self, Lane *lane, const CallLayout *call, size_t key_group,
                       Entry *group, const Collected *offer)
{
    const Stored *held = stored_of(call, group->value);
    const char *column = group->value + stored_place(self, call, group->value);
    if (held->column_length == 0 ||
        slice_compare(offer->key, (Slice){column + held->column_length, held->key_length}) < 0)
        store(self, lane, call, key_group, group, offer->row, offer->key);
}

static void prefetch_list(const Shard *values, const Collected *collected)
{
    Slice keys[ORDER_PREFETCH_KEYS];
    size_t count = 0;
    for (size_t i = 0; i < ORDER_PREFETCH_KEYS && collected != NULL;
         i++, collected = collected->next) {
        key_map_prefetch(&values->map, collected->hash);
        if (collected->count > 0)
            keys[count++] = collected->key;
    }
    order_prefetch(values, keys, count);
}

static void merge_list(const Aggregate *self, Lane *lane, const CallLayout *call, Shard *values,
                       Entry *group, const Collected *collected)
{
    for (size_t i = 0; collected != NULL; i++, collected = collected->next) {
        if (i % ORDER_PREFETCH_KEYS == 0)
            prefetch_list(values, collected);
        if (collected->count != 0 && call->mode == CALL_VARIANTS)
            merge_variant(self, lane, call, values, group, collected);
        else if (collected->count != 0)
            change_value(self, lane, call, values, collected);
    }
}

void values_merge(const Aggregate *self, Lane *lane, const CallLayout *call, size_t key_group,
                  const Merging *mergings, size_t count)
{
    for (const Merging *merging = mergings; merging < mergings + count; merging++) {
        const Collected *first = *(const Collected **)partial_seen(merging->partial, call);
        if (first != NULL && call->mode == CALL_BEST)
            merge_best(self, lane, call, key_group, merging->group, first);
        else if (first != NULL)
            merge_list(self, lane, call, state_table_shard(call->values, (int)key_group),
                       merging->group, first);
    }
}

static AggregateRows list_rows(const Aggregate *self, const CallLayout *call, Shard *shard,
                               Slice group_key, Arena *arena)
{
    TypeId type = call_argument_type(self, call);
    List(Value) values = {0}, separators = {0};
    Slice previous = {0};
    for (Entry *entry = first_present(shard, group_key); entry != NULL;
         entry = present_from(shard_next(entry), group_key)) {
        Slice key = without_variant(call, entry_key(entry), entry_value(entry));
        int64_t copies = call->plan.distinct ? !slice_equals(key, previous) : entry->count;
        previous = key;
        const char *row = entry->value;
        Value value = row_take_value(&row, type, arena);
        bool separated = call->plan.separator >= 0;
        Value separator = separated ? row_take_value(&row, type, arena) : value;
        for (; copies > 0; copies--) {
            list_push_in(arena, &values, value);
            if (separated)
                list_push_in(arena, &separators, separator);
        }
    }
    return (AggregateRows){type,         self->base.node->columns[call->output].type.id,
                           values.items, separators.items,
                           values.count, &self->base.flow->setup.context};
}

static Slice fold_values(const Aggregate *self, const CallLayout *call, Shard *shard,
                         Slice group_key, Arena *arena)
{
    AggregateRows rows = list_rows(self, call, shard, group_key, arena);
    Value result;
    Error err;
    if (!call->plan.function->fold(&rows, arena, &result, &err))
        return OVERSIZED_COLUMN;
    return row_of_value(rows.result, &result, arena);
}

void values_refresh(const Aggregate *self, Lane *lane, size_t key_group, Entry *group, bool folds)
{
    ArenaMark mark = arena_mark(lane->scratch);
    list_each (call, &self->calls) {
        if (call->mode != CALL_PICK && (call->mode != CALL_FOLD || !folds))
            continue;
        Shard *values = state_table_find(call->values, key_group);
        const Entry *first =
            call->mode == CALL_PICK ? first_present(values, entry_key(group)) : NULL;
        Slice column = first == NULL ? ROW_NULL_COLUMN : entry_value(first);
        if (call->mode == CALL_FOLD)
            column = fold_values(self, call, values, entry_key(group), lane->scratch);
        store(self, lane, call, key_group, group, column, slice_of(""));
        arena_rewind(lane->scratch, mark);
    }
}

void values_drop(Lane *lane, const CallLayout *call, size_t key_group, const Entry *group)
{
    Shard *values = state_table_find(call->values, key_group);
    for (Entry *value = first_present(values, entry_key(group)); value != NULL;
         value = present_from(shard_next(value), entry_key(group))) {
        shard_touch_entry(values, value, lane->step_arena);
        value->count = 0;
    }
}
