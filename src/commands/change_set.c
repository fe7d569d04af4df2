#include "commands/change_set.h"

#include "base/hash.h"
#include "commands/overlay.h"
#include "state/key.h"
#include "state/row.h"
#include "types/text.h"

#include <uuid.h>

#define SQLSTATE_CARDINALITY "21000"
#define SQLSTATE_UNIQUE_VIOLATION "23505"
#define PREFETCH_SIZE KIB /* Of packed rows. */

/* The value of each entry in `by_key`. */
typedef struct KeyState {
    Slice stored;  /* The table's row, if it was looked up and found. */
    bool vacated;  /* The statement removes or replaces the row that has it. */
    bool taken;    /* The statement writes a row with it. */
    bool affected; /* By an earlier row of INSERT ... DO UPDATE. */
} KeyState;

typedef struct KeyedRows {
    const Slice *keys, *rows;
} KeyedRows;

static KeyState *state_of(const Entry *key)
{
    return (KeyState *)key->value;
}

static KeyedRows encode_rows(const Relation *relation, const Batch *batch, Arena *arena)
{
    return (KeyedRows){keys_of_batch(batch, relation->key_columns, relation->key_count, arena),
                       rows_encode(batch->columns, relation->column_count, batch->count, arena)};
}

/* Each cursor is at the start of a row. */
static void decode_rows(const Relation *relation, const char **cursors, uint32_t count,
                        Arena *arena, Vector *out)
{
    for (int i = 0; i < relation->column_count; i++)
        out[i] = rows_decode_column(cursors, count, relation->columns[i].type.id, arena);
}

/* They count up from a random start, so no state is needed to keep them apart. */
static Vector fresh_row_ids(uint32_t count, Arena *arena)
{
    unsigned __int128 next;
    uuid_generate_random((unsigned char *)&next);
    Vector ids = vector_create(TYPE_UUID, count, arena);
    for (uint32_t row = 0; row < count; row++, next++)
        ((Slice *)ids.values)[row] = (Slice){arena_copy(arena, &next, sizeof next), sizeof next};
    return ids;
}

static Batch new_rows_of(const WriteTarget *target, const Batch *batch, Arena *arena)
{
    const Relation *relation = target->sink->relation;
    int width = relation->column_count;
    if (target->kind == STATEMENT_UPDATE)
        return (Batch){batch->count, width, batch->columns + width};
    if (relation->hidden_count == 0)
        return (Batch){batch->count, width, batch->columns};
    Vector *columns = ARENA_ARRAY(arena, Vector, width);
    for (int i = 0; i < width - 1; i++)
        columns[i] = batch->columns[i];
    columns[width - 1] = fresh_row_ids(batch->count, arena);
    return (Batch){batch->count, width, columns};
}

static void pack_row(KeyedRows rows, uint32_t row, Buffer *out)
{
    buffer_append_sized(out, rows.keys[row]);
    buffer_append_sized(out, rows.rows[row]);
}

bool change_set_pack_stored(const void *target, const Batch *batch, Buffer *out, Error *err UNUSED)
{
    Arena arena = {0};
    KeyedRows rows = encode_rows(((const WriteTarget *)target)->sink->relation, batch, &arena);
    for (uint32_t row = 0; row < batch->count; row++)
        pack_row(rows, row, out);
    arena_deinit(&arena);
    return true;
}

static bool only_deletes(const WriteTarget *target)
{
    return target->kind == STATEMENT_DELETE || target->kind == STATEMENT_TRUNCATE;
}

bool change_set_pack(const void *context, const Batch *batch, Buffer *out, Error *err)
{
    const WriteTarget *target = context;
    if (only_deletes(target))
        return change_set_pack_stored(target, batch, out, err);
    Arena arena = {0};
    const Relation *relation = target->sink->relation;
    Batch written = new_rows_of(target, batch, &arena);
    bool ok = sink_check_nulls(target->sink, &written, err);
    bool updates = target->kind == STATEMENT_UPDATE;
    KeyedRows before = updates ? encode_rows(relation, batch, &arena) : (KeyedRows){0};
    KeyedRows after = encode_rows(relation, &written, &arena);
    for (uint32_t row = 0; ok && row < batch->count; row++) {
        if (updates)
            pack_row(before, row, out);
        pack_row(after, row, out);
    }
    arena_deinit(&arena);
    return ok;
}

void change_set_clear(ChangeSet *set)
{
    list_deinit(&set->changes);
    list_deinit(&set->keys);
    key_map_deinit(&set->by_key);
    arena_deinit(&set->arena);
}

static Entry *index_key(ChangeSet *set, Slice key)
{
    uint64_t hash = hash_bytes(key);
    Entry *entry = key_map_find(&set->by_key, hash, key);
    if (entry != NULL)
        return entry;
    entry = entry_init(arena_alloc(&set->arena, entry_size(key, sizeof(KeyState))), key,
                       sizeof(KeyState));
    key_map_add(&set->by_key, hash, entry);
    list_push(&set->keys, entry);
    return entry;
}

/* Moves past one key and its row. */
static void prefetch_key(const ChangeSet *set, Cursor *packed)
{
    key_map_prefetch(&set->by_key, hash_bytes(cursor_sized(packed)));
    cursor_sized(packed);
}

void change_set_index(ChangeSet *set, Cursor *packed)
{
    Cursor ahead = *packed;
    for (int i = 0; i < BATCH_ROWS && packed->rest.length > 0; i++) {
        while (ahead.rest.length > 0 && ahead.rest.length + PREFETCH_SIZE > packed->rest.length)
            prefetch_key(set, &ahead);
        RowChange change = {0};
        if (set->target->kind != STATEMENT_INSERT) {
            change.old_key = index_key(set, cursor_sized(packed));
            change.old_row = cursor_sized(packed);
            state_of(change.old_key)->vacated = true;
        }
        if (!only_deletes(set->target)) {
            change.key = index_key(set, cursor_sized(packed));
            change.row = cursor_sized(packed);
        }
        list_push(&set->changes, change);
    }
}

static bool enforces_key(const WriteTarget *target)
{
    return write_target_is_table(target) && target->sink->relation->hidden_count == 0;
}

bool change_set_needs_lookup(const ChangeSet *set, const Entry *key)
{
    return enforces_key(set->target) && !state_of(key)->vacated;
}

void change_set_note_stored(ChangeSet *set, Cursor *packed)
{
    for (int i = 0; i < BATCH_ROWS && packed->rest.length > 0; i++) {
        KeyState *state = state_of(index_key(set, cursor_sized(packed)));
        state->stored = arena_slice(&set->arena, cursor_sized(packed));
    }
}

typedef struct Changes {
    RowChange *items;
    uint32_t count;
} Changes;

static Changes batch_at(const ChangeSet *set, size_t first)
{
    return (Changes){set->changes.items + first, MIN(set->changes.count - first, BATCH_ROWS)};
}

static bool conflicts(const RowChange *change)
{
    return state_of(change->key)->stored.length > 0;
}

/* For each change that conflicts: the stored row, and then the proposed one. */
static Batch conflicting_pairs(const ChangeSet *set, Changes changes)
{
    const Relation *relation = set->target->sink->relation;
    const char *stored[BATCH_ROWS], *proposed[BATCH_ROWS];
    uint32_t count = 0;
    for (const RowChange *change = changes.items; change < changes.items + changes.count;
         change++) {
        if (conflicts(change)) {
            stored[count] = state_of(change->key)->stored.data;
            proposed[count++] = change->row.data;
        }
    }
    Arena *scratch = set->evaluation.arena;
    Vector *columns = ARENA_ARRAY(scratch, Vector, 2 * relation->column_count);
    decode_rows(relation, stored, count, scratch, columns);
    decode_rows(relation, proposed, count, scratch, columns + relation->column_count);
    return (Batch){count, 2 * relation->column_count, columns};
}

/* Marks the pairs that DO UPDATE's WHERE leaves alone, and gives the new rows of the others. */
static bool evaluate_updates(ChangeSet *set, const Batch *pairs, uint8_t *spared, KeyedRows *out,
                             Error *err)
{
    const WriteTarget *target = set->target;
    const Relation *relation = target->sink->relation;
    Evaluation *evaluation = &set->evaluation;
    if (target->plans.conflict_where != NULL) {
        Vector holds;
        if (!evaluate(evaluation, &target->plans.conflict_where, 1, pairs, NULL, &holds, err))
            return false;
        for (uint32_t row = 0; row < pairs->count; row++)
            spared[row] = vector_is_null(&holds, row) || !((const uint8_t *)holds.values)[row];
    }
    Batch chosen = batch_without(pairs, spared, evaluation->arena);
    Vector *columns = ARENA_ARRAY(evaluation->arena, Vector, relation->column_count);
    Batch updated = {chosen.count, relation->column_count, columns};
    if (chosen.count == 0)
        return true;
    if (!evaluate(evaluation, target->plans.conflict_row, relation->column_count, &chosen, NULL,
                  columns, err) ||
        !sink_check_nulls(target->sink, &updated, err))
        return false;
    *out = encode_rows(relation, &updated, &set->arena);
    return true;
}

bool change_set_resolve(ChangeSet *set, size_t first, Error *err)
{
    Changes changes = batch_at(set, first);
    Batch pairs = conflicting_pairs(set, changes);
    uint8_t spared[BATCH_ROWS] = {0};
    KeyedRows updated = {0};
    if (pairs.count > 0 && !evaluate_updates(set, &pairs, spared, &updated, err))
        return false;
    uint32_t pair = 0;
    for (RowChange *change = changes.items; change < changes.items + changes.count; change++) {
        KeyState *state = state_of(change->key);
        if (state->affected) {
            error_set(err, SQLSTATE_CARDINALITY,
                      "ON CONFLICT DO UPDATE command cannot affect row a second time");
            return error_hint(err, "make sure that the rows to insert have distinct keys");
        }
        if (!conflicts(change)) {
            state->affected = true;
        } else if (spared[pair++]) {
            *change = (RowChange){0};
        } else {
            INVARIANT(updated.keys != NULL);
            state->affected = state->vacated = true;
            *change = (RowChange){change->key, index_key(set, *updated.keys++), state->stored,
                                  *updated.rows++};
        }
    }
    return true;
}

static bool refuse_duplicate(const ChangeSet *set, Slice row, Error *err)
{
    const Relation *relation = set->target->sink->relation;
    Vector *columns = ARENA_ARRAY(set->evaluation.arena, Vector, relation->column_count);
    decode_rows(relation, &row.data, 1, set->evaluation.arena, columns);
    Buffer names = {0}, values = {0};
    for (int i = 0; i < relation->key_count; i++) {
        const Column *column = &relation->columns[relation->key_columns[i]];
        Value value = vector_get(&columns[relation->key_columns[i]], 0);
        buffer_printf(&names, "%s%s", i > 0 ? ", " : "", column->name);
        buffer_append_text(&values, i > 0 ? ", " : "");
        value_to_text(column->type.id, &value, set->evaluation.context->zone, &values);
    }
    error_set(err, SQLSTATE_UNIQUE_VIOLATION,
              "duplicate key value violates unique constraint \"%s_pkey\"", relation->name);
    error_detail(err, "Key (%s)=(%s) already exists.", buffer_text(&names), buffer_text(&values));
    buffer_deinit(&names);
    buffer_deinit(&values);
    return false;
}

/* Keys must be distinct once the whole statement is done, so rows may trade theirs. */
bool change_set_check(ChangeSet *set, size_t first, Error *err)
{
    bool must_differ = enforces_key(set->target) || set->target->kind == STATEMENT_UPDATE;
    Changes changes = batch_at(set, first);
    for (RowChange *change = changes.items; change < changes.items + changes.count; change++) {
        if (change->key == NULL)
            continue;
        KeyState *state = state_of(change->key);
        if (!must_differ || !(state->taken || (conflicts(change) && !state->vacated)))
            state->taken = true;
        else if (set->target->on_conflict == CONFLICT_DO_NOTHING)
            *change = (RowChange){0};
        else
            return refuse_duplicate(set, change->row, err);
    }
    return true;
}

static bool encode_returned(ChangeSet *set, const Batch *rows, RowEncoder encoder, Buffer *out,
                            Error *err)
{
    const WritePlan *plans = &set->target->plans;
    if (plans->returning_count == 0)
        return true;
    Vector *columns = ARENA_ARRAY(set->evaluation.arena, Vector, plans->returning_count);
    Batch returned = {rows->count, plans->returning_count, columns};
    return evaluate(&set->evaluation, plans->returning, plans->returning_count, rows, NULL, columns,
                    err) &&
           encoder.encode(encoder.context, &returned, out, err);
}

/* Writes the rows, or else a tombstone for each key that is left empty. */
static bool write_side(ChangeSet *set, Changes changes, bool tombstones, RowEncoder returning,
                       Written *out, Error *err)
{
    const Sink *sink = set->target->sink;
    const char *cursors[BATCH_ROWS];
    int64_t weights[BATCH_ROWS];
    uint32_t count = 0;
    for (const RowChange *change = changes.items; change < changes.items + changes.count;
         change++) {
        const Entry *key = tombstones ? change->old_key : change->key;
        if (key == NULL || (tombstones && state_of(key)->taken))
            continue;
        weights[count] = -1;
        cursors[count++] = tombstones ? change->old_row.data : change->row.data;
        if (write_target_is_table(set->target))
            overlay_journal_add(&out->journal, entry_key(key),
                                tombstones ? (Slice){0} : change->row);
    }
    if (count == 0)
        return true;
    Vector *columns = ARENA_ARRAY(set->evaluation.arena, Vector, sink->relation->column_count);
    decode_rows(sink->relation, cursors, count, set->evaluation.arena, columns);
    Batch rows = {count, sink->relation->column_count, columns};
    if (tombstones == only_deletes(set->target)) {
        out->count += count;
        if (!encode_returned(set, &rows, returning, &out->returned, err))
            return false;
    }
    rows.weights = tombstones ? weights : NULL;
    return sink_encode(sink, &rows, &out->records, err);
}

bool change_set_write(ChangeSet *set, size_t first, RowEncoder returning, Written *out, Error *err)
{
    return write_side(set, batch_at(set, first), true, returning, out, err) &&
           write_side(set, batch_at(set, first), false, returning, out, err);
}
