/* PLAN_PROCESS: gives the rows that a program answers its input with, in the input's order.
 *
 * A step only stores its input, as numbered parcels in a table. Between steps, those that have been
 * kept go to the pool. A later step gives the answers of the oldest, and removes those parcels. So
 * a checkpoint holds each row either as input or as output, a failed step is undone like any other,
 * and nothing waits for a process. The rows of one step leave in one step, which keeps transactions
 * whole, and with them goes the state that a stateful program saved after them. The watermark stays
 * where it was before the oldest parcel. The job bounds the parcels: see processing.h.
 *
 *     step 1   in: a b          stored: [a b]       out:
 *     step 2   in: c            stored: [a b] [c]   out:
 *     step 3   (a is answered by a1 and a2, b by null)
 *                               stored: [c]         out: a1 a2 */
#pragma once

#include "formats/format.h"
#include "runtime/processors/process_pool.h"

typedef struct Volume {
    int64_t rows;
    size_t size;
} Volume;

typedef struct ProcessLane {
    Parcels packed;  /* This step's input. */
    size_t row_size; /* A generous guess, from its last parcel. */
    void *decoder;   /* Made when first needed. */
} ProcessLane;

typedef struct ProcessOperator {
    Operator base;
    Runtime *runtime;
    const ProcessPlan *plan;
    const void *encoder;
    Layout answer_layout;
    ProcessLane lanes[MAX_LANES];

    StateTable *stored;       /* Parcels by number. */
    StateTable *first, *next; /* The number of the oldest, and that of the one to come. */
    StateTable *saved;        /* A stateful program's state before the oldest. */

    ProcessPool *pool; /* NULL while it rests. */
    Parcels parcels;   /* Those that the pool has: the same as are stored, as of the last step. */
    size_t given;      /* How many more the pool has had. */
    Volume in_flight;
    OperatorLoad earlier_load; /* Of the pools that it has closed. */

    /* Of the last step. */
    Volume taken;
    size_t due; /* How many of `parcels` it gives. */
    const Error *fault;
} ProcessOperator;

/* The dataflow's host is a Job. */
extern const OperatorClass process_class;

/* These three are called between steps. This opens a pool, unless it has one. */
PoolStatus process_operator_tend(ProcessOperator *self);
/* After a step that succeeded: frees the parcels that it gave, and submits those that it took. */
void process_operator_keep_step(ProcessOperator *self, Arena *step_arena);
/* Closes the pool, and forgets its answers. */
void process_operator_rest(ProcessOperator *self);

static inline int64_t process_operator_first(const ProcessOperator *self)
{
    return state_table_number(self->first, 0);
}

static inline int64_t process_operator_next(const ProcessOperator *self)
{
    return state_table_number(self->next, 0);
}
