/* Where statements are checked against privileges. A statement passes authorize() when it is
 * analysed, and again in each task, which may see a newer catalog. What it reads is checked as it
 * is planned (sql/admission.h). That an INSERT starts a query shows only in its plan, so new
 * queries pass authorize_query() as they are added. */
#pragma once

#include "commands/task.h"

/* A kind without a rule is refused, whoever asks. Thread, for these four: any. */
bool statement_has_rule(StatementKind kind);
/* For the context's actor, in its snapshot. */
MUST_CHECK bool authorize_statement(const Statement *statement, const Analysis *analysis,
                                    const PlanContext *context, Error *err);
/* The same for the analysis's statement, if the session may still act as that role. */
MUST_CHECK bool authorize(const Analysis *analysis, const PlanContext *context, Error *err);
/* What running a persistent query takes, besides reading its sources. `sink` is NULL if it came
 * with the query. */
MUST_CHECK bool authorize_query(const Actor *actor, const Relation *sink, Error *err);

/* aftermath.c */
/* Whether the query's owner may still run it. Thread: any. */
MUST_CHECK bool query_check_owner(const CatalogSnapshot *snapshot, const QueryEntry *query,
                                  Arena *arena, Error *err);
/* Ends a change to who may do what: refuses one that locks everybody out, and stops the queries
 * that it leaves without their privileges. Thread: catalog. */
MUST_CHECK bool access_settle(Task *task, Error *err);
/* After such a change, has all that is under way checked again. Thread, for these two: loop. */
void access_announce(Services *services);
/* Whether an execution that began before the last announcement may go on. */
MUST_CHECK bool access_check_again(Execution *execution, Error *err);
