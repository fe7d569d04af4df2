/* What the files with rules share. */
#pragma once

#include "commands/command.h"

typedef struct Check {
    const Analysis *analysis;
    const PlanContext *context;
    const Actor *actor;
    const Statement *statement; /* The analysis's, or the one inside it. */
} Check;

/* A rule passes a name that finds nothing. The handler, which has the same snapshot, reports it. */
typedef bool Rule(const Check *check, Error *err);

/* role_rules.c */
Rule may_set, may_create_role, may_alter_role, may_drop_role, may_create_token;
Rule may_grant, may_revoke, may_grant_role, may_set_owner, may_reassign;
