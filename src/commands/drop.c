/* DROP. It first marks all that must go, in a few passes over the catalog, and then removes it. */
#include "catalog/change.h"
#include "commands/queries.h"
#include "commands/relations.h"
#include "commands/sql_functions.h"
#include "sql/link/domains.h"
#include "sql/process/resolve.h"

/* A set of the ids in one of a snapshot's lists, whose last entry has the highest. */
#define MARKS_FOR(arena, list) \
    ARENA_ARRAY(arena, bool, (list).count == 0 ? 1 : (list).items[(list).count - 1]->id + 1)

typedef struct Named {
    const char *noun, *name;
} Named;

typedef struct Drop {
    Task *task;
    const CatalogSnapshot *snapshot;
    bool *databases, *schemas, *stores, *relations, *indexes, *domains,
        *functions; /* By id: whether it goes. */
    bool *queries;  /* By place in the snapshot: whether it is terminated. */
    /* What goes only with CASCADE: a list in words, and the first thing that it depends on. */
    Buffer dependents;
    Named depended;
} Drop;

static bool mark_relation(Drop *drop, const Name *name, Error *err)
{
    const Relation *relation = resolve_relation(&drop->task->context, name, err);
    if (relation == NULL)
        return false;
    if (relation->schema == NULL)
        return error_set(err, SQLSTATE_INSUFFICIENT_PRIVILEGE, "cannot drop system relation \"%s\"",
                         relation->name);
    drop->relations[relation->id] = true;
    return relation_check_kind(relation, drop->task->statement->object, err);
}

static bool mark_index(Drop *drop, const Name *name, Error *err)
{
    const SchemaEntry *schema =
        resolve_schema_holding(&drop->task->context, name, OBJECT_INDEX, err);
    if (schema == NULL)
        return false;
    if (snapshot_relation(drop->snapshot, schema, name->name) != NULL)
        return error_set(err, SQLSTATE_WRONG_OBJECT, "\"%s\" is not an index", name->name);
    const RelationIndex *index = snapshot_index(drop->snapshot, schema, name->name);
    if (index == NULL)
        return error_set(err, SQLSTATE_UNDEFINED_OBJECT, "index \"%s\" does not exist", name->name);
    drop->indexes[index->id] = true;
    return true;
}

static bool mark_function(Drop *drop, const Name *name, Error *err)
{
    const Task *task = drop->task;
    const FunctionEntry *function =
        task->statement->object == OBJECT_PROCESSOR
            ? resolve_processor(&task->context, name, err)
            : resolve_function(&task->context, name, task->statement, err);
    if (function != NULL)
        drop->functions[function->id] = true;
    return function != NULL;
}

static bool mark_domain(Drop *drop, const Name *name, Error *err)
{
    const DomainEntry *domain = resolve_domain(&drop->task->context, name, err);
    if (domain != NULL)
        drop->domains[domain->id] = true;
    return domain != NULL;
}

static bool mark_database(Drop *drop, const Name *name, Error *err)
{
    const DatabaseEntry *database = resolve_database(&drop->task->context, name, err);
    if (database == NULL)
        return false;
    if (strcmp(database->name, drop->task->context.database) == 0)
        return error_set(err, SQLSTATE_OBJECT_IN_USE, "cannot drop the currently open database");
    drop->databases[database->id] = true;
    return true;
}

static bool mark_schema(Drop *drop, const Name *name, Error *err)
{
    const SchemaEntry *schema = resolve_schema(&drop->task->context, name, err);
    if (schema != NULL)
        drop->schemas[schema->id] = true;
    return schema != NULL;
}

static bool mark_store(Drop *drop, const Name *name, Error *err)
{
    const StoreEntry *store = resolve_store(drop->snapshot, name->name, err);
    if (store == NULL)
        return false;
    if (store == drop->snapshot->dead_letters->store)
        return error_set(err, SQLSTATE_DEPENDENT_OBJECTS,
                         "cannot drop store \"%s\" because the server needs it", store->name);
    drop->stores[store->id] = true;
    return true;
}

static bool is_missing(const Error *err)
{
    return error_is(err, SQLSTATE_UNDEFINED_TABLE) || error_is(err, SQLSTATE_UNDEFINED_SCHEMA) ||
           error_is(err, SQLSTATE_UNDEFINED_DATABASE) || error_is(err, SQLSTATE_UNDEFINED_STORE) ||
           error_is(err, SQLSTATE_UNDEFINED_OBJECT) || error_is(err, SQLSTATE_UNDEFINED_FUNCTION);
}

static bool mark_named(Drop *drop, Error *err)
{
    const Statement *statement = drop->task->statement;
    bool (*mark)(Drop *, const Name *, Error *) =
        statement->object == OBJECT_DATABASE    ? mark_database
        : statement->object == OBJECT_SCHEMA    ? mark_schema
        : statement->object == OBJECT_STORE     ? mark_store
        : statement->object == OBJECT_DOMAIN    ? mark_domain
        : statement->object == OBJECT_INDEX     ? mark_index
        : statement->object == OBJECT_FUNCTION  ? mark_function
        : statement->object == OBJECT_PROCESSOR ? mark_function
                                                : mark_relation;
    for (size_t i = 0; i < statement->names.count; i++) {
        const Name *name = &statement->names.items[i];
        if (!mark(drop, name, err) &&
            !task_skip_if(drop->task, statement->if_exists && is_missing(err), err))
            return error_at(err, name->position);
    }
    return true;
}

static Named named_relation(const Relation *relation)
{
    return (Named){relation_noun(relation), relation->name};
}

static Named named_function(const FunctionEntry *function)
{
    return (Named){function->is_processor ? "processor" : "function", function->name};
}

static void note_dependent(Drop *drop, Named dependent, Named depended)
{
    if (drop->dependents.length == 0)
        drop->depended = depended;
    buffer_printf(&drop->dependents, "%s%s \"%s\"", drop->dependents.length > 0 ? ", " : "",
                  dependent.noun, dependent.name);
}

/* The marked database, schema or store that holds something, if any. `topic` may be NULL. */
static Named marked_container(const Drop *drop, const SchemaEntry *schema, const TopicEntry *topic)
{
    if (drop->databases[schema->database->id])
        return (Named){"database", schema->database->name};
    if (drop->schemas[schema->id])
        return (Named){"schema", schema->name};
    return topic != NULL && drop->stores[topic->store->id] ? (Named){"store", topic->store->name}
                                                           : (Named){0};
}

/* Something marked among those, if any. */
static Named marked_use(const Drop *drop, const Dependencies *uses)
{
    for (size_t i = 0; i < uses->relations.count; i++)
        if (drop->relations[uses->relations.items[i]])
            return named_relation(
                snapshot_relation_by_id(drop->snapshot, uses->relations.items[i]));
    for (size_t i = 0; i < uses->functions.count; i++)
        if (drop->functions[uses->functions.items[i]])
            return named_function(
                snapshot_function_by_id(drop->snapshot, uses->functions.items[i]));
    list_each (id, &uses->domains)
        if (drop->domains[*id])
            return (Named){"domain", snapshot_domain_by_id(drop->snapshot, *id)->name};
    return (Named){0};
}

static void mark_if(Drop *drop, bool *mark, Named dependent, Named depended)
{
    if (*mark || depended.name == NULL)
        return;
    *mark = true;
    note_dependent(drop, dependent, depended);
}

static void mark_definitions(Drop *drop)
{
    const CatalogSnapshot *snapshot = drop->snapshot;
    list_each (domain, &snapshot->domains)
        mark_if(drop, &drop->domains[(*domain)->id], (Named){"domain", (*domain)->name},
                marked_container(drop, (*domain)->schema, NULL));
    for (size_t i = 0; i < snapshot->relations.count; i++) {
        const Relation *relation = snapshot->relations.items[i];
        bool *mark = &drop->relations[relation->id];
        Named named = named_relation(relation);
        mark_if(drop, mark, named, marked_container(drop, relation->schema, relation->topic));
        if (relation->kind == RELATION_VIEW)
            mark_if(drop, mark, named, marked_use(drop, &relation->uses));
    }
    for (size_t i = 0; i < snapshot->functions.count; i++) {
        const FunctionEntry *function = snapshot->functions.items[i];
        bool *mark = &drop->functions[function->id];
        Named named = named_function(function);
        mark_if(drop, mark, named, marked_container(drop, function->schema, NULL));
        mark_if(drop, mark, named, marked_use(drop, &function->uses));
    }
}

/* True if a view goes with it. */
static bool mark_query(Drop *drop, const QueryEntry *query, bool *mark)
{
    const Relation *sink = snapshot_relation_by_id(drop->snapshot, query->sink_id);
    bool sink_goes = drop->relations[sink->id];
    if (sink_goes && query->created_sink) {
        *mark = true;
        return false;
    }
    Named used = marked_use(drop, &query->uses);
    for (int i = 0; i < query_sink_count(query); i++)
        if (drop->relations[query_sink_id(query, i)])
            used = named_relation(snapshot_relation_by_id(drop->snapshot, query_sink_id(query, i)));
    if (used.name == NULL || sink->kind != RELATION_MATERIALIZED_VIEW) {
        mark_if(drop, mark, (Named){"query", query->name}, used);
        return false;
    }
    mark_if(drop, &drop->relations[sink->id], named_relation(sink), used);
    return *mark = true;
}

/* A view is usually older than its readers, so this seldom takes more than two rounds. */
static void mark_dependents(Drop *drop)
{
    const CatalogSnapshot *snapshot = drop->snapshot;
    for (size_t i = 0; i < snapshot->schemas.count; i++)
        if (drop->databases[snapshot->schemas.items[i]->database->id])
            drop->schemas[snapshot->schemas.items[i]->id] = true;
    for (bool found_more = true; found_more;) {
        mark_definitions(drop);
        found_more = false;
        for (size_t i = 0; i < snapshot->queries.count; i++)
            if (!drop->queries[i] && snapshot->queries.items[i]->state != QUERY_TERMINATED)
                found_more |= mark_query(drop, snapshot->queries.items[i], &drop->queries[i]);
    }
}

/* CASCADE must not cost a table its rows, and nothing can change a default. */
static bool check_defaults(const Drop *drop, Error *err)
{
    for (size_t i = 0; i < drop->snapshot->relations.count; i++) {
        const Relation *relation = drop->snapshot->relations.items[i];
        Named used = drop->relations[relation->id] ? (Named){0} : marked_use(drop, &relation->uses);
        if (used.name == NULL)
            continue;
        error_set(err, SQLSTATE_DEPENDENT_OBJECTS,
                  "cannot drop %s \"%s\" because a default of %s \"%s\" uses it", used.noun,
                  used.name, relation_noun(relation), relation->name);
        return error_hint(err, "drop the %s first", relation_noun(relation));
    }
    return true;
}

/* Nor may it cost a relation a column. */
static bool check_domains(const Drop *drop, Error *err)
{
    list_each (item, &drop->snapshot->relations) {
        const Relation *relation = *item;
        for (int i = 0; !drop->relations[relation->id] && i < relation->column_count; i++) {
            const Column *column = &relation->columns[i];
            if (!drop->domains[column->domain_id])
                continue;
            error_set(err, SQLSTATE_DEPENDENT_OBJECTS,
                      "cannot drop domain \"%s\" because column \"%s\" of %s \"%s\" has it",
                      snapshot_domain_by_id(drop->snapshot, column->domain_id)->name, column->name,
                      relation_noun(relation), relation->name);
            return error_hint(err, "drop that first");
        }
    }
    return true;
}

static bool check_cascade(Drop *drop, Error *err)
{
    if (drop->dependents.length == 0)
        return true;
    const char *dependents = buffer_text(&drop->dependents);
    if (drop->task->statement->cascade) {
        error_format(task_notice(drop->task), SQLSTATE_SUCCESS, "drop cascades to %s", dependents);
        return true;
    }
    error_set(err, SQLSTATE_DEPENDENT_OBJECTS,
              "cannot drop %s \"%s\" because other objects depend on it: %s", drop->depended.noun,
              drop->depended.name, dependents);
    return error_hint(err, "use DROP ... CASCADE to drop those objects and terminate those "
                           "queries too");
}

/* A topic goes with its last relation. But the records of a local one are the user's only copy, so
 * it goes only with the relation that created it. An entity goes only with its store. */
static bool remove_relations(Drop *drop, Error *err)
{
    const CatalogSnapshot *snapshot = drop->snapshot;
    Catalog *catalog = drop->task->catalog;
    bool *released = MARKS_FOR(&drop->task->arena, snapshot->topics);
    bool *still_used = MARKS_FOR(&drop->task->arena, snapshot->topics);
    for (size_t i = 0; i < snapshot->relations.count; i++) {
        const Relation *relation = snapshot->relations.items[i];
        const TopicEntry *topic = relation->topic;
        bool goes = drop->relations[relation->id];
        if (goes && !catalog_remove_relation(catalog, relation->id, err))
            return false;
        if (topic != NULL && !goes)
            still_used[topic->id] = true;
        else if (topic != NULL &&
                 (relation->created_topic || topic->store != snapshot->dead_letters->store))
            released[topic->id] = true;
    }
    for (size_t i = 0; i < snapshot->topics.count; i++) {
        const TopicEntry *topic = snapshot->topics.items[i];
        bool goes = topic->is_entity ? drop->stores[topic->store->id]
                                     : released[topic->id] && !still_used[topic->id];
        if (goes && !catalog_remove_topic(catalog, topic->id, err))
            return false;
    }
    return true;
}

static bool remove_definitions(Drop *drop, Error *err)
{
    const CatalogSnapshot *snapshot = drop->snapshot;
    bool ok = true;
    for (size_t i = 0; ok && i < snapshot->indexes.count; i++) {
        const RelationIndex *index = snapshot->indexes.items[i];
        if (drop->indexes[index->id] || drop->relations[index->relation->id])
            ok = catalog_remove_index(drop->task->catalog, index->id, err);
    }
    list_each (domain, &snapshot->domains)
        if (ok && drop->domains[(*domain)->id])
            ok = catalog_remove_domain(drop->task->catalog, (*domain)->id, err);
    for (size_t i = 0; ok && i < snapshot->functions.count; i++)
        if (drop->functions[snapshot->functions.items[i]->id])
            ok =
                catalog_remove_function(drop->task->catalog, snapshot->functions.items[i]->id, err);
    return ok;
}

static bool remove_containers(Drop *drop, Error *err)
{
    const CatalogSnapshot *snapshot = drop->snapshot;
    Catalog *catalog = drop->task->catalog;
    bool ok = true;
    for (size_t i = 0; ok && i < snapshot->schemas.count; i++)
        if (drop->schemas[snapshot->schemas.items[i]->id])
            ok = catalog_remove_schema(catalog, snapshot->schemas.items[i]->id, err);
    for (size_t i = 0; ok && i < snapshot->databases.count; i++)
        if (drop->databases[snapshot->databases.items[i]->id])
            ok = catalog_remove_database(catalog, snapshot->databases.items[i]->id, err);
    for (size_t i = 0; ok && i < snapshot->stores.count; i++)
        if (drop->stores[snapshot->stores.items[i]->id])
            ok = catalog_remove_store(catalog, snapshot->stores.items[i]->id, err);
    return ok;
}

static bool run_drop(Task *task, Error *err)
{
    const CatalogSnapshot *snapshot = task->context.snapshot;
    Drop drop = {
        .task = task,
        .snapshot = snapshot,
        .databases = MARKS_FOR(&task->arena, snapshot->databases),
        .schemas = MARKS_FOR(&task->arena, snapshot->schemas),
        .stores = MARKS_FOR(&task->arena, snapshot->stores),
        .relations = MARKS_FOR(&task->arena, snapshot->relations),
        .indexes = MARKS_FOR(&task->arena, snapshot->indexes),
        .domains = MARKS_FOR(&task->arena, snapshot->domains),
        .functions = MARKS_FOR(&task->arena, snapshot->functions),
        .queries = ARENA_ARRAY(&task->arena, bool, snapshot->queries.count),
    };
    if (!mark_named(&drop, err))
        return false;
    mark_dependents(&drop);
    bool ok = check_domains(&drop, err) && check_defaults(&drop, err) && check_cascade(&drop, err);
    buffer_deinit(&drop.dependents);
    for (size_t i = 0; ok && i < snapshot->queries.count; i++)
        if (drop.queries[i])
            ok = query_control(task, snapshot->queries.items[i], TRIGGER_TERMINATE, "DROP", err);
    return ok && remove_definitions(&drop, err) && remove_relations(&drop, err) &&
           remove_containers(&drop, err);
}

const Command drop_command = {
    .tag = "DROP", .tag_names_object = true, .flags = COMMAND_WRITES, .change = run_drop};
