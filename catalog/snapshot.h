/* The catalog at one instant: immutable, counted, and safe to read from any thread. Everything
 * found in a snapshot is borrowed from it. Numeric ids are never used twice, and lists are in
 * order of creation. */
#pragma once

#include "base/properties.h"
#include "catalog/privilege.h"
#include "catalog/query_state.h"
#include "types/type.h"

#define QUERY_ID_SIZE 37
#define DEFAULT_DATABASE_NAME "millrace"
#define DEFAULT_SCHEMA_NAME "public"
#define LOCAL_STORE_NAME "local"
#define SYSTEM_SCHEMA_NAME "sys"
#define PUBLIC_ROLE_NAME "public"
#define SUPERUSER_ROLE_NAME "orgadmin"
#define PG_CATALOG_NAME "pg_catalog"
#define INFORMATION_SCHEMA_NAME "information_schema"

typedef struct DatabaseEntry {
    int64_t id;
    const char *name, *owner;
    int64_t created_us;
} DatabaseEntry;

typedef struct SchemaEntry {
    int64_t id;
    const DatabaseEntry *database;
    const char *name, *owner;
    int64_t created_us;
} SchemaEntry;

typedef struct StoreEntry {
    int64_t id;
    const char *name, *type, *owner;
    Properties properties; /* As they may be shown: what is secret in them is masked. */
    Properties secrets;    /* The true values of those, sealed; see secrets.h. */
    int64_t created_us, updated_us;
} StoreEntry;

/* A schema registry is kept just as a store is. */
typedef StoreEntry RegistryEntry;

typedef struct DescriptorSourceEntry {
    int64_t id;
    const char *name, *owner, *file;
    Slice bytes;                 /* A serialized FileDescriptorSet. */
    const char *const *messages; /* The full names of those that it defines. */
    int message_count;
    int64_t created_us;
} DescriptorSourceEntry;

/* A topic that relations read, or that CREATE ENTITY made. The catalog, not the disk, says which
 * local topics exist. */
typedef struct TopicEntry {
    int64_t id;
    const StoreEntry *store;
    const char *name, *owner;
    bool is_entity;        /* It stays until DROP ENTITY, whatever becomes of its relations. */
    Properties properties; /* Those that its store knows, and an entity's descriptors. */
    int64_t created_us;
} TopicEntry;

typedef enum RelationKind {
    RELATION_STREAM,
    RELATION_CHANGELOG,
    RELATION_MATERIALIZED_VIEW,
    /* Keyed, and both a changelog and a view: writes go to its topic, and an internal query keeps
     * the rows that reads see. */
    RELATION_TABLE,
    RELATION_VIEW,   /* A named SELECT: that of the CREATE VIEW in its `sql`. */
    RELATION_SYSTEM, /* Not stored: a built-in table, whose rows are made when it is read. */
    /* A table that another database holds. Its topic is written to and looked up, never read. */
    RELATION_REMOTE_TABLE,
} RelationKind;

typedef List(int64_t) CatalogIds;

/* What a stored text names, directly or through plain views and functions. */
typedef struct Dependencies {
    CatalogIds relations, functions;
    CatalogIds domains;
} Dependencies;

static inline bool catalog_ids_hold(const CatalogIds *ids, int64_t id)
{
    for (size_t i = 0; i < ids->count; i++)
        if (ids->items[i] == id)
            return true;
    return false;
}

typedef struct Relation {
    int64_t id;
    const SchemaEntry *schema; /* NULL if it is built in. */
    const char *name, *owner;
    RelationKind kind;
    const Column *columns;
    int column_count;
    int hidden_count; /* The last so many columns have no name for users, and are not in `*`. */
    /* For each column, an expression's SQL text or NULL; NULL if no column has a default. */
    const char *const *defaults;
    bool keyed; /* With no key columns, it has at most one row. */
    const int *key_columns;
    int key_count;
    bool append_only;        /* A stream, or a view whose rows are never retracted. */
    bool keeps_order;        /* A view that is held as a sequence of rows, not as a set. */
    const TopicEntry *topic; /* NULL for a view. */
    bool created_topic;
    Properties properties;    /* Complete: 'timestamp' is here when it was inherited, too. */
    Properties fixed_schemas; /* What its formats settled at its creation; theirs to read. */
    const char *sql;          /* The whole statement. */
    /* The defaults under which the names in `sql` are looked up. */
    const char *made_in_database, *made_in_schema;
    Dependencies uses;                      /* Of a plain view, or of column defaults. */
    const struct RecordLayout *layout;      /* Only of one that a statement makes up; else NULL. */
    const char *description;                /* May be NULL. */
    const char *const *column_descriptions; /* As `defaults`. */
    int64_t created_us, updated_us;
} Relation;

static inline const char *relation_schema_name(const Relation *relation)
{
    if (relation->schema != NULL)
        return relation->schema->name;
    return relation->made_in_schema != NULL ? relation->made_in_schema : SYSTEM_SCHEMA_NAME;
}

static inline bool schema_is_postgres(const char *name)
{
    return strcmp(name, PG_CATALOG_NAME) == 0 || strcmp(name, INFORMATION_SCHEMA_NAME) == 0;
}

typedef struct RelationIndex {
    int64_t id;
    const Relation *relation; /* A materialized view or a table. */
    const char *name;
    const int *columns;
    int column_count;
} RelationIndex;

/* A function with a body in SQL, or a processor, whose body is a program. Functions of one name
 * differ in their parameters' types; a processor has its name to itself. */
typedef struct FunctionEntry {
    int64_t id;
    const SchemaEntry *schema;
    const char *name, *owner;
    const Column *parameters; /* One without a name has "". */
    int parameter_count;
    Type result;
    bool is_processor; /* Then it has no parameters and no result, but these. */
    const Column *columns;
    int column_count;
    Properties properties;
    const char *sql; /* The whole CREATE statement. */
    const char *made_in_database, *made_in_schema;
    Dependencies uses;
    const char *description; /* May be NULL. */
    int64_t created_us;
} FunctionEntry;

typedef List(const FunctionEntry *) FunctionEntries;

/* A name for a type, which says that the columns declared with it hold the same kind of thing. */
typedef struct DomainEntry {
    int64_t id;
    const SchemaEntry *schema;
    const char *name, *owner;
    Type type;
    int64_t created_us;
} DomainEntry;

typedef struct QueryEntry {
    char id[QUERY_ID_SIZE];
    int64_t number; /* Where a numeric id is needed. */
    const char *name, *owner;
    int version;
    const char *sql; /* The whole statement. It is planned again at each start of the server... */
    const char *database, *schema, *time_zone; /* ...under these settings. */
    Properties properties;                     /* QUERY WITH, then ALTER QUERY. */
    /* Relations. Those of a terminated query may have been dropped. */
    const int64_t *source_ids;
    int source_count;
    Dependencies uses; /* The sources too. */
    int64_t sink_id;
    const int64_t *more_sink_ids; /* An application or a pipeline may write several relations. */
    int more_sink_count;
    bool created_sink; /* It came with its sink, from CREATE ... AS SELECT. */
    bool internal;     /* It keeps a table's rows, and users never see it. */
    /* CREATE OR REPLACE terminates a query and adds its next version, with the same sink. */
    const char *first_id; /* Of the first version, whose checkpoints go on; NULL in that one. */
    bool replaced;
    Properties tags;
    const char *description; /* May be NULL. */
    const char *bounds;      /* Where it starts and ends in its sources; the runtime's to read. */
    QueryState state;
    QueryState intended_state; /* RUNNING, STOPPED or TERMINATED. */
    const char *error;         /* Why it is ERRORED or RESTARTING; else NULL. */
    int64_t run;               /* Counts STOP, START, RESTART and TERMINATE. */
    int64_t restarts;          /* Counts RESTART, and recoveries from RESTARTING. */
    int64_t created_us, updated_us;
} QueryEntry;

static inline int query_sink_count(const QueryEntry *query)
{
    return 1 + query->more_sink_count;
}

static inline int64_t query_sink_id(const QueryEntry *query, int index)
{
    return index == 0 ? query->sink_id : query->more_sink_ids[index - 1];
}

static inline bool query_writes(const QueryEntry *query, int64_t relation_id)
{
    for (int i = 0; i < query_sink_count(query); i++)
        if (query_sink_id(query, i) == relation_id)
            return true;
    return false;
}

typedef enum RoleKind {
    ROLE_BUILT_IN,
    ROLE_GROUP,
    ROLE_USER,  /* A role that may log in. */
    ROLE_TOKEN, /* Logs in to act as its `default_role`, while its owner may. It holds nothing. */
    ROLE_KIND_COUNT,
} RoleKind;

typedef List(const char *) RoleNames;

static inline bool role_names_hold(const RoleNames *names, const char *name)
{
    list_each (held, names)
        if (strcmp(*held, name) == 0)
            return true;
    return false;
}

/* Roles, users and API tokens share their names, by which other entries refer to them. */
typedef struct RoleEntry {
    int64_t id;
    const char *name, *owner;
    RoleKind kind;
    const char *verifier;     /* SCRAM-SHA-256, in PostgreSQL's text form. May be NULL. */
    const char *default_role; /* What its sessions start as. May be NULL. */
    RoleNames member_of;      /* Directly. Everyone is a member of "public" besides. */
    int64_t created_us;
} RoleEntry;

/* It goes with its object. */
typedef struct GrantEntry {
    int64_t id;
    SecurableKind kind;
    int64_t object_id;
    Privilege privilege;
    const char *grantee;
    const char *grantor; /* The role whose grant option it rests on; NULL for the owner. */
    bool grantable;
} GrantEntry;

typedef struct CatalogSnapshot {
    uint64_t version; /* Changes when anything does that a plan may depend on. */
    List(const DatabaseEntry *) databases;
    List(const SchemaEntry *) schemas;
    List(const StoreEntry *) stores;
    List(const RegistryEntry *) registries;
    List(const DescriptorSourceEntry *) descriptor_sources;
    List(const TopicEntry *) topics;
    List(const Relation *) relations;
    List(const RelationIndex *) indexes;
    List(const DomainEntry *) domains;
    FunctionEntries functions;
    List(const QueryEntry *) queries;
    List(const RoleEntry *) roles;
    List(const GrantEntry *) grants;
    const TopicEntry
        *dead_letters; /* In store "local". Not in `topics`; no relation can name it. */
} CatalogSnapshot;

const CatalogSnapshot *snapshot_retain(const CatalogSnapshot *snapshot);
/* Accepts NULL. */
void snapshot_release(const CatalogSnapshot *snapshot);
/* Keeps alive only a query and what it uses, for a plan that lives long. The result is good for
 * nothing but snapshot_release(). */
const CatalogSnapshot *snapshot_pin_query(const CatalogSnapshot *snapshot, const QueryEntry *query);

/* Each returns NULL if there is none. */
const DatabaseEntry *snapshot_database(const CatalogSnapshot *snapshot, const char *name);
const SchemaEntry *snapshot_schema(const CatalogSnapshot *snapshot, const DatabaseEntry *database,
                                   const char *name);
const StoreEntry *snapshot_store(const CatalogSnapshot *snapshot, const char *name);
const RegistryEntry *snapshot_registry(const CatalogSnapshot *snapshot, const char *name);
const DescriptorSourceEntry *snapshot_descriptor_source(const CatalogSnapshot *snapshot,
                                                        const char *name);
const TopicEntry *snapshot_topic(const CatalogSnapshot *snapshot, const StoreEntry *store,
                                 const char *name);
const Relation *snapshot_relation(const CatalogSnapshot *snapshot, const SchemaEntry *schema,
                                  const char *name);
const Relation *snapshot_relation_by_id(const CatalogSnapshot *snapshot, int64_t id);
const RelationIndex *snapshot_index(const CatalogSnapshot *snapshot, const SchemaEntry *schema,
                                    const char *name);
const DomainEntry *snapshot_domain(const CatalogSnapshot *snapshot, const SchemaEntry *schema,
                                   const char *name);
const DomainEntry *snapshot_domain_by_id(const CatalogSnapshot *snapshot, int64_t id);
const FunctionEntry *snapshot_processor(const CatalogSnapshot *snapshot, const SchemaEntry *schema,
                                        const char *name);
/* All of that name in the schema, which may be none. Finds no processor. */
FunctionEntries snapshot_functions(const CatalogSnapshot *snapshot, const SchemaEntry *schema,
                                   const char *name, Arena *arena);
const FunctionEntry *snapshot_function_by_id(const CatalogSnapshot *snapshot, int64_t id);
const QueryEntry *snapshot_query_by_id(const CatalogSnapshot *snapshot, const char *id);
/* Version 0 is the latest. Finds no internal query. */
const QueryEntry *snapshot_query_by_name(const CatalogSnapshot *snapshot, const char *name,
                                         int version);
/* The query that the relation was created or last replaced with, even if it has been terminated.
 * For a table that came with no other, its internal one. */
const QueryEntry *snapshot_query_of(const CatalogSnapshot *snapshot, const Relation *relation);
const TopicEntry *snapshot_topic_by_id(const CatalogSnapshot *snapshot, int64_t id);
const RoleEntry *snapshot_role(const CatalogSnapshot *snapshot, const char *name);
const RoleEntry *snapshot_role_by_id(const CatalogSnapshot *snapshot, int64_t id);
const GrantEntry *snapshot_grant(const CatalogSnapshot *snapshot, SecurableKind kind,
                                 int64_t object_id, Privilege privilege, const char *grantee);
