#include "exec/pattern/partition.h"

#include "base/cursor.h"

static void put_bytes(Buffer *out, Slice bytes)
{
    buffer_append_u32(out, (uint32_t)bytes.length);
    buffer_append_slice(out, bytes);
}

static Slice get_bytes(Cursor *in)
{
    return cursor_slice(in, cursor_u32(in));
}

static void put_cells(const MatchPlan *plan, Cells cells, Buffer *out, Arena *arena)
{
    for (int i = 0; i < plan->register_count; i++)
        put_bytes(out, cell_bytes(cells[i], arena));
}

static Cells get_cells(const MatchPlan *plan, Cursor *in, Arena *arena)
{
    const Cell **cells = ARENA_ARRAY(arena, const Cell *, plan->register_count);
    for (int i = 0; i < plan->register_count; i++) {
        Cell cell = {.bytes = get_bytes(in)};
        if (cell.bytes.length > 0)
            cells[i] = arena_copy(arena, &cell, sizeof cell);
    }
    return cells;
}

/* Paths that forked at the last row are adjacent, and their cells are written once. */
static void put_attempt(const MatchPlan *plan, const Attempt *attempt, Buffer *out, Arena *arena)
{
    buffer_append_u64(out, (uint64_t)attempt->first_row);
    buffer_append_u64(out, (uint64_t)attempt->first_us);
    buffer_append_u32(out, (uint32_t)attempt->paths.count);
    for (size_t i = 0; i < attempt->paths.count; i++) {
        const Path *path = &attempt->paths.items[i];
        bool shares = i > 0 && path->cells == path[-1].cells;
        buffer_append_u32(out, (uint32_t)path->state);
        buffer_append_byte(out, (char)shares);
        if (!shares)
            put_cells(plan, path->cells, out, arena);
    }
    buffer_append_byte(out, (char)(attempt->best != NULL));
    if (attempt->best == NULL)
        return;
    buffer_append_u64(out, (uint64_t)attempt->best_length);
    buffer_append_u64(out, (uint64_t)attempt->best_us);
    put_cells(plan, attempt->best, out, arena);
}

static Attempt get_attempt(const MatchPlan *plan, Cursor *in, Arena *arena)
{
    Attempt attempt = {.first_row = (int64_t)cursor_u64(in)};
    attempt.first_us = (int64_t)cursor_u64(in);
    Path path = {0};
    for (uint32_t left = cursor_u32(in); left > 0; left--) {
        path.state = (int)cursor_u32(in);
        if (cursor_u8(in) == 0)
            path.cells = get_cells(plan, in, arena);
        list_push_in(arena, &attempt.paths, path);
    }
    if (cursor_u8(in) == 0)
        return attempt;
    attempt.best_length = (int64_t)cursor_u64(in);
    attempt.best_us = (int64_t)cursor_u64(in);
    attempt.best = get_cells(plan, in, arena);
    return attempt;
}

void match_partition_save(const PlanNode *node, const Partition *partition, Buffer *out,
                          Arena *arena)
{
    int row_count = MIN(partition->row_count, node->match->max_lag);
    if (row_count == 0 && partition->attempts.count == 0)
        return;
    put_bytes(out, partition->key_values);
    buffer_append_u64(out, (uint64_t)partition->next_row);
    buffer_append_u64(out, (uint64_t)partition->last_us);
    buffer_append_u32(out, (uint32_t)row_count);
    for (int i = 0; i < row_count; i++) {
        SplitRow row = partition->rows[i];
        put_bytes(out, (Slice){row[0], (size_t)(row[node->input->column_count] - row[0])});
    }
    for (size_t i = 0; i < partition->attempts.count; i++)
        put_attempt(node->match, &partition->attempts.items[i], out, arena);
}

Partition match_partition_load(const PlanNode *node, Slice stored, Arena *arena)
{
    Partition partition = {.rows = ARENA_ARRAY(arena, SplitRow, node->match->max_lag + 1)};
    if (stored.length == 0)
        return partition;
    Cursor in = {stored};
    partition.key_values = get_bytes(&in);
    partition.next_row = (int64_t)cursor_u64(&in);
    partition.last_us = (int64_t)cursor_u64(&in);
    partition.row_count = (int)cursor_u32(&in);
    for (int i = 0; i < partition.row_count; i++)
        partition.rows[i] = split_row(node->input, get_bytes(&in).data, arena);
    while (in.rest.length > 0)
        list_push_in(arena, &partition.attempts, get_attempt(node->match, &in, arena));
    INVARIANT(!in.overrun);
    return partition;
}
