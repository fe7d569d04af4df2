/* PLAN_PROCESS. */
#pragma once

#include "catalog/snapshot.h"
#include "sql/process/options.h"

#define ORIGIN_FIELD "_origin"
#define FLOW_FIELD "_flow"
#define CONTROL_FIELD "_control"

/* The input begins with the columns that the program is sent. For each row that it answers with,
 * the node gives the returned columns, and then the input's other columns. */
typedef struct ProcessPlan {
    const FunctionEntry *processor;
    ProcessorOptions options;
    const Column *sent, *returned; /* Their names are those of the fields. */
    int sent_count, returned_count;
} ProcessPlan;
