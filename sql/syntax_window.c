/* Constructors for OVER and WINDOW. */
#include "sql/syntax.h"

#define MAX_NAMED_WINDOWS 100

AstWindow *ast_window(Parser *parser, Token token, const char *base, AstList partition_by,
                      OrderItems order_by)
{
    AstWindow *window = ARENA_NEW(parser->arena, AstWindow);
    *window = (AstWindow){.partition_by = partition_by,
                          .order_by = order_by,
                          .start = {AST_UNBOUNDED_PRECEDING, NULL, token.position},
                          .end = {AST_CURRENT_ROW, NULL, token.position},
                          .base = base,
                          .position = token.position};
    return window;
}

AstWindow *ast_window_reference(Parser *parser, Token name)
{
    return ast_window(parser, name, name.text, (AstList){0}, (OrderItems){0});
}

void ast_frame(Parser *parser, AstWindow *window, Token unit, AstBound start, AstBound end)
{
    const char *fault =
        start.kind == AST_UNBOUNDED_FOLLOWING ? "frame start cannot be UNBOUNDED FOLLOWING"
        : end.kind == AST_UNBOUNDED_PRECEDING ? "frame end cannot be UNBOUNDED PRECEDING"
        : start.kind > end.kind               ? "frame cannot end before it starts"
                                              : NULL;
    if (fault != NULL)
        parser_fail(parser, start.position, SQLSTATE_WINDOWING_ERROR, fault);
    if (token_is(unit, "row"))
        parser_fail_syntax(parser, unit);
    window->unit = token_is(unit, "rows")    ? AST_FRAME_ROWS
                   : token_is(unit, "range") ? AST_FRAME_RANGE
                                             : AST_FRAME_GROUPS;
    window->start = start;
    window->end = end;
}

static const AstWindow *find_window(const NamedWindows *windows, const char *name)
{
    for (size_t i = 0; i < windows->count; i++)
        if (strcmp(windows->items[i].name, name) == 0)
            return windows->items[i].window;
    return NULL;
}

static void fail_window(Parser *parser, const AstWindow *window, const char *sqlstate,
                        const char *before, const char *after)
{
    parser_fail(parser, window->position, sqlstate,
                arena_printf(parser->arena, "%swindow \"%s\"%s", before, window->base, after));
}

static void inherit(Parser *parser, AstWindow *window, const NamedWindows *windows)
{
    const AstWindow *base = find_window(windows, window->base);
    if (base == NULL) {
        fail_window(parser, window, SQLSTATE_UNDEFINED_OBJECT, "", " does not exist");
        return;
    }
    bool ordered = window->order_by.count > 0, framed = window->unit != AST_FRAME_NONE;
    if (window->partition_by.count > 0)
        fail_window(parser, window, SQLSTATE_WINDOWING_ERROR,
                    "cannot override PARTITION BY clause of ", "");
    if (ordered && base->order_by.count > 0)
        fail_window(parser, window, SQLSTATE_WINDOWING_ERROR, "cannot override ORDER BY clause of ",
                    "");
    if ((ordered || framed) && base->unit != AST_FRAME_NONE)
        fail_window(parser, window, SQLSTATE_WINDOWING_ERROR, "cannot copy ",
                    " because it has a frame clause");
    window->base = NULL;
    window->borrows_partition = true;
    window->borrows_order = !ordered;
    window->partition_by = base->partition_by;
    if (!ordered)
        window->order_by = base->order_by;
    if (!framed) {
        window->unit = base->unit;
        window->start = base->start;
        window->end = base->end;
    }
}

NamedWindows ast_define_window(Parser *parser, NamedWindows windows, Token name, AstWindow *window)
{
    if (windows.count == MAX_NAMED_WINDOWS)
        parser_fail(parser, name.position, SQLSTATE_TOO_COMPLEX, "too many named windows");
    if (find_window(&windows, name.text) != NULL)
        parser_fail(parser, name.position, SQLSTATE_WINDOWING_ERROR,
                    arena_printf(parser->arena, "window \"%s\" is already defined", name.text));
    if (window->base != NULL)
        inherit(parser, window, &windows);
    list_push_in(parser->arena, &windows, ((NamedWindow){name.text, window}));
    return windows;
}

/* A window call anywhere but among the arguments is refused by the binder. */
void ast_place_windows(Parser *parser, const Select *select, const Ast *ast)
{
    if (ast->over != NULL && ast->over->base != NULL)
        inherit(parser, (AstWindow *)ast->over, &select->windows);
    for (size_t i = 0; i < ast->args.count; i++)
        ast_place_windows(parser, select, ast->args.items[i]);
}

void ast_name_windows(Parser *parser, Select *select, NamedWindows windows)
{
    select->windows = windows;
    for (size_t i = 0; i < select->items.count; i++)
        ast_place_windows(parser, select, select->items.items[i].expr);
    for (size_t i = 0; i < select->distinct_on.count; i++)
        ast_place_windows(parser, select, select->distinct_on.items[i]);
}
