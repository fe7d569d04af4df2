/* A plan being run, for a persistent query or for a client: its dataflow, its input, and what each
 * step makes. A step either succeeds whole or changes nothing. */
#pragma once

#include "base/budget.h"
#include "runtime/input.h"

typedef struct Counters {
    int64_t records_in, records_out, late, bad, skipped_tombstones;
} Counters;

typedef struct StepCost {
    int64_t records, busy_us;
} StepCost;

/* What a lane, or a whole step, has made. */
typedef struct Yield {
    Buffer *outputs; /* One for each of the plan's; the array is in a step arena. */
    size_t output_size;
    Buffer dead_letters; /* Packed records. */
    Counters counters;
    Error *failure; /* In a step arena. */
    int64_t busy_us;
    size_t gathered_size, counted_size; /* Of the step arena; and in the job's account. */
} Yield;

/* Appends result rows to `out`, on several lanes at once. If one row is at fault, it says which. */
typedef bool (*ResultWriter)(void *context, const Lane *lane, const Batch *batch, Buffer *out,
                             uint32_t *failed_row, Error *err);

typedef struct JobSetup {
    DataflowSetup flow; /* The job fills in the host and the batch size. */
    InputList *inputs;  /* Borrowed, and in the order of the plan's scans. */
    ResultWriter write; /* NULL only counts the rows. */
    void *write_context;
    const char *query_id;         /* NULL for a client's. */
    const atomic_bool *cancelled; /* May be NULL. */
    size_t output_per_step;       /* Steps shrink to make about this much at most. */
} JobSetup;

/* What a job's steps through a backlog cost. */
typedef struct ReadingPace {
    double us_per_byte;
    int64_t steps;
    size_t last_size;
    int64_t spared_us; /* What the last step would have taken more, had it read alone. */
} ReadingPace;

typedef struct Barrier Barrier;

typedef struct Job {
    Runtime *runtime;
    JobSetup setup;
    Input *inputs;
    size_t input_count;
    Dataflow *flow; /* NULL once it has finished. */
    /* It may read a transaction in parts: it holds back its changes, or sends rows one by one
     * anyway. */
    bool splittable;
    bool nets; /* It can hold back its changes. */

    size_t step_size; /* Bytes of input, adapted so that steps stay short. */
    size_t largest_step_size;
    StepCost last_cost;    /* Of the last step that left input behind. */
    int64_t fixed_cost_us; /* What a step is thought to take however little it reads. */
    ReadingPace pace;
    bool sums_changes; /* It has an aggregate whose result updates. */
    uint64_t last_step_number;
    int64_t lone_steps; /* In a row, with no other job in them or between them. */
    size_t state_size;
    Account account;    /* What its step holds, and for a client its state too. */
    int64_t wake_at_us; /* By the wall clock. */
    bool started, has_more, finished;
    bool holds;         /* Its result is behind the input that it has read. */
    bool rebuilding;    /* It holds until it has caught up, from scratch. */
    bool must_restart;  /* Its next step is from scratch. */
    bool pauses_topics; /* It reads only its views, which cannot wait. */
    /* A step lacks a schema or looked-up rows. Its topics are paused until this steady time. */
    int64_t retry_due_us, retry_wait_us;

    bool has_processors; /* See processing.h for these three. */
    bool is_congested;   /* They have enough to do, so it makes no rows and reads no topic. */
    double handover_load;

    /* A temporal join must see what our own queries have yet to write to its changelog. So the
     * other inputs' ends are noted, this waits for those queries, and only then are the inputs
     * read, and only as far as noted. */
    Barrier *gate;
    bool gate_is_open;

    /* During a step, and until its owner has taken the yield. */
    struct Turn *turn;
    Step *step;
    Yield *lanes;
    StepOutcome outcome;
    Yield yield;
} Job;

typedef List(Job *) JobList;

MUST_CHECK Job *job_create(Runtime *runtime, const JobSetup *setup, Error *err);
/* Accepts NULL. */
void job_destroy(Job *job);
/* It will read no more of this view. */
void job_leave_view(Input *input);
/* Frees the operators' state, which a job that has finished no longer needs. */
void job_finish(Job *job);

/* The records that its topics hold, and it has yet to read. */
int64_t job_lag(const Job *job);
/* Before its first step, from its plan's nodes. */
void job_choose_step_size(Job *job, const PlanNodes *nodes);
/* After a step, which it shared with `job_count` jobs in all. */
void job_adapt_step_size(Job *job, size_t job_count, uint64_t step_number);
/* Has remote stores fetch its input. Call it in each round in which it may read topics. */
MUST_CHECK bool job_lease(Job *job, Error *err);
bool job_is_put_off(const Job *job);
/* Keeps the tries of a pending step to the input that is there now. Or else each could bring rows
 * that need something more fetched, and none would succeed. */
void job_begin_retries(Job *job);
static inline bool job_is_retrying(const Job *job)
{
    return job->retry_wait_us > 0;
}
/* Whether it must leave a topic alone for now. */
bool job_input_is_paused(const Job *job, const Input *input);
/* How far it may read a topic now. */
const int64_t *job_input_goals(const Job *job, const Input *input, Arena *arena);
/* Whether a step should now hold back its changes. */
bool job_must_hold(const Job *job);
/* Whether a step now would do anything. Its sources have been refreshed. */
bool job_has_work(Job *job);
/* How many lanes a step should have, given whether it has much to do. */
int job_lane_count(const Job *job, bool heavy);

/* Thread, for these two: worker. */
void job_fail_lane(Job *job, Lane *lane, const Error *err);
/* Whether the lane should go on. Fails it if the job has been cancelled. */
bool job_lane_is_live(Job *job, Lane *lane);

void counters_add(Counters *sum, const Counters *more);
