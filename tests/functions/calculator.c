#include "tests/functions/calculator.h"

#include "base/clock.h"
#include "types/scan.h"
#include "types/text.h"
#include "types/type_name.h"

#define ROWS 12
#define MOST_ARGS 16

typedef struct Calculator {
    Slice rest;
    FunctionContext context;
    bool constant;
    Arena *arena;
    Error err;
} Calculator;

typedef struct Operand {
    Type type;
    Value value;
} Operand;

static bool run(Calculator *self, const ScalarFunction *function, const Operand *operands,
                int count, Operand *result)
{
    Vector args[MOST_ARGS];
    Vector out = vector_create(result->type.id, ROWS, self->arena);
    for (int i = 0; i < count; i++) {
        args[i] = vector_constant(operands[i].type.id, &operands[i].value, self->arena);
        if (!self->constant) { /* Row 0 is skipped, and would crash a step that read it. */
            args[i] = vector_flatten(&args[i], ROWS, self->arena);
            memset(args[i].values, 0x7F, type_width(args[i].type));
        }
        if (operands[i].value.is_null && function->flags & FUNCTION_STRICT) {
            result->value = (Value){.is_null = true};
            return true;
        }
    }
    vector_set_null(&out, 0, ROWS, self->arena);
    Call call = {args, count, ROWS, result->type, &self->context, self->arena};
    if (!function->kernel(&call, &out, &self->err)) {
        INVARIANT(call.failed_row == 1);
        return false;
    }
    result->value = vector_get(&out, ROWS - 1);
    return true;
}

static bool cast(Calculator *self, Operand *operand, Type to, CastContext context)
{
    const ScalarFunction *function;
    if (!cast_resolve(operand->type, to, context, &function, &self->err))
        return false;
    Operand from = *operand;
    operand->type = to;
    return function == NULL || run(self, function, &from, 1, operand);
}

static bool is_name_character(char c)
{
    return strchr("(),: '", c) == NULL;
}

static bool read_cast(Calculator *self, Operand *operand)
{
    const char *name = arena_text(self->arena, scan_while(&self->rest, is_name_character));
    int32_t modifiers[2];
    int count = 0;
    if (scan_char(&self->rest, '(')) {
        for (int64_t number; scan_digits(&self->rest, 9, &number) > 0; scan_char(&self->rest, ','))
            modifiers[count++] = (int32_t)number;
        scan_char(&self->rest, ')');
    }
    Type type;
    return type_from_name(name, modifiers, count, &type, &self->err) &&
           cast(self, operand, type, CAST_EXPLICIT);
}

static bool read_expression(Calculator *self, Operand *out);

static bool read_call(Calculator *self, const char *name, Operand *out)
{
    Operand operands[MOST_ARGS];
    TypeId types[MOST_ARGS];
    int count = 0;
    for (; !scan_char(&self->rest, ')'); count++) {
        if (!read_expression(self, &operands[count]))
            return false;
        types[count] = operands[count].type.id;
        scan_char(&self->rest, ',');
    }
    const ScalarFunction *function =
        function_resolve(name, types, count, &out->type.id, &self->err);
    for (int i = 0; function != NULL && i < count; i++) {
        if (!cast(self, &operands[i], (Type){types[i]}, CAST_IMPLICIT))
            return false;
    }
    return function != NULL && run(self, function, operands, count, out);
}

static Slice read_string(Calculator *self)
{
    char *text = arena_alloc(self->arena, self->rest.length);
    size_t length = 0;
    while (!scan_char(&self->rest, '\'') || scan_peek(self->rest) == '\'')
        text[length++] = *scan_take(&self->rest, 1).data;
    return (Slice){text, length};
}

static bool read_term(Calculator *self, Operand *out)
{
    *out = (Operand){0};
    if (scan_char(&self->rest, '\'')) {
        out->value.bytes = read_string(self);
        return true;
    }
    const char *word = arena_text(self->arena, scan_while(&self->rest, is_name_character));
    if (scan_char(&self->rest, '('))
        return read_call(self, word, out);
    out->value.is_null = strcmp(word, "null") == 0;
    out->type.id = out->value.is_null  ? TYPE_UNKNOWN
                   : strchr(word, '.') ? TYPE_DECIMAL
                                       : TYPE_INTEGER;
    return out->value.is_null ||
           value_from_text(out->type, slice_of(word), NULL, self->arena, &out->value, &self->err);
}

static bool read_expression(Calculator *self, Operand *out)
{
    scan_spaces(&self->rest);
    bool ok = read_term(self, out);
    while (ok && scan_char(&self->rest, ':') && scan_char(&self->rest, ':'))
        ok = read_cast(self, out);
    return ok;
}

static const char *calculate_once(Calculator self, TypeId *type)
{
    Operand result;
    if (!read_expression(&self, &result))
        return arena_printf(self.arena, "ERROR %s", self.err.sqlstate);
    *type = result.type.id;
    if (result.value.is_null)
        return "NULL";
    Buffer text = {0};
    value_to_text(result.type.id, &result.value, self.context.zone, &text);
    const char *copy = arena_strdup(self.arena, buffer_text(&text));
    buffer_deinit(&text);
    return copy;
}

const char *calculate(const char *expression, TypeId *type, Arena *arena)
{
    Calculator self = {
        .rest = slice_of(expression),
        .context = {20454 * US_PER_DAY, NULL, "admin", "millrace", "public"}, /* 2026-01-01 */
        .arena = arena,
    };
    Slice after = self.rest;
    const char *zone = arena_text(arena, scan_while(&after, is_name_character));
    if (scan_char(&after, ':') && scan_char(&after, ' ')) {
        INVARIANT(time_zone_find(zone, &self.context.zone, &self.err));
        self.rest = after;
    }
    const char *by_column = calculate_once(self, type);
    self.constant = true;
    const char *by_constant = calculate_once(self, type);
    return strcmp(by_column, by_constant) == 0
               ? by_column
               : arena_printf(arena, "%s, but %s with constants", by_column, by_constant);
}
