/* The first half of an aggregate: each lane sums its own rows by group, and sends one summary for
 * each group. So a hot key costs its owner no more than any other. */
#include "base/hash.h"
#include "exec/aggregate/aggregate.h"
#include "state/key.h"
#include "state/row.h"

/* Keys cannot be decoded, so a group also keeps its key columns as its first row had them. */
static void add_key_rows(const Aggregate *self, Lane *lane, const Batch *batch,
                         const uint16_t *rows, Summary *const *summaries, uint32_t count)
{
    int key_count = self->plan->key_count;
    Vector *columns = ARENA_ARRAY(lane->scratch, Vector, key_count);
    for (int i = 0; i < key_count; i++)
        columns[i] = vector_gather(&batch->columns[i], rows, count, lane->scratch);
    const Slice *key_rows = rows_encode(columns, key_count, count, lane->step_arena);
    for (uint32_t i = 0; i < count; i++)
        summaries[i]->key_row = key_rows[i];
}

static void find_partials(Aggregate *self, Lane *lane, const Batch *batch, const Slice *keys,
                          char **partials)
{
    KeyMap *map = &self->lanes[lane->index].partials;
    map->arena = lane->step_arena;
    uint64_t hashes[BATCH_ROWS];
    for (uint32_t row = 0; row < batch->count; row++) {
        hashes[row] = hash_bytes(keys[row]);
        key_map_prefetch(map, hashes[row]);
    }

    uint16_t new_rows[BATCH_ROWS];
    Summary *new_summaries[BATCH_ROWS];
    uint32_t new_count = 0;
    for (uint32_t row = 0; row < batch->count; row++) {
        Entry *entry = key_map_find(map, hashes[row], keys[row]);
        if (entry == NULL) {
            entry = key_map_add_new(map, hashes[row], keys[row], self->partial_size);
            Summary *summary = ARENA_NEW(lane->step_arena, Summary);
            summary->partial = (Partial *)entry->value;
            exchange_send(&self->exchange, lane,
                          (Parcel){hashes[row], entry_key(entry), .summary = summary});
            new_rows[new_count] = (uint16_t)row;
            new_summaries[new_count++] = summary;
        }
        partials[row] = entry->value;
        ((Partial *)entry->value)->count += batch_weight(batch, row);
    }
    if (new_count > 0)
        add_key_rows(self, lane, batch, new_rows, new_summaries, new_count);
}

/* Where nothing is retracted, only the best value of a MIN or MAX can matter. */
static void collect_best(Collected **list, Slice key, Slice row, Arena *arena)
{
    if (*list == NULL)
        *list = ARENA_NEW(arena, Collected);
    else if (slice_compare(key, (*list)->key) >= 0)
        return;
    **list = (Collected){NULL, arena_slice(arena, key), arena_slice(arena, row), 1};
}

static void collect_each(KeyMap *map, Collected **list, Slice key, Slice row, int64_t weight)
{
    uint64_t hash = hash_bytes(key);
    Entry *entry = key_map_find(map, hash, key);
    if (entry == NULL) {
        entry = key_map_add_new(map, hash, key, sizeof(Collected));
        *(Collected *)entry->value =
            (Collected){*list, entry_key(entry), arena_slice(map->arena, row)};
        *list = (Collected *)entry->value;
    }
    ((Collected *)entry->value)->count += weight;
}

static void collect_values(Aggregate *self, Lane *lane, const Batch *batch, int index,
                           char *const *partials)
{
    const CallLayout *call = &self->calls[index];
    const Vector *arg = &batch->columns[call->column];
    int key_count = self->plan->key_count;
    KeyPart *parts = ARENA_ARRAY(lane->scratch, KeyPart, key_count + 1);
    for (int i = 0; i < key_count; i++)
        parts[i].column = &batch->columns[self->key_columns[i]];
    parts[key_count] = (KeyPart){arg, .descending = call->function->extreme == EXTREME_GREATEST};
    const Slice *keys = keys_encode(parts, key_count + 1, batch->count, lane->scratch);
    const Slice *rows = rows_encode(arg, 1, batch->count, lane->scratch);

    KeyMap *map = &self->lanes[lane->index].collected[index];
    map->arena = lane->step_arena;
    bool best_only = call->mode == CALL_EXTREME && self->base.node->input->append_only;
    for (uint32_t row = 0; row < batch->count; row++) {
        if (vector_is_null(arg, row))
            continue;
        Collected **list = partial_list((Partial *)partials[row], call);
        if (best_only)
            collect_best(list, keys[row], rows[row], lane->step_arena);
        else
            collect_each(map, list, keys[row], rows[row], batch_weight(batch, row));
    }
}

bool aggregate_push(Operator *base, Lane *lane, const Batch *input, Error *err)
{
    Aggregate *self = (Aggregate *)base;
    Batch batch = *input;
    if (self->plan->emit == EMIT_ON_WINDOW &&
        !operator_drop_late(base, lane, &batch, self->plan->window_end,
                            base->inputs[0]->watermark_before_us, err))
        return false;

    char *partials[BATCH_ROWS];
    find_partials(self, lane, &batch,
                  keys_of_batch(&batch, self->key_columns, self->plan->key_count, lane->scratch),
                  partials);
    for (int i = 0; i < self->plan->call_count; i++) {
        const CallLayout *call = &self->calls[i];
        if (call->mode != CALL_PLAIN)
            collect_values(self, lane, &batch, i, partials);
        else
            call->function->update(partials, call->offset,
                                   call->column < 0 ? NULL : &batch.columns[call->column],
                                   batch.weights, batch.count);
    }
    return true;
}
