/* The queries that define relations: CREATE ... AS, and the one that keeps a table's rows. */
#include "sql/application/application.h"
#include "sql/application/pipeline.h"
#include "sql/expansion.h"
#include "sql/parser.h"
#include "sql/process/process.h"
#include "sql/relational/remote_table.h"
#include "sql/statement.h"
#include "sql/time/time.h"

static const Plan *finish_view(Planner *planner, const Node *result, const Relation *view)
{
    Node *rows = statement_drop_hidden(planner, result);
    Node *root =
        view->keeps_order ? node_over(planner, PLAN_APPEND, rows) : node_net(planner, rows, true);
    Plan *plan = statement_finish(planner, root, view->column_count);
    plan->op_column = view->keeps_order ? -1 : view->column_count;
    return plan;
}

static bool check_distinct_names(Planner *planner, const PlanNode *rows)
{
    for (int i = 0; i < rows->column_count; i++) {
        for (int j = 0; j < i; j++) {
            if (strcmp(rows->columns[i].name, rows->columns[j].name) != 0)
                continue;
            planner_fail(planner, planner->outermost->position, SQLSTATE_DUPLICATE_COLUMN,
                         "column \"%s\" specified more than once", rows->columns[i].name);
            return error_hint(planner->err, "name the columns with AS");
        }
    }
    return true;
}

static bool check_key(Planner *planner, const PlanNode *rows, RelationKind kind)
{
    if (rows->keyed)
        return true;
    planner_fail(planner, planner->outermost->position, SQLSTATE_INVALID_DEFINITION,
                 "%s needs a result with a key, and all of that key selected",
                 kind == RELATION_CHANGELOG ? "a changelog" : "a table that a query keeps");
    if (kind == RELATION_TABLE)
        return error_hint(planner->err, "use CREATE MATERIALIZED VIEW, or for a one-off copy, end "
                                        "the SELECT with EMIT SNAPSHOT");
    return error_hint(planner->err,
                      rows->append_only
                          ? "use CREATE STREAM AS, or add a GROUP BY"
                          : "select every GROUP BY or primary key column, or use CREATE "
                            "MATERIALIZED VIEW");
}

static RelationKind kind_of(ObjectKind object)
{
    switch (object) {
    case OBJECT_STREAM:
        return RELATION_STREAM;
    case OBJECT_CHANGELOG:
        return RELATION_CHANGELOG;
    case OBJECT_TABLE:
        return RELATION_TABLE;
    case OBJECT_VIEW:
        return RELATION_VIEW;
    default:
        return RELATION_MATERIALIZED_VIEW;
    }
}

static void describe_relation(Planner *planner, const Node *rows, Relation *relation)
{
    bool is_view = relation->kind == RELATION_MATERIALIZED_VIEW;
    relation->columns = rows->plan.columns;
    relation->column_count = rows->plan.column_count;
    relation->keyed = rows->plan.keyed && planner->continuous && relation->kind != RELATION_STREAM;
    relation->key_columns = relation->keyed ? rows->plan.key_columns : NULL;
    relation->key_count = relation->keyed ? rows->plan.key_count : 0;
    relation->append_only = is_view ? rows->plan.append_only : relation->kind == RELATION_STREAM;
    relation->keeps_order = is_view && relation->append_only && !relation->keyed &&
                            !rows->reads_view && !process_is_bypassed(planner, rows);
}

/* A plain view is checked as a snapshot. The one that it would replace must not lie within it. */
static Node *check_plain_view(Planner *planner, const Statement *create)
{
    const Select *select = create->select;
    if (select->emit != EMIT_CLAUSE_NONE || select->query_properties.count > 0) {
        planner_fail(planner, MAX(select->emit_position, select->position), SQLSTATE_SYNTAX_ERROR,
                     "EMIT and QUERY WITH belong in the query that reads a plain view");
        return NULL;
    }
    Error absent;
    Name name = create->name;
    name.schema = name.schema ?: planner->context->schema;
    const Relation *replaced = resolve_relation(planner->context, &name, &absent);
    Expansion expansion = {"view", create->name.name, replaced};
    if (!expansion_begin(planner, &expansion))
        return NULL;
    Node *result = select_plan(planner, select, NULL, NULL);
    expansion_end(planner, &expansion, result != NULL);
    return result;
}

static Node *rename_columns(Planner *planner, Node *result, const Names *names)
{
    if (names->count == 0)
        return result;
    if (names->count > (size_t)result->visible_count) {
        planner_fail(planner, names->items[result->visible_count].position, SQLSTATE_SYNTAX_ERROR,
                     "more column names were given than the query has columns");
        return NULL;
    }
    Outputs outputs = node_outputs(planner, result, result->plan.column_count);
    for (size_t i = 0; i < names->count; i++)
        outputs.items[i].name = arena_strdup(planner->arena, names->items[i].name);
    Node *renamed = node_project(planner, result, &outputs);
    renamed->visible_count = result->visible_count;
    return renamed;
}

static Node *retain(Planner *planner, Node *result, const Properties *properties)
{
    int64_t retention_us;
    if (!source_options_retention(properties, &retention_us, planner->err))
        return NULL;
    return retention_us > 0 ? time_retain(planner, result, retention_us) : result;
}

static Node *plan_definition(Planner *planner, const Statement *create)
{
    Node *result = create->object == OBJECT_VIEW ? check_plain_view(planner, create)
                                                 : statement_result(planner, NULL);
    if (result != NULL && planner->target == TARGET_VIEW)
        result = retain(planner, result, &create->properties);
    return result == NULL ? NULL : rename_columns(planner, result, &create->column_names);
}

static const Plan *finish_topic(Planner *planner, const Node *result, Relation sink,
                                int time_column, bool discards)
{
    Destination destination = {&sink};
    if (!resolve_columns(&sink, &(Names){0}, planner->arena, &destination.columns,
                         &destination.count, planner->err))
        return NULL;
    return sink_finish_topic(planner, result, &destination, time_column, discards);
}

const Plan *plan_create_as(const PlanContext *context, const Statement *create, bool sink_discards,
                           Relation *relation, int *time_column, Error *err)
{
    RelationKind kind = relation->kind = kind_of(create->object);
    bool is_remote = statement_creates_remote_table(create);
    if (is_remote)
        relation->kind = RELATION_REMOTE_TABLE;
    Target target = kind == RELATION_MATERIALIZED_VIEW                ? TARGET_VIEW
                    : kind == RELATION_TABLE || kind == RELATION_VIEW ? TARGET_INSERT
                                                                      : TARGET_TOPIC;
    Planner planner;
    Node *result = statement_begin(&planner, context, target, create->select, err) &&
                           partition_check_allowed(&planner, kind == RELATION_STREAM)
                       ? plan_definition(&planner, create)
                       : NULL;
    if (result == NULL)
        return NULL;
    Node *rows = statement_drop_hidden(&planner, result);
    describe_relation(&planner, rows, relation);
    bool needs_key = planner.continuous && !sink_discards &&
                     !(is_remote && rows->plan.append_only) &&
                     (kind == RELATION_CHANGELOG || kind == RELATION_TABLE);
    if (!check_distinct_names(&planner, &rows->plan) ||
        (needs_key && !check_key(&planner, &rows->plan, kind)) ||
        !sink_named_time_column(relation, &create->properties, time_column, err))
        return NULL;
    if (!planner.continuous)
        return statement_finish(&planner, statement_drop_hidden(&planner, result),
                                relation->column_count);
    for (int i = 0; i < relation->column_count && *time_column < 0; i++)
        if (sink_is_event_time(rows, i) && type_holds_event_time(relation->columns[i].type.id))
            *time_column = i;
    if (target == TARGET_VIEW)
        return finish_view(&planner, result, relation);
    Relation sink = *relation;
    sink.name = create->name.name;
    sink.properties = create->properties;
    return finish_topic(&planner, result, sink, *time_column, sink_discards);
}

const Plan *plan_table(const PlanContext *context, const Relation *table, Error *err)
{
    Planner planner = {context, context->arena, err, TARGET_VIEW, &(Select){0}, .continuous = true};
    Node *rows = scan_table_topic(&planner, table);
    return rows == NULL ? NULL : finish_view(&planner, rows, table);
}

static bool has_shape_of(const Relation *planned, const Relation *stored)
{
    bool same = planned->column_count == stored->column_count &&
                planned->keeps_order == stored->keeps_order && planned->keyed == stored->keyed &&
                planned->key_count == stored->key_count;
    for (int i = 0; same && i < stored->column_count; i++)
        same = planned->columns[i].type.id == stored->columns[i].type.id;
    for (int i = 0; same && i < stored->key_count; i++)
        same = planned->key_columns[i] == stored->key_columns[i];
    return same;
}

const Plan *plan_writer(const PlanContext *context, const Statement *statement,
                        const Relation *sink, bool sink_discards, Error *err)
{
    if (statement->kind == STATEMENT_INSERT)
        return plan_insert(context, statement, sink, sink_discards, err);
    Relation planned = {0};
    int time_column;
    const Plan *plan =
        plan_create_as(context, statement, sink_discards, &planned, &time_column, err);
    if (plan == NULL || !plan->continuous || has_shape_of(&planned, sink))
        return plan;
    error_set(err, SQLSTATE_WRONG_STATE, "the query no longer matches its sink \"%s\"", sink->name);
    return NULL;
}

static const Plan *plan_again(const CatalogSnapshot *snapshot, const Actor *actor,
                              const QueryEntry *query, bool sink_discards, Arena *arena, Error *err)
{
    PlanContext context = {snapshot,
                           query->database,
                           query->schema,
                           .arena = arena,
                           .query_properties = &query->properties,
                           .actor = actor};
    const Relation *sink = snapshot_relation_by_id(snapshot, query->sink_id);
    if (sink != NULL && query->internal)
        return plan_table(&context, sink, err);
    Statements statements;
    if (!time_zone_find(query->time_zone, &context.zone, err) ||
        !parse_script(slice_of(query->sql), arena, &statements, err))
        return NULL;
    const Statement *statement = statements.count == 1 ? statements.items[0] : &(Statement){0};
    if (statement->kind == STATEMENT_APPLICATION)
        return plan_application(&context, statement, err);
    if (statement->kind == STATEMENT_CREATE_PIPELINE)
        return plan_pipeline(&context, statement, err);
    if (sink != NULL && member_writes(statement))
        return plan_writer(&context, statement, sink, sink_discards, err);
    error_set(err, SQLSTATE_WRONG_STATE, "query \"%s\" no longer matches its sink", query->name);
    return NULL;
}

const Plan *plan_stored_query(const CatalogSnapshot *snapshot, const QueryEntry *query,
                              bool sink_discards, Arena *arena, Error *err)
{
    return plan_again(snapshot, NULL, query, sink_discards, arena, err);
}

const Plan *plan_stored_query_as(const Actor *actor, const QueryEntry *query, bool sink_discards,
                                 Arena *arena, Error *err)
{
    return plan_again(actor->snapshot, actor, query, sink_discards, arena, err);
}
