/* A plan as text: a line for each operator, above and outside the one that feeds it, and under each
 * operator with state a line that says what bounds it. */
#include "sql/expr_pool.h"
#include "types/text.h"
#include "types/type_name.h"

#include <ctype.h>

#define INDENT 2

typedef struct Writer {
    Arena *arena;
    Buffer line;
    const Column *columns; /* Those that expressions refer to. */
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

static void write_scan(Writer *writer, const PlanNode *node)
{
    static const char *const kinds[] = {[RELATION_STREAM] = "stream",
                                        [RELATION_CHANGELOG] = "changelog",
                                        [RELATION_MATERIALIZED_VIEW] = "view",
                                        [RELATION_SYSTEM] = "system relation"};
    const ScanPlan *scan = &node->scan;
    const Relation *relation = scan->relation;
    buffer_printf(&writer->line, "Scan %s %s", kinds[relation->kind], relation->name);
    for (int i = 0; i < node->column_count; i++) {
        int column = scan->columns[i];
        write_separator(writer, i, ": ");
        write_text(writer, column >= 0                  ? relation->columns[column].name
                           : column == SCAN_RECORD_TIME ? "record time"
                                                        : "event time");
    }
    for (int i = 0; scan->lookup != NULL && i < relation->key_count; i++) {
        write_separator(writer, i, "; look up ");
        write_text(writer, relation->columns[relation->key_columns[i]].name);
        write_clause(writer, " = ", scan->lookup[i]);
    }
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

static void write_aggregate(Writer *writer, const AggregatePlan *aggregate)
{
    write_text(writer, aggregate->emit == EMIT_ON_WINDOW ? "Final window aggregate" : "Aggregate");
    for (int i = 0; i < aggregate->key_count; i++) {
        write_separator(writer, i, " by ");
        write_text(writer, writer->columns[i].name);
    }
    for (int i = 0; i < aggregate->call_count; i++) {
        const AggregateCall *call = &aggregate->calls[i];
        write_separator(writer, i, ": ");
        buffer_printf(&writer->line, "%s(%s%s)", call->function->name,
                      call->distinct ? "DISTINCT " : "",
                      call->column < 0 ? "*" : writer->columns[call->column].name);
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

static void write_operator(Writer *writer, const PlanNode *node)
{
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
        write_text(writer, node->net_keeps_rows ? "Materialize" : "Net changes");
        write_key(writer, node->input);
        break;
    case PLAN_APPEND:
        write_text(writer, "Materialize in order");
        break;
    default:
        UNREACHABLE();
    }
}

static const char *aggregate_bound(Writer *writer, const PlanNode *node)
{
    const AggregatePlan *aggregate = &node->aggregate;
    bool keeps_values = false;
    for (int i = 0; i < aggregate->call_count; i++) {
        const AggregateFunction *function = aggregate->calls[i].function;
        keeps_values |= aggregate->calls[i].distinct ||
                        (function->extreme != EXTREME_NONE &&
                         (!node->input->append_only || function->update == NULL));
    }
    const char *groups = aggregate->key_count == 0 ? "one row" : "a row for each group";
    const char *until = aggregate->emit == EMIT_ON_WINDOW ? "until the watermark closes its window"
                        : aggregate->emit == EMIT_AT_END  ? "until the input ends"
                        : node->input->append_only        ? "never dropped"
                                                          : "while it has input rows";
    return arena_printf(writer->arena, "%s%s, %s", groups,
                        keeps_values ? " with its distinct values" : "", until);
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
    default:
        return NULL;
    }
}

static void end_line(Writer *writer, Lines *lines, int indent)
{
    list_push_in(writer->arena, lines,
                 arena_printf(writer->arena, "%*s%s", indent, "", buffer_text(&writer->line)));
    writer->line.length = 0;
}

Lines plan_explain(const Plan *plan, Arena *arena)
{
    Lines lines = {0};
    Writer writer = {arena};
    write_text(&writer, plan->continuous ? "Continuous query" : "Snapshot query");
    end_line(&writer, &lines, 0);
    int indent = INDENT;
    for (const PlanNode *node = plan->root; node != NULL; node = node->input, indent += INDENT) {
        INVARIANT(node->input != NULL || node->kind < PLAN_FILTER);
        writer.columns = node->input != NULL ? node->input->columns : node->columns;
        write_operator(&writer, node);
        end_line(&writer, &lines, indent);
        const char *bound = state_bound(&writer, node);
        if (bound != NULL) {
            buffer_printf(&writer.line, "state: %s", bound);
            end_line(&writer, &lines, indent + INDENT);
        }
    }
    buffer_deinit(&writer.line);
    return lines;
}
