/* Who may do what, in one snapshot. Which statement needs what is for the commands to say. Thread:
 * any. */
#pragma once

#include "catalog/snapshot.h"

/* Anything that has an owner. It borrows from the snapshot. */
typedef struct Securable {
    SecurableKind kind;
    int64_t id;
    const char *name, *owner;
    /* What it is in. Whoever uses it needs USAGE on these too. Each may be NULL. */
    const DatabaseEntry *database;
    const SchemaEntry *schema;
} Securable;

/* `entry` is the snapshot's entry of that kind, or NULL for the organization. */
Securable securable_of(SecurableKind kind, const void *entry);
/* False if it has been dropped. */
MUST_CHECK bool securable_find(const CatalogSnapshot *snapshot, SecurableKind kind, int64_t id,
                               Securable *out);
#define ORGANIZATION securable_of(SECURABLE_ORGANIZATION, NULL)

typedef List(Securable) Securables;

Securables securables_owned_by(const CatalogSnapshot *snapshot, const char *role, Arena *arena);

/* A privilege that a statement relies on, for as long as it runs. */
typedef struct Demand {
    const char *role;
    Privilege privilege;
    SecurableKind kind;
    int64_t id;
} Demand;

typedef List(Demand) Demands;

/* A role, with all that it inherits. */
typedef struct Actor {
    const CatalogSnapshot *snapshot;
    const char *name;
    RoleNames roles;   /* Itself, "public", and all that those are members of. */
    bool is_superuser; /* "orgadmin" is among them, so it may do anything. */
    Demands *demands;  /* If set, actor_require() adds to it what it allows. */
    Arena *arena;
} Actor;

/* One that does not exist has no privileges. `demands` may be NULL. */
Actor *actor_create(const CatalogSnapshot *snapshot, const char *role, Demands *demands,
                    Arena *arena);
/* Whether it has that role's privileges. */
bool actor_is(const Actor *actor, const char *role);
/* On the object alone, whatever it is in. */
bool actor_holds(const Actor *actor, Privilege privilege, Securable object);
/* The grant that lets it pass the privilege on, or NULL. */
const GrantEntry *actor_grant_option(const Actor *actor, Privilege privilege, Securable object);
/* Whether it may see the object's definition: it has some privilege on it. */
bool actor_sees(const Actor *actor, Securable object);
/* Fails with SQLSTATE_INSUFFICIENT_PRIVILEGE. */
MUST_CHECK bool actor_require(const Actor *actor, Privilege privilege, Securable object,
                              Error *err);
MUST_CHECK bool actor_require_sight(const Actor *actor, Securable object, Error *err);

/* Whether what was allowed in an earlier snapshot still is. */
MUST_CHECK bool demands_check(const Demands *demands, const CatalogSnapshot *snapshot, Error *err);
/* Whether the user or token with that id, who has logged in, may act as the role. */
MUST_CHECK bool login_check_role(const CatalogSnapshot *snapshot, int64_t login_id,
                                 const char *role, Error *err);
