/* New persistent queries: their names, sources and properties. */
#include "catalog/change.h"
#include "commands/access/authorize.h"
#include "commands/format_definition.h"
#include "commands/queries.h"
#include "commands/relations.h"
#include "commands/with.h"
#include "sql/parser.h"

/* Rows flow from one place to another. A place is a topic's id, or a view's id negated. */
typedef struct Flow {
    int64_t from, to;
    bool followed;
} Flow;

typedef List(Flow) Flows;

static int64_t place_of(const Relation *relation)
{
    return relation->topic != NULL ? relation->topic->id : -relation->id;
}

static int compare_flows(const void *left_flow, const void *right_flow)
{
    int64_t left = ((const Flow *)left_flow)->from, right = ((const Flow *)right_flow)->from;
    return (left > right) - (left < right);
}

static Flows sorted_flows(const CatalogSnapshot *snapshot, Arena *arena)
{
    Flows flows = {0};
    for (size_t i = 0; i < snapshot->queries.count; i++) {
        const QueryEntry *query = snapshot->queries.items[i];
        bool flows_on = query->state != QUERY_TERMINATED && !query->internal;
        for (int j = 0; flows_on && j < query->source_count; j++) {
            for (int k = 0; k < query_sink_count(query); k++) {
                Flow flow = {place_of(snapshot_relation_by_id(snapshot, query->source_ids[j])),
                             place_of(snapshot_relation_by_id(snapshot, query_sink_id(query, k)))};
                list_push_in(arena, &flows, flow);
            }
        }
    }
    if (flows.count > 0)
        qsort(flows.items, flows.count, sizeof(Flow), compare_flows);
    return flows;
}

static size_t first_flow_from(const Flows *flows, int64_t place)
{
    size_t low = 0, high = flows->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (flows->items[middle].from < place)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The source that rows written to the sink would come back to, or NULL. */
static const Relation *find_cycle(Task *task, const Relation *sink, const Scans *scans)
{
    Flows flows = sorted_flows(task->context.snapshot, &task->arena);
    List(int64_t) reached = {0};
    list_push_in(&task->arena, &reached, place_of(sink));
    while (reached.count > 0) {
        int64_t place = reached.items[--reached.count];
        for (size_t i = 0; i < scans->count; i++)
            if (place_of(scans->items[i]->relation) == place)
                return scans->items[i]->relation;
        for (size_t i = first_flow_from(&flows, place);
             i < flows.count && flows.items[i].from == place && !flows.items[i].followed; i++) {
            flows.items[i].followed = true;
            list_push_in(&task->arena, &reached, flows.items[i].to);
        }
    }
    return NULL;
}

bool query_check_no_cycle(Task *task, const Plan *plan, const Relation *sink, Error *err)
{
    Scans scans = plan_scans(plan, &task->arena);
    const Relation *source = find_cycle(task, sink, &scans);
    if (source == NULL)
        return true;
    error_set(err, SQLSTATE_INVALID_DEFINITION, "the query would form a cycle");
    return error_detail(err, "rows written to \"%s\" reach \"%s\", which the query reads",
                        sink->name, source->name);
}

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
        .sql = arena_text(arena, statement->text),
        .database = task->context.database,
        .schema = task->context.schema,
        .time_zone = time_zone_name(task->context.zone),
        .uses = draft->uses,
        .sink_id = draft->sink->id,
        .created_sink = statement->kind == STATEMENT_CREATE_RELATION_AS,
    };
    properties_merge(&query.properties, arena, &draft->properties);
    if (draft->predecessor != NULL) {
        query.first_id = draft->predecessor->first_id ?: draft->predecessor->id;
        query.tags = draft->predecessor->tags;
        query.description = draft->predecessor->description;
    }
    return query;
}

bool query_define(Task *task, const QueryDraft *draft, Error *err)
{
    Arena *arena = &task->arena;
    const Plan *plan = draft->plan;
    QueryEntry query = entry_for(task, draft);
    Properties ignored = {0};
    if (!authorize_query(task->context.actor, query.created_sink ? NULL : draft->sink, err) ||
        !with_accept(&task->statement->select->query_properties,
                     PROPERTY_TABLES(query_name_properties, resume_properties,
                                     source_tuning_properties, writing_properties_into(draft->sink),
                                     foreign_properties),
                     arena, &query.properties, &ignored, err) ||
        !choose_name(task->context.snapshot, draft, &query, err) ||
        !query_check_no_cycle(task, plan, draft->sink, err) ||
        !read_sources(task, plan, &query, err))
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
    QueryDraft draft = {0};
    PlanContext context = task->context;
    context.uses = &draft.uses;
    draft.plan = plan_write(&context, task->statement, &draft.sink, err);
    if (draft.plan == NULL)
        return false;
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
    return query_define(task, &draft, err);
}
