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
    int64_t *ready; /* For each partition: how far it can go without waiting. */

    ChunkList chunks;
    size_t size;
    int64_t *positions;   /* Where the chunks end. */
    int64_t *expected_us; /* The event time that each partition should have reached by then. */
    uint64_t open_commit; /* The one that it ends inside; else 0. */
    bool is_starved;      /* What should come next has yet to be fetched. */
    bool is_short;        /* It stops before the goals. */
} Cut;

Cut cut_begin(const Source *source, const int64_t *goals, size_t chunk_size, Arena *arena);
/* Keeps it to what is ready for another source too, which is level with its own. */
void cut_share(Cut *cut, const Source *other);
/* Adds chunks up to about `size` bytes, from the partitions that are furthest behind in event time.
 */
MUST_CHECK bool cut_fill(Cut *cut, size_t size, Error *err);
/* The same, and then on to the end of a transaction. If it `may_split`, not to the end of a large
 * one. */
MUST_CHECK bool cut_fill_transactions(Cut *cut, size_t size, bool may_split, Error *err);

/* For a job with several inputs: sets each topic's `until`. Local topics all stop at one commit,
 * and of the others, those furthest behind in event time go first. */
MUST_CHECK bool cut_inputs(Job *job, Arena *arena, Error *err);
/* For an input that may be read and is behind: whether the step would now read anything, rather
 * than wait for a remote store. */
bool cut_can_begin(const Job *job, const Input *input);
