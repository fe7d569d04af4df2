/* A lane's half of values.c: lists each group's values in its Partial. A value's key is its
 * group's, then that of ORDER BY, the value and its separator. Its row is the last two. */
#include "base/hash.h"
#include "exec/aggregate/aggregate.h"
#include "exec/aggregate/leaders.h"
#include "state/key.h"
#include "state/row.h"

/* Some of the rows of a batch. */
typedef struct Selection {
    const Batch *batch;
    const uint16_t *rows;
    uint32_t count;
} Selection;

static const uint8_t *skipped_rows(const CallLayout *call, const Batch *batch, Arena *arena)
{
    bool keeps_nulls = call->plan.function->flags & AGGREGATE_KEEPS_NULLS;
    return aggregate_left_out(batch, call->plan.filter,
                              keeps_nulls ? NULL : batch->columns[call->plan.column].nulls, arena);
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

/* Groups that have the same value for their best share one Collected. */
static void collect_best(const Aggregate *self, Lane *lane, const CallLayout *call,
                         const Batch *batch, char *const *partials)
{
    const AggregateCall *plan = &call->plan;
    int *columns = ARENA_ARRAY(lane->scratch, int, plan->order_count + 1);
    for (int i = 0; i <= plan->order_count; i++)
        columns[i] = i < plan->order_count ? plan->order[i].column : plan->column;
    Leaders leaders;
    leaders_find(batch, columns, plan->order_count + 1, &leaders);
    const Slice *rows,
        *keys = encode_values(self, call, &(Selection){batch, leaders.rows, leaders.count}, &rows,
                              lane->scratch);
    const Collected **offers = ARENA_ARRAY(lane->scratch, const Collected *, leaders.count);

    const uint8_t *skipped = skipped_rows(call, batch, lane->scratch);
    Arena *kept = lane->step_arena;
    for (uint32_t row = 0; row < batch->count; row++) {
        const Collected **best = partial_seen(partials[row], call);
        uint16_t i = leaders.places[row];
        if ((skipped != NULL && skipped[row]) ||
            (*best != NULL && (*best == offers[i] || slice_compare(keys[i], (*best)->key) >= 0)))
            continue;
        if (offers[i] == NULL) {
            Collected offer = {.key = arena_slice(kept, keys[i]), arena_slice(kept, rows[i]), 1};
            offers[i] = arena_copy(kept, &offer, sizeof offer);
        }
        *best = offers[i];
    }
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
    if (call->mode == CALL_BEST) {
        collect_best(self, lane, call, batch, partials);
        return;
    }
    const uint8_t *skipped = skipped_rows(call, batch, lane->scratch);
    uint16_t counted[BATCH_ROWS];
    Selection selection = {batch, counted};
    for (uint32_t row = 0; row < batch->count; row++) {
        counted[selection.count] = (uint16_t)row;
        selection.count += skipped == NULL || !skipped[row];
    }
    const Slice *rows, *keys = encode_values(self, call, &selection, &rows, lane->scratch);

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
