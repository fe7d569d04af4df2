/* Changes to the catalog. All between catalog_begin() and catalog_commit() becomes durable, and
 * shows in snapshots, at once or not at all. After any failure, call catalog_rollback().
 *
 * Callers check names and dependencies against a snapshot first: a clash here is an internal
 * error. Thread: catalog. */
#pragma once

#include "catalog/access.h"
#include "catalog/catalog.h"

#define MAX_EVENTS_PER_QUERY 100

MUST_CHECK bool catalog_begin(Catalog *catalog, Error *err);
MUST_CHECK bool catalog_commit(Catalog *catalog, Error *err);
/* Shows what was committed to the loop thread. Until then no session can name a relation that the
 * runtime has yet to open. */
void catalog_publish(Catalog *catalog);
/* The catalog as the open change would leave it, for the caller to release. */
MUST_CHECK const CatalogSnapshot *catalog_preview(Catalog *catalog, Error *err);
/* Without effect outside a change. */
void catalog_rollback(Catalog *catalog);

/* These copy the entry, and set its id and times. Of what it points to, only the id is read, so it
 * may point to an entry added in the same change. */
MUST_CHECK bool catalog_add_database(Catalog *catalog, DatabaseEntry *database, Error *err);
MUST_CHECK bool catalog_add_schema(Catalog *catalog, SchemaEntry *schema, Error *err);
MUST_CHECK bool catalog_add_descriptor_source(Catalog *catalog, DescriptorSourceEntry *source,
                                              Error *err);
MUST_CHECK bool catalog_add_relation(Catalog *catalog, Relation *relation, Error *err);
MUST_CHECK bool catalog_add_index(Catalog *catalog, RelationIndex *index, Error *err);
MUST_CHECK bool catalog_add_domain(Catalog *catalog, DomainEntry *domain, Error *err);
/* These add the entry if its id is 0, and otherwise replace the one with that id. */
MUST_CHECK bool catalog_put_store(Catalog *catalog, StoreEntry *store, Error *err);
MUST_CHECK bool catalog_put_registry(Catalog *catalog, RegistryEntry *registry, Error *err);
MUST_CHECK bool catalog_put_topic(Catalog *catalog, TopicEntry *topic, Error *err);
MUST_CHECK bool catalog_put_function(Catalog *catalog, FunctionEntry *function, Error *err);
MUST_CHECK bool catalog_put_role(Catalog *catalog, RoleEntry *role, Error *err);
/* In place of any grant of that privilege, on that object, to that role. */
MUST_CHECK bool catalog_put_grant(Catalog *catalog, const GrantEntry *grant, Error *err);
MUST_CHECK bool catalog_clear_grant_option(Catalog *catalog, int64_t id, Error *err);
MUST_CHECK bool catalog_set_owner(Catalog *catalog, Securable object, const char *owner,
                                  Error *err);
/* Replaces the relation with that id. Its indexes must still fit it. */
MUST_CHECK bool catalog_update_relation(Catalog *catalog, Relation *relation, Error *err);
/* Also makes it NEW, and records its first event. */
MUST_CHECK bool catalog_add_query(Catalog *catalog, QueryEntry *query, Error *err);

/* Nothing may be left in, or on, what these remove. */
MUST_CHECK bool catalog_remove_database(Catalog *catalog, int64_t id, Error *err);
MUST_CHECK bool catalog_remove_schema(Catalog *catalog, int64_t id, Error *err);
MUST_CHECK bool catalog_remove_store(Catalog *catalog, int64_t id, Error *err);
MUST_CHECK bool catalog_remove_registry(Catalog *catalog, int64_t id, Error *err);
MUST_CHECK bool catalog_remove_descriptor_source(Catalog *catalog, int64_t id, Error *err);
MUST_CHECK bool catalog_remove_topic(Catalog *catalog, int64_t id, Error *err);
MUST_CHECK bool catalog_remove_relation(Catalog *catalog, int64_t id, Error *err);
MUST_CHECK bool catalog_remove_index(Catalog *catalog, int64_t id, Error *err);
MUST_CHECK bool catalog_remove_domain(Catalog *catalog, int64_t id, Error *err);
MUST_CHECK bool catalog_remove_function(Catalog *catalog, int64_t id, Error *err);
/* The grants to it go too. */
MUST_CHECK bool catalog_remove_role(Catalog *catalog, int64_t id, Error *err);
MUST_CHECK bool catalog_remove_grant(Catalog *catalog, int64_t id, Error *err);

/* Applies STOP, START, RESTART or TERMINATE to a query in state `from`, which allows it. That
 * begins a new run, clears the error and records an event. */
MUST_CHECK bool catalog_control_query(Catalog *catalog, const char *id, QueryState from,
                                      QueryTrigger trigger, const char *message, Error *err);
/* For a query that this change terminates, and whose next version it adds. */
MUST_CHECK bool catalog_mark_replaced(Catalog *catalog, const char *id, Error *err);
typedef List(const char *) QueryIds;

/* Appends the terminated queries that no relation or saved definition needs, but for the `kept`
 * that ended last. The list lasts as long as the change. */
MUST_CHECK bool catalog_old_queries(Catalog *catalog, int kept, QueryIds *out, Error *err);
/* Its events go too. */
MUST_CHECK bool catalog_remove_query(Catalog *catalog, const char *id, Error *err);
/* Stores the entry's properties, tags and description, and records an event. */
MUST_CHECK bool catalog_alter_query(Catalog *catalog, const QueryEntry *query, const char *message,
                                    Error *err);

typedef struct QueryEvent {
    int64_t at_us;
    const char *from_state; /* NULL for the query's creation. */
    const char *to_state;
    const char *message; /* May be NULL. */
} QueryEvent;

typedef List(QueryEvent) QueryEvents;

/* Appends the query's latest events, oldest first. Needs no change to be open. */
MUST_CHECK bool catalog_query_events(Catalog *catalog, const char *id, Arena *arena,
                                     QueryEvents *out, Error *err);
