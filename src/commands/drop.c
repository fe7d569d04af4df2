/* DROP. It first marks all that must go, in a few passes over the catalog, and then removes it. */
#include "catalog/change.h"
#include "commands/queries.h"
#include "commands/relations.h"

/* A set of the ids in one of a snapshot's lists, whose last entry has the highest. */
#define MARKS_FOR(arena, list) \
    ARENA_ARRAY(arena, bool, (list).count == 0 ? 1 : (list).items[(list).count - 1]->id + 1)

typedef struct Drop {
    Task *task;
    const CatalogSnapshot *snapshot;
    bool *databases, *schemas, *stores, *relations; /* By id: whether it goes. */
    List(const QueryEntry *) terminated;
    /* What goes only with CASCADE: a list in words, and the first thing that it depends on. */
    Buffer dependents;
    const char *depended_noun, *depended_name;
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
           error_is(err, SQLSTATE_UNDEFINED_DATABASE) || error_is(err, SQLSTATE_UNDEFINED_STORE);
}

static bool mark_named(Drop *drop, Error *err)
{
    const Statement *statement = drop->task->statement;
    bool (*mark)(Drop *, const Name *, Error *) =
        statement->object == OBJECT_DATABASE ? mark_database
        : statement->object == OBJECT_SCHEMA ? mark_schema
        : statement->object == OBJECT_STORE  ? mark_store
                                             : mark_relation;
    for (size_t i = 0; i < statement->names.count; i++) {
        const Name *name = &statement->names.items[i];
        if (!mark(drop, name, err) &&
            !task_skip_if(drop->task, statement->if_exists && is_missing(err), err))
            return error_at(err, name->position);
    }
    return true;
}

static void note_dependent(Drop *drop, const char *noun, const char *name, const char *on_noun,
                           const char *on_name)
{
    if (drop->dependents.length == 0) {
        drop->depended_noun = on_noun;
        drop->depended_name = on_name;
    }
    buffer_printf(&drop->dependents, "%s%s \"%s\"", drop->dependents.length > 0 ? ", " : "", noun,
                  name);
}

static void mark_contents(Drop *drop)
{
    const CatalogSnapshot *snapshot = drop->snapshot;
    for (size_t i = 0; i < snapshot->schemas.count; i++)
        if (drop->databases[snapshot->schemas.items[i]->database->id])
            drop->schemas[snapshot->schemas.items[i]->id] = true;
    for (size_t i = 0; i < snapshot->relations.count; i++) {
        const Relation *relation = snapshot->relations.items[i];
        const SchemaEntry *schema = relation->schema;
        const char *container;
        if (drop->schemas[schema->id])
            container =
                drop->databases[schema->database->id] ? schema->database->name : schema->name;
        else if (relation->topic != NULL && drop->stores[relation->topic->store->id])
            container = relation->topic->store->name;
        else
            continue;
        drop->relations[relation->id] = true;
        note_dependent(drop, relation_noun(relation), relation->name,
                       object_kind_name(drop->task->statement->object), container);
    }
}

/* A marked relation that the query reads or writes, or NULL. */
static const Relation *marked_relation_of(const Drop *drop, const QueryEntry *query)
{
    for (int i = 0; i < query->source_count; i++)
        if (drop->relations[query->source_ids[i]])
            return snapshot_relation_by_id(drop->snapshot, query->source_ids[i]);
    return drop->relations[query->sink_id] ? snapshot_relation_by_id(drop->snapshot, query->sink_id)
                                           : NULL;
}

/* One pass is enough, because a view's readers were created after its own query. */
static void mark_dependents(Drop *drop)
{
    for (size_t i = 0; i < drop->snapshot->queries.count; i++) {
        const QueryEntry *query = drop->snapshot->queries.items[i];
        const Relation *used =
            query->state == QUERY_TERMINATED ? NULL : marked_relation_of(drop, query);
        if (used == NULL)
            continue;
        list_push_in(&drop->task->arena, &drop->terminated, query);
        if (query->created_sink && drop->relations[query->sink_id])
            continue;
        const Relation *sink = snapshot_relation_by_id(drop->snapshot, query->sink_id);
        if (sink->kind == RELATION_MATERIALIZED_VIEW) {
            drop->relations[sink->id] = true;
            note_dependent(drop, relation_noun(sink), sink->name, relation_noun(used), used->name);
        } else {
            note_dependent(drop, "query", query->name, relation_noun(used), used->name);
        }
    }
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
              "cannot drop %s \"%s\" because other objects depend on it: %s", drop->depended_noun,
              drop->depended_name, dependents);
    return error_hint(err, "use DROP ... CASCADE to drop those relations and terminate those "
                           "queries too");
}

/* A topic goes with its last relation. But the records of a local one are the user's only copy, so
 * it goes only with the relation that created it. */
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
        int64_t id = snapshot->topics.items[i]->id;
        if (released[id] && !still_used[id] && !catalog_remove_topic(catalog, id, err))
            return false;
    }
    return true;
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
    };
    if (!mark_named(&drop, err))
        return false;
    mark_contents(&drop);
    mark_dependents(&drop);
    bool ok = check_cascade(&drop, err);
    buffer_deinit(&drop.dependents);
    for (size_t i = 0; ok && i < drop.terminated.count; i++)
        ok = query_control(task, drop.terminated.items[i], TRIGGER_TERMINATE, "DROP", err);
    return ok && remove_relations(&drop, err) && remove_containers(&drop, err);
}

const Command drop_command = {
    .tag = "DROP", .tag_names_object = true, .flags = COMMAND_WRITES, .change = run_drop};
