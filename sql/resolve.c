/* Names to catalog entries and columns. */
#include "base/suggest.h"
#include "functions/quote.h"
#include "sql/expr_pool.h"
#include "sql/search_path.h"

#include <strings.h>

/* DeltaStream's scripts reach schema sys through it. */
#define SYSTEM_DATABASE_NAME "deltastream"

static bool refuse_missing(const char *sqlstate, const char *kind, const Suggestion *suggestion,
                           int position, Error *err)
{
    error_set(err, sqlstate, "%s \"%s\" does not exist", kind, suggestion->typed);
    suggestion_hint(suggestion, err);
    return error_at(err, position);
}

bool may_suggest(const PlanContext *context, SecurableKind kind, const void *entry)
{
    return context->actor == NULL || actor_sees(context->actor, securable_of(kind, entry));
}

const DatabaseEntry *resolve_database(const PlanContext *context, const Name *name, Error *err)
{
    const CatalogSnapshot *snapshot = context->snapshot;
    Suggestion suggestion = {.typed = name->name != NULL ? name->name : context->database};
    const DatabaseEntry *database = snapshot_database(snapshot, suggestion.typed);
    if (database != NULL)
        return database;
    for (size_t i = 0; i < snapshot->databases.count; i++)
        if (may_suggest(context, SECURABLE_DATABASE, snapshot->databases.items[i]))
            suggestion_consider(&suggestion, snapshot->databases.items[i]->name);
    refuse_missing(SQLSTATE_UNDEFINED_DATABASE, "database", &suggestion, name->position, err);
    return NULL;
}

const SchemaEntry *resolve_schema(const PlanContext *context, const Name *name, Error *err)
{
    const CatalogSnapshot *snapshot = context->snapshot;
    const DatabaseEntry *database =
        resolve_database(context, &(Name){.name = name->database, .position = name->position}, err);
    if (database == NULL)
        return NULL;
    Suggestion suggestion = {.typed = name->name != NULL ? name->name : context->schema};
    const SchemaEntry *schema = snapshot_schema(snapshot, database, suggestion.typed);
    if (schema != NULL)
        return schema;
    for (size_t i = 0; i < snapshot->schemas.count; i++)
        if (snapshot->schemas.items[i]->database->id == database->id &&
            may_suggest(context, SECURABLE_SCHEMA, snapshot->schemas.items[i]))
            suggestion_consider(&suggestion, snapshot->schemas.items[i]->name);
    refuse_missing(SQLSTATE_UNDEFINED_SCHEMA, "schema", &suggestion, name->position, err);
    return NULL;
}

static const char *schema_name_of(const PlanContext *context, const Name *relation)
{
    return relation->schema != NULL ? relation->schema : context->schema;
}

const SchemaEntry *resolve_schema_of(const PlanContext *context, const Name *relation, Error *err)
{
    if (!schema_is_built_in(schema_name_of(context, relation)))
        return resolve_schema(
            context, &(Name){relation->database, NULL, relation->schema, relation->position}, err);
    error_set(err, SQLSTATE_INSUFFICIENT_PRIVILEGE, "schema \"%s\" cannot be changed",
              schema_name_of(context, relation));
    error_at(err, relation->position);
    return NULL;
}

const SchemaEntry *resolve_schema_holding(const PlanContext *context, const Name *name,
                                          ObjectKind kind, Error *err)
{
    Name complete = search_path_complete(context, name, kind);
    return resolve_schema_of(context, &complete, err);
}

static const Relation *resolve_system_relation(const PlanContext *context, const Name *name,
                                               Error *err)
{
    if (name->database != NULL && strcmp(name->database, SYSTEM_DATABASE_NAME) != 0 &&
        !resolve_database(context, &(Name){.name = name->database, .position = name->position},
                          err))
        return NULL;
    const Relation *relation =
        find_built_in_relation(context, schema_name_of(context, name), name->name);
    if (relation == NULL) {
        error_set(err, SQLSTATE_UNDEFINED_TABLE, "relation \"%s.%s\" does not exist",
                  schema_name_of(context, name), name->name);
        error_at(err, name->position);
    }
    return relation;
}

static void hint_at_other_schema(const PlanContext *context, const DatabaseEntry *database,
                                 const char *name, Error *err)
{
    list_each (relation, &context->snapshot->relations)
        if ((*relation)->schema->database->id == database->id &&
            strcmp((*relation)->name, name) == 0 &&
            may_suggest(context, SECURABLE_RELATION, *relation))
            error_hint(err, "did you mean %s.%s?",
                       quote_name((*relation)->schema->name, context->arena),
                       quote_name(name, context->arena));
}

const Relation *resolve_relation(const PlanContext *context, const Name *name, Error *err)
{
    /* pg_catalog is searched first. The prefix spares other statements the making of it. */
    const Relation *relation =
        name->schema == NULL && slice_starts_with(slice_of(name->name), slice_of("pg_"))
            ? find_built_in_relation(context, PG_CATALOG_NAME, name->name)
            : NULL;
    if (relation != NULL)
        return relation;
    Name complete = search_path_complete(context, name, OBJECT_RELATION);
    name = &complete;
    if (schema_is_built_in(schema_name_of(context, name)))
        return resolve_system_relation(context, name, err);
    const SchemaEntry *schema = resolve_schema_of(context, name, err);
    if (schema == NULL)
        return NULL;
    const CatalogSnapshot *snapshot = context->snapshot;
    relation = snapshot_relation(snapshot, schema, name->name);
    if (relation != NULL)
        return relation;
    Suggestion suggestion = {.typed = name->name};
    for (size_t i = 0; i < snapshot->relations.count; i++)
        if (snapshot->relations.items[i]->schema->id == schema->id &&
            may_suggest(context, SECURABLE_RELATION, snapshot->relations.items[i]))
            suggestion_consider(&suggestion, snapshot->relations.items[i]->name);
    refuse_missing(SQLSTATE_UNDEFINED_TABLE, "relation", &suggestion, name->position, err);
    hint_at_other_schema(context, schema->database, name->name, err);
    return NULL;
}

static int find_column(const Column *columns, int count, const char *name,
                       int (*compare)(const char *, const char *))
{
    for (int i = 0; i < count; i++)
        if (compare(columns[i].name, name) == 0)
            return i;
    return -1;
}

static bool hint_nearest_column(const Column *columns, int count, const char *name, Error *err)
{
    Suggestion suggestion = {.typed = name};
    for (int i = 0; i < count; i++)
        suggestion_consider(&suggestion, columns[i].name);
    return suggestion_hint(&suggestion, err);
}

bool resolve_columns(const Relation *relation, const Names *names, Arena *arena,
                     const int **columns, int *count, Error *err)
{
    int visible = relation->column_count - relation->hidden_count;
    *count = names->count > 0 ? (int)names->count : visible;
    int *found = ARENA_ARRAY(arena, int, *count);
    bool *taken = ARENA_ARRAY(arena, bool, relation->column_count);
    *columns = found;
    for (int i = 0; i < *count; i++)
        found[i] = i;
    for (size_t i = 0; i < names->count; i++) {
        const Name *name = &names->items[i];
        found[i] = find_column(relation->columns, visible, name->name, strcmp);
        if (found[i] < 0) {
            error_set(err, SQLSTATE_UNDEFINED_COLUMN,
                      "column \"%s\" of relation \"%s\" does not exist", name->name,
                      relation->name);
            hint_nearest_column(relation->columns, visible, name->name, err);
            return error_at(err, name->position);
        }
        if (taken[found[i]]) {
            error_set(err, SQLSTATE_DUPLICATE_COLUMN, "column \"%s\" specified more than once",
                      name->name);
            return error_at(err, name->position);
        }
        taken[found[i]] = true;
    }
    return true;
}

bool resolve_property_column(const Column *columns, int column_count, const char *property,
                             const char *name, int *column, Error *err)
{
    /* A property's text keeps its case, where a bare column name does not. */
    *column = find_column(columns, column_count, name, strcmp);
    if (*column < 0)
        *column = find_column(columns, column_count, name, strcasecmp);
    if (*column >= 0)
        return true;
    error_set(err, SQLSTATE_UNDEFINED_COLUMN,
              "column \"%s\" named in property \"%s\" does not exist", name, property);
    return hint_nearest_column(columns, column_count, name, err);
}

bool resolve_time_column(const Column *columns, int column_count, const char *name, int *column,
                         Error *err)
{
    if (!resolve_property_column(columns, column_count, "timestamp", name, column, err))
        return false;
    TypeId type = columns[*column].type.id;
    if (type_holds_event_time(type))
        return true;
    error_set(err, SQLSTATE_DATATYPE_MISMATCH, "column \"%s\" of type %s cannot be an event time",
              name, type_infos[type].postgres_name);
    return error_hint(err, "use a TIMESTAMP, a TIMESTAMP_LTZ, or a BIGINT of epoch milliseconds");
}
