/* What operators have to do with the memory limit: which batches are too large to pass on whole,
 * and which operator to name when a query does not fit. Thread: worker. */
#pragma once

#include "exec/operator.h"

/* Rows may share one long value, as a constant's or a join's do, and whoever keeps or sends them
 * makes a copy for each. A batch with more text than this is passed on in parts. */
#define HEAVY_BATCH_SIZE (8 * MIB)

/* The bytes of the text that the operator may have repeated in a batch of its output. */
size_t footprint_of_batch(const Operator *maker, const Batch *batch);

/* Names the operator in an error of memory or time that names none yet. NULL stands for the query's
 * result. Returns false. */
bool footprint_blame(const Operator *self, Error *err);
/* The first operator to keep the rows that this one makes; NULL if they go to the result. */
const Operator *footprint_keeper(const Operator *maker);
/* The operator with the most state; NULL if the result has more. */
const Operator *footprint_largest(const Dataflow *flow);
