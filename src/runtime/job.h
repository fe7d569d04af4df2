/* A plan being run, for a persistent query or for a client: its dataflow, its input, and what each
 * step makes. A step either succeeds whole or changes nothing. */
#pragma once

#include "exec/dataflow.h"
#include "runtime/source.h"

typedef struct Counters {
    int64_t records_in, records_out, late, bad, skipped_tombstones;
} Counters;

/* What a lane, or a whole step, has made. */
typedef struct Yield {
    Buffer output;
    Buffer dead_letters; /* Packed records. */
    Counters counters;
    Error *failure; /* In a step arena. */
    int64_t busy_us;
} Yield;

/* Appends result rows to `out`, on several lanes at once. If one row is at fault, it says which. */
typedef bool (*ResultWriter)(void *context, const Batch *batch, Arena *scratch, Buffer *out,
                             uint32_t *failed_row, Error *err);

typedef struct JobSetup {
    DataflowSetup flow; /* The job fills in the host and the batch size. */
    Source *source;     /* Either of these, or neither. Both are borrowed. */
    View *input;
    ResultWriter write; /* NULL only counts the rows. */
    void *write_context;
    const char *query_id;         /* NULL for a client's. */
    const atomic_bool *cancelled; /* May be NULL. */
    size_t output_per_step;       /* Steps shrink to make about this much at most. */
} JobSetup;

typedef struct Job {
    Runtime *runtime;
    JobSetup setup;
    const PlanNode *scan;
    Dataflow *flow; /* NULL once it has finished. */
    ErrorHandling on_error;

    /* For a topic. */
    const Format *format;
    RecordLayout layout;
    Decoder **decoders; /* For each lane; made when first needed. */
    bool *wanted;       /* By the relation's columns. */
    bool splittable;    /* Nothing that it gives could show half a transaction. */
    /* For a view. */
    int64_t input_version; /* -1 if it has yet to read the view, or must again. */
    bool input_complete;

    size_t step_size; /* Bytes of input, adapted so that steps stay short. */
    size_t largest_step_size;
    size_t state_size;
    bool started, has_more, finished;

    /* During a step, and until its owner has taken the yield. */
    Step *step;
    Yield *lanes;
    Yield yield;
} Job;

typedef List(Job *) JobList;

MUST_CHECK Job *job_create(Runtime *runtime, const JobSetup *setup, Error *err);
/* Accepts NULL. */
void job_destroy(Job *job);
/* It will read no more of its input view. */
void job_leave_view(Job *job);
/* Frees the operators' state, which a job that has finished no longer needs. */
void job_finish(Job *job);
/* Counts the job's state toward the memory limit, and returns whether it has grown. */
bool job_measure_state(Job *job);

/* Whether a step now would do anything. Its source has been refreshed. */
bool job_has_work(Job *job);
/* How many lanes a step should have, given whether it has much to do. */
int job_lane_count(const Job *job, bool heavy);

/* Thread, for these two: worker. */
void job_fail_lane(Job *job, Lane *lane, const Error *err);
/* Whether the lane should go on. Fails it if the job has been cancelled. */
bool job_lane_is_live(Job *job, Lane *lane);

void counters_add(Counters *sum, const Counters *more);
