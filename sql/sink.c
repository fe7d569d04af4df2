/* Fits a query's result to the stream, changelog or table that gets it. */
#include "sql/coerce.h"
#include "sql/defaults.h"
#include "sql/statement.h"
#include "sql/tracing.h"
#include "sql/unsupported.h"

static const Expr *fill(Planner *planner, const Node *result, const Relation *sink, int column)
{
    int position = planner->outermost->position;
    const Expr *value = default_bind(planner, sink, column, position);
    /* A row that is retracted, or rebuilt from a view, is computed again and must be the same. */
    if (value == NULL || expr_facts(value)->volatility == 0 || !planner->continuous ||
        (result->plan.append_only && !result->reads_view))
        return value;
    refuse_feature("a clock or random default under rows that can change", position, planner->err);
    error_hint(planner->err, "select a value for column \"%s\"", sink->columns[column].name);
    return NULL;
}

Node *sink_fit(Planner *planner, const Node *result, const Destination *destination)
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
    for (int i = 0; i < sink->column_count; i++) {
        if (values[i] == NULL && (values[i] = fill(planner, result, sink, i)) == NULL)
            return NULL;
        outputs_add(planner, &outputs, values[i], sink->columns[i].name);
    }
    int stamp = node_find_role(result, ROLE_STAMP);
    if (stamp >= 0)
        outputs_add(planner, &outputs, node_column(planner, result, stamp), "event_time");
    tracing_carry(planner, result, &outputs);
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
    return rows->keyed && sink->keyed && shared == rows->key_count && shared == sink->key_count;
}

static bool check_sink_takes(Planner *planner, const Relation *sink, const PlanNode *rows)
{
    int position = planner->outermost->position;
    if (rows->append_only || (sink->kind != RELATION_STREAM && has_key_of(rows, sink)))
        return true;
    if (sink->kind != RELATION_STREAM) {
        planner_fail(planner, position, SQLSTATE_INVALID_DEFINITION,
                     "%s \"%s\" cannot take a result that updates by another key",
                     sink->kind == RELATION_CHANGELOG ? "changelog" : "table", sink->name);
        return error_hint(planner->err, "select the result's key into the primary key's columns");
    }
    planner_fail(planner, position, SQLSTATE_INVALID_DEFINITION,
                 "stream \"%s\" cannot take a result whose rows can be updated or deleted",
                 sink->name);
    return error_hint(planner->err, rows->keyed
                                        ? "use CREATE CHANGELOG AS or CREATE MATERIALIZED VIEW"
                                        : "use CREATE MATERIALIZED VIEW");
}

bool sink_is_event_time(const Node *rows, int column)
{
    return rows->roles[column] == (rows->windowed ? ROLE_WINDOW_TIME : ROLE_TIME_COLUMN);
}

Plan *sink_finish_topic(Planner *planner, const Node *result, const Destination *destination,
                        int time_column, bool discards)
{
    const Relation *sink = destination->relation;
    Node *rows = sink_fit(planner, result, destination);
    RecordKey key;
    if (rows == NULL || (!discards && !check_sink_takes(planner, sink, &rows->plan)) ||
        !partition_sink_key(planner, result, destination, &key))
        return NULL;
    bool nets = rows->reads_view || (!rows->plan.append_only && !discards);
    if (nets)
        rows = node_net(planner, tracing_drop_hidden(planner, rows),
                        rows->reads_view && planner->context->assembly == NULL);

    Outputs outputs = node_outputs(planner, rows, sink->column_count);
    if (nets)
        outputs_add(planner, &outputs, node_column(planner, rows, rows->plan.column_count - 1),
                    "_op");
    int stamp = discards ? -1 : time_column >= 0 ? time_column : node_find_role(rows, ROLE_STAMP);
    if (stamp >= 0) {
        const Expr *time = event_time_of(planner, node_column(planner, rows, stamp));
        if (time == NULL)
            return NULL;
        outputs_add(planner, &outputs, time, "event_time");
    }
    bool passes_watermark = stamp >= 0 && rows->watermarked &&
                            (time_column < 0 || sink_is_event_time(rows, stamp) ||
                             (rows->windowed && rows->roles[stamp] == ROLE_WINDOW_END));
    Plan *plan =
        statement_finish(planner, tracing_project(planner, rows, outputs), sink->column_count);
    plan->op_column = nets ? sink->column_count : -1;
    plan->stamp_column = stamp >= 0 ? sink->column_count + nets : -1;
    plan->passes_watermark = passes_watermark;
    plan->traces = tracing_is_on(planner);
    plan->sink_key = key;
    return plan;
}

bool sink_named_time_column(const Relation *relation, const Properties *properties, int *column,
                            Error *err)
{
    const char *name = properties_text(properties, "timestamp", NULL);
    *column = -1;
    return name == NULL ||
           resolve_time_column(relation->columns, relation->column_count, name, column, err);
}
