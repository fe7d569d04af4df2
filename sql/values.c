/* VALUES lists. */
#include "sql/coerce.h"
#include "sql/defaults.h"
#include "sql/parser.h"
#include "sql/statement.h"

#define MAX_CELLS (32 * MIB)

static bool check_shape(Planner *planner, const AstRows *rows, size_t width)
{
    int position = rows->items[0].items[0]->position;
    if (width > MAX_COLUMNS)
        return planner_fail(planner, position, SQLSTATE_TOO_MANY_COLUMNS,
                            "VALUES lists can have at most %d entries", MAX_COLUMNS);
    if (rows->count * width > MAX_CELLS)
        return planner_fail(planner, position, SQLSTATE_LIMIT_EXCEEDED,
                            "VALUES can give at most %zu values", MAX_CELLS);
    for (size_t i = 1; i < rows->count; i++)
        if (rows->items[i].count != rows->items[0].count)
            return planner_fail(planner, ast_start(rows->items[i].items[0]), SQLSTATE_SYNTAX_ERROR,
                                "VALUES lists must all be the same length");
    return true;
}

static Node *make_node(Planner *planner, const Column *columns, int width, const Expr **cells,
                       const AstRows *rows)
{
    Node *node = node_source(planner, PLAN_VALUES, columns, width);
    node->plan.values.cells = cells;
    node->plan.values.row_count = (int)rows->count;
    return node;
}

static bool bind_column(Planner *planner, const AstRows *rows, size_t index, const Expr **cells,
                        Column *column)
{
    const Binder binder = {planner, .clause = "VALUES"};
    size_t width = rows->items[0].count;
    TypeId type = TYPE_UNKNOWN;
    for (size_t row = 0; row < rows->count; row++) {
        const Ast *ast = rows->items[row].items[index];
        const Expr *cell = cells[row * width + index] = bind_expression(&binder, ast);
        if (cell == NULL || !coerce_widen(planner, &type, cell, "VALUES", ast_start(ast)))
            return false;
    }
    *column = (Column){arena_printf(planner->arena, "column%zu", index + 1),
                       {type == TYPE_UNKNOWN ? TYPE_VARCHAR : type}};
    for (size_t row = 0; row < rows->count; row++) {
        const Expr **cell = &cells[row * width + index];
        *cell = coerce(planner, *cell, column->type, CAST_IMPLICIT,
                       ast_start(rows->items[row].items[index]));
        if (*cell == NULL)
            return false;
    }
    return true;
}

Node *values_plan(Planner *planner, const AstRows *rows)
{
    size_t width = rows->items[0].count;
    if (!check_shape(planner, rows, width))
        return NULL;
    const Expr **cells = ARENA_ARRAY(planner->arena, const Expr *, rows->count *width);
    Column *columns = ARENA_ARRAY(planner->arena, Column, width);
    for (size_t i = 0; i < width; i++)
        if (!bind_column(planner, rows, i, cells, &columns[i]))
            return NULL;
    return make_node(planner, columns, (int)width, cells, rows);
}

bool destination_check_count(Planner *planner, const Destination *destination, int count,
                             int position)
{
    if (count > destination->count)
        return planner_fail(planner, position, SQLSTATE_SYNTAX_ERROR,
                            "INSERT has more expressions than target columns");
    if (count < destination->count && destination->named)
        return planner_fail(planner, position, SQLSTATE_SYNTAX_ERROR,
                            "INSERT has more target columns than expressions");
    return true;
}

/* A literal that reads the same as the column's type goes straight to a constant of it. */
static const Expr *bind_cell(Planner *planner, const Ast *ast, const Column *column)
{
    TypeId type = column->type.id;
    bool is_number =
        type == TYPE_DOUBLE || type == TYPE_DECIMAL ||
        (type_is_integer(type) && ast->kind == AST_NUMBER && !strpbrk(ast->text, ".e"));
    if (ast->kind == AST_STRING)
        return constant_from_text(planner, column->type,
                                  slice_of(arena_strdup(planner->arena, ast->text)), ast->position);
    if (ast->kind == AST_NUMBER && is_number)
        return constant_from_text(planner, column->type, slice_of(ast->text), ast->position);
    const Binder binder = {planner, .clause = "VALUES"};
    return bind_for_column(&binder, ast, column);
}

Node *values_plan_insert(Planner *planner, const AstRows *rows, const Destination *destination)
{
    const Column *columns = destination->relation->columns;
    size_t width = (size_t)destination->relation->column_count, given = rows->items[0].count;
    if (!check_shape(planner, rows, width) ||
        !destination_check_count(planner, destination, (int)given,
                                 ast_start(rows->items[0].items[given - 1])))
        return NULL;
    const Expr **defaults = ARENA_ARRAY(planner->arena, const Expr *, width);
    for (size_t i = 0; i < width; i++)
        if ((defaults[i] = default_bind(planner, destination->relation, (int)i,
                                        planner->outermost->position)) == NULL)
            return NULL;

    const Expr **cells = ARENA_ARRAY(planner->arena, const Expr *, rows->count *width);
    for (size_t row = 0; row < rows->count; row++) {
        const Expr **cell = memcpy(cells + row * width, defaults, sizeof *defaults * width);
        for (size_t i = 0; i < given; i++) {
            const Ast *ast = rows->items[row].items[i];
            int column = destination->columns[i];
            if (ast->kind != AST_DEFAULT &&
                (cell[column] = bind_cell(planner, ast, &columns[column])) == NULL)
                return NULL;
        }
    }
    return make_node(planner, columns, (int)width, cells, rows);
}

static bool has_subquery(const AstList *list)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i]->subquery != NULL || has_subquery(&list->items[i]->args))
            return true;
    return false;
}

bool values_have_subquery(const AstRows *rows)
{
    for (size_t i = 0; i < rows->count; i++)
        if (has_subquery(&rows->items[i]))
            return true;
    return false;
}

SelectItem values_assigned(Planner *planner, const Column *column, const Ast *value)
{
    Ast *assign = ARENA_NEW(planner->arena, Ast);
    *assign = (Ast){AST_ASSIGN, value->position, .text = column->name, .type = column->type};
    list_push_in(planner->arena, &assign->args, (Ast *)value);
    return (SelectItem){assign};
}

const Select *values_as_query(Planner *planner, const Select *values,
                              const Destination *destination)
{
    const AstRows *rows = &values->values;
    size_t given = rows->items[0].count;
    if (!check_shape(planner, rows, given) ||
        !destination_check_count(planner, destination, (int)given, values->position))
        return NULL;
    if (rows->count > MAX_SET_ARMS) {
        planner_fail(planner, values->position, SQLSTATE_TOO_COMPLEX,
                     "VALUES with a subquery can have at most %d rows", MAX_SET_ARMS);
        return NULL;
    }
    Select *all = ARENA_NEW(planner->arena, Select), *arm = NULL;
    *all = (Select){values->position, .set_operation = SET_UNION, .set_all = true};
    for (size_t row = 0; row < rows->count; row++) {
        arm = ARENA_NEW(planner->arena, Select);
        arm->position = values->position;
        for (size_t i = 0; i < given; i++)
            list_push_in(planner->arena, &arm->items,
                         values_assigned(planner,
                                         &destination->relation->columns[destination->columns[i]],
                                         rows->items[row].items[i]));
        list_push_in(planner->arena, &all->arms, arm);
    }
    Select *query = rows->count == 1 ? arm : all;
    query->common_tables = values->common_tables;
    return query;
}
