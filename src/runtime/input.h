/* One relation that a job reads: a topic, or a view. */
#pragma once

#include "formats/reader.h"
#include "runtime/source.h"

typedef struct Input {
    int64_t relation_id;
    int64_t topic_id; /* 0 for a view. */
    int64_t reach;    /* scan_reach() */
    Source *source;
    Query *upstream; /* A view's query. */
    int64_t version; /* Of the view, as far as it has been read; -1 to read it whole. */

    /* The rest is the job's. */
    const PlanNode *scan;
    ErrorHandling on_error;
    View *view;                    /* NULL once the job needs no more of it. */
    bool has_ended, was_caught_up; /* What the last step was told. */
    bool is_looked_up;             /* It feeds the right side of a temporal join. */
    bool passes_ids;               /* To the records that its query writes. */
    RecordLayout layout;
    Arena layout_arena;
    RecordReader **readers; /* For each lane; made when first needed. */
    bool *wanted;           /* By the relation's columns, and then the key. */
    int64_t *gate;          /* See Job.gate. */
    size_t gate_count;
    List(int64_t) retry_goals; /* Its goals at the first try of a step that is pending. */
    const int64_t *until;      /* In a step of a job with several inputs: where it stops reading. */
} Input;

typedef List(Input) InputList;

static inline bool input_reads_the_same(const Input *input, const Input *other)
{
    return input->relation_id == other->relation_id && input->reach == other->reach;
}

/* For each of the plan's scans, in its order. Views' queries and topics' sources are left unset. */
InputList inputs_of_plan(const Plan *plan);
/* Where a query started. */
InputList inputs_of_entry(const QueryEntry *entry);
/* From a checkpoint. */
InputList inputs_load(const json_t *saved);
json_t *inputs_save(const InputList *inputs);
/* Puts saved inputs in the order of the plan's scans. False if they are not of the same relations.
 */
MUST_CHECK bool inputs_match(InputList *inputs, const Plan *plan);
/* Lets go of their topics and views, but keeps their positions. */
void inputs_detach(InputList *inputs);
void inputs_deinit(InputList *inputs);
