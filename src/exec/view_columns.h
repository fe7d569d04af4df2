/* A copy of some of a view's columns, for snapshots that scan it again and again. The rows are
 * scattered over memory, so reading one costs far more than most queries then spend on it.
 *
 * The second scan makes the copy, shard by shard. A step only notes the hashes of the keys that it
 * changes. Later scans leave those rows out of the copy and read them from the view, until they are
 * so many that the shard is copied again. The copy is never saved, and goes when it is not used.
 * Thread: worker. */
#pragma once

#include "exec/view.h"
#include "types/vector.h"

/* Up to a batch of rows. */
typedef struct ColumnBlock {
    uint32_t count;
    Vector *columns; /* By the view's columns; only those that some scan wanted are set. */
    uint64_t *hashes;
    uint8_t *outdated; /* 1 for each row to leave out; NULL if there is none. */
} ColumnBlock;

typedef struct ShardColumns {
    List(ColumnBlock) blocks;
    List(uint64_t) loose; /* The hashes of the entries that are to be read from the view. */
} ShardColumns;

/* While no lane runs: announces a scan of the `wanted` columns. Returns whether it may use the
 * copy. */
bool view_columns_offer(const View *view, const Relation *relation, const bool *wanted,
                        uint32_t batch_rows);
/* For such a scan, on any number of lanes at once. Valid until the end of the stage. */
const ShardColumns *view_columns_of(const View *view, int group, Arena *scratch);

/* For the lane that owns the group: the entry with this hash changes in this step. */
void view_columns_note_change(View *view, int group, uint64_t hash);
/* The view is about to take its next version, of whose changes all have been noted. */
void view_columns_follow(View *view);
/* Between steps, once a second. The copy may take `room` bytes; returns how many it does. */
size_t view_columns_tend(View *view, size_t room);

ViewColumns *view_columns_create(void);
void view_columns_destroy(ViewColumns *columns);
