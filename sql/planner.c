/* Whole statements: decides between a snapshot and a continuous query, and fits the result to the
 * client, view or topic that gets it. */
#include "sql/planner.h"

#include "sql/coerce.h"
#include "sql/parser.h"
#include "sql/select.h"

static Planner planner_for(const PlanContext *context, Target target, const Select *select,
                           Error *err)
{
    Planner planner = {context, context->arena, err, target, select};
    for (int i = 0; i < context->declared_count; i++)
        list_push_in(planner.arena, &planner.parameters, (Type){context->declared_types[i]});
    return planner;
}

static const PlanNode *source_of(const PlanNode *node)
{
    while (node->input != NULL)
        node = node->input;
    return node;
}

static bool check_continuous(Planner *planner, const Node *result)
{
    const Select *select = planner->outermost;
    PlanKind source = source_of(&result->plan)->kind;
    if (source == PLAN_VALUES || source == PLAN_SERIES)
        return planner_fail(planner, select->position, SQLSTATE_NOT_SUPPORTED,
                            "a continuous query that reads no stream, changelog or view is not "
                            "supported");
    if (select->emit == EMIT_CLAUSE_SNAPSHOT) {
        planner_fail(planner, select->emit_position, SQLSTATE_NOT_SUPPORTED,
                     "EMIT SNAPSHOT in a persistent query is not supported");
        return error_hint(planner->err, "create the relation with its columns, then use "
                                        "INSERT INTO ... SELECT ... EMIT SNAPSHOT");
    }
    if (select->emit == EMIT_CLAUSE_FINAL && !result->plan.append_only) {
        planner_fail(planner, select->emit_position, SQLSTATE_INVALID_DEFINITION,
                     "EMIT FINAL needs a result whose rows become final");
        return error_hint(planner->err, "read FROM TUMBLE(...), and group by window_end");
    }
    return true;
}

/* Only planning shows whether a query follows a topic, so it is first tried as a snapshot. */
static Node *plan_result(Planner *planner, const Destination *destination)
{
    const Select *select = planner->outermost;
    if (planner->target <= TARGET_INSERT && select->emit != EMIT_CLAUSE_CHANGES) {
        Node *snapshot = select_plan(planner, select, NULL, destination);
        if (snapshot == NULL || !planner->follows_topic || select->emit == EMIT_CLAUSE_SNAPSHOT)
            return snapshot;
        planner->expression_size = 0;
    }
    planner->continuous = true;
    Node *result = select_plan(planner, select, NULL, destination);
    return result != NULL && check_continuous(planner, result) ? result : NULL;
}

static Node *drop_hidden(Planner *planner, const Node *result)
{
    Outputs outputs = node_outputs(planner, result, result->visible_count);
    return node_project(planner, result, &outputs);
}

static Plan *finish(Planner *planner, Node *root, int column_count)
{
    root = node_prune(planner, root);
    node_name_state(planner, root);
    for (size_t i = 0; i < planner->parameters.count; i++)
        if (planner->parameters.items[i].id == TYPE_UNKNOWN)
            planner->parameters.items[i].id = TYPE_VARCHAR;
    Plan *plan = ARENA_NEW(planner->arena, Plan);
    *plan = (Plan){.root = &root->plan,
                   .columns = root->plan.columns,
                   .column_count = column_count,
                   .continuous = planner->continuous,
                   .op_column = -1,
                   .stamp_column = -1,
                   .parameter_types = planner->parameters.items,
                   .parameter_count = (int)planner->parameters.count};
    return plan;
}

static Node *lead_with_op(Planner *planner, const Node *rows)
{
    Node *net = node_net(planner, rows, false);
    int count = rows->plan.column_count;
    Outputs outputs = {0};
    for (int i = 0; i <= count; i++) {
        int column = i == 0 ? count : i - 1;
        outputs_add(planner, &outputs, node_column(planner, net, column),
                    net->plan.columns[column].name);
    }
    return node_project(planner, net, &outputs);
}

const Plan *plan_select(const PlanContext *context, const Select *select, Error *err)
{
    Planner planner = planner_for(context, TARGET_CLIENT, select, err);
    Node *node = plan_result(&planner, NULL);
    if (node == NULL)
        return NULL;
    node = drop_hidden(&planner, node);
    if (!node->plan.append_only)
        node = lead_with_op(&planner, node);
    if (planner.continuous && (node = select_limit(&planner, node, select)) == NULL)
        return NULL;
    return finish(&planner, node, node->plan.column_count);
}

static const Plan *finish_view(Planner *planner, const Node *result, const Relation *view)
{
    Node *rows = drop_hidden(planner, result);
    Node *root =
        view->keeps_order ? node_over(planner, PLAN_APPEND, rows) : node_net(planner, rows, true);
    Plan *plan = finish(planner, root, view->column_count);
    plan->op_column = view->keeps_order ? -1 : view->column_count;
    return plan;
}

/* The sink's full row, then the result's stamp if it has one. */
static Node *fit_to_sink(Planner *planner, const Node *result, const Destination *destination)
{
    const Relation *sink = destination->relation;
    int position = planner->outermost->position;
    if (!destination_check_count(planner, destination, result->visible_count, position))
        return NULL;
    const Expr **values = ARENA_ARRAY(planner->arena, const Expr *, sink->column_count);
    for (int i = 0; i < result->visible_count; i++) {
        int column = destination->columns[i];
        values[column] = coerce_to_column(planner, node_column(planner, result, i),
                                          &sink->columns[column], position);
        if (values[column] == NULL)
            return NULL;
    }
    Outputs outputs = {0};
    for (int i = 0; i < sink->column_count; i++)
        outputs_add(planner, &outputs,
                    values[i] != NULL ? values[i] : expr_null(planner, sink->columns[i].type),
                    sink->columns[i].name);
    int stamp = node_find_role(result, ROLE_STAMP);
    if (stamp >= 0)
        outputs_add(planner, &outputs, node_column(planner, result, stamp), "event_time");
    Node *rows = node_project(planner, result, &outputs);
    rows->visible_count = sink->column_count;
    return rows;
}

static bool has_key_of(const PlanNode *rows, const Relation *sink)
{
    int shared = 0;
    for (int i = 0; i < rows->key_count; i++)
        for (int j = 0; j < sink->key_count; j++)
            shared += rows->key_columns[i] == sink->key_columns[j];
    return rows->keyed && shared == rows->key_count && shared == sink->key_count;
}

static bool check_sink_takes(Planner *planner, const Relation *sink, const PlanNode *rows)
{
    int position = planner->outermost->position;
    if (rows->append_only || (sink->kind == RELATION_CHANGELOG && has_key_of(rows, sink)))
        return true;
    if (sink->kind == RELATION_CHANGELOG) {
        planner_fail(planner, position, SQLSTATE_INVALID_DEFINITION,
                     "changelog \"%s\" cannot take a result that updates by another key",
                     sink->name);
        return error_hint(planner->err, "select the result's key into the primary key's columns");
    }
    planner_fail(planner, position, SQLSTATE_INVALID_DEFINITION,
                 "stream \"%s\" cannot take a result whose rows can be updated or deleted",
                 sink->name);
    return error_hint(planner->err, rows->keyed
                                        ? "use CREATE CHANGELOG AS or CREATE MATERIALIZED VIEW"
                                        : "use CREATE MATERIALIZED VIEW");
}

static bool is_event_time(const Node *rows, int column)
{
    return rows->roles[column] == (rows->windowed ? ROLE_WINDOW_TIME : ROLE_TIME_COLUMN);
}

static const Plan *finish_topic(Planner *planner, const Node *result,
                                const Destination *destination, int time_column, bool discards)
{
    const Relation *sink = destination->relation;
    Node *rows = fit_to_sink(planner, result, destination);
    if (rows == NULL || (!discards && !check_sink_takes(planner, sink, &rows->plan)))
        return NULL;
    bool nets = rows->reads_view || (!rows->plan.append_only && !discards);
    if (nets)
        rows = node_net(planner, drop_hidden(planner, rows), rows->reads_view);

    Outputs outputs = node_outputs(planner, rows, sink->column_count + nets);
    int stamp = discards ? -1 : time_column >= 0 ? time_column : node_find_role(rows, ROLE_STAMP);
    if (stamp >= 0) {
        const Expr *time = event_time_of(planner, node_column(planner, rows, stamp));
        if (time == NULL)
            return NULL;
        outputs_add(planner, &outputs, time, "event_time");
    }
    bool passes_watermark = stamp >= 0 && rows->watermarked &&
                            (time_column < 0 || is_event_time(rows, stamp) ||
                             (rows->windowed && rows->roles[stamp] == ROLE_WINDOW_END));
    Plan *plan = finish(planner, node_project(planner, rows, &outputs), sink->column_count);
    plan->op_column = nets ? sink->column_count : -1;
    plan->stamp_column = stamp >= 0 ? sink->column_count + nets : -1;
    plan->passes_watermark = passes_watermark;
    return plan;
}

/* -1 if the properties name none. */
static bool named_time_column(const Relation *relation, const Properties *properties, int *column,
                              Error *err)
{
    const char *name = properties_text(properties, "timestamp", NULL);
    *column = -1;
    return name == NULL ||
           resolve_time_column(relation->columns, relation->column_count, name, column, err);
}

static bool is_plain_values(const Select *select)
{
    return select->values.count > 0 && select->order_by.count == 0 && select->limit == NULL &&
           select->offset == NULL && select->emit == EMIT_CLAUSE_NONE;
}

const Plan *plan_insert(const PlanContext *context, const Statement *insert, const Relation *sink,
                        bool sink_discards, Error *err)
{
    Planner planner = planner_for(context, TARGET_INSERT, insert->select, err);
    if (sink->topic == NULL || sink->schema == NULL) {
        planner_fail(&planner, insert->name.position, SQLSTATE_WRONG_OBJECT,
                     "cannot insert into \"%s\", which is not a stream or changelog", sink->name);
        return NULL;
    }
    Destination destination = {sink, .named = insert->column_names.count > 0};
    if (!resolve_columns(sink, &insert->column_names, planner.arena, &destination.columns,
                         &destination.count, err))
        return NULL;
    if (is_plain_values(insert->select)) {
        Node *values = values_plan_insert(&planner, &insert->select->values, &destination);
        return values == NULL ? NULL : finish(&planner, values, sink->column_count);
    }
    Node *result = plan_result(&planner, &destination);
    int time_column;
    if (result == NULL || !named_time_column(sink, &sink->properties, &time_column, err))
        return NULL;
    if (planner.continuous)
        return finish_topic(&planner, result, &destination, time_column, sink_discards);
    Node *rows = fit_to_sink(&planner, result, &destination);
    return rows == NULL ? NULL : finish(&planner, drop_hidden(&planner, rows), sink->column_count);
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

static bool check_changelog_key(Planner *planner, const PlanNode *rows)
{
    if (rows->keyed)
        return true;
    planner_fail(planner, planner->outermost->position, SQLSTATE_INVALID_DEFINITION,
                 "a changelog needs a result with a key, and all of that key selected");
    return error_hint(planner->err,
                      rows->append_only
                          ? "use CREATE STREAM AS, or add a GROUP BY"
                          : "select every GROUP BY or primary key column, or use CREATE "
                            "MATERIALIZED VIEW");
}

static void describe_relation(const Node *rows, ObjectKind object, Relation *relation)
{
    relation->kind = object == OBJECT_STREAM      ? RELATION_STREAM
                     : object == OBJECT_CHANGELOG ? RELATION_CHANGELOG
                                                  : RELATION_MATERIALIZED_VIEW;
    bool is_view = relation->kind == RELATION_MATERIALIZED_VIEW;
    relation->columns = rows->plan.columns;
    relation->column_count = rows->plan.column_count;
    relation->keyed = rows->plan.keyed && object != OBJECT_STREAM;
    relation->key_columns = relation->keyed ? rows->plan.key_columns : NULL;
    relation->key_count = relation->keyed ? rows->plan.key_count : 0;
    relation->append_only = is_view ? rows->plan.append_only : object == OBJECT_STREAM;
    relation->keeps_order =
        is_view && relation->append_only && !relation->keyed && !rows->reads_view;
}

const Plan *plan_create_as(const PlanContext *context, const Statement *create, bool sink_discards,
                           Relation *relation, int *time_column, Error *err)
{
    bool is_view = create->object == OBJECT_MATERIALIZED_VIEW;
    Planner planner =
        planner_for(context, is_view ? TARGET_VIEW : TARGET_TOPIC, create->select, err);
    Node *result = plan_result(&planner, NULL);
    if (result == NULL)
        return NULL;
    const Node *rows = drop_hidden(&planner, result);
    describe_relation(rows, create->object, relation);
    if (!check_distinct_names(&planner, &rows->plan) ||
        (create->object == OBJECT_CHANGELOG && !sink_discards &&
         !check_changelog_key(&planner, &rows->plan)) ||
        !named_time_column(relation, &create->properties, time_column, err))
        return NULL;
    for (int i = 0; i < relation->column_count && *time_column < 0; i++)
        if (is_event_time(rows, i) && type_holds_event_time(relation->columns[i].type.id))
            *time_column = i;
    if (is_view)
        return finish_view(&planner, result, relation);

    Relation sink = *relation;
    sink.name = create->name.name;
    Destination destination = {&sink};
    if (!resolve_columns(&sink, &(Names){0}, planner.arena, &destination.columns,
                         &destination.count, err))
        return NULL;
    return finish_topic(&planner, result, &destination, *time_column, sink_discards);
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

const Plan *plan_stored_query(const CatalogSnapshot *snapshot, const QueryEntry *query,
                              bool sink_discards, Arena *arena, Error *err)
{
    PlanContext context = {snapshot, query->database, query->schema, .arena = arena};
    Statements statements;
    if (!time_zone_find(query->time_zone, &context.zone, err) ||
        !parse_script(slice_of(query->sql), arena, &statements, err))
        return NULL;
    const Relation *sink = snapshot_relation_by_id(snapshot, query->sink_id);
    const Statement *statement = statements.count == 1 ? statements.items[0] : &(Statement){0};
    if (sink != NULL && statement->kind == STATEMENT_INSERT)
        return plan_insert(&context, statement, sink, sink_discards, err);
    if (sink != NULL && statement->kind == STATEMENT_CREATE_RELATION_AS) {
        Relation planned = {0};
        int time_column;
        const Plan *plan =
            plan_create_as(&context, statement, sink_discards, &planned, &time_column, err);
        if (plan == NULL || has_shape_of(&planned, sink))
            return plan;
    }
    error_set(err, SQLSTATE_WRONG_STATE, "query \"%s\" no longer matches its sink", query->name);
    return NULL;
}

Scans plan_scans(const Plan *plan, Arena *arena)
{
    Scans scans = {0};
    const PlanNode *source = source_of(plan->root);
    if (source->kind != PLAN_VALUES && source->kind != PLAN_SERIES)
        list_push_in(arena, &scans, &source->scan);
    return scans;
}
