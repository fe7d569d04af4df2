/* The catalog's schema. `PRAGMA user_version` counts the migrations that a file has had, so a
 * released one is never edited: add another.
 *
 * Times are microseconds since 1970. Properties are JSON objects of strings. Kinds, states and
 * types are stored by name, so the enums in C are free to change. */
#include "catalog/database.h"

#include <stdio.h>

#define STORE_FIELDS                                    \
    "    id         INTEGER PRIMARY KEY AUTOINCREMENT," \
    "    name       TEXT NOT NULL UNIQUE,"              \
    "    type       TEXT NOT NULL,"                     \
    "    owner      TEXT NOT NULL,"                     \
    "    properties TEXT NOT NULL,"                     \
    "    secrets    TEXT NOT NULL,"                     \
    "    created_us INTEGER NOT NULL,"                  \
    "    updated_us INTEGER NOT NULL"

#define GRANTS_GO_WITH(table, kind)                                          \
    "CREATE TRIGGER " table "_take_grants AFTER DELETE ON " table " BEGIN"   \
    "    DELETE FROM grants WHERE kind = '" kind "' AND object_id = old.id;" \
    "END;"

static const char *const migrations[] = {
    "CREATE TABLE databases ("
    "    id         INTEGER PRIMARY KEY AUTOINCREMENT,"
    "    name       TEXT NOT NULL UNIQUE,"
    "    owner      TEXT NOT NULL,"
    "    created_us INTEGER NOT NULL"
    ") STRICT;"

    "CREATE TABLE schemas ("
    "    id          INTEGER PRIMARY KEY AUTOINCREMENT,"
    "    database_id INTEGER NOT NULL REFERENCES databases,"
    "    name        TEXT NOT NULL,"
    "    owner       TEXT NOT NULL,"
    "    created_us  INTEGER NOT NULL,"
    "    UNIQUE (database_id, name)"
    ") STRICT;"

    "CREATE TABLE folder ("
    "    id   INTEGER PRIMARY KEY CHECK (id = 1),"
    "    uuid TEXT NOT NULL,"
    "    secret TEXT NOT NULL"
    ") STRICT;"

    "CREATE TABLE stores (" STORE_FIELDS ") STRICT;"
    "CREATE TABLE schema_registries (" STORE_FIELDS ") STRICT;"

    "CREATE TABLE descriptor_sources ("
    "    id         INTEGER PRIMARY KEY AUTOINCREMENT,"
    "    name       TEXT NOT NULL UNIQUE,"
    "    owner      TEXT NOT NULL,"
    "    file       TEXT NOT NULL,"
    "    bytes      BLOB NOT NULL,"
    "    messages   TEXT NOT NULL," /* [full name] */
    "    created_us INTEGER NOT NULL"
    ") STRICT;"

    "CREATE TABLE topics ("
    "    id         INTEGER PRIMARY KEY AUTOINCREMENT,"
    "    store_id   INTEGER NOT NULL REFERENCES stores,"
    "    name       TEXT NOT NULL,"
    "    owner      TEXT NOT NULL,"
    "    is_entity  INTEGER NOT NULL,"
    "    properties TEXT NOT NULL,"
    "    created_us INTEGER NOT NULL,"
    "    UNIQUE (store_id, name)"
    ") STRICT;"
    /* Topic 1 holds the dead letters, and has no row. */
    "INSERT INTO sqlite_sequence (name, seq) VALUES ('topics', 1);"

    "CREATE TABLE relations ("
    "    id            INTEGER PRIMARY KEY AUTOINCREMENT,"
    "    schema_id     INTEGER NOT NULL REFERENCES schemas,"
    "    name          TEXT NOT NULL,"
    "    owner         TEXT NOT NULL,"
    "    kind          TEXT NOT NULL,"
    "    columns       TEXT NOT NULL," /* [{name, type, not_null, key, domain}] */
    "    hidden_count  INTEGER NOT NULL,"
    "    defaults      TEXT," /* [text or null], as is the next. */
    "    column_descriptions TEXT,"
    "    description   TEXT,"
    "    database_name TEXT,"
    "    schema_name   TEXT,"
    "    uses          TEXT NOT NULL," /* {relations: [id], functions: [id]} */
    "    key_columns   TEXT,"          /* [index]; NULL if it is not keyed. */
    "    append_only   INTEGER NOT NULL,"
    "    keeps_order   INTEGER NOT NULL,"
    "    topic_id      INTEGER REFERENCES topics,"
    "    created_topic INTEGER NOT NULL,"
    "    properties    TEXT NOT NULL,"
    "    fixed_schemas TEXT NOT NULL,"
    "    sql           TEXT NOT NULL,"
    "    created_us    INTEGER NOT NULL,"
    "    updated_us    INTEGER NOT NULL,"
    "    UNIQUE (schema_id, name)"
    ") STRICT;"
    "CREATE INDEX relations_by_topic ON relations (topic_id);"

    "CREATE TABLE indexes ("
    "    id          INTEGER PRIMARY KEY AUTOINCREMENT,"
    "    relation_id INTEGER NOT NULL REFERENCES relations,"
    "    name        TEXT NOT NULL,"
    "    columns     TEXT NOT NULL" /* [index] */
    ") STRICT;"
    "CREATE INDEX indexes_by_relation ON indexes (relation_id);"

    "CREATE TABLE domains ("
    "    id         INTEGER PRIMARY KEY AUTOINCREMENT,"
    "    schema_id  INTEGER NOT NULL REFERENCES schemas,"
    "    name       TEXT NOT NULL,"
    "    owner      TEXT NOT NULL,"
    "    type       TEXT NOT NULL,"
    "    created_us INTEGER NOT NULL,"
    "    UNIQUE (schema_id, name)"
    ") STRICT;"

    "CREATE TABLE functions ("
    "    id            INTEGER PRIMARY KEY AUTOINCREMENT,"
    "    schema_id     INTEGER NOT NULL REFERENCES schemas,"
    "    name          TEXT NOT NULL,"
    "    owner         TEXT NOT NULL,"
    "    parameters    TEXT NOT NULL," /* As a relation's columns. */
    "    result        TEXT NOT NULL," /* A type, or a processor's columns. */
    "    is_processor  INTEGER NOT NULL,"
    "    properties    TEXT NOT NULL,"
    "    sql           TEXT NOT NULL,"
    "    database_name TEXT NOT NULL,"
    "    schema_name   TEXT NOT NULL,"
    "    uses          TEXT NOT NULL,"
    "    description   TEXT,"
    "    created_us    INTEGER NOT NULL"
    ") STRICT;"

    /* A terminated query outlives its relations, so they are no foreign keys. */
    "CREATE TABLE queries ("
    "    number         INTEGER PRIMARY KEY AUTOINCREMENT,"
    "    id             TEXT NOT NULL UNIQUE,"
    "    name           TEXT NOT NULL,"
    "    version        INTEGER NOT NULL,"
    "    owner          TEXT NOT NULL,"
    "    sql            TEXT NOT NULL,"
    "    database_name  TEXT NOT NULL,"
    "    schema_name    TEXT NOT NULL,"
    "    time_zone      TEXT NOT NULL,"
    "    properties     TEXT NOT NULL,"
    "    source_ids     TEXT NOT NULL," /* [relation id] */
    "    sink_id        INTEGER NOT NULL,"
    "    more_sink_ids  TEXT NOT NULL," /* [relation id] */
    "    created_sink   INTEGER NOT NULL,"
    "    uses           TEXT NOT NULL,"
    "    internal       INTEGER NOT NULL,"
    "    first_id       TEXT,"
    "    replaced       INTEGER NOT NULL DEFAULT 0,"
    "    tags           TEXT NOT NULL,"
    "    description    TEXT,"
    "    bounds         TEXT,"
    "    state          TEXT NOT NULL DEFAULT 'NEW',"
    "    intended_state TEXT NOT NULL DEFAULT 'RUNNING',"
    "    error          TEXT,"
    "    run            INTEGER NOT NULL DEFAULT 0,"
    "    restarts       INTEGER NOT NULL DEFAULT 0,"
    "    created_us     INTEGER NOT NULL,"
    "    updated_us     INTEGER NOT NULL"
    ") STRICT;"
    "CREATE UNIQUE INDEX queries_by_name ON queries (name, version) WHERE NOT internal;"

    "CREATE TABLE query_events ("
    "    id         INTEGER PRIMARY KEY,"
    "    query_id   TEXT NOT NULL REFERENCES queries (id),"
    "    at_us      INTEGER NOT NULL,"
    "    from_state TEXT,"
    "    to_state   TEXT NOT NULL,"
    "    is_remark  INTEGER NOT NULL DEFAULT 0,"
    "    message    TEXT"
    ") STRICT;"
    "CREATE INDEX query_events_by_query ON query_events (query_id);"

    /* What has been applied from the folder of saved queries: see saved.h. */
    "CREATE TABLE saved_definitions ("
    "    identity   TEXT PRIMARY KEY,"
    "    file       TEXT NOT NULL,"
    "    kind       TEXT NOT NULL,"
    "    name       TEXT NOT NULL,"
    "    digest     TEXT NOT NULL,"
    "    securable  TEXT NOT NULL,"
    "    object_id  INTEGER NOT NULL,"
    "    query_id   TEXT,"
    "    unstarted  INTEGER NOT NULL,"
    "    closed     INTEGER NOT NULL,"
    "    removed    INTEGER NOT NULL,"
    "    applied_us INTEGER NOT NULL"
    ") STRICT;"

    "CREATE TABLE roles ("
    "    id           INTEGER PRIMARY KEY AUTOINCREMENT,"
    "    name         TEXT NOT NULL UNIQUE,"
    "    kind         TEXT NOT NULL,"
    "    member_of    TEXT," /* [name] */
    "    owner        TEXT NOT NULL DEFAULT 'orgadmin',"
    "    verifier     TEXT,"
    "    default_role TEXT,"
    "    created_us   INTEGER NOT NULL DEFAULT (unixepoch() * 1000000)"
    ") STRICT;"

    "CREATE TABLE grants ("
    "    id        INTEGER PRIMARY KEY AUTOINCREMENT,"
    "    kind      TEXT NOT NULL,"
    "    object_id INTEGER NOT NULL,"
    "    privilege TEXT NOT NULL,"
    "    grantee   TEXT NOT NULL REFERENCES roles (name) ON DELETE CASCADE,"
    "    grantor   TEXT REFERENCES roles (name),"
    "    grantable INTEGER NOT NULL DEFAULT 0,"
    "    UNIQUE (kind, object_id, privilege, grantee)"
    ") STRICT;"
    /* clang-format off */
    GRANTS_GO_WITH("databases", "database")
    GRANTS_GO_WITH("schemas", "schema")
    GRANTS_GO_WITH("stores", "store")
    GRANTS_GO_WITH("schema_registries", "schema_registry")
    GRANTS_GO_WITH("descriptor_sources", "descriptor_source")
    GRANTS_GO_WITH("relations", "relation")
    GRANTS_GO_WITH("functions", "function")
    /* clang-format on */

    "INSERT INTO roles (name, kind, member_of) VALUES"
    "    ('admin', 'user', json_array('orgadmin')),"
    "    ('orgadmin', 'built-in', json_array('sysadmin', 'securityadmin')),"
    "    ('sysadmin', 'built-in', NULL),"
    "    ('securityadmin', 'built-in', json_array('useradmin')),"
    "    ('useradmin', 'built-in', NULL),"
    "    ('public', 'built-in', NULL);"
    "INSERT INTO grants (grantee, privilege, kind, object_id) VALUES"
    "    ('sysadmin', 'CREATE_DATABASE', 'organization', 0),"
    "    ('sysadmin', 'CREATE_STORE', 'organization', 0),"
    "    ('sysadmin', 'CREATE_SCHEMA_REGISTRY', 'organization', 0),"
    "    ('sysadmin', 'CREATE_DESCRIPTOR_SOURCE', 'organization', 0),"
    "    ('sysadmin', 'CREATE_FUNCTION', 'organization', 0),"
    "    ('sysadmin', 'CREATE_PROCESSOR', 'organization', 0),"
    "    ('sysadmin', 'CREATE_QUERY', 'organization', 0),"
    "    ('sysadmin', 'CREATE', 'database', 1),"
    "    ('sysadmin', 'CREATE', 'schema', 1),"
    "    ('securityadmin', 'MANAGE_GRANTS', 'organization', 0),"
    "    ('useradmin', 'MANAGE_MEMBERS', 'organization', 0),"
    "    ('public', 'USAGE', 'database', 1),"
    "    ('public', 'USAGE', 'schema', 1),"
    "    ('public', 'USAGE', 'store', 1);"

    "INSERT INTO databases VALUES (1, 'millrace', 'admin', unixepoch() * 1000000);"
    "INSERT INTO schemas VALUES (1, 1, 'public', 'admin', unixepoch() * 1000000);"
    "INSERT INTO stores VALUES (1, 'local', 'LOCAL', 'admin', '{}', '{}', unixepoch() * 1000000,"
    "                           unixepoch() * 1000000);",
};

int database_latest_version(void)
{
    return LENGTH_OF(migrations);
}

static bool read_version(void *context, sqlite3_stmt *row, Error *err UNUSED)
{
    *(size_t *)context = (size_t)sqlite3_column_int64(row, 0);
    return true;
}

bool database_migrate(sqlite3 *database, Error *err)
{
    size_t version = 0;
    if (!database_select(database, "PRAGMA user_version", NO_BINDINGS, read_version, &version, err))
        return false;
    if (version > LENGTH_OF(migrations)) {
        error_set(err, SQLSTATE_NOT_SUPPORTED,
                  "the catalog has version %zu, but this release knows versions up to %zu", version,
                  LENGTH_OF(migrations));
        return error_hint(err, "use the release that last wrote this data folder, or a newer one");
    }
    for (; version < LENGTH_OF(migrations); version++) {
        char stamp[64];
        (void)snprintf(stamp, sizeof stamp, "PRAGMA user_version = %zu", version + 1);
        if (!database_run_script(database, migrations[version], err) ||
            !database_run_script(database, stamp, err))
            return false;
    }
    return true;
}
