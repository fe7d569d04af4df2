/* INSERT, UPDATE and DELETE. */
#include "sql/coerce.h"
#include "sql/relational/remote_table.h"
#include "sql/statement.h"
#include "sql/unsupported.h"

#define EXCLUDED "excluded"

static bool check_writable(Planner *planner, const Statement *statement, const Relation *sink)
{
    bool inserts = statement->kind == STATEMENT_INSERT;
    if (sink->topic != NULL && sink->schema != NULL && (inserts || sink->kind != RELATION_STREAM))
        return true;
    if (inserts)
        return planner_fail(planner, statement->name.position, SQLSTATE_WRONG_OBJECT,
                            "cannot insert into \"%s\", which is not a stream, changelog or table",
                            sink->name);
    return planner_fail(planner, statement->name.position, SQLSTATE_WRONG_OBJECT,
                        "cannot %s \"%s\", which is not a table or changelog",
                        statement->kind == STATEMENT_UPDATE ? "update" : "delete from", sink->name);
}

static Ast *make_ast(Planner *planner, Ast ast)
{
    return arena_copy(planner->arena, &ast, sizeof ast);
}

static bool is_plain_values(const Select *select)
{
    return select->values.count > 0 && select->order_by.count == 0 && select->limit == NULL &&
           select->offset == NULL && select->emit == EMIT_CLAUSE_NONE &&
           select->partition_by.count == 0;
}

static bool check_persistent_sink(Planner *planner, const Statement *insert, const Relation *sink)
{
    if (insert->conflict.action != CONFLICT_FAIL || insert->returning.count > 0) {
        refuse_feature("ON CONFLICT or RETURNING in a persistent query", insert->name.position,
                       planner->err);
        return error_hint(planner->err, "for a one-off write, end the SELECT with EMIT SNAPSHOT");
    }
    if (sink->hidden_count == 0)
        return true;
    planner_fail(planner, insert->name.position, SQLSTATE_INVALID_DEFINITION,
                 "a persistent query cannot write to table \"%s\", which has no primary key",
                 sink->name);
    return error_hint(planner->err, "for a one-off write, end the SELECT with EMIT SNAPSHOT");
}

static Plan *plan_inserted(Planner *planner, const Statement *insert, const Relation *sink,
                           bool discards)
{
    Destination destination = {sink, .named = insert->column_names.count > 0};
    if (!resolve_columns(sink, &insert->column_names, planner->arena, &destination.columns,
                         &destination.count, planner->err))
        return NULL;
    if (is_plain_values(insert->select) && !values_have_subquery(&insert->select->values)) {
        Node *values = values_plan_insert(planner, &insert->select->values, &destination);
        return values == NULL ? NULL : statement_finish(planner, values, sink->column_count);
    }
    if (is_plain_values(insert->select) &&
        (planner->outermost = values_as_query(planner, insert->select, &destination)) == NULL)
        return NULL;
    Node *result = statement_result(planner, &destination);
    int time_column;
    if (result == NULL ||
        !sink_named_time_column(sink, &sink->properties, &time_column, planner->err))
        return NULL;
    if (planner->continuous)
        return check_persistent_sink(planner, insert, sink)
                   ? sink_finish_topic(planner, result, &destination, time_column, discards)
                   : NULL;
    Node *rows = sink_fit(planner, result, &destination);
    RecordKey key;
    if (rows == NULL || !partition_sink_key(planner, result, &destination, &key))
        return NULL;
    Plan *plan =
        statement_finish(planner, statement_drop_hidden(planner, rows), sink->column_count);
    plan->sink_key = key;
    return plan;
}

const Plan *plan_insert(const PlanContext *context, const Statement *insert, const Relation *sink,
                        bool sink_discards, Error *err)
{
    const WritePlan *write = plan_modification(context, insert, sink, sink_discards, err);
    return write == NULL ? NULL : write->plan;
}

/* For each assignment, its column. */
static const int *resolve_assigned(Planner *planner, const Statement *statement,
                                   const Relation *sink)
{
    Names names = {0};
    for (size_t i = 0; i < statement->assignments.count; i++)
        list_push_in(planner->arena, &names, statement->assignments.items[i].column);
    const int *columns;
    int count;
    if (resolve_columns(sink, &names, planner->arena, &columns, &count, planner->err))
        return columns;
    return NULL;
}

static const char *range_name(const Statement *statement)
{
    return statement->alias != NULL ? statement->alias : statement->name.name;
}

static Ast *column_of(Planner *planner, const Statement *statement, const Column *column)
{
    int position = statement->name.position;
    Name qualifier = {.name = range_name(statement), .position = position};
    return make_ast(planner,
                    (Ast){AST_COLUMN, position, .text = column->name, .label = column->name,
                          .qualifier = arena_copy(planner->arena, &qualifier, sizeof qualifier)});
}

/* SELECT [DISTINCT ON (key)] the old row, the assigned values FROM the relation[, the others]. */
static Select *affected_rows(Planner *planner, const Statement *statement, const Relation *sink,
                             const int *assigned)
{
    Arena *arena = planner->arena;
    From *target = ARENA_NEW(arena, From);
    *target = (From){FROM_RELATION, statement->name, .alias.name = statement->alias};
    planner->whole_rows = target;
    Select *select = ARENA_NEW(arena, Select);
    *select = (Select){statement->position, .from = target, .where = statement->where};
    for (int i = 0; i < sink->column_count; i++)
        list_push_in(arena, &select->items,
                     ((SelectItem){column_of(planner, statement, &sink->columns[i])}));
    for (size_t i = 0; i < statement->assignments.count; i++)
        list_push_in(arena, &select->items,
                     values_assigned(planner, &sink->columns[assigned[i]],
                                     statement->assignments.items[i].value));
    if (statement->from == NULL)
        return select;
    From *join = ARENA_NEW(arena, From);
    *join = (From){FROM_JOIN,
                   {.position = statement->from->name.position},
                   .join = {AST_JOIN_INNER, target, statement->from}};
    select->from = join;
    for (int i = 0; i < sink->key_count; i++)
        list_push_in(arena, &select->distinct_on,
                     column_of(planner, statement, &sink->columns[sink->key_columns[i]]));
    if (sink->key_count == 0)
        select->limit = make_ast(planner, (Ast){AST_NUMBER, statement->position, .text = "1"});
    return select;
}

static Plan *plan_affected(Planner *planner, const Statement *statement, const Relation *sink)
{
    const int *assigned = resolve_assigned(planner, statement, sink);
    if (assigned == NULL)
        return NULL;
    planner->outermost = affected_rows(planner, statement, sink, assigned);
    Node *rows = remote_tables_check(planner, select_plan(planner, planner->outermost, NULL, NULL));
    if (rows == NULL)
        return NULL;
    int width = sink->column_count;
    Outputs outputs = node_outputs(planner, rows, width);
    for (int i = 0; i < width && statement->kind == STATEMENT_UPDATE; i++)
        outputs_add(planner, &outputs, node_column(planner, rows, i), sink->columns[i].name);
    for (size_t i = 0; i < statement->assignments.count; i++)
        outputs.items[width + assigned[i]].expr = node_column(planner, rows, width + (int)i);
    return statement_finish(planner, node_project(planner, rows, &outputs), (int)outputs.count);
}

/* The relation's full row under its own name, and if `with_proposed` again as EXCLUDED. */
static bool scope_of_rows(Planner *planner, const Statement *statement, const Relation *sink,
                          bool with_proposed, Scope *scope)
{
    int width = sink->column_count, count = width * (1 + with_proposed);
    Column *columns = ARENA_ARRAY(planner->arena, Column, count);
    for (int i = 0; i < count; i++)
        columns[i] = sink->columns[i % width];
    Node *node = node_source(planner, PLAN_VALUES, columns, count);
    node->visible_count = width - sink->hidden_count;
    Scope proposed;
    if (!scope_init(planner, scope, node, range_name(statement), &(Alias){0}, 0) ||
        !scope_init(planner, &proposed, node, EXCLUDED, &(Alias){0}, 0))
        return false;
    Range *range = &proposed.ranges.items[0];
    for (size_t i = 0; i < range->columns.count; i++)
        range->columns.items[i].column += width;
    if (with_proposed)
        list_push_in(planner->arena, &scope->ranges, *range);
    return true;
}

static bool check_conflict_target(Planner *planner, const OnConflict *conflict,
                                  const Relation *sink)
{
    if (sink->kind != RELATION_TABLE) {
        planner_fail(planner, conflict->position, SQLSTATE_WRONG_OBJECT,
                     "ON CONFLICT needs a table, which \"%s\" is not", sink->name);
        return sink->keyed &&
               error_hint(planner->err,
                          "INSERT into a changelog always replaces the row of its key");
    }
    const int *columns;
    int count, shared = 0;
    if (!resolve_columns(sink, &conflict->columns, planner->arena, &columns, &count, planner->err))
        return false;
    for (int i = 0; i < count; i++)
        for (int j = 0; j < sink->key_count; j++)
            shared += columns[i] == sink->key_columns[j];
    if (conflict->columns.count > 0
            ? shared == count && shared == sink->key_count
            : sink->hidden_count == 0 || conflict->action == CONFLICT_DO_NOTHING)
        return true;
    return planner_fail(planner, conflict->position, SQLSTATE_INVALID_COLUMN_REFERENCE,
                        "there is no primary key matching the ON CONFLICT specification");
}

static bool bind_conflict_update(Planner *planner, const Statement *insert, const Relation *sink,
                                 WritePlan *write)
{
    Scope scope;
    const int *assigned = resolve_assigned(planner, insert, sink);
    if (assigned == NULL || !scope_of_rows(planner, insert, sink, true, &scope))
        return false;
    const Expr **row = ARENA_ARRAY(planner->arena, const Expr *, sink->column_count);
    for (int i = 0; i < sink->column_count; i++)
        row[i] = node_column(planner, scope.node, i);
    Binder binder = bind_alone(planner, &scope, "ON CONFLICT");
    for (size_t i = 0; i < insert->assignments.count; i++) {
        const Ast *value = insert->assignments.items[i].value;
        int column = assigned[i];
        row[column] = bind_for_column(&binder, value, &sink->columns[column]);
        if (row[column] == NULL)
            return false;
    }
    write->conflict_row = row;
    return insert->where == NULL ||
           (write->conflict_where = bind_argument(&binder, insert->where, TYPE_BOOLEAN)) != NULL;
}

static bool bind_returned(const Binder *binder, SelectItem item, Outputs *outputs)
{
    Planner *planner = binder->planner;
    const Node *row = binder->scope->node;
    if (item.expr->kind == AST_STAR && item.expr->args.count == 0) {
        for (int i = 0; i < row->visible_count; i++)
            outputs_add(planner, outputs, node_column(planner, row, i), row->plan.columns[i].name);
        return scope_check_qualifier(planner, binder->scope, item.expr->qualifier);
    }
    const Expr *expr =
        coerce_settle(planner, bind_expression(binder, item.expr), item.expr->position);
    const char *name = item.alias != NULL ? item.alias : ast_column_name(item.expr);
    outputs_add(planner, outputs, expr, arena_strdup(planner->arena, name));
    return expr != NULL;
}

static bool bind_returning(Planner *planner, const Statement *statement, const Relation *sink,
                           WritePlan *write)
{
    Scope scope;
    if (!scope_of_rows(planner, statement, sink, false, &scope))
        return false;
    Binder binder = bind_alone(planner, &scope, "RETURNING");
    Outputs outputs = {0};
    for (size_t i = 0; i < statement->returning.count; i++) {
        SelectItem item = statement->returning.items[i];
        if (!bind_returned(&binder, item, &outputs))
            return false;
        if (outputs.count > MAX_COLUMNS)
            return planner_fail(planner, item.expr->position, SQLSTATE_TOO_MANY_COLUMNS,
                                "target lists can have at most %d entries", MAX_COLUMNS);
    }
    const PlanNode *returned = &node_project(planner, scope.node, &outputs)->plan;
    write->returning = returned->projections;
    write->returning_columns = returned->columns;
    write->returning_count = returned->column_count;
    return true;
}

const WritePlan *plan_modification(const PlanContext *context, const Statement *statement,
                                   const Relation *sink, bool sink_discards, Error *err)
{
    Planner planner;
    ConflictAction action = statement->conflict.action;
    if (!statement_begin(&planner, context, TARGET_INSERT, statement->select, err) ||
        !check_writable(&planner, statement, sink))
        return NULL;
    planner.sink = sink;
    Plan *plan = statement->kind == STATEMENT_INSERT
                     ? plan_inserted(&planner, statement, sink, sink_discards)
                     : plan_affected(&planner, statement, sink);
    WritePlan *write = ARENA_NEW(planner.arena, WritePlan);
    if (plan == NULL ||
        (action != CONFLICT_FAIL && !check_conflict_target(&planner, &statement->conflict, sink)) ||
        (action == CONFLICT_DO_UPDATE && !bind_conflict_update(&planner, statement, sink, write)) ||
        (statement->returning.count > 0 && !bind_returning(&planner, statement, sink, write)))
        return NULL;
    statement_settle_parameters(&planner, plan);
    write->plan = plan;
    return write;
}
