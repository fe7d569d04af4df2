/* SIMILAR TO, whose constant pattern becomes a regular expression. */
#include "base/buffer.h"
#include "sql/bind_parts.h"
#include "sql/coerce.h"
#include "sql/unsupported.h"

/* Gives the place of the "]" that ends the class which opens at `at`, or the pattern's length. */
static size_t copy_class(Buffer *out, Slice pattern, size_t at, int escape)
{
    size_t first = at + 1 + (at + 1 < pattern.length && pattern.data[at + 1] == '^');
    bool in_name = false; /* [:alpha:] */
    for (size_t i = at; i < pattern.length; i++) {
        char byte = pattern.data[i];
        if (byte == escape && i + 1 < pattern.length) {
            buffer_printf(out, "\\%c", pattern.data[++i]);
            continue;
        }
        if (byte == '\\')
            buffer_append_byte(out, '\\');
        buffer_append_byte(out, byte);
        if (byte == ']' && i > first && !in_name)
            return i;
        if (byte == ']' || (byte == ':' && i > first && pattern.data[i - 1] == '['))
            in_name = byte == ':';
    }
    return pattern.length;
}

/* An escaped double quote matches nothing: it only divides the pattern into parts. */
static void append_escaped(Buffer *out, char byte)
{
    if (byte == '"')
        buffer_append_text(out, ")(?:");
    else
        buffer_printf(out, "\\%c", byte);
}

static Slice translate(Slice pattern, int escape, Arena *arena)
{
    Buffer out = {0};
    buffer_append_text(&out, "^(?:");
    for (size_t i = 0; i < pattern.length; i++) {
        char byte = pattern.data[i];
        if (byte == escape && i + 1 < pattern.length)
            append_escaped(&out, pattern.data[++i]);
        else if (byte == '[')
            i = copy_class(&out, pattern, i, escape);
        else if (byte == '%' || byte == '_')
            buffer_append_text(&out, byte == '%' ? "[\\s\\S]*" : "[\\s\\S]");
        else if (byte == '(')
            buffer_append_text(&out, "(?:");
        else if (byte != escape)
            buffer_printf(&out, "%s%c", strchr("\\.^$", byte) != NULL ? "\\" : "", byte);
    }
    buffer_append_text(&out, ")$");
    Slice regex = slice_of(arena_text(arena, buffer_slice(&out)));
    buffer_deinit(&out);
    return regex;
}

const Expr *bind_similar(const Binder *binder, const Ast *ast, Arguments *args)
{
    Planner *planner = binder->planner;
    Type text = {TYPE_VARCHAR};
    Value given[] = {{.is_null = true}, {.bytes = slice_of("\\")}};
    for (int i = 1; i < args->count; i++) {
        const Expr *arg = coerce(planner, args->exprs[i], text, CAST_IMPLICIT, args->positions[i]);
        if (arg != NULL && arg->kind != EXPR_CONSTANT)
            refuse_feature("SIMILAR TO with a pattern that is not a literal", args->positions[i],
                           planner->err);
        if (arg == NULL || arg->kind != EXPR_CONSTANT)
            return NULL;
        given[i - 1] = arg->value;
    }
    Value regex = {.is_null = given[0].is_null || given[1].is_null};
    Slice escape = given[1].bytes;
    if (!regex.is_null && escape.length > 1) {
        planner_fail(planner, args->positions[2], SQLSTATE_INVALID_ESCAPE,
                     "the escape string must be empty or one ASCII character");
        return NULL;
    }
    if (!regex.is_null)
        regex.bytes =
            translate(given[0].bytes, escape.length > 0 ? escape.data[0] : 0, planner->arena);
    const Expr *pair[] = {args->exprs[0], expr_constant(planner, text, regex)};
    return coerce_call(planner, "~", pair, 2, args->positions, ast->position);
}
