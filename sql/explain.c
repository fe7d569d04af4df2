/* A plan as text: a line for each operator, above and outside the one that feeds it, and under each
 * operator with state a line that says what bounds it. An operator with several readers is
 * numbered, and shown in full only under the first. */
#include "sql/node.h"
#include "types/text.h"
#include "types/type_name.h"

#include <ctype.h>

#define INDENT 2

typedef struct Writer {
    Arena *arena;
    Buffer line;
    const Column *columns; /* Those that expressions refer to. */
    Lines lines;
    PlanNodes shared; /* Those shown so far. */
} Writer;

static void write_text(Writer *writer, const char *text)
{
    buffer_append_text(&writer->line, text);
}

/* `lead` before a list's first item, and a comma before the others. */
static void write_separator(Writer *writer, int index, const char *lead)
{
    write_text(writer, index == 0 ? lead : ", ");
}

static void write_constant(Writer *writer, const Expr *expr)
{
    TypeId type = expr->type.id;
    if (expr->value.is_null) {
        write_text(writer, "NULL");
    } else if (type == TYPE_BOOLEAN) {
        write_text(writer, expr->value.boolean ? "true" : "false");
    } else {
        const char *quote = type_is_number(type) ? "" : "'";
        write_text(writer, quote);
        value_to_text(type, &expr->value, NULL, &writer->line);
        write_text(writer, quote);
    }
}

static void write_expr(Writer *writer, const Expr *expr);

static void write_args(Writer *writer, const Expr *expr, const char *name, const char *separator)
{
    buffer_printf(&writer->line, "%s(", name);
    for (int i = 0; i < expr->arg_count; i++) {
        write_text(writer, i == 0 ? "" : separator);
        write_expr(writer, expr->args[i]);
    }
    write_text(writer, ")");
}

static void write_call(Writer *writer, const Expr *expr)
{
    if (expr->function == NULL) {
        write_expr(writer, expr->args[0]);
    } else if (expr_facts(expr)->is_cast) {
        write_expr(writer, expr->args[0]);
        buffer_printf(&writer->line, "::%s", type_to_name(expr->type, writer->arena));
    } else if (expr->arg_count == 2 && !isalpha(expr->function->name[0])) {
        write_args(writer, expr, "", arena_printf(writer->arena, " %s ", expr->function->name));
    } else {
        write_args(writer, expr, expr->function->name, ", ");
    }
}

static void write_case(Writer *writer, const Expr *expr)
{
    write_text(writer, "CASE");
    for (int i = 0; i < expr->arg_count; i++) {
        write_text(writer, i % 2 == 1 ? " THEN " : i + 1 < expr->arg_count ? " WHEN " : " ELSE ");
        write_expr(writer, expr->args[i]);
    }
    write_text(writer, " END");
}

static void write_expr(Writer *writer, const Expr *expr)
{
    switch (expr->kind) {
    case EXPR_COLUMN:
        write_text(writer, writer->columns[expr->index].name);
        break;
    case EXPR_CONSTANT:
        write_constant(writer, expr);
        break;
    case EXPR_PARAMETER:
        buffer_printf(&writer->line, "$%d", expr->index + 1);
        break;
    case EXPR_CALL:
        write_call(writer, expr);
        break;
    case EXPR_AND:
    case EXPR_OR:
        write_args(writer, expr, "", expr->kind == EXPR_AND ? " AND " : " OR ");
        break;
    case EXPR_COALESCE:
        write_args(writer, expr, "coalesce", ", ");
        break;
    case EXPR_CASE:
        write_case(writer, expr);
        break;
    default:
        UNREACHABLE();
    }
}

static void write_clause(Writer *writer, const char *lead, const Expr *expr)
{
    if (expr == NULL)
        return;
    write_text(writer, lead);
    write_expr(writer, expr);
}

static void write_key(Writer *writer, const PlanNode *node)
{
    for (int i = 0; i < node->key_count; i++) {
        write_separator(writer, i, " by ");
        write_text(writer, node->columns[node->key_columns[i]].name);
    }
}

static void write_range(Writer *writer, const IndexRange *range)
{
    write_text(writer, "; by index");
    for (int i = 0; i < range->equal_count; i++)
        write_clause(writer, i == 0 ? " at " : ", ", range->equal[i]);
    write_clause(writer, " from ", range->lowest);
    write_clause(writer, " to ", range->highest);
}

static void write_scan(Writer *writer, const PlanNode *node)
{
    static const char *const kinds[] = {[RELATION_STREAM] = "stream",
                                        [RELATION_CHANGELOG] = "changelog",
                                        [RELATION_MATERIALIZED_VIEW] = "view",
                                        [RELATION_TABLE] = "table",
                                        [RELATION_REMOTE_TABLE] = "remote table",
                                        [RELATION_SYSTEM] = "system relation"};
    static const char *const extras[] = {
        [-SCAN_RECORD_TIME] = "record time",       [-SCAN_EVENT_TIME] = "event time",
        [-SCAN_RECORD_KEY] = "record key",         [-SCAN_RECORD_METADATA] = "record metadata",
        [-SCAN_RECORD_HEADERS] = "record headers", [-SCAN_EVENT_ID] = "event id",
        [-SCAN_EVENT_TYPE] = "event type",         [-SCAN_INGEST_TIME] = "ingest time",
        [-SCAN_CHANGE_CHAIN] = "change chain",     [-SCAN_TRACE_BASIS] = "trace basis"};
    const ScanPlan *scan = &node->scan;
    const Relation *relation = scan->relation;
    buffer_printf(&writer->line, "Scan %s %s", kinds[relation->kind], relation->name);
    for (int i = 0; i < node->column_count; i++) {
        int column = scan->columns[i];
        write_separator(writer, i, ": ");
        write_text(writer, column >= 0 ? relation->columns[column].name : extras[-column]);
    }
    for (int i = 0; scan->lookup != NULL && i < relation->key_count; i++) {
        write_separator(writer, i, "; look up ");
        write_text(writer, relation->columns[relation->key_columns[i]].name);
        write_clause(writer, " = ", scan->lookup[i]);
    }
    if (scan->range != NULL)
        write_range(writer, scan->range);
    if (scan->options.bounded)
        write_text(writer, "; up to its present end");
}

static void write_projection(Writer *writer, const PlanNode *node)
{
    write_text(writer, "Project");
    for (int i = 0; i < node->column_count; i++) {
        const Expr *expr = node->projections[i];
        const char *name = node->columns[i].name;
        write_separator(writer, i, ": ");
        write_expr(writer, expr);
        if (expr->kind != EXPR_COLUMN || strcmp(writer->columns[expr->index].name, name) != 0)
            buffer_printf(&writer->line, " AS %s", name);
    }
}

static void write_duration(Writer *writer, const char *lead, int64_t us)
{
    write_text(writer, lead);
    value_to_text(TYPE_INTERVAL, &(Value){.interval = {.us = us}}, NULL, &writer->line);
}

static void write_aggregate(Writer *writer, const AggregatePlan *aggregate)
{
    write_text(writer, aggregate->emit == EMIT_ON_WINDOW ? "Final window aggregate" : "Aggregate");
    if (aggregate->slicing == SLICING_PANES)
        write_duration(writer, " of panes, every ", aggregate->slice_us);
    else if (aggregate->slicing == SLICING_SESSIONS)
        write_duration(writer, " of sessions with a gap of ", aggregate->slice_us);
    for (int i = 0; i < aggregate_plain_key_count(aggregate); i++) {
        write_separator(writer, i, " by ");
        write_text(writer, writer->columns[i].name);
    }
    for (int i = 0; i < aggregate->call_count; i++) {
        write_separator(writer, i, ": ");
        aggregate_call_write(&aggregate->calls[i], writer->columns, &writer->line);
    }
}

static void write_sort(Writer *writer, const SortPlan *sort)
{
    write_text(writer, sort->key_count > 0 ? "Sort" : "Take");
    for (int i = 0; i < sort->key_count; i++) {
        const SortKey *key = &sort->keys[i];
        write_separator(writer, i, " by ");
        buffer_printf(&writer->line, "%s%s", writer->columns[key->column].name,
                      key->descending ? " DESC" : "");
        if (key->nulls_first != key->descending)
            write_text(writer, key->nulls_first ? " NULLS FIRST" : " NULLS LAST");
    }
    write_clause(writer, " LIMIT ", sort->limit);
    write_clause(writer, " OFFSET ", sort->offset);
}

static const Column *pair_columns(Writer *writer, const PlanNode *node)
{
    Column *pair =
        ARENA_ARRAY(writer->arena, Column, node->input->column_count + node->right->column_count);
    int count = 0;
    for (int side = 0; side < 2; side++) {
        const PlanNode *input = side == 0 ? node->input : node->right;
        for (int i = 0; i < input->column_count; i++) {
            const char *name = arena_printf(writer->arena, "%s.%s", side == 0 ? "left" : "right",
                                            input->columns[i].name);
            pair[count++] = (Column){name};
        }
    }
    return pair;
}

static void write_join(Writer *writer, const PlanNode *node)
{
    static const char *const kinds[] = {
        [JOIN_INNER] = "Inner", [JOIN_LEFT] = "Left", [JOIN_FULL] = "Full",
        [JOIN_SEMI] = "Semi",   [JOIN_ANTI] = "Anti", [JOIN_MARK] = "Mark"};
    static const char *const timings[] = {[JOIN_ORDINARY] = "",
                                          [JOIN_INTERVAL] = " interval",
                                          [JOIN_TEMPORAL] = " temporal",
                                          [JOIN_LOOKUP] = " look-up"};
    const JoinPlan *join = &node->join;
    INVARIANT(node->input != NULL && node->right != NULL);
    const Column *left = writer->columns = pair_columns(writer, node);
    int width = node->input->column_count;
    buffer_printf(&writer->line, "%s%s join", kinds[join->kind], timings[join->timing]);
    for (int i = 0; i < join->key_count; i++) {
        bool nulls_match = join->nulls_match != NULL && join->nulls_match[i];
        write_separator(writer, i, " on ");
        buffer_printf(&writer->line, "%s %s %s", left[i].name,
                      nulls_match ? "IS NOT DISTINCT FROM" : "=", left[width + i].name);
    }
    if (join->timing == JOIN_INTERVAL) {
        buffer_printf(&writer->line, "; %s - %s", left[width + join->time_columns[1]].name,
                      left[join->time_columns[0]].name);
        write_duration(writer, " from ", join->lower_us);
        write_duration(writer, " to ", join->upper_us);
    }
    write_clause(writer, "; if ", join->condition);
}

static void write_operator(Writer *writer, const PlanNode *node)
{
    writer->columns = node->input != NULL ? node->input->columns : node->columns;
    switch (node->kind) {
    case PLAN_VALUES:
        buffer_printf(&writer->line, "Values: %d %s", node->values.row_count,
                      node->values.row_count == 1 ? "row" : "rows");
        break;
    case PLAN_SERIES:
        write_clause(writer, "Series from ", node->series.start);
        write_clause(writer, " to ", node->series.stop);
        write_clause(writer, " by ", node->series.step);
        break;
    case PLAN_SCAN_TOPIC:
    case PLAN_SCAN_VIEW:
    case PLAN_SCAN_SYSTEM:
    case PLAN_SCAN_REMOTE:
        write_scan(writer, node);
        break;
    case PLAN_FILTER:
        write_clause(writer, "Filter: ", node->predicate);
        break;
    case PLAN_PROJECT:
        write_projection(writer, node);
        break;
    case PLAN_UPSERT:
        write_text(writer, "Upsert");
        write_key(writer, node);
        break;
    case PLAN_AGGREGATE:
        write_aggregate(writer, &node->aggregate);
        break;
    case PLAN_SORT:
        write_sort(writer, &node->sort);
        break;
    case PLAN_NET:
        INVARIANT(node->input != NULL);
        write_text(writer, node->net_keeps_rows ? "Materialize" : "Net changes");
        write_key(writer, node->input);
        break;
    case PLAN_APPEND:
        write_text(writer, "Materialize in order");
        break;
    case PLAN_UNION:
        write_text(writer, "Union all");
        break;
    case PLAN_JOIN:
        write_join(writer, node);
        break;
    default:
        write_text(writer, node->shape.summary);
    }
}

static const char *aggregate_bound(Writer *writer, const PlanNode *node)
{
    const AggregatePlan *aggregate = &node->aggregate;
    bool keeps_values = false;
    for (int i = 0; i < aggregate->call_count; i++)
        keeps_values |= aggregate_call_keeps_values(&aggregate->calls[i], node->input->append_only);
    const char *groups = aggregate->key_count == 0 ? "one row" : "a row for each group";
    const char *until = aggregate->emit == EMIT_ON_WINDOW ? "until the watermark closes its window"
                        : aggregate->emit == EMIT_AT_END  ? "until the input ends"
                        : aggregate->ttl_us > 0           ? "until it has had no row for the TTL"
                        : node->input->append_only        ? "never dropped"
                                                          : "while it has input rows";
    return arena_printf(writer->arena, "%s%s, %s", groups,
                        keeps_values ? " with its distinct values" : "", until);
}

static const char *join_bound(const JoinPlan *join)
{
    if (join->timing == JOIN_INTERVAL)
        return "the rows of both sides, until the watermark passes their interval";
    if (join->timing == JOIN_LOOKUP)
        return "a cache of the right side's rows, bounded in size and age";
    if (join->timing == JOIN_TEMPORAL)
        return join->time_columns[1] < 0
                   ? "the right side's row for each key"
                   : "the right side's versions of each key, until the watermark passes them";
    if (join->emit == EMIT_AT_END)
        return "the rows of both sides, until the input ends";
    if (join->ttl_us[0] > 0 && join->ttl_us[1] > 0)
        return "the rows of both sides, each for its TTL";
    if (join->ttl_us[0] > 0 || join->ttl_us[1] > 0)
        return join->ttl_us[0] > 0 ? "the left side's rows for their TTL, and all of the right's"
                                   : "the right side's rows for their TTL, and all of the left's";
    return "every row of both sides";
}

/* NULL if it keeps no rows. */
static const char *state_bound(Writer *writer, const PlanNode *node)
{
    switch (node->kind) {
    case PLAN_UPSERT:
        return "a row for each key, until it is deleted";
    case PLAN_AGGREGATE:
        return aggregate_bound(writer, node);
    case PLAN_SORT:
        if (node->sort.key_count == 0)
            return NULL;
        return node->sort.limit != NULL ? "the leading rows, until the input ends"
                                        : "every row, until the input ends";
    case PLAN_NET:
        return node->net_keeps_rows ? "every row of the result" : "the changes of one step";
    case PLAN_APPEND:
        return "every row of the result, never dropped";
    case PLAN_JOIN:
        return join_bound(&node->join);
    default:
        return node->shape.bound;
    }
}

static void end_line(Writer *writer, int indent)
{
    list_push_in(writer->arena, &writer->lines,
                 arena_printf(writer->arena, "%*s%s", indent, "", buffer_text(&writer->line)));
    writer->line.length = 0;
}

/* Writes its number, and tells whether it has been shown. */
static bool write_shared(Writer *writer, const PlanNode *node)
{
    size_t place = 0, count = writer->shared.count;
    while (place < count && writer->shared.items[place] != node)
        place++;
    if (place == count)
        list_push_in(writer->arena, &writer->shared, node);
    buffer_printf(&writer->line, place < count ? "[%zu] again" : "[%zu] ", place + 1);
    return place < count;
}

static void write_node(Writer *writer, const PlanNode *node, int indent)
{
    if (((const Node *)node)->reader_count > 1 && write_shared(writer, node)) {
        end_line(writer, indent);
        return;
    }
    write_operator(writer, node);
    end_line(writer, indent);
    const char *bound = state_bound(writer, node);
    if (bound != NULL) {
        buffer_printf(&writer->line, "state: %s", bound);
        end_line(writer, indent + INDENT);
    }
    if (node->input != NULL)
        write_node(writer, node->input, indent + INDENT);
    if (node->right != NULL)
        write_node(writer, node->right, indent + INDENT);
}

const char *plan_explain_node(const PlanNode *node, Arena *arena)
{
    Writer writer = {arena};
    write_operator(&writer, node);
    const char *line = arena_text(arena, buffer_slice(&writer.line));
    buffer_deinit(&writer.line);
    return line;
}

const char *plan_node_title(const PlanNode *node, Arena *arena)
{
    static const char *const openers[] = {" by ", " on ", " of ", " from "};
    const char *line = plan_explain_node(node, arena);
    size_t length = strcspn(line, ":;");
    for (size_t i = 0; i < LENGTH_OF(openers); i++) {
        const char *found = memmem(line, length, openers[i], strlen(openers[i]));
        length = found == NULL ? length : (size_t)(found - line);
    }
    return arena_text(arena, (Slice){line, length});
}

Lines plan_explain(const Plan *plan, Arena *arena)
{
    Writer writer = {arena};
    write_text(&writer, plan->continuous ? "Continuous query" : "Snapshot query");
    end_line(&writer, 0);
    write_node(&writer, plan->root, INDENT);
    buffer_deinit(&writer.line);
    return writer.lines;
}
