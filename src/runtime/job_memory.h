/* Holds jobs to the memory limit: while a step runs, by what it has gathered and made, and at its
 * end, by the state that it leaves. Either way the step fails and is undone. Thread: worker. */
#pragma once

#include "runtime/job.h"

/* The thread works on this lane from now on, in a stint. Fails if the step holds too much, or
 * has gone on too long. */
MUST_CHECK bool job_memory_enter(Job *job, const Lane *lane, Error *err);
/* At the end of each task. */
void job_memory_leave(void);

/* Counts the job's state toward the limit, and returns whether it has grown. */
bool job_measure_state(Job *job);
/* After a step's last stage, whether or not it has failed. */
MUST_CHECK bool job_memory_check_growth(Job *job, Error *err);
/* For a client's job, between steps: whether it may still keep its state. */
MUST_CHECK bool job_memory_check_held(const Job *job, Error *err);
