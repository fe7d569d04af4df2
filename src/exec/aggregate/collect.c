/* A lane's half of values.c: lists each group's values in its Partial. A value's key is its
 * group's, then that of ORDER BY, the value and its separator. Its row is the last two. */
#include "base/hash.h"
#include "exec/aggregate/aggregate.h"
#include "state/key.h"
#include "state/row.h"

/* The rows of a batch that count for a call. */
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
        aggregate_left_out(batch, call->plan.filter,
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

/* Gives the keys of the selected rows' values, and sets *rows. A call that picks the last value has
 * its order reversed. A CALL_BEST's keys leave out the group's, and one with variants ends with the
 * row. */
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
    KeyPart *parts = ARENA_ARRAY(arena, KeyPart, self->key_count + plan->order_count + 2);
    for (int i = 0; call->mode != CALL_BEST && i < self->key_count; i++)
        parts[count++].column = selected_column(selection, self->key_columns[i], arena);
    for (int i = 0; i < plan->order_count; i++)
        parts[count++] = (KeyPart){selected_column(selection, plan->order[i].column, arena),
                                   plan->order[i].descending != reversed,
                                   plan->order[i].nulls_first != reversed};
    for (int i = 0; i < value_count; i++)
        parts[count++] = (KeyPart){&values[i], reversed, reversed};

    Slice *keys = keys_encode(parts, count, selection->count, arena);
    *rows = rows_encode(values, value_count, selection->count, arena);
    for (uint32_t i = 0; call->has_variants && i < selection->count; i++)
        keys[i] = with_variant(keys[i], (*rows)[i], reversed, arena);
    return keys;
}

static void collect_best(Collected **list, Slice key, Slice row, Arena *arena)
{
    if (*list == NULL)
        *list = ARENA_NEW(arena, Collected);
    else if (slice_compare(key, (*list)->key) >= 0)
        return;
    **list = (Collected){.key = arena_slice(arena, key), arena_slice(arena, row), 1};
}

/* A Collected is followed by its row. */
static Collected *find_collected(KeyMap *map, Collected **list, uint64_t hash, Slice key, Slice row)
{
    Entry *entry = key_map_find(map, hash, key);
    if (entry != NULL)
        return (Collected *)entry->value;
    entry = key_map_add_new(map, hash, key, sizeof(Collected) + row.length);
    Collected *collected = (Collected *)entry->value;
    row.data = memcpy(collected + 1, row.data, row.length);
    *collected = (Collected){*list, hash, entry_key(entry), row};
    return *list = collected;
}

void values_collect(Aggregate *self, Lane *lane, const CallLayout *call, const Batch *batch,
                    char *const *partials)
{
    Selection selection;
    selection.batch = batch;
    select_rows(&selection, call, lane->scratch);
    const Slice *rows, *keys = encode_values(self, call, &selection, &rows, lane->scratch);
    if (call->mode == CALL_BEST) {
        for (uint32_t i = 0; i < selection.count; i++)
            collect_best(partial_seen(partials[selection.rows[i]], call), keys[i], rows[i],
                         lane->step_arena);
        return;
    }

    KeyMap *map = &lane_seen(self, lane, call)->collected;
    map->arena = lane->step_arena;
    uint64_t hashes[BATCH_ROWS];
    for (uint32_t i = 0; i < selection.count; i++) {
        hashes[i] = hash_bytes(keys[i]);
        key_map_prefetch(map, hashes[i]);
    }
    for (uint32_t i = 0; i < selection.count; i++) {
        uint32_t row = selection.rows[i];
        find_collected(map, partial_seen(partials[row], call), hashes[i], keys[i], rows[i])
            ->count += batch_weight(batch, row);
    }
}
