/* Privileges on objects, as GRANT and REVOKE list them. */
#pragma once

#include "commands/task.h"

#define SQLSTATE_INVALID_GRANT "0LP01"

typedef struct Right {
    Privilege privilege;
    Securable object;
} Right;

typedef List(Right) Rights;

/* Each of the statement's privileges, on each of its objects. Thread, for these three: any. */
MUST_CHECK bool rights_read(const PlanContext *context, const Statement *statement, Rights *out,
                            Error *err);
/* NULL if it has not been granted to that very role. */
const GrantEntry *right_find(const CatalogSnapshot *snapshot, const Right *right,
                             const char *grantee);
/* Whether its grants on the object need no grant option. */
bool speaks_for_owner(const Actor *actor, Securable object);

/* As the task's actor. Repeating it is harmless. Thread, for these three: catalog. */
MUST_CHECK bool right_give(Task *task, const Right *right, const char *grantee, bool grantable,
                           Error *err);
/* Removes it, and with `cascade` all that was passed on from it; without, fails if anything was. */
MUST_CHECK bool grant_remove(Task *task, const GrantEntry *grant, bool cascade, Error *err);
/* memberships.c. Changes the draft's `member_of`, refusing a cycle. */
MUST_CHECK bool membership_set(Task *task, RoleEntry *draft, const Name *role, bool is_member,
                               Error *err);
