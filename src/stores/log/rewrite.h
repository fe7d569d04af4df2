/* Writes the last record of each key in a partition's oldest segments to a draft of one segment.
 * Offsets stay as they are. It takes memory for each key, and reads the records twice. */
#pragma once

#include "stores/log/log.h"

struct Rewrite {
    LogPartition *partition;
    Compaction compaction;
    size_t segment_count; /* The partition's first so many, which are full. */
    int64_t start, end, size;
    int64_t number; /* Of the last of those, whose name the draft will take. */

    atomic_bool is_over; /* The rest is the compactor's until then. */
    LogPartition draft;  /* Its segment and index. No segment if there is nothing to gain. */
    bool failed;
};

/* Thread: the log's compactor. */
void rewrite_run(void *rewrite);
