#include "sql/relational/walk.h"

static void walk_list(const Walker *walker, const AstList *list)
{
    for (size_t i = 0; i < list->count; i++)
        walk_expr(walker, list->items[i]);
}

static void walk_order(const Walker *walker, const OrderItems *order)
{
    for (size_t i = 0; i < order->count; i++)
        walk_expr(walker, order->items[i].expr);
}

/* A named window is walked once, where it is defined: nested ones would multiply otherwise. */
static void walk_window(const Walker *walker, const AstWindow *window)
{
    if (!window->borrows_partition)
        walk_list(walker, &window->partition_by);
    if (!window->borrows_order)
        walk_order(walker, &window->order_by);
}

void walk_expr(const Walker *walker, const Ast *ast)
{
    if (ast == NULL)
        return;
    if (walker->visit_expr != NULL)
        walker->visit_expr(walker->context, ast);
    walk_list(walker, &ast->args);
    walk_expr(walker, ast->filter);
    walk_order(walker, &ast->order_by);
    if (ast->over != NULL)
        walk_window(walker, ast->over);
    if (ast->subquery != NULL)
        walk_select(walker, ast->subquery);
}

static void walk_from(const Walker *walker, const From *from)
{
    if (from == NULL)
        return;
    if (walker->visit_from != NULL)
        walker->visit_from(walker->context, from);
    if (from->kind == FROM_SUBQUERY)
        walk_select(walker, from->subquery);
    walk_list(walker, &from->args);
    walk_from(walker, from->input);
    list_each (input, &from->link.inputs)
        walk_from(walker, *input);
    walk_from(walker, from->join.left);
    walk_from(walker, from->join.right);
    walk_expr(walker, from->join.on);
}

void walk_select(const Walker *walker, const Select *select)
{
    for (size_t i = 0; i < select->common_tables.count; i++)
        walk_select(walker, select->common_tables.items[i].select);
    for (size_t i = 0; i < select->arms.count; i++)
        walk_select(walker, select->arms.items[i]);
    for (size_t i = 0; i < select->values.count; i++)
        walk_list(walker, &select->values.items[i]);
    for (size_t i = 0; i < select->items.count; i++)
        walk_expr(walker, select->items.items[i].expr);
    walk_list(walker, &select->distinct_on);
    walk_from(walker, select->from);
    walk_expr(walker, select->where);
    walk_list(walker, &select->group_by);
    walk_expr(walker, select->having);
    list_each (named, &select->windows)
        walk_window(walker, named->window);
    walk_order(walker, &select->order_by);
}

static void note_subquery(void *found, const Ast *ast)
{
    *(bool *)found |= ast->subquery != NULL;
}

bool walk_finds_subquery(const Ast *ast)
{
    bool found = false;
    walk_expr(&(Walker){note_subquery, .context = &found}, ast);
    return found;
}
