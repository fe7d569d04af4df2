/* Reads and decodes one cut of a topic, once, for all the inputs that stand at its start. */
#pragma once

#include "runtime/cut.h"
#include "runtime/watermark.h"

/* A lag, in positions. */
#define SHARED_WHATEVER_THE_PACE BATCH_ROWS
#define STEPS_TO_KNOW_PACE 3

typedef struct Subscriber {
    Job *job;
    Input *input;
    ChunkTimes *times; /* For each chunk. */
} Subscriber;

/* All in the step's arenas. */
typedef struct Scan {
    List(Subscriber) subscribers; /* They read the same relation. */
    ChunkList chunks;
    int lane_count;
    int phase;    /* Two scans that feed one job never run at once. */
    bool *wanted; /* The columns that any of them needs. */
    /* See gather.h. */
    bool waits;
    const Source *ahead; /* If not NULL, it reads no further than this stands. */
} Scan;

/* Whether the input could be read along with the scan's. */
bool scan_admits(const Scan *scan, const Job *job, const Input *input);
/* Cuts the source and chooses the lanes. */
MUST_CHECK bool scan_prepare(Scan *scan, Arena *arena, Error *err);
/* Pushes a lane's share of the chunks into each job. A failure is left in that job's lane. */
void scan_run(const Scan *scan, int lane, Worker *worker);
/* Moves the subscribers' sources past the chunks. */
void scan_pass(const Scan *scan);
