#include "commands/application/composite.h"

#include "commands/format_definition.h"
#include "commands/queries.h"
#include "commands/relations.h"
#include "commands/sink.h"
#include "commands/with.h"
#include "sql/event_properties.h"
#include "sql/parser.h"

/* Only one can have chosen the name, but others may since have taken it from their sinks. */
const QueryEntry *composite_namesake(const CatalogSnapshot *snapshot, const Statement *statement)
{
    const QueryEntry *found = NULL;
    list_each (query, &snapshot->queries)
        if ((*query)->state != QUERY_TERMINATED && !(*query)->internal &&
            strcmp((*query)->name, statement->name.name) == 0 &&
            (found == NULL || properties_text(&(*query)->properties, "query.name", NULL) != NULL))
            found = *query;
    return found;
}

bool composite_check_name(Task *task, Error *err)
{
    const Statement *statement = task->statement;
    const QueryEntry *query = composite_namesake(task->context.snapshot, statement);
    Statements stored;
    if (query == NULL ||
        (statement->or_replace && parse_script(slice_of(query->sql), &task->arena, &stored, err) &&
         list_at(&stored, 0)->kind == statement->kind))
        return true;
    error_set(err, SQLSTATE_DUPLICATE_OBJECT, "query \"%s\" already exists%s", query->name,
              statement->or_replace ? ", and is of another kind" : "");
    error_hint(err, "choose another name, or terminate that query first");
    return error_at(err, statement->name.position);
}

/* A table has one writer, which knows its keys. */
static bool check_sole_writer(const Task *task, const QueryDraft *draft, int part, Error *err)
{
    const Relation *sink = draft->plan->parts[part]->sink;
    for (int i = 0; sink->kind == RELATION_TABLE && i < part; i++)
        if (draft->plan->parts[i]->sink == sink)
            return error_set(err, SQLSTATE_OBJECT_IN_USE, "table \"%s\" cannot be written twice",
                             sink->name);
    return table_feeder(task->context.snapshot, sink) == draft->predecessor ||
           table_check_unfed(task->context.snapshot, sink, err);
}

static bool check_part(Task *task, const QueryDraft *draft, int index, Error *err)
{
    const Plan *part = draft->plan->parts[index];
    const StoreEntry *store = part->sink->topic->store;
    if (format_awaits_schemas(part->sink))
        return error_set(err, SQLSTATE_WRONG_STATE,
                         "a relation was replaced while the query was being created");
    return writable_class(store, err) != NULL && check_sole_writer(task, draft, index, err) &&
           plan_check_deletes(part, part->sink, store, err) &&
           sink_create(part->sink, &part->sink_key, &task->arena, err) != NULL;
}

/* Properties about writing are for the sinks whose stores take any. */
static const Relation *tunable_sink(const Plan *plan)
{
    for (int i = 0; i < plan->part_count; i++)
        if (store_class_of(plan->parts[i]->sink->topic->store)->writing_properties != NULL)
            return plan->parts[i]->sink;
    return NULL;
}

bool composite_define(Task *task, CompositePlanner planner, const PropertySpec *own, Error *err)
{
    const Statement *statement = task->statement;
    QueryDraft draft = {.predecessor = composite_namesake(task->context.snapshot, statement)};
    PlanContext context = task->context;
    context.uses = &draft.uses;
    if ((draft.plan = planner(&context, statement, err)) == NULL)
        return false;
    for (int i = 0; i < draft.plan->part_count; i++)
        if (!check_part(task, &draft, i, err))
            return false;
    draft.sink = draft.plan->parts[0]->sink;
    Properties ignored = {0};
    if (!with_accept(&statement->properties,
                     PROPERTY_TABLES(own, resume_properties, source_tuning_properties,
                                     writing_properties_into(tunable_sink(draft.plan)),
                                     trace_properties, foreign_properties),
                     &task->arena, &draft.properties, &ignored, err))
        return false;
    with_report_ignored(task, &ignored);
    properties_set(&draft.properties, &task->arena, "query.name", statement->name.name);
    return (draft.predecessor == NULL || query_give_way(task, &draft, err)) &&
           query_define(task, &draft, err);
}
