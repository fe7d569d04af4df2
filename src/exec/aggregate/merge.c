/* The second half of an aggregate: a key group's owner adds the lanes' summaries to the state. */
#include "base/hash.h"
#include "exec/aggregate/aggregate.h"
#include "state/row.h"

static Entry *touch_group(Aggregate *self, Lane *lane, Shard *shard, uint64_t hash, Slice key,
                          Slice key_row)
{
    size_t touched = shard->touched.count;
    Entry *entry =
        shard_touch(shard, hash, key, self->fixed_size + key_row.length, lane->step_arena);
    if (shard->touched.count > touched && entry->count == 0 && key_row.length > 0) {
        ((GroupHeader *)entry->value)->key_row_length = key_row.length;
        memcpy(entry->value + self->fixed_size, key_row.data, key_row.length);
    }
    return entry;
}

static void feed_distinct(const Aggregate *self, const CallLayout *call, Entry *group,
                          const Entry *value, int64_t weight, Arena *scratch)
{
    ArenaMark mark = arena_mark(scratch);
    const char *row = value->value;
    TypeId type = self->base.node->input->columns[call->column].type.id;
    Vector arg = rows_decode_column(&row, 1, type, scratch);
    call->function->update(&group->value, call->offset, &arg, &weight, 1);
    arena_rewind(scratch, mark);
}

static void merge_values(const Aggregate *self, Lane *lane, const CallLayout *call, int key_group,
                         Entry *group, const Collected *collected)
{
    for (; collected != NULL; collected = collected->next) {
        if (collected->count == 0)
            continue;
        Shard *shard = state_table_shard(call->values, key_group);
        Entry *value = shard_touch(shard, hash_bytes(collected->key), collected->key,
                                   collected->row.length, lane->step_arena);
        bool was_present = value->count > 0;
        if (!was_present)
            shard_set_value(shard, value, collected->row);
        value->count += collected->count;
        if (call->mode == CALL_DISTINCT && was_present != (value->count > 0))
            feed_distinct(self, call, group, value, was_present ? -1 : 1, lane->scratch);
    }
}

static Entry *within(Entry *value, const Entry *group)
{
    return value != NULL && slice_starts_with(entry_key(value), entry_key(group)) ? value : NULL;
}

static Slice find_extreme(const Aggregate *self, Lane *lane, Shard *values, const Entry *group)
{
    Entry *best = values == NULL ? NULL : within(shard_seek(values, entry_key(group)), group);
    while (best != NULL && best->count == 0)
        best = within(shard_next(best), group);
    if (best == NULL)
        return ROW_NULL_COLUMN;

    /* Without retractions, the values that have been beaten can never matter again. */
    for (Entry *beaten = best; self->base.node->input->append_only &&
                               (beaten = within(shard_next(beaten), group)) != NULL;) {
        shard_touch_entry(values, beaten, lane->step_arena);
        beaten->count = 0;
    }
    return entry_value(best);
}

static void refresh_extremes(Aggregate *self, Lane *lane, Shard *shard, size_t key_group)
{
    Buffer value = {0};
    for (size_t i = 0; i < shard->touched.count; i++) {
        Entry *group = shard->touched.items[i].entry;
        value.length = 0;
        buffer_append(&value, group->value,
                      self->fixed_size + ((GroupHeader *)group->value)->key_row_length);
        for (int j = 0; j < self->plan->call_count; j++) {
            const CallLayout *call = &self->calls[j];
            if (call->mode == CALL_EXTREME)
                buffer_append_slice(
                    &value, find_extreme(self, lane, call->values->shards[key_group], group));
        }
        shard_set_value(shard, group, buffer_slice(&value));
    }
    buffer_deinit(&value);
}

static void merge_summary(Aggregate *self, Lane *lane, Shard *shard, const Parcel *parcel)
{
    const Summary *summary = parcel->summary;
    Entry *group = touch_group(self, lane, shard, parcel->hash, parcel->key, summary->key_row);
    group->count += summary->partial->count;
    for (int i = 0; i < self->plan->call_count; i++) {
        const CallLayout *call = &self->calls[i];
        if (call->mode == CALL_PLAIN)
            call->function->merge(group->value + call->offset,
                                  (const char *)summary->partial + call->offset);
        else
            merge_values(self, lane, call, key_group_of(parcel->hash), group,
                         *partial_list(summary->partial, call));
    }
}

void aggregate_merge_group(Aggregate *self, Lane *lane, size_t group)
{
    /* Without GROUP BY there is one row even over no input: a count of 1 extra keeps it alive. */
    const Slice no_key = {"", 0};
    bool holds_sole_group =
        self->plan->key_count == 0 && group == (size_t)key_group_of(hash_bytes(no_key));
    if (!holds_sole_group && !exchange_has_arrivals(&self->exchange, group))
        return;
    Shard *shard = state_table_shard(self->groups, (int)group);
    if (holds_sole_group && shard->map.count == 0)
        touch_group(self, lane, shard, hash_bytes(no_key), no_key, no_key)->count = 1;

    Arrivals arrivals = {&self->exchange, group};
    for (const Parcel *parcel; (parcel = arrivals_next(&arrivals, &shard->map)) != NULL;)
        merge_summary(self, lane, shard, parcel);
    if (self->has_extremes)
        refresh_extremes(self, lane, shard, group);
}
