/* BEGIN APPLICATION ... END APPLICATION: statements that make one query. Thread: any. */
#pragma once

#include "sql/planner.h"

static inline bool member_writes(const Statement *member)
{
    return member->kind == STATEMENT_INSERT || member->kind == STATEMENT_CREATE_RELATION_AS;
}

/* A context in which its members can be planned, in order. Their plans are only checks. */
PlanContext application_context(const PlanContext *outer);
/* Takes in what a member leaves to those after it: a virtual relation, a database or a schema. */
MUST_CHECK bool application_pass_member(PlanContext *context, const Statement *member, Error *err);
/* The relations that it creates must exist by now. */
MUST_CHECK const Plan *plan_application(const PlanContext *context, const Statement *application,
                                        Error *err);
