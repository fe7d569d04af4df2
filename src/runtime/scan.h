/* Reads and decodes one cut of a topic, once, for all the jobs that stand at its start. */
#pragma once

#include "runtime/job.h"
#include "runtime/watermark.h"

/* All in the step's arenas. */
typedef struct Scan {
    JobList jobs; /* They read the same relation. */
    ChunkList chunks;
    int lane_count;
    bool *wanted;      /* The columns that any of them needs. */
    ChunkTimes *times; /* For each job, for each chunk. */
} Scan;

/* Cuts the source and chooses the lanes. */
MUST_CHECK bool scan_prepare(Scan *scan, Arena *arena, Error *err);
/* Pushes a lane's share of the chunks into each job. A failure is left in that job's lane. */
void scan_run(const Scan *scan, int lane, Worker *worker);
/* Moves a job's source past the chunks. */
void scan_pass(const Scan *scan, size_t job_index);
