/* New persistent queries: their names, sources and properties. */
#include "catalog/change.h"
#include "commands/access/authorize.h"
#include "commands/format_definition.h"
#include "commands/queries.h"
#include "commands/relations.h"
#include "commands/with.h"
#include "sql/parser.h"
#include "sql/search_path.h"

static bool read_sources(Task *task, const Plan *plan, QueryEntry *query, Error *err)
{
    Scans scans = plan_scans(plan, &task->arena);
    Relations sources = scans_relations(&scans, &task->arena);
    int64_t *ids = ARENA_ARRAY(&task->arena, int64_t, sources.count);
    for (size_t i = 0; i < sources.count; i++)
        ids[i] = sources.items[i]->id;
    query->source_ids = ids;
    query->source_count = (int)sources.count;
    return scans_check_readable(&scans, err);
}

static bool check_chosen_name(const CatalogSnapshot *snapshot, const char *name, Error *err)
{
    if (*name == '\0' || strlen(name) > MAX_NAME_LENGTH)
        return error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                         "a query's name must have 1 to %d bytes", MAX_NAME_LENGTH);
    for (size_t i = 0; i < snapshot->queries.count; i++) {
        const QueryEntry *other = snapshot->queries.items[i];
        if (other->state != QUERY_TERMINATED && !other->internal &&
            strcmp(other->name, name) == 0) {
            error_set(err, SQLSTATE_DUPLICATE_OBJECT, "query \"%s\" already exists", name);
            return error_hint(err, "choose another 'query.name', or terminate that query first");
        }
    }
    return true;
}

static bool choose_name(const CatalogSnapshot *snapshot, const QueryDraft *draft, QueryEntry *query,
                        Error *err)
{
    const QueryEntry *predecessor = draft->predecessor;
    const char *chosen = properties_text(&query->properties, "query.name", NULL);
    query->name = chosen ?: predecessor != NULL ? predecessor->name : draft->sink->name;
    const QueryEntry *latest = snapshot_query_by_name(snapshot, query->name, 0);
    query->version = latest == NULL ? 1 : latest->version + 1;
    return chosen == NULL || (predecessor != NULL && strcmp(chosen, predecessor->name) == 0) ||
           check_chosen_name(snapshot, chosen, err);
}

static QueryEntry entry_for(Task *task, const QueryDraft *draft)
{
    const Statement *statement = task->statement;
    Arena *arena = &task->arena;
    QueryEntry query = {
        .owner = task->analysis->user,
        .sql = draft->sql ?: arena_text(arena, statement->text),
        .database = task->context.database,
        .schema = task->context.schema,
        .time_zone = time_zone_name(task->context.zone),
        .uses = draft->uses,
        .sink_id = draft->sink->id,
        .created_sink = statement->kind == STATEMENT_CREATE_RELATION_AS,
    };
    if (query.created_sink)
        query.sql = draft->sink->sql;
    properties_merge(&query.properties, arena, &draft->properties);
    if (draft->predecessor != NULL) {
        if (!query_starts_afresh(task, draft))
            query.first_id = draft->predecessor->first_id ?: draft->predecessor->id;
        query.tags = draft->predecessor->tags;
        query.description = draft->predecessor->description;
    }
    return query;
}

static bool add_more_sinks(Task *task, const Plan *plan, QueryEntry *query, Error *err)
{
    int64_t *ids = ARENA_ARRAY(&task->arena, int64_t, plan->part_count);
    query->more_sink_ids = ids;
    for (int i = 0; i < plan->part_count; i++) {
        const Relation *sink = plan->parts[i]->sink;
        if (!authorize_query(task->context.actor, sink, err))
            return false;
        if (!query_writes(query, sink->id))
            ids[query->more_sink_count++] = sink->id;
    }
    return true;
}

bool query_define(Task *task, const QueryDraft *draft, Error *err)
{
    Arena *arena = &task->arena;
    const Plan *plan = draft->plan;
    QueryEntry query = entry_for(task, draft);
    const Select *select = task->statement->select;
    Properties ignored = {0};
    if (!add_more_sinks(task, plan, &query, err) ||
        !authorize_query(task->context.actor, query.created_sink ? NULL : draft->sink, err) ||
        !with_accept(select == NULL ? &(Properties){0} : &select->query_properties,
                     PROPERTY_TABLES(query_name_properties, resume_properties,
                                     source_tuning_properties, writing_properties_into(draft->sink),
                                     tracing_properties_into(draft->sink), foreign_properties),
                     arena, &query.properties, &ignored, err) ||
        !choose_name(task->context.snapshot, draft, &query, err) ||
        !query_check_no_cycle(task, draft, err) || !read_sources(task, plan, &query, err))
        return false;
    query.bounds = query_resumes(&query.properties)
                       ? query_resume_bounds(task, plan, &query.properties, err)
                       : runtime_fix_bounds(task->runtime, plan, draft->predecessor, arena, err);
    if (query.bounds == NULL || !catalog_add_query(task->catalog, &query, err))
        return false;
    with_report_ignored(task, &ignored);
    error_format(task_notice(task), SQLSTATE_SUCCESS, "query \"%s\" has id %s", query.name,
                 query.id);
    return true;
}

bool query_define_for_insert(Task *task, Error *err)
{
    QueryDraft draft = {.predecessor = task->predecessor};
    PlanContext context = task->context;
    context.uses = &draft.uses;
    context.qualifiers = &(Qualifiers){0};
    draft.plan = plan_write(&context, task->statement, &draft.sink, err);
    if (draft.plan == NULL)
        return false;
    draft.sql = search_path_qualify(task->statement, context.qualifiers, &task->arena);
    if (!draft.plan->continuous || format_awaits_schemas(draft.sink))
        return error_set(err, SQLSTATE_WRONG_STATE,
                         "a relation was replaced while the query was being created");
    Properties ignored = {0};
    if (!with_accept(&task->statement->properties,
                     PROPERTY_TABLES(query_name_properties, resume_properties,
                                     writing_properties_into(draft.sink), foreign_properties),
                     &task->arena, &draft.properties, &ignored, err))
        return false;
    with_report_ignored(task, &ignored);
    return (draft.predecessor == NULL || query_give_way(task, &draft, err)) &&
           query_define(task, &draft, err);
}
