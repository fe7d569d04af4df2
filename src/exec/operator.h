/* What operators implement, and what they share. Hooks never block, and borrow their arguments.
 * State lives in tables that the dataflow saves, restores and rolls back, so no operator has code
 * for any of that. Thread: worker. */
#pragma once

#include "exec/dataflow.h"

#include <stdatomic.h>

typedef struct OperatorClass OperatorClass;

/* Each kind of operator begins with this. */
typedef struct Operator {
    const OperatorClass *class;
    const PlanNode *node;
    Dataflow *flow;
    struct Operator *next; /* NULL at the root. */
    /* The step in which it took its last row, or 0. A LIMIT below can make that earlier than the
     * source's last step, and a sort below can make it later. */
    uint64_t last_input_step;
} Operator;

/* Any hook may be NULL. Each of `absorb` and `release` is a stage. */
struct OperatorClass {
    size_t size; /* Of the operator's struct, which starts zeroed. */
    bool (*init)(Operator *self, Error *err);
    void (*deinit)(Operator *self);
    /* Makes the room that each lane needs in this step. */
    void (*begin)(Operator *self, Arena *step_arena);
    /* Takes rows, on the lane that made them. */
    bool (*push)(Operator *self, Lane *lane, const Batch *batch, Error *err);
    /* Applies all of the step's rows to the lane's key groups. */
    bool (*absorb)(Operator *self, Lane *lane, Error *err);
    /* Alone, puts in order the rows that the lanes then `release`, each its share. */
    void (*arrange)(Operator *self, Arena *step_arena);
    bool (*release)(Operator *self, Lane *lane, Error *err);
};

extern const OperatorClass values_class, series_class, system_scan_class, view_scan_class,
    filter_class, project_class, upsert_class, aggregate_class, final_window_class, sort_class,
    net_class, append_class;

typedef struct Stage {
    Operator *owner;
    bool releases;
} Stage;

struct Dataflow {
    DataflowSetup setup;
    Arena arena;
    Operator *first; /* The source, or what a topic's rows are pushed to. */
    List(Stage) stages;
    StateTableList tables;
    size_t held_size; /* Bytes that operators hold outside tables. */

    Step step;
    uint64_t step_number;
    atomic_llong view_rows_read, result_changes;
    /* What the stages so far in this step say of the rows for the next stage. */
    bool rows_end, has_more;
};

/* A table whose name in checkpoints is the node's identity and this role. */
StateTable *operator_add_table(Operator *self, const char *role, bool ordered);
MUST_CHECK bool operator_emit(Operator *self, Lane *lane, const Batch *batch, Error *err);
MUST_CHECK bool operator_reject(Operator *self, Lane *lane, const Batch *batch, uint32_t row,
                                Rejection reason, Error *err);
/* Whether this is the step that brings its last rows. */
static inline bool operator_input_ends(const Operator *self)
{
    return self->last_input_step == self->flow->step_number;
}
Evaluation operator_evaluation(const Operator *self, Arena *arena);

/* A lane's part of `total` things, such as key groups. */
static inline Share lane_share(const Dataflow *flow, int lane, size_t total)
{
    return share_of(total, lane, flow->step.lane_count);
}
