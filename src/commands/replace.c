/* CREATE OR REPLACE of a relation that exists. It keeps its id, and its query gets a next version,
 * which the runtime lets go on from the state that the last one had. */
#include "catalog/change.h"
#include "commands/create_relation.h"
#include "commands/dependents.h"
#include "commands/entities/remote_table.h"
#include "commands/format_definition.h"
#include "commands/groundwork.h"
#include "commands/key_definition.h"
#include "commands/queries.h"
#include "commands/relations.h"
#include "commands/with.h"
#include "sql/event_properties.h"

/* Whether `next` begins with the columns of `old`, by name and type. */
static bool relation_extends(const Relation *next, const Relation *old)
{
    bool same = next->column_count >= old->column_count;
    for (int i = 0; same && i < old->column_count; i++)
        same = column_equals(&next->columns[i], &old->columns[i]);
    return same;
}

/* Carries over what a replacement does not state. */
static void relation_inherit(Relation *next, const Relation *old, Arena *arena)
{
    next->id = old->id;
    next->owner = old->owner;
    next->created_us = old->created_us;
    next->description = old->description;
    next->column_descriptions = NULL;
    if (old->column_descriptions == NULL)
        return;
    const char **descriptions = ARENA_ARRAY(arena, const char *, next->column_count);
    for (int i = 0; i < old->column_count; i++)
        for (int j = 0; old->column_descriptions[i] != NULL && j < next->column_count; j++)
            if (strcmp(old->columns[i].name, next->columns[j].name) == 0)
                descriptions[j] = old->column_descriptions[i];
    next->column_descriptions = descriptions;
}

/* A query that reads the relation and has not been terminated, or NULL. */
static const QueryEntry *reader_of(const CatalogSnapshot *snapshot, const Relation *relation)
{
    for (size_t i = 0; i < snapshot->queries.count; i++) {
        const QueryEntry *query = snapshot->queries.items[i];
        for (int j = 0; query->state != QUERY_TERMINATED && j < query->source_count; j++)
            if (query->source_ids[j] == relation->id)
                return query;
    }
    return NULL;
}

static bool check_unread(const Task *task, const Relation *relation, const char *change, Error *err)
{
    const QueryEntry *reader = reader_of(task->context.snapshot, relation);
    if (reader == NULL)
        return true;
    error_set(err, SQLSTATE_DEPENDENT_OBJECTS, "cannot %s %s \"%s\" because query \"%s\" reads it",
              change, relation_noun(relation), relation->name, reader->name);
    return error_hint(err, "terminate or drop what reads it first, or choose a new name");
}

static bool can_go_on(Task *task, const QueryEntry *query, const Plan *next, const Relation *sink)
{
    QueryStatus status;
    runtime_query_status(task->runtime, query, &task->arena, &status);
    Error ignored; /* A text that no longer plans has no state to keep. */
    const Plan *present = plan_stored_query(task->context.snapshot, query, relation_discards(sink),
                                            &task->arena, &ignored);
    return status.state != QUERY_COMPLETED && present != NULL &&
           plan_can_succeed(next, present, &task->arena);
}

bool query_check_succession(Task *task, const QueryEntry *query, const Plan *next, Error *err)
{
    const Relation *sink = snapshot_relation_by_id(task->context.snapshot, query->sink_id);
    if (can_go_on(task, query, next, sink))
        return true;
    QueryStatus status;
    runtime_query_status(task->runtime, query, &task->arena, &status);
    if (sink->topic == NULL) /* Its readers may have ended along with it, or never retract a row. */
        return (status.state != QUERY_COMPLETED ||
                check_unread(task, sink, "rebuild completed", err)) &&
               (!sink->append_only || check_unread(task, sink, "rebuild append-only", err)) &&
               (runtime_check_replayable(task->runtime, query, &task->arena, err) ||
                error_prefix(err, "cannot rebuild materialized view \"%s\"", sink->name));
    error_set(err, SQLSTATE_WRONG_STATE,
              "query \"%s\" cannot go on from where it stands under the new definition",
              query->name);
    error_detail(err,
                 "it has ended, or needs other sources or state; starting over would write "
                 "its records to \"%s\" a second time",
                 sink->name);
    if (next->part_count > 0)
        return error_hint(err, "put what is new in another query; or terminate this one, and "
                               "create it again with new sinks");
    return error_hint(err, "drop the relation and create it again; or choose a new name; or "
                           "terminate the query, and use INSERT INTO with 'starting.position' = "
                           "'latest'");
}

bool query_starts_afresh(const Task *task, const QueryDraft *next)
{
    return task->replaces_unstarted && next->sink->topic != NULL;
}

bool query_give_way(Task *task, const QueryDraft *next, Error *err)
{
    const QueryEntry *query = next->predecessor;
    if (query_starts_afresh(task, next))
        return query_control(task, query, TRIGGER_TERMINATE, "CREATE OR REPLACE", err);
    return query_check_succession(task, query, next->plan, err) &&
           query_control(task, query, TRIGGER_TERMINATE, "CREATE OR REPLACE", err) &&
           catalog_mark_replaced(task->catalog, query->id, err);
}

static bool has_same_key(const Relation *next, const Relation *old)
{
    bool same = next->keyed == old->keyed && next->key_count == old->key_count;
    for (int i = 0; same && i < old->key_count; i++)
        same = next->key_columns[i] == old->key_columns[i];
    return same;
}

/* In all that the plan of a reader may have relied on. */
static bool reads_the_same(const Relation *next, const Relation *old)
{
    static const char *const planned[] = {"timestamp",         "ending.position",
                                          "state.ttl.millis",  "flink.sql.state.ttl",
                                          EVENT_TYPE_PROPERTY, EVENT_SUBTYPE_PROPERTY};
    bool same = next->column_count == old->column_count && relation_extends(next, old) &&
                has_same_key(next, old) && next->append_only == old->append_only &&
                next->keeps_order == old->keeps_order;
    for (size_t i = 0; same && i < LENGTH_OF(planned); i++)
        same = with_agree(&next->properties, &old->properties, planned[i]);
    for (int i = 0; same && i < old->column_count; i++)
        same = (next->columns[i].not_null || !old->columns[i].not_null) &&
               next->columns[i].domain_id == old->columns[i].domain_id &&
               next->columns[i].is_key == old->columns[i].is_key;
    return same;
}

static bool check_indexes_fit(const CatalogSnapshot *snapshot, const Relation *next,
                              const Relation *old, Error *err)
{
    for (size_t i = 0; i < snapshot->indexes.count; i++) {
        const RelationIndex *index = snapshot->indexes.items[i];
        for (int j = 0; index->relation == old && j < index->column_count; j++) {
            int column = index->columns[j];
            if (column < next->column_count &&
                column_equals(&next->columns[column], &old->columns[column]))
                continue;
            error_set(err, SQLSTATE_DEPENDENT_OBJECTS,
                      "cannot change or move column \"%s\" because index \"%s\" uses it",
                      old->columns[column].name, index->name);
            return error_hint(err, "drop the index first");
        }
    }
    return true;
}

/* The records that have been written stay, and must still be read as they were meant. */
static bool keep_topic(Task *task, Definition *definition, const Relation *old, Error *err)
{
    Relation *next = &definition->relation;
    const Properties *stated = &task->statement->properties;
    static const char *const fixed[] = {"store", "topic", "value.format"};
    for (size_t i = 0; i < LENGTH_OF(fixed); i++) {
        if (properties_text(stated, fixed[i], NULL) != NULL &&
            !with_agree(&next->properties, &old->properties, fixed[i]))
            return error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                             "cannot change '%s' of %s \"%s\"", fixed[i], relation_noun(old),
                             old->name);
        const char *kept = properties_text(&old->properties, fixed[i], NULL);
        if (kept != NULL)
            properties_set(&next->properties, &task->arena, fixed[i], kept);
    }
    if (!relation_extends(next, old) || !has_same_key(next, old)) {
        error_set(err, SQLSTATE_INVALID_TABLE_DEFINITION,
                  "cannot change the existing columns or the key of %s \"%s\"", relation_noun(old),
                  old->name);
        return error_hint(err, "add columns only at the end, or drop it and create it again");
    }
    Column *columns = arena_copy(&task->arena, next->columns, sizeof(Column) * next->column_count);
    for (int i = 0; i < next->column_count; i++)
        columns[i].not_null &= i < old->column_count && old->columns[i].not_null;
    next->columns = columns;
    next->topic = old->topic;
    next->created_topic = old->created_topic;
    return remote_table_check_stays(definition, old, err) &&
           definition_check_topic(definition, old->topic, err) &&
           key_check_unchanged(next, old, &task->arena, err) &&
           format_check_replaceable(next, old, err);
}

static const QueryEntry *query_to_replace(const Task *task, const Relation *old, Error *err)
{
    const QueryEntry *query = snapshot_query_of(task->context.snapshot, old);
    if (query != NULL && query->state != QUERY_TERMINATED)
        return query;
    error_set(
        err, SQLSTATE_WRONG_STATE, "cannot replace %s \"%s\", %s", relation_noun(old), old->name,
        query == NULL ? "which was not created with AS SELECT" : "whose query has been terminated");
    error_hint(err, "drop it and create it again%s",
               query == NULL ? "; or, if an application created it, replace the application" : "");
    return NULL;
}

static bool replace_query(Task *task, Definition *definition, const Relation *old, Error *err)
{
    Relation *next = &definition->relation;
    const QueryEntry *query = query_to_replace(task, old, err);
    if (query == NULL || (old->topic != NULL && !keep_topic(task, definition, old, err)))
        return false;
    QueryDraft draft = {definition->plan, next, definition->query_properties, definition->uses,
                        query};
    return query_check_no_cycle(task, &draft, err) &&
           (reads_the_same(next, old) ||
            check_unread(task, old, "change the columns, key or properties of", err)) &&
           check_indexes_fit(task->context.snapshot, next, old, err) &&
           query_give_way(task, &draft, err) && query_define(task, &draft, err);
}

static bool check_plain_view(const Task *task, const Relation *next, const Relation *old,
                             Replaced replaced, Error *err)
{
    if (relation_extends(next, old))
        return dependents_check_no_cycle(&next->uses, replaced, err) &&
               dependents_check_no_query(task, replaced, err);
    error_set(err, SQLSTATE_INVALID_TABLE_DEFINITION,
              "cannot drop, rename or change the type of a column of view \"%s\"", old->name);
    return error_hint(err, "add columns only at the end, or drop the view and create it again");
}

bool relation_replace(Task *task, const Relation *old, Error *err)
{
    const Statement *create = task->statement;
    Definition definition;
    Relation *next = &definition.relation;
    const char *store = old->topic == NULL ? NULL : old->topic->store->name;
    if (!relation_is(old, create->object)) {
        error_set(err, SQLSTATE_WRONG_OBJECT, "\"%s\" is not a %s", old->name,
                  object_kind_name(create->object));
        return error_hint(err, "it is a %s; drop it first", relation_noun(old));
    }
    if (!definition_read(&task->context, create, store, &definition, err))
        return false;
    with_report_ignored(task, &definition.ignored);
    relation_inherit(next, old, &task->arena);
    if (!format_take_schemas(next, groundwork_of(task).fixed_schemas, err))
        return false;
    Replaced replaced = {old->id, 0, relation_noun(old), old->name};
    return (old->kind == RELATION_VIEW ? check_plain_view(task, next, old, replaced, err)
                                       : replace_query(task, &definition, old, err)) &&
           catalog_update_relation(task->catalog, next, err) &&
           dependents_refresh(task, replaced, err);
}
