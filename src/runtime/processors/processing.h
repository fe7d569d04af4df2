/* What its processors mean to a job: when it has a step to take, when it must read no more, and how
 * much a step should read. Call these between steps. For a job without processors they do nothing.
 *
 * A job reads on while its processors have less than about a second's work. One that keeps a view,
 * or nets its changes, instead reads only when they have none: so its result is the answer over one
 * cut, however many of its paths go through a processor. */
#pragma once

#include "runtime/job.h"

/* How far a job has got with the rows that it had read when the mark was zeroed. */
typedef struct ProcessingMark {
    size_t operator_index;
    int64_t parcel_end; /* 0 until that operator's turn. */
} ProcessingMark;

/* Opens the pools, and sets `is_congested`. Returns whether a step would take something from them.
 */
bool processing_tend(Job *job);
/* Ends the processes, until the job is next tended. Their rows will be answered anew. */
void processing_rest(Job *job);
/* Whether one of them has been replaced since the job was planned. */
bool processing_is_outdated(const Job *job, const CatalogSnapshot *snapshot);
bool processing_has_rows(const Job *job);
/* Roughly how many rows a step would take from the pools. */
size_t processing_answered_rows(const Job *job);
/* Whether all those rows have been through every processor. Call it until they have. */
bool processing_has_passed(const Job *job, ProcessingMark *mark);
/* After a step that succeeded. Returns what it gave the processors to do, as a multiple of what one
 * step should. */
double processing_keep_step(Job *job, Arena *step_arena);
