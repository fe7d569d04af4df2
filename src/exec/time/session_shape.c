/* Works out a partition's sessions after a step, looking only at the rows beside each change. The
 * old sessions are cut where rows went; those pieces and the new rows are then joined where they
 * overlap. */
#include "exec/time/session.h"

static void note_if_reached(Reshaping *reshaping, const Entry *session, int64_t time_us,
                            Arena *arena)
{
    if (!session_partition_has(reshaping->partition, session))
        return;
    Spans *before = &reshaping->before;
    Span span = {session_time_of(reshaping->partition, session), *(const int64_t *)session->value};
    if (time_us < span.end_us && span.start_us < time_us + reshaping->gap_us &&
        (before->count == 0 || before->items[before->count - 1].start_us < span.start_us))
        list_push_in(arena, before, span);
}

static void find_reached(Reshaping *reshaping, Arena *arena)
{
    const Spans *before = &reshaping->before;
    for (size_t i = 0; i < reshaping->change_count; i++) {
        int64_t time_us = session_time_of(reshaping->partition, reshaping->changes[i].row);
        if (before->count > 0 &&
            time_us + reshaping->gap_us <= before->items[before->count - 1].end_us)
            continue;
        Entry *next =
            shard_seek(reshaping->sessions, session_key(reshaping->partition, time_us, arena));
        note_if_reached(reshaping, shard_previous(reshaping->sessions, next), time_us, arena);
        note_if_reached(reshaping, next, time_us, arena);
    }
}

/* Whether a row is present, with its time in the range; both ends are in it. */
static bool find_time(const Reshaping *reshaping, const Entry *row, int64_t from_us, int64_t to_us,
                      int64_t *time_us)
{
    if (!session_partition_has(reshaping->partition, row) || row->count == 0)
        return false;
    *time_us = session_time_of(reshaping->partition, row);
    return *time_us >= from_us && *time_us <= to_us;
}

/* Adds what is left of an old session. *next is the first change that no earlier one has had. */
static void add_pieces(const Reshaping *reshaping, Span session, size_t *next, Spans *pieces,
                       Arena *arena)
{
    int64_t last_us = session.end_us - reshaping->gap_us, from_us = session.start_us, to_us;
    bool has_piece = true;
    for (; *next < reshaping->change_count; ++*next) {
        Entry *row = reshaping->changes[*next].row;
        int64_t time_us = session_time_of(reshaping->partition, row);
        if (time_us > last_us)
            break;
        if (row->count != 0 || time_us < session.start_us)
            continue;
        if (has_piece &&
            find_time(reshaping, shard_previous(reshaping->rows, row), from_us, last_us, &to_us))
            list_push_in(arena, pieces, ((Span){from_us, to_us + reshaping->gap_us}));
        has_piece = find_time(reshaping, shard_next(row), time_us, last_us, &from_us);
    }
    if (has_piece)
        list_push_in(arena, pieces, ((Span){from_us, session.end_us}));
}

static int by_start(const void *left, const void *right)
{
    int64_t left_us = ((const Span *)left)->start_us, right_us = ((const Span *)right)->start_us;
    return (left_us > right_us) - (left_us < right_us);
}

void session_reshape(Reshaping *reshaping, Arena *arena)
{
    find_reached(reshaping, arena);
    Spans pieces = {0}, *after = &reshaping->after;
    for (size_t i = 0, next = 0; i < reshaping->before.count; i++)
        add_pieces(reshaping, reshaping->before.items[i], &next, &pieces, arena);
    for (size_t i = 0; i < reshaping->change_count; i++) {
        int64_t time_us = session_time_of(reshaping->partition, reshaping->changes[i].row);
        if (reshaping->changes[i].count != 0)
            list_push_in(arena, &pieces, ((Span){time_us, time_us + reshaping->gap_us}));
    }
    if (pieces.count > 1)
        qsort(pieces.items, pieces.count, sizeof(Span), by_start);
    for (size_t i = 0; i < pieces.count; i++) {
        Span piece = pieces.items[i],
             *last = after->count == 0 ? NULL : &after->items[after->count - 1];
        if (last != NULL && piece.start_us < last->end_us)
            last->end_us = MAX(last->end_us, piece.end_us);
        else
            list_push_in(arena, after, piece);
    }
}
