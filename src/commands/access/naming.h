/* Roles, tokens and the objects of privileges, as statements name them. Thread: any. */
#pragma once

#include "commands/command.h"

#define TOKEN_ROLE_PROPERTY "token.role_name"

/* A role or user; CURRENT_USER is the context's actor. */
MUST_CHECK const RoleEntry *resolve_role(const PlanContext *context, const Name *name, Error *err);
/* The one that ALTER ROLE names, or else the user who has logged in. */
MUST_CHECK const RoleEntry *resolve_altered_role(const Analysis *analysis,
                                                 const PlanContext *context, Error *err);
MUST_CHECK const RoleEntry *resolve_token(const PlanContext *context, const Name *name, Error *err);
/* The role that CREATE API_TOKEN asks for. */
MUST_CHECK const RoleEntry *resolve_token_role(const PlanContext *context, const Statement *create,
                                               Error *err);
/* For the name of a new role or token. `*taken` tells whether it failed as a duplicate. */
MUST_CHECK bool role_check_new_name(const CatalogSnapshot *snapshot, const char *name, bool *taken,
                                    Error *err);

/* An index or a column stands for its relation. The statement has a function's parameters, or a
 * query's version. Not for entities. */
MUST_CHECK bool resolve_securable(const PlanContext *context, const Statement *statement,
                                  ObjectKind kind, const Name *name, Securable *out, Error *err);
/* All that a GRANT, a REVOKE or a change of owner is on. */
MUST_CHECK bool resolve_securables(const PlanContext *context, const Statement *statement,
                                   const char *default_store, Securables *out, Error *err);
