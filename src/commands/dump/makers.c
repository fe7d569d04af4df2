#include "commands/dump/makers.h"

#include "sql/parser.h"

const Statement *parse_stored(const char *sql, Arena *arena, Error *err)
{
    Statements statements = {0};
    return parse_script(slice_of(sql), arena, &statements, err) ? list_at(&statements, 0) : NULL;
}

static bool has_all(const CatalogSnapshot *snapshot, const Dependencies *uses)
{
    bool all = true;
    list_each (id, &uses->relations)
        all = all && snapshot_relation_by_id(snapshot, *id) != NULL;
    list_each (id, &uses->functions)
        all = all && snapshot_function_by_id(snapshot, *id) != NULL;
    list_each (id, &uses->domains)
        all = all && snapshot_domain_by_id(snapshot, *id) != NULL;
    return all;
}

/* Only its query can make a materialized view, so a terminated one is started and ended again. */
static bool is_dumped(const CatalogSnapshot *snapshot, const QueryEntry *query)
{
    if (query->internal || query->state != QUERY_TERMINATED)
        return !query->internal;
    const Relation *sink = snapshot_relation_by_id(snapshot, query->sink_id);
    return sink != NULL && sink->kind == RELATION_MATERIALIZED_VIEW && !query->replaced &&
           has_all(snapshot, &query->uses);
}

static void note_made(Script *script, Makers *makers, DumpedQuery *query, const Relation *relation,
                      const Statement *create)
{
    makers->of_relation[relation->id] = query;
    list_push_in(script->arena, &query->made, relation);
    if (query->store == NULL && relation->topic != NULL &&
        properties_text(&create->properties, "store", NULL) == NULL)
        query->store = relation->topic->store->name;
}

static const Relation *find_relation(const CatalogSnapshot *snapshot, Name name, Name defaults)
{
    const DatabaseEntry *database = snapshot_database(snapshot, name.database ?: defaults.database);
    const SchemaEntry *schema =
        database == NULL ? NULL
                         : snapshot_schema(snapshot, database, name.schema ?: defaults.schema);
    return schema == NULL ? NULL : snapshot_relation(snapshot, schema, name.name);
}

static void note_members(Script *script, Makers *makers, DumpedQuery *query,
                         const Statement *application)
{
    Name defaults = {.database = query->entry->database, .schema = query->entry->schema};
    list_each (item, &application->members) {
        const Statement *member = *item;
        if (member->kind == STATEMENT_USE && member->object == OBJECT_DATABASE)
            defaults = (Name){.database = member->name.name, .schema = DEFAULT_SCHEMA_NAME};
        if (member->kind == STATEMENT_USE && member->object == OBJECT_SCHEMA)
            defaults = (Name){.database = member->name.database ?: defaults.database,
                              .schema = member->name.name};
        if (member->kind != STATEMENT_CREATE_RELATION &&
            member->kind != STATEMENT_CREATE_RELATION_AS)
            continue;
        const Relation *relation = find_relation(script->snapshot, member->name, defaults);
        if (relation != NULL && makers->of_relation[relation->id] == NULL &&
            (!member->if_not_exists || slice_equals(slice_of(relation->sql), member->text)))
            note_made(script, makers, query, relation, member);
    }
}

bool makers_find(Script *script, Makers *out, Error *err)
{
    const CatalogSnapshot *snapshot = script->snapshot;
    *out = (Makers){0};
    list_each (relation, &snapshot->relations)
        out->last_relation_id = MAX(out->last_relation_id, (*relation)->id);
    out->of_relation = ARENA_ARRAY(script->arena, DumpedQuery *, out->last_relation_id + 1);
    list_each (entry, &snapshot->queries) {
        if (!is_dumped(snapshot, *entry))
            continue;
        const Statement *statement = parse_stored((*entry)->sql, script->arena, err);
        if (statement == NULL)
            return error_prefix(err, "could not read query \"%s\"", (*entry)->name);
        DumpedQuery *query = ARENA_NEW(script->arena, DumpedQuery);
        query->entry = *entry;
        list_push_in(script->arena, &out->queries, query);
        if ((*entry)->created_sink)
            note_made(script, out, query, snapshot_relation_by_id(snapshot, (*entry)->sink_id),
                      statement);
        note_members(script, out, query, statement);
    }
    return true;
}
