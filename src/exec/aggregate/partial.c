/* The first half of an aggregate: each lane sums its own rows by group, and sends one summary for
 * each group. So a hot key costs its owner no more than any other. */
#include "base/hash.h"
#include "exec/aggregate/aggregate.h"
#include "exec/aggregate/leaders.h"
#include "exec/prefetch.h"
#include "state/key.h"
#include "state/row.h"

void aggregate_begin(Operator *base, Arena *step_arena)
{
    Aggregate *self = (Aggregate *)base;
    int lane_count = base->flow->step.lane_count;
    exchange_begin(&self->exchange, base, step_arena);
    self->lanes = ARENA_ARRAY(step_arena, AggregateLane, lane_count);
    for (int lane = 0; lane < lane_count; lane++)
        self->lanes[lane].seen = ARENA_ARRAY(step_arena, Seen, self->calls.count);
}

static Batch gather_keys(const Aggregate *self, const Batch *batch, const uint16_t *rows,
                         uint32_t count, Arena *arena)
{
    Batch keys = {batch->count, self->plan->key_count, batch->columns};
    return count == batch->count ? keys : batch_gather(&keys, rows, count, arena);
}

/* Keys cannot be decoded, so a group also keeps its key columns as its first row had them. */
static void add_key_rows(const Aggregate *self, Lane *lane, const Batch *batch,
                         const uint16_t *rows, Summary *const *summaries, uint32_t count)
{
    Batch keys = gather_keys(self, batch, rows, count, lane->scratch);
    const Slice *key_rows = rows_encode(keys.columns, keys.column_count, count, lane->step_arena);
    for (uint32_t i = 0; i < count; i++)
        summaries[i]->key_row = key_rows[i];
}

static Entry *send_summary(Aggregate *self, Lane *lane, uint64_t hash, Slice key)
{
    Entry *entry =
        key_map_add_new(&self->lanes[lane->index].summaries, hash, key, self->summary_size);
    ((Summary *)entry->value)->hash = hash;
    size_t skipped = self->unrouted_size;
    if (skipped > 0)
        hash = hash_bytes((Slice){key.data + skipped, key.length - skipped});
    exchange_send(&self->exchange, lane, (Parcel){hash, entry_key(entry), .summary = entry->value});
    return entry;
}

/* Sets a Partial for each of these rows. */
static void look_up(Aggregate *self, Lane *lane, const Batch *batch, const uint16_t *rows,
                    uint32_t count, char **partials)
{
    KeyMap *map = &self->lanes[lane->index].summaries;
    map->arena = lane->step_arena;
    Batch columns = gather_keys(self, batch, rows, count, lane->scratch);
    const Slice *keys = keys_of_batch(&columns, self->key_columns, self->key_count, lane->scratch);
    uint64_t hashes[BATCH_ROWS];
    for (uint32_t i = 0; i < count; i++) {
        hashes[i] = hash_bytes(keys[i]);
        key_map_prefetch(map, hashes[i]);
    }

    for (uint32_t i = 0; i < count; i++)
        prefetch_bytes(key_map_guess(map, hashes[i]), entry_size(keys[i], self->summary_size));

    uint16_t new_rows[BATCH_ROWS];
    Summary *new_summaries[BATCH_ROWS];
    uint32_t new_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        Entry *entry = key_map_find(map, hashes[i], keys[i]);
        if (entry == NULL) {
            entry = send_summary(self, lane, hashes[i], keys[i]);
            new_rows[new_count] = rows[i];
            new_summaries[new_count++] = (Summary *)entry->value;
        }
        partials[i] = (char *)&((Summary *)entry->value)->partial;
    }
    if (new_count > 0)
        add_key_rows(self, lane, batch, new_rows, new_summaries, new_count);
}

static void find_partials(Aggregate *self, Lane *lane, const Batch *batch, char **partials)
{
    Leaders leaders;
    leaders_find(batch, self->key_columns, self->key_count, &leaders);
    char *found[BATCH_ROWS];
    look_up(self, lane, batch, leaders.rows, leaders.count, found);
    for (uint32_t row = 0; row < batch->count; row++)
        partials[row] = found[leaders.places[row]];
    for (uint32_t i = 0; self->append_only && i < leaders.count; i++)
        ((Partial *)found[i])->count = 1;
    for (uint32_t row = 0; !self->append_only && row < batch->count; row++)
        ((Partial *)partials[row])->count += batch_weight(batch, row);
}

uint8_t *aggregate_left_out(const Batch *batch, int filter, uint8_t *nulls, Arena *arena)
{
    if (filter < 0)
        return nulls;
    const uint8_t *passes = batch->columns[filter].values, *unknown = batch->columns[filter].nulls;
    uint32_t count = batch->count;
    uint8_t *marks = arena_alloc(arena, count);
    for (uint32_t row = 0; row < count; row++)
        marks[row] = passes[row] == 0;
    for (uint32_t row = 0; unknown != NULL && row < count; row++)
        marks[row] |= unknown[row];
    for (uint32_t row = 0; nulls != NULL && row < count; row++)
        marks[row] |= nulls[row];
    return marks;
}

static void accumulate(const CallLayout *call, const Batch *batch, char *const *partials,
                       Arena *arena)
{
    Vector arg, *given = NULL;
    if (call->plan.column >= 0) {
        arg = batch->columns[call->plan.column];
        arg.nulls = aggregate_left_out(batch, call->plan.filter, arg.nulls, arena);
        given = &arg;
    }
    call->plan.function->update(partials, call->offset, given, batch->weights, batch->count);
}

void aggregate_sum(Aggregate *self, Lane *lane, const Batch *batch)
{
    char **partials = arena_alloc(lane->scratch, batch->count * sizeof *partials);
    find_partials(self, lane, batch, partials);
    list_each (call, &self->calls) {
        if (call->mode == CALL_PLAIN)
            accumulate(call, batch, partials, lane->scratch);
        else if (call->mode != CALL_DISTINCT)
            values_collect(self, lane, call, batch, partials);
        else if (call->sharers.count > 0)
            sets_collect(self, lane, call, batch, partials);
    }
}
