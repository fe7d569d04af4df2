/* The rows of a materialized view, and what the current step changed in them.
 *
 * A keyed view maps key -> row. A view that keeps order maps sequence number -> block of rows. Any
 * other maps row -> count. */
#pragma once

#include "catalog/snapshot.h"
#include "state/table.h"

typedef struct Change {
    Slice row;
    int64_t weight;
} Change;

typedef List(Change) ChangeList;

typedef struct ViewColumns ViewColumns;
typedef struct ViewIndex ViewIndex;

typedef struct View {
    StateTable *table;
    bool keyed, keeps_order;
    ViewColumns *columns;
    List(ViewIndex *) indexes;
    /* Counts the steps that changed it. A reader whose version is `version_before` needs only
     * `changes`; any other must start again from the rows. */
    int64_t version, version_before;
    int reader_count;    /* Without readers no changes are listed. */
    ChangeList *changes; /* A list for each lane of the step; NULL outside it. */
    int lane_count;
} View;

View *view_create(bool keyed, bool keeps_order);
/* Accepts NULL. */
void view_destroy(View *view);

/* Its rows and its indexes. */
size_t view_size(const View *view);

/* Of a view that does not keep order. */
static inline Slice view_row(const View *view, const Entry *entry)
{
    return view->keyed ? entry_value(entry) : entry_key(entry);
}

/* Asks for the cache lines that a typical entry and its row take. */
static inline void view_prefetch_row(const Entry *entry)
{
    const size_t reach = 112;
    __builtin_prefetch(entry);
    __builtin_prefetch((const char *)entry + reach / 2);
    __builtin_prefetch((const char *)entry + reach);
}

/* Of a view that keeps order. Adds rows behind those of earlier steps, lanes and parts. */
void view_append_block(View *view, int group, int lane, uint32_t part, const Slice *rows,
                       size_t count, Arena *step_arena);
/* All its blocks, oldest first. */
Entry **view_blocks(const View *view, Arena *arena, size_t *count);
/* The next row from a cursor over a block's value. */
static inline Slice view_block_row(Cursor *block)
{
    return cursor_slice(block, cursor_u32(block));
}

/* Makes the changes of a step that succeeded the next version. */
void view_publish(View *view);
/* Once every reader has had its turn, or the step has failed. */
void view_end_step(View *view);
