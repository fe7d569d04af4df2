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

/* Where nothing is retracted, only the best value of a CALL_PICK can matter. */
static void collect_best(Collected **list, Slice key, Slice row, Arena *arena)
{
    if (*list == NULL)
        *list = ARENA_NEW(arena, Collected);
    else if (slice_compare(key, (*list)->key) >= 0)
        return;
    **list = (Collected){.key = arena_slice(arena, key), arena_slice(arena, row), 1};
}

/* A Collected is followed by its row, which has room for the counts of the call's sharers. */
static Collected *find_collected(KeyMap *map, Collected **list, const CallLayout *call,
                                 uint64_t hash, Slice key, Slice row)
{
    Entry *entry = key_map_find(map, hash, key);
    if (entry != NULL)
        return (Collected *)entry->value;
    size_t counts_size = call->sharers.count * sizeof(int64_t);
    entry = key_map_add_new(map, hash, key, sizeof(Collected) + counts_size + row.length);
    Collected *collected = (Collected *)entry->value;
    char *stored = (char *)(collected + 1);
    if (row.length > 0)
        memcpy(stored + counts_size, row.data, row.length);
    *collected = (Collected){*list, hash, entry_key(entry), {stored, counts_size + row.length}};
    return *list = collected;
}

/* Marks, as a vector's NULLs, the rows that the filter leaves out and those in `nulls`. */
static uint8_t *left_out(const Batch *batch, int filter, uint8_t *nulls, Arena *arena)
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

/* The rows of a batch that count for a call, or may for one of its sharers. */
typedef struct Selection {
    const Batch *batch;
    uint32_t count;
    uint16_t rows[BATCH_ROWS];
} Selection;

static void select_rows(Selection *selection, const CallLayout *call, Arena *arena)
{
    const Batch *batch = selection->batch;
    bool keeps_nulls = call->plan.function->flags & AGGREGATE_KEEPS_NULLS;
    const uint8_t *skipped =
        left_out(batch, call->sharers.count > 0 ? -1 : call->plan.filter,
                 keeps_nulls ? NULL : batch->columns[call->plan.column].nulls, arena);
    uint32_t count = 0;
    for (uint32_t row = 0; row < batch->count; row++) {
        selection->rows[count] = (uint16_t)row;
        count += skipped == NULL || !skipped[row];
    }
    selection->count = count;
}

static const Vector *selected_column(const Selection *selection, int column, Arena *arena)
{
    const Vector *whole = &selection->batch->columns[column];
    if (selection->count == selection->batch->count)
        return whole;
    Vector part = vector_gather(whole, selection->rows, selection->count, arena);
    return arena_copy(arena, &part, sizeof part);
}

static Slice with_variant(Slice key, Slice row, bool reversed, Arena *arena)
{
    char *bytes = arena_alloc(arena, key.length + row.length);
    char *tail = mempcpy(bytes, key.data, key.length);
    for (size_t i = 0; i < row.length; i++)
        tail[i] = (char)(reversed ? ~row.data[i] : row.data[i]);
    return (Slice){bytes, key.length + row.length};
}

/* Gives the keys of the selected rows in the call's `values`, and sets *rows if it stores any. A
 * call that picks the last value has its order reversed. */
static const Slice *encode_values(const Aggregate *self, const CallLayout *call,
                                  const Selection *selection, const Slice **rows, Arena *arena)
{
    const AggregateCall *plan = &call->plan;
    bool reversed =
        plan->function->extreme == EXTREME_GREATEST || (plan->function->flags & AGGREGATE_LAST);
    Vector values[2] = {*selected_column(selection, plan->column, arena)};
    int value_count = 1;
    if (plan->separator >= 0)
        values[value_count++] = *selected_column(selection, plan->separator, arena);

    int count = 0;
    KeyPart *parts = ARENA_ARRAY(arena, KeyPart, self->plan->key_count + plan->order_count + 2);
    for (int i = 0; i < self->plan->key_count; i++)
        parts[count++].column = selected_column(selection, self->key_columns[i], arena);
    for (int i = 0; i < plan->order_count; i++)
        parts[count++] = (KeyPart){selected_column(selection, plan->order[i].column, arena),
                                   plan->order[i].descending != reversed,
                                   plan->order[i].nulls_first != reversed};
    for (int i = 0; i < value_count; i++)
        parts[count++] = (KeyPart){&values[i], reversed, reversed};

    Slice *keys = keys_encode(parts, count, selection->count, arena);
    *rows = call->stores_values ? rows_encode(values, value_count, selection->count, arena)
                                : ARENA_ARRAY(arena, Slice, selection->count);
    for (uint32_t i = 0; call->has_variants && i < selection->count; i++)
        keys[i] = with_variant(keys[i], (*rows)[i], reversed, arena);
    return keys;
}

/* `found` has the Collected of each selected row. */
static void count_collected(const CallLayout *call, const Selection *selection,
                            Collected *const *found, Arena *arena)
{
    const Batch *batch = selection->batch;
    for (uint32_t i = 0; call->sharers.count == 0 && i < selection->count; i++)
        found[i]->count += batch_weight(batch, selection->rows[i]);
    for (size_t slot = 0; slot < call->sharers.count; slot++) {
        const uint8_t *skipped =
            left_out(batch, call->sharers.items[slot]->plan.filter, NULL, arena);
        for (uint32_t i = 0; i < selection->count; i++) {
            uint32_t row = selection->rows[i];
            ((int64_t *)(found[i] + 1))[slot] +=
                batch_weight(batch, row) * (skipped == NULL ? 1 : 1 - skipped[row]);
        }
    }
}

static void collect_values(Aggregate *self, Lane *lane, const Batch *batch, size_t index,
                           char *const *partials)
{
    const CallLayout *call = &self->calls.items[index];
    Selection selection;
    selection.batch = batch;
    select_rows(&selection, call, lane->scratch);
    const Slice *rows, *keys = encode_values(self, call, &selection, &rows, lane->scratch);
    if (call->mode == CALL_PICK && self->append_only) {
        for (uint32_t i = 0; i < selection.count; i++)
            collect_best(partial_list((Partial *)partials[selection.rows[i]], call), keys[i],
                         rows[i], lane->step_arena);
        return;
    }

    KeyMap *map = &self->lanes[lane->index].collected[index];
    map->arena = lane->step_arena;
    uint64_t hashes[BATCH_ROWS];
    for (uint32_t i = 0; i < selection.count; i++) {
        hashes[i] = hash_bytes(keys[i]);
        key_map_prefetch(map, hashes[i]);
    }
    Collected *found[BATCH_ROWS];
    for (uint32_t i = 0; i < selection.count; i++)
        found[i] = find_collected(map, partial_list((Partial *)partials[selection.rows[i]], call),
                                  call, hashes[i], keys[i], rows[i]);
    count_collected(call, &selection, found, lane->scratch);
}

static void accumulate(const CallLayout *call, const Batch *batch, char *const *partials,
                       Arena *arena)
{
    Vector arg, *given = NULL;
    if (call->plan.column >= 0) {
        arg = batch->columns[call->plan.column];
        arg.nulls = left_out(batch, call->plan.filter, arg.nulls, arena);
        given = &arg;
    }
    call->plan.function->update(partials, call->offset, given, batch->weights, batch->count);
}

bool aggregate_push(Operator *base, Lane *lane, const Batch *input, Error *err)
{
    Aggregate *self = (Aggregate *)base;
    Batch batch = *input;
    if (self->plan->emit == EMIT_ON_WINDOW &&
        !operator_drop_late(base, lane, &batch, self->plan->window_end,
                            base->inputs[0]->watermark_before_us, err))
        return false;

    char **partials = arena_alloc(lane->scratch, batch.count * sizeof *partials);
    find_partials(self, lane, &batch,
                  keys_of_batch(&batch, self->key_columns, self->plan->key_count, lane->scratch),
                  partials);
    for (size_t i = 0; i < self->calls.count; i++) {
        const CallLayout *call = &self->calls.items[i];
        if (call->mode == CALL_PLAIN)
            accumulate(call, &batch, partials, lane->scratch);
        else if (call->values != NULL)
            collect_values(self, lane, &batch, i, partials);
    }
    return true;
}
