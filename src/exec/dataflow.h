/* A plan at work: its operators, their state, and the stages in which a step runs them.
 *
 * A step's work is dealt to lanes, which run side by side. Lanes are ordered: the rows of lane 0
 * come before those of lane 1, in the input and in the output, which is how order survives. A stage
 * ends where rows must change lanes to meet their key group's state. No stage starts before every
 * lane has finished the one before.
 *
 * Call order in a step: dataflow_begin; dataflow_push for a topic's rows; dataflow_run for each
 * stage; dataflow_outcome; dataflow_settle for each lane. The dataflow does no I/O and is handed
 * the time. Thread: worker. */
#pragma once

#include "exec/evaluate.h"
#include "exec/view.h"

#define MAX_LANES KEY_GROUP_COUNT

typedef struct Dataflow Dataflow;
struct RowFetch;

typedef struct Lane {
    int index;
    Arena *scratch;    /* Rewound after each batch. */
    Arena *step_arena; /* Lives until every query has finished the step. */
    bool satisfied;    /* A LIMIT needs no more rows from this lane. */
    int output;        /* Which of the plan's outputs the rows that go to the host are of. */
    /* For the meter, within the push under way: rows set aside, and the time of pushes inside it.
     */
    int64_t rejected, nested_ns;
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

/* The hooks run on several lanes at once, and fail the step by returning false. */
typedef struct DataflowHost {
    /* Asked for each batch, so that even a step that blows up can be cancelled. */
    bool (*may_go_on)(void *context, const Lane *lane, Error *err);
    bool (*emit)(void *context, Lane *lane, const Batch *batch, Error *err);
    /* A row cannot go on, for the cause in *err. Returns true to go on without it. */
    bool (*reject)(void *context, Lane *lane, const Batch *batch, uint32_t row, Rejection reason,
                   Error *err);
    /* Starts to fetch rows of a remote table, and does not wait for them. */
    bool (*fetch)(void *context, const Relation *table, struct RowFetch *fetch, Error *err);
    void *context;
    const struct OperatorClass *process_class; /* For PLAN_PROCESS, which needs I/O. */
} DataflowHost;

/* The rows of a built-in table, one after the other. */
typedef struct SystemRows {
    const Relation *relation;
    const Value *cells;
    size_t count;
    const Value
        *constants; /* The last so many columns are alike in all rows, and not in `cells`. */
    size_t constant_count;
} SystemRows;

/* How a snapshot sees one keyed view or table. */
typedef struct ViewLens {
    int64_t relation_id;
    /* Changes that only this reader sees: key (key.h) -> row (row.h), with a count of 0 for a row
     * that is deleted. May be NULL. */
    const KeyMap *overlay;
    const Slice *only_keys; /* If not NULL, just the rows with these keys, which are distinct. */
    size_t only_key_count;
} ViewLens;

/* What a client's statement gives its plan to read. */
typedef struct Bindings {
    const Value *parameters;
    const SystemRows *system_rows;
    size_t system_count;
    const ViewLens *lenses;
    size_t lens_count;
} Bindings;

/* All that it points to outlives the dataflow. */
typedef struct DataflowSetup {
    const Plan *plan;
    DataflowHost host;
    FunctionContext context;
    Bindings bindings;
    View *result;        /* For a plan that keeps its rows. */
    bool result_is_sink; /* Nothing needs the rows but `result`. */
    bool durable;
    /* Keep a copy of each input view's rows, so that one can be read whole again without starting
     * over on the other inputs. */
    bool mirrors_views;
    uint32_t batch_rows;
} DataflowSetup;

#define NO_TIME INT64_MIN

/* One scan of a topic or a view, in one step. */
typedef struct StepInput {
    int64_t watermark_before_us, watermark_us;
    bool caught_up, ended;
    const View *view; /* NULL if the step reads nothing of it. */
    bool whole;       /* Read all of the view's rows, not its changes. */
} StepInput;

typedef struct Step {
    int lane_count;
    int64_t now_us;
    StepInput *inputs; /* For the plan's scans of topics and views, in the order of plan_nodes(). */
    /* Forget all state, and give only what differs from the kept result. */
    bool from_scratch;
    bool is_retry; /* Of a step that failed with SQLSTATE_PENDING. It reads no further. */
    /* The inputs are not on one cut, so the result's changes wait for a step in which they are. */
    bool holds;
    size_t row_quota; /* For operators that can spread their rows over several steps. */
} Step;

MUST_CHECK Dataflow *dataflow_create(const DataflowSetup *setup, Error *err);
/* Accepts NULL. */
void dataflow_destroy(Dataflow *flow);

/* Its operators' tables; the result's is not among them. */
const StateTableList *dataflow_tables(const Dataflow *flow);
/* Whether a plan that gains this table can still go on from where an earlier one stands. */
bool dataflow_can_start_empty(const StateTable *table);
size_t dataflow_state_size(const Dataflow *flow);

/* The caller may change the inputs, but for their watermarks before the step, and `holds`, until
 * the first dataflow_arrange(). */
Step *dataflow_begin(Dataflow *flow, Step step, Arena *step_arena);
MUST_CHECK bool dataflow_push(Dataflow *flow, size_t input, Lane *lane, const Batch *batch,
                              Error *err);
int dataflow_stage_count(const Dataflow *flow);
/* Does the part of a stage that needs all lanes' results; call it before the stage's lanes. */
void dataflow_arrange(Dataflow *flow, int stage, Arena *step_arena);
MUST_CHECK bool dataflow_run(Dataflow *flow, int stage, Lane *lane, Error *err);
/* Whether a step must be settled even if it has left no state that has a size. */
bool dataflow_always_settles(const Dataflow *flow);
/* Keeps or undoes what the step did to a lane's key groups. */
void dataflow_settle(Dataflow *flow, int lane, bool keep);

/* Rows that operators went through to apply changes. The shared ones served several changes at
 * once, and so would be no more in a longer step. */
typedef struct Rework {
    int64_t rows, shared_rows;
} Rework;

typedef struct StepOutcome {
    Rework rework;
    int64_t view_rows_read;
    int64_t result_changes;       /* Rows added to, changed in or removed from the kept result. */
    const int64_t *watermarks_us; /* Of each of the plan's outputs; in the step's arena. */
    int64_t wake_at_us;           /* By the wall clock; INT64_MAX if no timer is set. */
    bool has_more;                /* It has rows to give without new input. */
    bool finished;                /* It will never give another row. */
} StepOutcome;

/* After the last stage of a step that succeeded. */
StepOutcome dataflow_outcome(Dataflow *flow, Arena *step_arena);
