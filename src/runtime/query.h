/* A persistent query inside the runtime.
 *
 * Its work moves through three marks. `progress` counts the steps that it has taken. A checkpoint
 * saves the state, the positions and the output up to some progress, and is the one commit point.
 * Then that output is delivered, under a marker that makes a second delivery harmless.
 *
 * As a failed step is undone in memory, a query is restored from disk only when the server starts.
 * After a fault it goes on from its last good step, and its view never goes back in time. */
#pragma once

#include "runtime/job.h"
#include "runtime/outbox.h"
#include "state/state_files.h"

typedef enum Fault {
    FAULT_OF_INPUT = 1, /* Restoring, reading or stepping. */
    FAULT_OF_COMMIT = 2,
    FAULT_OF_DELIVERY = 4,
} Fault;

typedef enum CommitPhase {
    PHASE_IDLE,
    PHASE_COMMITTING,
    PHASE_UNDELIVERED, /* `saved` is durable, and not on its way. */
    PHASE_DELIVERING,
} CommitPhase;

/* What a checkpoint records, besides the source and the pending output. */
typedef struct CheckpointFacts {
    int64_t number, at_us;
    int64_t finished;
    int64_t version;    /* A digest of its id. */
    int64_t definition; /* A digest of what its plan was made from. */
    int64_t shape;      /* A digest of its result's types and key. */
    int64_t rebuilding, must_restart;
    int64_t owes_output; /* For input that it has read. */
    int64_t result_version;
    StateFiles files;
    Counters counters;
    List(uint64_t) table_ids; /* Of the operators' tables, and of its result's meaning. */
} CheckpointFacts;

struct Query {
    Runtime *runtime;
    size_t references;
    char first_id[QUERY_ID_SIZE]; /* Its files and markers bear this, whatever replaces it. */
    char id[QUERY_ID_SIZE];
    char *name;
    int64_t run; /* Of the catalog's entry, when the state was last taken from it. */
    QueryState state;
    char *error;
    unsigned faults;
    int64_t faulty_since_us, retry_at_us, backoff_us;

    /* What it reads and writes. */
    int64_t view_id; /* 0 if it has none, or that has been dropped. */
    InputList inputs;
    int level;
    Outboxes outboxes;

    bool restored;         /* Its state is in memory. */
    bool has_tried;        /* To restore it. */
    struct Replay *replay; /* While a damaged checkpoint is being rebuilt; else NULL. */
    uint64_t visit;
    Arena arena;
    const CatalogSnapshot *pins;
    const Plan *plan;
    const struct Outlet *outlets; /* For each of the plan's outputs, unless it keeps a view. */
    const Relation *view;         /* As its plan knows it; else NULL. */
    View *result;
    Job *job; /* NULL once it is terminated. */

    CheckpointFacts facts;  /* Those of the next checkpoint, as far as they are known. */
    char *committed_record; /* The last durable one, as JSON; NULL before the first. */
    int64_t committed_number, committed_at_us;
    CommitPhase phase;
    int deliveries;          /* Under way. */
    bool can_commit, chosen; /* For the commit that is being put together. */
    uint64_t progress, saved_progress, delivered_progress;
    uint64_t output_progress; /* That of the last step whose output a strict read waits for. */
    uint64_t wanted_progress; /* Somebody waits for this much to be delivered. */
    int64_t dirty_since_us, commit_ended_us;
    int64_t commit_pause_us, commit_time_us; /* What the last one cost the workers, and in all. */
    int64_t last_step_us;

    struct Graph *graph; /* NULL without a job. Set under the runtime's status lock. */
    Counters counters_at_tick;
    double records_in_per_second, records_out_per_second;
    Arena status_arena; /* These two are under the runtime's status lock. */
    QueryStatus status;
};

/* query.c */

Query *query_create(Runtime *runtime, const char *id);
Query *query_retain(Query *query);
/* Accepts NULL. */
void query_release(Query *query);
/* A fault that may pass leads to RESTARTING and another try; any other to ERRORED. */
void query_fail(Query *query, Fault fault, const Error *err);
void query_recover(Query *query, Fault fault);
void query_transition(Query *query, QueryTrigger trigger, const char *error);
/* Notes that the next checkpoint has something to save. */
void query_advance(Query *query);
static inline bool query_is_dirty(const Query *query)
{
    return query->progress > query->saved_progress;
}
/* For a walk through the graph of queries, which begins by raising `last_visit`. */
static inline bool query_first_visit(Query *query)
{
    bool first = query->visit != query->runtime->last_visit;
    query->visit = query->runtime->last_visit;
    return first;
}
/* Whether its input has ended, and it has taken in all of it. */
static inline bool query_has_finished(const Query *query)
{
    return query->job == NULL ? query->facts.finished : query->job->finished;
}
/* Learns how far its input goes now. False if it cannot read, which has then been reported. */
bool query_refresh(Query *query);
/* Whether it knows where all its topics end in this round. */
bool query_is_current(const Query *query);
/* Whether it takes part in the coming step. */
bool query_wants_step(Query *query);
void query_take_yield(Query *query);

/* query_setup.c */

/* For every query, and then for every query again: follows the catalog's entry for its latest
 * version, first in its state, and then, after the views that it reads, in its plan. */
void query_follow_entry(Query *query, const CatalogSnapshot *snapshot, const QueryEntry *entry);
void query_follow_definition(Query *query, const CatalogSnapshot *snapshot);
/* Gives it a job for its present definition, and its state. */
MUST_CHECK bool query_restore(Query *query, const CatalogSnapshot *snapshot, Error *err);
/* NULL if there is none. */
Query *query_of_view(const Runtime *runtime, int64_t view_id);

/* query_plan.c */

MUST_CHECK bool query_plan(Query *query, const CatalogSnapshot *snapshot, const QueryEntry *entry,
                           Error *err);
bool query_is_defined_by(const Query *query, const QueryEntry *entry);
/* Whether a plan made for this view can read its rows. */
bool query_has_shape_of(const Query *query, const Relation *view);
/* Copies into `facts` what its job knows. */
void query_note_job_facts(Query *query);
void query_drop_job(Query *query);
void query_drop_result(Query *query);
/* The tables that its checkpoints save. The caller frees the list. */
StateTableList query_tables(const Query *query);

/* query_status.c */

void query_publish(Query *query);
void query_measure_rates(Query *query, int64_t elapsed_us);
