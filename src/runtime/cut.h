/* Chooses how much of a topic a step reads. */
#pragma once

#include "runtime/job.h"

typedef List(Chunk) ChunkList;

/* All in the step's arena. */
typedef struct Cut {
    const Source *source;
    const int64_t *goals; /* For each partition: how far it may go. */
    size_t chunk_size;
    Arena *arena;

    ChunkList chunks;
    size_t size;
    int64_t *positions;   /* Where the chunks end. */
    int64_t *expected_us; /* The event time that each partition should have reached by then. */
    bool is_short;        /* It stops before the goals. */
} Cut;

Cut cut_begin(const Source *source, const int64_t *goals, size_t chunk_size, Arena *arena);
/* Adds chunks up to about `size` bytes, from the partitions that are furthest behind in event time.
 */
MUST_CHECK bool cut_fill(Cut *cut, size_t size, Error *err);
/* Adds what it takes to end between transactions. */
MUST_CHECK bool cut_finish_transactions(Cut *cut, Error *err);

/* For a job with several inputs: sets each topic's `until`. Local topics all stop at one commit,
 * and of the others, those furthest behind in event time go first. */
MUST_CHECK bool cut_inputs(Job *job, Arena *arena, Error *err);
