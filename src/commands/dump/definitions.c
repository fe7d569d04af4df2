/* Goes through the catalog in order of creation. A replaced object may use a later one, so each
 * first adds whatever it uses. */
#include "commands/definition.h"
#include "commands/dump/declaration.h"
#include "commands/dump/makers.h"
#include "commands/dump/stored_text.h"
#include "commands/queries.h"

typedef struct Walk {
    Script *script;
    Makers makers;
    bool *visited_relations, *visited_functions; /* By id. */
    Error *err;
} Walk;

static bool add_relation(Walk *walk, const Relation *relation);
static bool add_function(Walk *walk, const FunctionEntry *function);

static bool add_uses(Walk *walk, const Dependencies *uses)
{
    const CatalogSnapshot *snapshot = walk->script->snapshot;
    list_each (id, &uses->functions)
        if (!add_function(walk, snapshot_function_by_id(snapshot, *id)))
            return false;
    list_each (id, &uses->relations)
        if (!add_relation(walk, snapshot_relation_by_id(snapshot, *id)))
            return false;
    return true;
}

static bool add_what_relation_needs(Walk *walk, const Relation *relation)
{
    if (relation->topic != NULL && !relation->created_topic)
        list_each (other, &walk->script->snapshot->relations)
            if ((*other)->topic == relation->topic && (*other)->created_topic &&
                !add_relation(walk, *other))
                return false;
    return add_uses(walk, &relation->uses);
}

/* Where a stored text was typed. If that has been dropped, its names did not rely on it. */
static void use_place(Script *script, const char *database, const char *schema)
{
    const DatabaseEntry *entry = snapshot_database(script->snapshot, database);
    if (entry != NULL && snapshot_schema(script->snapshot, entry, schema) != NULL)
        script_use_schema(script, database, schema);
}

static void add_comment(Script *script, const char *object, const char *text)
{
    if (text != NULL)
        script_add(script, "COMMENT ON %s IS %s", object, script_literal(script, text));
}

static void add_indexes(Script *script, const Relation *relation)
{
    list_each (item, &script->snapshot->indexes) {
        const RelationIndex *index = *item;
        if (index->relation != relation)
            continue;
        const char *columns = "";
        for (int i = 0; i < index->column_count; i++)
            columns = script_join(script, columns,
                                  script_name(script, relation->columns[index->columns[i]].name));
        script_add(script, "CREATE INDEX %s ON %s (%s)", script_name(script, index->name),
                   script_full_name(script, relation->schema, relation->name), columns);
    }
}

static void add_trimmings(Script *script, const Relation *relation)
{
    const char *object = script_object(script, securable_of(SECURABLE_RELATION, relation));
    add_indexes(script, relation);
    add_comment(script, object, relation->description);
    if (relation->column_descriptions != NULL) /* A column's name has no room for a database. */
        script_use_schema(script, relation->schema->database->name, relation->schema->name);
    for (int i = 0; relation->column_descriptions != NULL && i < relation->column_count; i++)
        add_comment(script,
                    arena_printf(script->arena, "COLUMN %s.%s", script_name(script, relation->name),
                                 script_name(script, relation->columns[i].name)),
                    relation->column_descriptions[i]);
    script_note_possession(script, object, relation->owner, false);
    const TopicEntry *topic = relation->topic;
    if (relation->created_topic && strcmp(topic->owner, relation->owner) != 0)
        script_note_possession(
            script, arena_printf(script->arena, "ENTITY %s", script_entity(script, topic)),
            topic->owner, true);
}

/* Of a topic that the relation makes, which may have been changed since. */
static Properties topic_settings(Script *script, const Relation *relation, bool with_partitions)
{
    Properties settings = {0};
    if (!relation->created_topic)
        return settings;
    list_each (property, &relation->topic->properties)
        if (strcmp(property->name, PARTITIONS_PROPERTY) == 0
                ? with_partitions && relation->kind != RELATION_TABLE
                : slice_starts_with(slice_of(property->name), slice_of("topic.")))
            list_push_in(script->arena, &settings, *property);
    return settings;
}

/* A text that replaced another, or that was made up, does not say how the topic was first made. */
static Revision revision_of(Script *script, const Relation *relation, bool is_original)
{
    static const char *const inherited[] = {"topic", "value.format"};
    Revision revision = {.added = topic_settings(script, relation, !is_original)};
    if (relation->topic == NULL || relation->kind == RELATION_TABLE)
        return revision;
    revision.changed = relation->topic->properties;
    for (size_t i = 0; !is_original && i < LENGTH_OF(inherited); i++) {
        const char *value = properties_text(&relation->properties, inherited[i], NULL);
        if (value != NULL)
            properties_set(&revision.added, script->arena, inherited[i], value);
    }
    return revision;
}

static bool add_text(Walk *walk, const char *sql, Revision *revision)
{
    const char *text = stored_text_revise(walk->script, sql, revision, walk->err);
    if (text != NULL)
        script_add_text(walk->script, text);
    return text != NULL;
}

/* Queries may share a name, which then needs the version that the script's order gives. */
static void name_query(Walk *walk, DumpedQuery *query, const char *name)
{
    Script *script = walk->script;
    int namesakes = 0, version = 1;
    list_each (other, &walk->makers.queries) {
        bool is_namesake = *other != query && strcmp((*other)->entry->name, name) == 0;
        namesakes += is_namesake;
        version += is_namesake && (*other)->name != NULL;
    }
    query->name = arena_printf(script->arena, namesakes > 0 ? "QUERY %s:%d" : "QUERY %s",
                               script_name(script, name), version);
}

static void add_query_changes(Script *script, const DumpedQuery *query, const Properties *stated)
{
    const QueryEntry *entry = query->entry;
    if (entry->intended_state == QUERY_STOPPED)
        script_add(script, "STOP %s", query->name);
    Properties altered = {0};
    list_each (property, &entry->properties)
        if (strcmp(property->name, "query.name") != 0 &&
            !query_resumes(&(Properties){property, 1}) &&
            strcasecmp(properties_text(stated, property->name, ""), property->value) != 0)
            list_push_in(script->arena, &altered, *property);
    if (altered.count > 0)
        script_add(script, "ALTER %s SET %s", query->name, script_properties(script, &altered));
    list_each (tag, &entry->tags)
        script_add(script, "ALTER %s ADD TAG %s", query->name,
                   script_property(script, tag->name, tag->value));
    add_comment(script, query->name, entry->description);
}

static bool add_what_query_needs(Walk *walk, const DumpedQuery *query)
{
    const QueryEntry *entry = query->entry;
    bool ok = add_uses(walk, &entry->uses);
    for (int i = 0; ok && i < query_sink_count(entry); i++)
        ok = add_relation(walk,
                          snapshot_relation_by_id(walk->script->snapshot, query_sink_id(entry, i)));
    list_each (relation, &query->made)
        ok = ok && add_what_relation_needs(walk, *relation);
    return ok;
}

/* A relation takes its query along to its owner. One that has another goes before and after. */
static void add_made_trimmings(Script *script, const DumpedQuery *query, const Relation *sink)
{
    const QueryEntry *entry = query->entry;
    bool goes_along = entry->created_sink && strcmp(entry->owner, sink->owner) == 0;
    if (entry->created_sink && !goes_along)
        script_note_possession(script, query->name, entry->owner, false);
    list_each (relation, &query->made) {
        Properties settings = topic_settings(script, *relation, false);
        if (!entry->created_sink && settings.count > 0)
            script_add(script, "UPDATE ENTITY %s WITH %s",
                       script_entity(script, (*relation)->topic),
                       script_properties(script, &settings));
        add_trimmings(script, *relation);
    }
    if (!goes_along)
        script_note_possession(script, query->name, entry->owner, entry->created_sink);
}

static bool add_query(Walk *walk, DumpedQuery *query)
{
    if (query->is_visited)
        return true;
    query->is_visited = true;
    if (!add_what_query_needs(walk, query))
        return false;
    Script *script = walk->script;
    const QueryEntry *entry = query->entry;
    const Relation *sink = snapshot_relation_by_id(script->snapshot, entry->sink_id);
    use_place(script, entry->database, entry->schema);
    script_use_store(script, query->store ?: LOCAL_STORE_NAME);
    script_use_time_zone(script, entry->time_zone);
    Revision revision = {0};
    const char *name = properties_text(&entry->properties, "query.name", NULL);
    if (entry->created_sink)
        revision = revision_of(script, sink, entry->first_id == NULL);
    if (entry->created_sink && name == NULL && strcmp(entry->name, sink->name) != 0)
        properties_set(&revision.added, script->arena, "query.name", name = entry->name);
    if (!add_text(walk, entry->sql, &revision))
        return false;
    name_query(walk, query, name ?: sink->name);
    add_query_changes(script, query, &revision.stated);
    add_made_trimmings(script, query, sink);
    return true;
}

/* NULL is a built-in relation. */
static bool add_relation(Walk *walk, const Relation *relation)
{
    if (relation == NULL || walk->visited_relations[relation->id])
        return true;
    walk->visited_relations[relation->id] = true;
    if (walk->makers.of_relation[relation->id] != NULL)
        return add_query(walk, walk->makers.of_relation[relation->id]);
    Script *script = walk->script;
    const Statement *create = parse_stored(relation->sql, script->arena, walk->err);
    if (create == NULL)
        return error_prefix(walk->err, "could not read relation \"%s\"", relation->name);
    if (!add_what_relation_needs(walk, relation))
        return false;
    bool is_original = create->select == NULL || relation->kind == RELATION_VIEW;
    const char *sql = is_original ? relation->sql : declaration_of(script, relation);
    use_place(script, relation->made_in_database, relation->made_in_schema);
    if (relation->kind != RELATION_VIEW)
        script_use_store(script, relation->topic ? relation->topic->store->name : LOCAL_STORE_NAME);
    if (relation->kind == RELATION_MATERIALIZED_VIEW)
        script_remark(script, "This stands in for a materialized view whose sources are gone.");
    Revision revision = revision_of(script, relation, is_original);
    if (!add_text(walk, sql, &revision))
        return false;
    add_trimmings(script, relation);
    return true;
}

static bool add_function(Walk *walk, const FunctionEntry *function)
{
    if (function == NULL || walk->visited_functions[function->id])
        return true;
    walk->visited_functions[function->id] = true;
    Script *script = walk->script;
    if (!add_uses(walk, &function->uses))
        return false;
    use_place(script, function->made_in_database, function->made_in_schema);
    if (!add_text(walk, function->sql, &(Revision){0}))
        return false;
    const char *object = script_object(script, securable_of(SECURABLE_FUNCTION, function));
    add_comment(script, object, function->description);
    script_note_possession(script, object, function->owner, false);
    return true;
}

bool dump_definitions(Script *script, Error *err)
{
    const CatalogSnapshot *snapshot = script->snapshot;
    Walk walk = {script, .err = err};
    bool ok = makers_find(script, &walk.makers, err);
    int64_t last_function_id = 0;
    list_each (function, &snapshot->functions)
        last_function_id = MAX(last_function_id, (*function)->id);
    walk.visited_functions = ARENA_ARRAY(script->arena, bool, last_function_id + 1);
    walk.visited_relations = ARENA_ARRAY(script->arena, bool, walk.makers.last_relation_id + 1);

    list_each (function, &snapshot->functions)
        ok = ok && add_function(&walk, *function);
    list_each (relation, &snapshot->relations)
        ok = ok && add_relation(&walk, *relation);
    list_each (query, &walk.makers.queries)
        ok = ok && add_query(&walk, *query);
    list_each (query, &walk.makers.queries)
        if (ok && (*query)->entry->state == QUERY_TERMINATED)
            script_add(script, "TERMINATE %s", (*query)->name);
    return ok;
}
