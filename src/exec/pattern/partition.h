/* The open matches of one partition, as they are worked on and as they are stored.
 * Thread: worker. */
#pragma once

#include "base/buffer.h"
#include "base/list.h"
#include "exec/pattern/registers.h"

/* One way to map the rows so far to variables, which waits for a row for its state. */
typedef struct Path {
    int state;
    Cells cells;
} Path;

typedef List(Path) Paths;

/* The search for the match that begins at one row. */
typedef struct Attempt {
    int64_t first_row, first_us;
    Paths paths; /* In order of preference, and all preferred to `best`. */
    Cells best;  /* Of the best match so far, or NULL. */
    int64_t best_length, best_us;
} Attempt;

typedef struct Partition {
    Slice key_values; /* Its columns, as its latest row has them. */
    int64_t next_row, last_us;
    SplitRow *rows; /* The latest, newest first. There is room for one more than PREV can pass. */
    int row_count;
    List(Attempt) attempts; /* Oldest first. */
} Partition;

/* No bytes give a partition that has had no row. The result points into the bytes. */
Partition match_partition_load(const PlanNode *node, Slice stored, Arena *arena);
/* Writes nothing if it has no attempts and no rows. */
void match_partition_save(const PlanNode *node, const Partition *partition, Buffer *out,
                          Arena *arena);
