#include "commands/saved/locate.h"

#include "base/clock.h"
#include "commands/access/naming.h"
#include "commands/application/composite.h"

const QueryEntry *saved_latest_version(const CatalogSnapshot *snapshot, const char *id)
{
    const QueryEntry *query = id == NULL ? NULL : snapshot_query_by_id(snapshot, id);
    if (query == NULL || !query->replaced)
        return query;
    const char *first_id = query->first_id ?: query->id;
    list_each (other, &snapshot->queries)
        if (!(*other)->replaced && strcmp((*other)->first_id ?: "", first_id) == 0)
            return *other;
    return NULL;
}

bool saved_is_bare_query(const Statement *statement)
{
    return statement->kind == STATEMENT_INSERT || statement->kind == STATEMENT_APPLICATION ||
           statement->kind == STATEMENT_CREATE_PIPELINE;
}

static bool has_its_relations(const CatalogSnapshot *snapshot, const QueryEntry *query)
{
    bool has = true;
    for (int i = 0; has && i < query->source_count; i++)
        has = snapshot_relation_by_id(snapshot, query->source_ids[i]) != NULL;
    for (int i = 0; has && i < query_sink_count(query); i++)
        has = snapshot_relation_by_id(snapshot, query_sink_id(query, i)) != NULL;
    return has;
}

/* An INSERT has no name of its own to be found by. */
static const QueryEntry *same_insert(const PlanContext *context, const Statement *insert)
{
    const Relation *sink = resolve_relation(context, &insert->name, &(Error){0});
    list_each (query, &context->snapshot->queries)
        if (sink != NULL && (*query)->sink_id == sink->id && (*query)->state != QUERY_TERMINATED &&
            saved_texts_match(slice_of((*query)->sql), insert->text, context->arena))
            return *query;
    return NULL;
}

/* One that was terminated stays so, unless that came of dropping a relation. */
static Located locate_query(const PlanContext *context, const Statement *statement,
                            const SavedRecord *record)
{
    const CatalogSnapshot *snapshot = context->snapshot;
    const QueryEntry *ours =
        record == NULL ? NULL : saved_latest_version(snapshot, record->query_id);
    const QueryEntry *query = ours;
    if (ours == NULL || ours->state == QUERY_TERMINATED)
        query = statement->kind == STATEMENT_INSERT ? same_insert(context, statement)
                                                    : composite_namesake(snapshot, statement);
    if (query == NULL && ours != NULL && has_its_relations(snapshot, ours))
        query = ours;
    if (query == NULL)
        return (Located){0};
    return (Located){true, query == ours, securable_of(SECURABLE_QUERY, query), query, query->sql};
}

static bool has_columns(const RelationIndex *index, const Names *columns)
{
    bool same = (size_t)index->column_count == columns->count;
    for (int i = 0; same && i < index->column_count; i++)
        same =
            strcmp(index->relation->columns[index->columns[i]].name, columns->items[i].name) == 0;
    return same;
}

static bool locate_index(const PlanContext *context, const Statement *create, Securable *out)
{
    if (!resolve_securable(context, create, OBJECT_RELATION, &create->name, out, &(Error){0}))
        return false;
    if (create->index_name != NULL)
        return snapshot_index(context->snapshot, out->schema, create->index_name) != NULL;
    list_each (index, &context->snapshot->indexes)
        if ((*index)->relation->id == out->id && has_columns(*index, &create->column_names))
            return true;
    return false;
}

static bool locate_object(const SavedDefinition *definition, const PlanContext *context,
                          Securable *out)
{
    Statement statement = *definition->statement;
    if (statement.kind == STATEMENT_CREATE_INDEX)
        return locate_index(context, &statement, out);
    if (statement.kind == STATEMENT_CREATE_ENTITY) {
        const StoreEntry *store =
            snapshot_store(context->snapshot, statement.store ?: definition->defaults.store);
        const TopicEntry *topic =
            store == NULL ? NULL : snapshot_topic(context->snapshot, store, statement.name.name);
        if (topic != NULL)
            *out = securable_of(SECURABLE_TOPIC, topic);
        return topic != NULL;
    }
    statement.has_parameters |= statement.kind == STATEMENT_CREATE_FUNCTION;
    return resolve_securable(context, &statement, statement.object, &statement.name, out,
                             &(Error){0});
}

Located saved_locate(const SavedDefinition *definition, const SavedRecord *record,
                     const CatalogSnapshot *snapshot, Arena *arena)
{
    const Statement *statement = definition->statement;
    PlanContext context = {.database = definition->defaults.database,
                           .schema = definition->defaults.schema};
    plan_context_bind(&context, snapshot, arena);
    if (saved_is_bare_query(statement))
        return locate_query(&context, statement, record);

    Located found = {0};
    found.exists = locate_object(definition, &context, &found.object);
    SecurableKind kind = found.object.kind;
    /* Another store's topic gets a new id when a relation is first put on it. */
    found.is_ours = found.exists && record != NULL && record->securable == kind &&
                    (record->object_id == found.object.id || kind == SECURABLE_TOPIC);
    if (!found.exists || definition->stage == STAGE_ADDITIONS)
        return found;
    if (kind == SECURABLE_FUNCTION)
        found.sql = snapshot_function_by_id(snapshot, found.object.id)->sql;
    if (kind == SECURABLE_RELATION) {
        const Relation *relation = snapshot_relation_by_id(snapshot, found.object.id);
        const QueryEntry *query = snapshot_query_of(snapshot, relation);
        found.sql = relation->sql;
        found.query = query == NULL || query->internal ? NULL : query;
    }
    return found;
}

SavedRecord saved_record_of(const SavedDefinition *definition, const Located *located)
{
    return (SavedRecord){
        .identity = definition->identity,
        .file = definition->file->name,
        .kind = definition->kind,
        .name = definition->name,
        .digest = definition->digest,
        .securable = located->object.kind,
        .object_id = located->object.id,
        .query_id = located->query == NULL ? NULL : located->query->id,
        .closed = definition->file->is_closed,
        .applied_us = clock_wall_us(),
    };
}

bool saved_record_is_void(const SavedRecord *record, const CatalogSnapshot *snapshot)
{
    if (record->securable != SECURABLE_QUERY)
        return !securable_find(snapshot, record->securable, record->object_id, &(Securable){0});
    const QueryEntry *query = saved_latest_version(snapshot, record->query_id);
    return query == NULL || query->state == QUERY_TERMINATED;
}
