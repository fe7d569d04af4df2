/* Persistent queries, as statements make, find and control them. */
#pragma once

#include "commands/task.h"

typedef struct QueryDraft {
    const Plan *plan;
    const Relation *sink;  /* The first, if the plan has parts. */
    Properties properties; /* From the statement's WITH. */
    Dependencies uses;
    const QueryEntry *predecessor; /* The version that it replaces, or NULL. */
    const char *sql; /* If it is neither the statement's text nor that of the sink that it makes. */
} QueryDraft;

/* Adds the query that the task's statement asks for. Thread, for all but the last: catalog. */
MUST_CHECK bool query_define(Task *task, const QueryDraft *draft, Error *err);
MUST_CHECK bool query_check_no_cycle(Task *task, const QueryDraft *draft, Error *err);
/* Whether it takes over no checkpoint, as its predecessor has never written to its topics. */
bool query_starts_afresh(const Task *task, const QueryDraft *next);
/* Ends a query, for the next version of it that the same change defines. */
MUST_CHECK bool query_give_way(Task *task, const QueryDraft *next, Error *err);
/* Whether the query can go on under the next plan, or else its view can be rebuilt. */
MUST_CHECK bool query_check_succession(Task *task, const QueryEntry *query, const Plan *next,
                                       Error *err);
/* The work of a continuous INSERT ... SELECT. */
MUST_CHECK bool query_define_for_insert(Task *task, Error *err);
/* `reason` goes into the query's events. */
MUST_CHECK bool query_control(Task *task, const QueryEntry *query, QueryTrigger trigger,
                              const char *reason, Error *err);

extern const PropertySpec resume_properties[];
/* Whether a query's properties hold any of those; and if so, whom it follows, and its bounds. */
bool query_resumes(const Properties *properties);
MUST_CHECK const QueryEntry *query_resumed(const CatalogSnapshot *snapshot,
                                           const Properties *properties, Error *err);
MUST_CHECK const char *query_resume_bounds(Task *task, const Plan *plan,
                                           const Properties *properties, Error *err);

/* The query that the statement names by id, name or name:version. Thread: any. */
MUST_CHECK const QueryEntry *resolve_query(const CatalogSnapshot *snapshot,
                                           const Statement *statement, Error *err);
