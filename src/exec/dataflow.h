/* A plan at work: its operators, their state, and the stages in which a step runs them.
 *
 * A step's work is dealt to lanes, which run side by side. Lanes are ordered: the rows of lane 0
 * come before those of lane 1, in the input and in the output, which is how order survives. A stage
 * ends where rows must change lanes to meet their key group's state. No stage starts before every
 * lane has finished the one before.
 *
 * Call order in a step: dataflow_begin; dataflow_push for a topic's rows; dataflow_run for each
 * stage; dataflow_settle for each lane; dataflow_end. The dataflow does no I/O and is handed the
 * time. Thread: worker. */
#pragma once

#include "exec/evaluate.h"
#include "exec/view.h"

#define MAX_LANES KEY_GROUP_COUNT

typedef struct Dataflow Dataflow;

typedef struct Lane {
    int index;
    Arena *scratch;    /* Rewound after each batch. */
    Arena *step_arena; /* Lives until every query has finished the step. */
    bool satisfied;    /* A LIMIT needs no more rows from this lane. */
} Lane;

typedef struct Share {
    size_t from, to;
} Share;

static inline Share share_of(size_t total, int lane, int lane_count)
{
    return (Share){total * (size_t)lane / (size_t)lane_count,
                   total * (size_t)(lane + 1) / (size_t)lane_count};
}

typedef enum Rejection {
    REJECT_UNDECODABLE,
    REJECT_UNEVALUABLE,
    REJECT_LATE,
} Rejection;

/* Both hooks run on several lanes at once, and fail the step by returning false. */
typedef struct DataflowHost {
    bool (*emit)(void *context, Lane *lane, const Batch *batch, Error *err);
    /* A row cannot go on, for the cause in *err. Returns true to go on without it. */
    bool (*reject)(void *context, Lane *lane, const Batch *batch, uint32_t row, Rejection reason,
                   Error *err);
    void *context;
} DataflowHost;

/* All that it points to outlives the dataflow. */
typedef struct DataflowSetup {
    const Plan *plan;
    DataflowHost host;
    FunctionContext context;
    const Value *parameters;
    const Value *system_rows;
    size_t system_row_count;
    View *result;        /* For a plan that keeps its rows. */
    bool result_is_sink; /* Nothing needs the rows but `result`. */
    bool durable;
    uint32_t batch_rows;
} DataflowSetup;

typedef struct Step {
    int lane_count;
    int64_t now_us;
    /* Rows are late by the first, and windows close by the second. */
    int64_t watermark_before_us, watermark_us;
    bool input_ended;  /* No rows follow this step's. */
    const View *input; /* For a plan that scans a view, until it has all that it needs. */
    /* Read all of the input view, not its changes, and give what differs from the kept result. */
    bool from_scratch;
    size_t row_quota; /* For operators that can spread their rows over several steps. */
} Step;

MUST_CHECK Dataflow *dataflow_create(const DataflowSetup *setup, Error *err);
/* Accepts NULL. */
void dataflow_destroy(Dataflow *flow);

/* The scan, or other source, at the bottom of a plan. */
const PlanNode *plan_source(const Plan *plan);
/* Its operators' tables; the result's is not among them. */
const StateTableList *dataflow_tables(const Dataflow *flow);
size_t dataflow_state_size(const Dataflow *flow);

/* The caller may change the step's time and end until the first dataflow_run(). */
Step *dataflow_begin(Dataflow *flow, Step step, Arena *step_arena);
MUST_CHECK bool dataflow_push(Dataflow *flow, Lane *lane, const Batch *batch, Error *err);
int dataflow_stage_count(const Dataflow *flow);
/* Does the part of a stage that needs all lanes' results; call it before the stage's lanes. */
void dataflow_arrange(Dataflow *flow, int stage, Arena *step_arena);
MUST_CHECK bool dataflow_run(Dataflow *flow, int stage, Lane *lane, Error *err);
/* Keeps or undoes what the step did to a lane's key groups. */
void dataflow_settle(Dataflow *flow, int lane, bool keep);

typedef struct StepOutcome {
    int64_t view_rows_read;
    int64_t result_changes; /* Rows added to, changed in or removed from the kept result. */
    bool has_more;          /* It has rows to give without new input. */
    bool finished;          /* It will never give another row. */
} StepOutcome;

StepOutcome dataflow_end(Dataflow *flow, bool kept);
