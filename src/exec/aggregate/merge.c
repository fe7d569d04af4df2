/* The second half of an aggregate: a key group's owner adds the lanes' summaries to the state. */
#include "base/hash.h"
#include "exec/aggregate/aggregate.h"
#include "exec/prefetch.h"
#include "exec/time/time.h"
#include "exec/timers.h"

/* Summaries whose cache misses are taken side by side. */
#define MERGED_TOGETHER 16

/* What its CALL_BESTs are about to store. */
static size_t best_size(const Aggregate *self, Partial *partial)
{
    size_t size = 0;
    list_each (call, &self->calls) {
        const Collected *best =
            call->mode == CALL_BEST ? *(Collected **)partial_seen(partial, call) : NULL;
        size += best == NULL ? 0 : best->row.length + best->key.length;
    }
    return size;
}

static Entry *touch_group(Aggregate *self, Lane *lane, Shard *shard, Slice key, Summary *summary)
{
    Entry *entry = key_map_find(&shard->map, summary->hash, key);
    if (entry != NULL) {
        shard_touch_entry(shard, entry, lane->step_arena);
        return entry;
    }
    Slice key_row = summary->key_row;
    size_t length = self->fixed_size + key_row.length;
    entry = shard_touch(shard, summary->hash, key, length + best_size(self, &summary->partial),
                        lane->step_arena);
    entry->value_length =
        (uint32_t)length; /* The rest is room, so that it need not move at once. */
    ((GroupHeader *)entry->value)->key_row_length = key_row.length;
    if (key_row.length > 0)
        memcpy(entry->value + self->fixed_size, key_row.data, key_row.length);
    return entry;
}

/* The timer stays where it is, and is set again if it fires early. */
static void postpone_expiry(Aggregate *self, Lane *lane, size_t key_group, const Parcel *parcel)
{
    int64_t deadline_us = self->base.flow->step.now_us + self->plan->ttl_us;
    Entry *deadline = shard_touch(state_table_shard(self->deadlines, (int)key_group), parcel->hash,
                                  parcel->key, sizeof deadline_us, lane->step_arena);
    if (deadline->count == 0)
        timer_set(state_table_shard(self->timers, (int)key_group), deadline_us, parcel->key,
                  lane->step_arena);
    deadline->count = 1;
    *(int64_t *)deadline->value = deadline_us;
}

static void expire_groups(Aggregate *self, Lane *lane, size_t key_group)
{
    DueTimers due = {state_table_find(self->timers, key_group), self->base.flow->step.now_us};
    while (timers_take(&due, lane->step_arena)) {
        uint64_t hash = hash_bytes(due.key);
        Entry *deadline = shard_touch(state_table_shard(self->deadlines, (int)key_group), hash,
                                      due.key, sizeof(int64_t), lane->step_arena);
        int64_t deadline_us = *(const int64_t *)deadline->value;
        if (deadline_us > due.up_to_us) {
            timer_set(due.timers, deadline_us, due.key, lane->step_arena);
            continue;
        }
        Entry *group = shard_touch(state_table_shard(self->groups, (int)key_group), hash, due.key,
                                   0, lane->step_arena);
        deadline->count = group->count = 0;
        aggregate_drop_values(self, lane, key_group, group);
    }
    time_wake_for(&self->base, due.timers);
}

void aggregate_drop_values(const Aggregate *self, Lane *lane, size_t key_group, const Entry *group)
{
    list_each (call, &self->calls)
        if (call->values != NULL)
            (call->mode == CALL_DISTINCT ? sets_drop : values_drop)(lane, call, key_group, group);
}

static void merge_parcels(Aggregate *self, Lane *lane, size_t key_group,
                          const Parcel *const *parcels, size_t count)
{
    Shard *shard = state_table_find(self->groups, key_group);
    for (size_t i = 0; i < count; i++)
        prefetch_bytes(key_map_guess(&shard->map, ((const Summary *)parcels[i]->summary)->hash),
                       entry_size(parcels[i]->key, self->fixed_size));
    Merging mergings[MERGED_TOGETHER];
    for (size_t i = 0; i < count; i++) {
        Summary *summary = parcels[i]->summary;
        Entry *group = touch_group(self, lane, shard, parcels[i]->key, summary);
        group->count += summary->partial.count;
        aggregate_merge_plain(self, group->value, &summary->partial);
        mergings[i] = (Merging){group, &summary->partial};
        if (self->deadlines != NULL)
            postpone_expiry(self, lane, key_group, parcels[i]);
    }
    list_each (call, &self->calls) {
        if (call->mode > CALL_DISTINCT)
            values_merge(self, lane, call, key_group, mergings, count);
        else if (call->sharers.count > 0)
            sets_merge(self, lane, call, key_group, mergings, count);
    }
}

static void merge_arrivals(Aggregate *self, Lane *lane, size_t key_group)
{
    /* Without GROUP BY there is one row even over no input: a count of 1 extra keeps it alive. */
    const Slice no_key = {"", 0};
    bool holds_sole_group =
        self->plan->key_count == 0 && key_group == (size_t)key_group_of(hash_bytes(no_key));
    if (!holds_sole_group && !exchange_has_arrivals(&self->exchange, key_group))
        return;
    Shard *shard = state_table_shard(self->groups, (int)key_group);
    if (holds_sole_group && shard->map.count == 0)
        shard_touch(shard, hash_bytes(no_key), no_key, self->fixed_size, lane->step_arena)->count =
            1;

    Arrivals arrivals = {&self->exchange, key_group};
    const Parcel *parcels[MERGED_TOGETHER];
    for (size_t count = MERGED_TOGETHER; count == MERGED_TOGETHER;) {
        for (count = 0; count < MERGED_TOGETHER; count++) {
            if ((parcels[count] = arrivals_next(&arrivals, &shard->map)) == NULL)
                break;
            prefetch_bytes(parcels[count]->summary, self->summary_size);
        }
        merge_parcels(self, lane, key_group, parcels, count);
    }
}

/* A fold reads the whole group, so it waits until its result is wanted. */
static void refresh_groups(Aggregate *self, Lane *lane, size_t key_group)
{
    bool ends = self->plan->emit == EMIT_AT_END && operator_input_ends(&self->base);
    Shard *shard = (ends ? state_table_find : state_table_peek)(self->groups, key_group);
    if (shard == NULL)
        return;
    for (size_t i = 0; ends && self->has_folds && i < shard->map.capacity; i++)
        if (shard->map.slots[i].entry != NULL)
            shard_touch_entry(shard, shard->map.slots[i].entry, lane->step_arena);
    for (size_t i = 0; i < shard->touched.count; i++)
        values_refresh(self, lane, key_group, shard->touched.items[i].entry,
                       ends || self->plan->emit == EMIT_CHANGES);
}

void aggregate_merge_group(Aggregate *self, Lane *lane, size_t group)
{
    merge_arrivals(self, lane, group);
    if (self->has_picks || self->has_folds)
        refresh_groups(self, lane, group);
    if (self->deadlines != NULL)
        expire_groups(self, lane, group);
}
