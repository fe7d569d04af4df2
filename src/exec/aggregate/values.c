/* The values that a group keeps for the calls that an accumulator cannot serve alone. Over
 * append-only input, a CALL_PICK keeps just the best. A CALL_FOLD reads all of a group's values for
 * each result; any other call pays for a change by the logarithm of their number at most. */
#include "base/hash.h"
#include "exec/aggregate/aggregate.h"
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

static TypeId argument_type(const Aggregate *self, const CallLayout *call)
{
    return self->base.node->input->columns[call->plan.column].type.id;
}

/* Gives whether the value came or went. */
static bool change_value(const Aggregate *self, Lane *lane, const CallLayout *call, Shard *values,
                         const Collected *collected, Entry **value)
{
    *value = key_map_find(&values->map, collected->hash, collected->key);
    bool was_present = *value != NULL && (*value)->count > 0;
    if (was_present && self->append_only && call->plan.distinct)
        return false; /* Its count will never matter, so checkpoints need not hear of it. */
    *value = shard_touch(values, collected->hash, collected->key, collected->row.length,
                         lane->step_arena);
    if (!was_present)
        shard_set_value(values, *value, collected->row);
    (*value)->count += collected->count;
    return was_present != ((*value)->count > 0);
}

static void feed(const Aggregate *self, Lane *lane, const CallLayout *call, Entry *group,
                 const char *row, int64_t weight)
{
    if (!call->stores_values) {
        call->plan.function->update(&group->value, call->offset, NULL, &weight, 1);
        return;
    }
    ArenaMark mark = arena_mark(lane->scratch);
    Vector arg = rows_decode_column(&row, 1, argument_type(self, call), lane->scratch);
    call->plan.function->update(&group->value, call->offset, &arg, &weight, 1);
    arena_rewind(lane->scratch, mark);
}

/* Of a value's variants, the accumulator holds the first. */
static void merge_variant(const Aggregate *self, Lane *lane, const CallLayout *call, Shard *values,
                          Entry *group, const Collected *collected)
{
    Slice prefix = without_variant(call, collected->key, collected->row);
    Entry *before = first_present(values, prefix), *value;
    change_value(self, lane, call, values, collected, &value);
    const Entry *after = first_present(values, prefix);
    if (after != before && before != NULL)
        feed(self, lane, call, group, before->value, -1);
    if (after != before && after != NULL)
        feed(self, lane, call, group, after->value, 1);
}

static void merge_shared(const Aggregate *self, Lane *lane, const CallLayout *call, Shard *values,
                         Entry *group, const Collected *collected)
{
    size_t count = call->sharers.count;
    const int64_t *changes = (const int64_t *)(collected + 1);
    Entry *value = key_map_find(&values->map, collected->hash, collected->key);
    int64_t *counts = value == NULL ? NULL : (int64_t *)value->value;
    bool matters = false;
    for (size_t i = 0; i < count; i++)
        matters |= changes[i] != 0 && !(self->append_only && counts != NULL && counts[i] > 0);
    if (!matters)
        return;

    value = shard_touch(values, collected->hash, collected->key, collected->row.length,
                        lane->step_arena);
    counts = (int64_t *)value->value;
    char *row = (char *)(counts + count);
    memcpy(row, changes + count, collected->row.length - count * sizeof *counts);
    for (size_t i = 0; i < count; i++) {
        bool was_present = counts[i] > 0;
        counts[i] += changes[i];
        value->count += changes[i];
        if (was_present != (counts[i] > 0))
            feed(self, lane, call->sharers.items[i], group, row, was_present ? -1 : 1);
    }
}

static void merge_best(Lane *lane, Shard *values, const Entry *group, const Collected *offer)
{
    Entry *held = first_present(values, entry_key(group));
    if (held != NULL && slice_compare(entry_key(held), offer->key) <= 0)
        return;
    if (held != NULL) {
        shard_touch_entry(values, held, lane->step_arena);
        held->count = 0;
    }
    Entry *best = shard_touch(values, hash_bytes(offer->key), offer->key, offer->row.length,
                              lane->step_arena);
    shard_set_value(values, best, offer->row);
    best->count = 1;
}

void aggregate_merge_values(const Aggregate *self, Lane *lane, const CallLayout *call,
                            size_t key_group, Entry *group, const Collected *collected)
{
    Shard *values = collected == NULL ? NULL : state_table_shard(call->values, (int)key_group);
    for (Entry *value; collected != NULL; collected = collected->next) {
        if (collected->next != NULL)
            key_map_prefetch(&values->map, collected->next->hash);
        if (call->sharers.count > 0)
            merge_shared(self, lane, call, values, group, collected);
        else if (collected->count == 0)
            continue;
        else if (call->mode == CALL_PICK && self->append_only)
            merge_best(lane, values, group, collected);
        else if (call->mode == CALL_DISTINCT && call->has_variants)
            merge_variant(self, lane, call, values, group, collected);
        else if (change_value(self, lane, call, values, collected, &value) &&
                 call->mode == CALL_DISTINCT)
            feed(self, lane, call, group, value->value, value->count > 0 ? 1 : -1);
    }
}

static Value read_value(const char **row, TypeId type, Arena *arena)
{
    ArenaMark mark = arena_mark(arena);
    Vector column = rows_decode_column(row, 1, type, arena);
    Value value = vector_get(&column, 0);
    arena_rewind(arena, mark);
    return value;
}

static AggregateRows list_rows(const Aggregate *self, const CallLayout *call, Shard *shard,
                               Slice group_key, Arena *arena)
{
    TypeId type = argument_type(self, call);
    List(Value) values = {0}, separators = {0};
    Slice previous = {0};
    for (Entry *entry = first_present(shard, group_key); entry != NULL;
         entry = present_from(shard_next(entry), group_key)) {
        Slice key = without_variant(call, entry_key(entry), entry_value(entry));
        int64_t copies = call->plan.distinct ? !slice_equals(key, previous) : entry->count;
        previous = key;
        const char *row = entry->value;
        Value value = read_value(&row, type, arena);
        bool separated = call->plan.separator >= 0;
        Value separator = separated ? read_value(&row, type, arena) : value;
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
    Vector column = vector_create(rows.result, 1, arena);
    vector_set(&column, 0, &result, 1, arena);
    return *rows_encode(&column, 1, 1, arena);
}

void aggregate_refresh(const Aggregate *self, Lane *lane, size_t key_group, Entry *group,
                       bool folds)
{
    ArenaMark mark = arena_mark(lane->scratch);
    Slice *parts = ARENA_ARRAY(lane->scratch, Slice, self->calls.count);
    size_t kept = self->fixed_size + ((GroupHeader *)group->value)->key_row_length, size = kept;
    for (size_t i = 0; i < self->calls.count; i++) {
        const CallLayout *call = &self->calls.items[i];
        if (call_has_accumulator(call))
            continue;
        Shard *values = call->values->shards[key_group];
        const Entry *first =
            call->mode == CALL_PICK ? first_present(values, entry_key(group)) : NULL;
        parts[i] = first == NULL ? ROW_NULL_COLUMN : entry_value(first);
        if (call->mode == CALL_FOLD && folds)
            parts[i] = fold_values(self, call, values, entry_key(group), lane->scratch);
        size += parts[i].length;
    }
    char *value = arena_alloc(lane->scratch, size), *at = mempcpy(value, group->value, kept);
    for (size_t i = 0; i < self->calls.count; i++)
        if (parts[i].length > 0)
            at = mempcpy(at, parts[i].data, parts[i].length);
    shard_set_value(self->groups->shards[key_group], group, (Slice){value, size});
    arena_rewind(lane->scratch, mark);
}

void aggregate_drop_values(const Aggregate *self, Lane *lane, size_t key_group, const Entry *group)
{
    for (size_t i = 0; i < self->calls.count; i++) {
        const StateTable *table = self->calls.items[i].values;
        Shard *values = table == NULL ? NULL : table->shards[key_group];
        for (Entry *value = first_present(values, entry_key(group)); value != NULL;
             value = present_from(shard_next(value), entry_key(group))) {
            shard_touch_entry(values, value, lane->step_arena);
            value->count = 0;
        }
    }
}
