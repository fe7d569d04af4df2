#include "sql/relational/generator.h"

#include "base/clock.h"
#include "functions/quote.h"
#include "functions/row_sets.h"
#include "sql/coerce.h"
#include "sql/relational/logic.h"
#include "sql/unsupported.h"
#include "types/nested.h"

/* Runs only for a call that was left where no rows can be made. */
static bool refuse_kernel(Call *call, Vector *out, Error *err)
{
    for (call->failed_row = 0; call->failed_row < call->count; call->failed_row++)
        if (!vector_is_null(out, call->failed_row))
            return error_set(err, SQLSTATE_NOT_SUPPORTED,
                             "a set-returning function is not supported in this place");
    return true;
}

static const ScalarFunction unnest_function = {"unnest", .kernel = refuse_kernel};
/* (start, stop, step). For times, the step is in microseconds. */
static const ScalarFunction series_function = {"generate_series", .kernel = refuse_kernel};

bool generator_is_call(const Expr *expr)
{
    return expr->function == &unnest_function || expr->function == &series_function;
}

static const Expr *unnest_call(Planner *planner, const Arguments *args, int position)
{
    if (args->count == 1 && nested_kind(args->exprs[0]->type.id) == NESTED_ARRAY)
        return expr_compound(planner, EXPR_CALL, nested_part_type(args->exprs[0]->type.id, 0),
                             &unnest_function, args->exprs, 1);
    planner_fail(planner, position, SQLSTATE_UNDEFINED_FUNCTION,
                 "function unnest(%s) does not exist",
                 args->count == 1 ? type_infos[args->exprs[0]->type.id].postgres_name : "...");
    error_hint(planner->err, "unnest takes an array; in FROM also several, or a map");
    return NULL;
}

static const Expr *make_series(Planner *planner, const Expr *start, const Expr *stop,
                               const Expr *step)
{
    const Expr *args[] = {start, stop, step};
    if (start == NULL || stop == NULL || step == NULL)
        return NULL;
    return expr_compound(planner, EXPR_CALL, (Type){start->type.id}, &series_function,
                         arena_copy(planner->arena, args, sizeof args), LENGTH_OF(args));
}

/* Days are counted on the local clock, and shorter units in elapsed time. */
static const Expr *time_series_call(Planner *planner, const Arguments *args, TypeId type,
                                    int position)
{
    const Expr *step =
        coerce(planner, args->exprs[2], (Type){TYPE_INTERVAL}, CAST_IMPLICIT, position);
    if (step == NULL)
        return NULL;
    Interval interval = step->value.interval;
    Int128 us = (Int128)interval.days * US_PER_DAY + interval.us;
    if (step->kind != EXPR_CONSTANT || step->value.is_null || interval.months != 0 ||
        us != (int64_t)us || (type == TYPE_TIMESTAMPTZ && interval.days != 0 && interval.us != 0)) {
        refuse_feature("a series whose step is not a constant number of days or of shorter units",
                       position, planner->err);
        return NULL;
    }
    Type counted = {interval.days != 0 ? TYPE_TIMESTAMP : type};
    const Expr *series =
        make_series(planner, coerce(planner, args->exprs[0], counted, CAST_EXPLICIT, position),
                    coerce(planner, args->exprs[1], counted, CAST_EXPLICIT, position),
                    logic_bigint(planner, (int64_t)us));
    return coerce(planner, series, (Type){type}, CAST_EXPLICIT, position);
}

static const Expr *series_call(Planner *planner, const Arguments *args, int position)
{
    TypeId type = TYPE_UNKNOWN;
    for (int i = 0; i < args->count && args->exprs[i]->type.id != TYPE_INTERVAL; i++)
        type = MAX(type, args->exprs[i]->type.id);
    if (args->count == 3 &&
        (type == TYPE_DATE || type == TYPE_TIMESTAMP || type == TYPE_TIMESTAMPTZ))
        return time_series_call(planner, args, type == TYPE_DATE ? TYPE_TIMESTAMPTZ : type,
                                position);
    if (args->count < 2 || args->count > 3 || (type != TYPE_UNKNOWN && !type_is_integer(type))) {
        refuse_feature("generate_series of anything but integers or timestamps", position,
                       planner->err);
        return NULL;
    }
    Type whole = {MAX(type, TYPE_INTEGER)};
    const Expr *parts[] = {NULL, NULL, expr_constant(planner, whole, (Value){.i64 = 1})};
    for (int i = 0; i < args->count; i++)
        if ((parts[i] = coerce(planner, args->exprs[i], whole, CAST_IMPLICIT, position)) == NULL)
            return NULL;
    return make_series(planner, parts[0], parts[1], parts[2]);
}

static const Expr *unnest_of(Planner *planner, const Expr *array, int position)
{
    const Expr **args = arena_copy(planner->arena, &array, sizeof(const Expr *));
    return array == NULL ? NULL : unnest_call(planner, &(Arguments){args, .count = 1}, position);
}

static const Expr *integer(Planner *planner, int64_t number)
{
    return expr_constant(planner, (Type){TYPE_INTEGER}, (Value){.i64 = number});
}

static const Expr *subscripts_call(Planner *planner, const Arguments *args, int position)
{
    if (args->count < 2 || args->count > 3 || !type_is_nested(args->exprs[0]->type.id)) {
        planner_fail(planner, position, SQLSTATE_UNDEFINED_FUNCTION,
                     "generate_subscripts takes an array, a dimension, and whether to count down");
        return NULL;
    }
    const Expr *lower = coerce_call(planner, "array_lower", args->exprs, 2, NULL, position);
    const Expr *upper = coerce_call(planner, "array_upper", args->exprs, 2, NULL, position);
    if (args->count == 2 || lower == NULL || upper == NULL)
        return make_series(planner, lower, upper, integer(planner, 1));
    const Expr *down =
        coerce(planner, args->exprs[2], (Type){TYPE_BOOLEAN}, CAST_IMPLICIT, position);
    if (down == NULL)
        return NULL;
    const Expr *up = logic_if(planner, logic_not(planner, down), integer(planner, 1), NULL);
    return make_series(planner, logic_if(planner, down, upper, lower),
                       logic_if(planner, down, lower, upper),
                       logic_if(planner, down, integer(planner, -1), up));
}

/* Each element, as field x, with its place from 1, as field n. */
static const Expr *expand_array_call(Planner *planner, const Arguments *args, int position)
{
    const Expr *element = unnest_call(planner, args, position);
    if (element == NULL)
        return NULL;
    const Expr *count = logic_call(planner, "cardinality", element->args[0], NULL);
    const Expr *fields[] = {element,
                            make_series(planner, integer(planner, 1), count, integer(planner, 1))};
    Type type;
    if (!nested_struct_type((Column[]){{"x", element->type}, {"n", {TYPE_INTEGER}}}, 2, &type,
                            planner->err))
        return NULL;
    return expr_compound(planner, EXPR_CALL, type, &function_struct_of,
                         arena_copy(planner->arena, fields, sizeof fields), 2);
}

/* No relation is partitioned, so none has any. */
static const Expr *ancestors_call(Planner *planner, const Arguments *args, int position)
{
    if (args->count != 1) {
        planner_fail(planner, position, SQLSTATE_UNDEFINED_FUNCTION,
                     "pg_partition_ancestors takes one relation");
        return NULL;
    }
    Type relation = {TYPE_REGCLASS}, array;
    if (coerce(planner, args->exprs[0], relation, CAST_IMPLICIT, position) == NULL ||
        !nested_array_type(relation, &array, planner->err))
        return NULL;
    return unnest_of(planner, expr_null(planner, array), position);
}

static bool check_no_arguments(Planner *planner, const char *name, const Arguments *args,
                               int position)
{
    return args->count == 0 || planner_fail(planner, position, SQLSTATE_UNDEFINED_FUNCTION,
                                            "%s takes no arguments", name);
}

/* There are none. */
static const Expr *extensions_call(Planner *planner, const Arguments *args, int position)
{
    static const Column fields[] = {
        {"name", {TYPE_VARCHAR}}, {"default_version", {TYPE_VARCHAR}}, {"comment", {TYPE_VARCHAR}}};
    Type extension, array;
    if (!check_no_arguments(planner, "pg_available_extensions", args, position) ||
        !nested_struct_type(fields, LENGTH_OF(fields), &extension, planner->err) ||
        !nested_array_type(extension, &array, planner->err))
        return NULL;
    return unnest_of(planner, expr_null(planner, array), position);
}

/* The words that quote_ident() quotes, as field `word`. */
static const Expr *keywords_call(Planner *planner, const Arguments *args, int position)
{
    Type text = {TYPE_VARCHAR}, keyword;
    if (!check_no_arguments(planner, "pg_get_keywords", args, position) ||
        !nested_struct_type(&(Column){"word", text}, 1, &keyword, planner->err))
        return NULL;
    Slice inner = {reserved_words + 1, strlen(reserved_words) - 2};
    const Expr *words = logic_call(planner, "string_to_array",
                                   expr_constant(planner, text, (Value){.bytes = inner}),
                                   expr_constant(planner, text, (Value){.bytes = slice_of(" ")}));
    const Expr *word = unnest_of(planner, words, position);
    return expr_compound(planner, EXPR_CALL, keyword, &function_struct_of,
                         arena_copy(planner->arena, &word, sizeof word), 1);
}

/* The elements of the array that a function without a name in SQL gives. */
static const Expr *unnest_result(Planner *planner, const ScalarFunction *function, Type element,
                                 const Expr *const *args, int count, int position)
{
    Type array;
    for (int i = 0; i < count; i++)
        if (args[i] == NULL)
            return NULL;
    if (!nested_array_type(element, &array, planner->err))
        return NULL;
    const Expr *const *kept = arena_copy(planner->arena, args, (size_t)count * sizeof *args);
    return unnest_of(planner, expr_compound(planner, EXPR_CALL, array, function, kept, count),
                     position);
}

static const Expr *matches_call(Planner *planner, const Arguments *args, int position)
{
    if (args->count < 2 || args->count > 3) {
        planner_fail(planner, position, SQLSTATE_UNDEFINED_FUNCTION,
                     "regexp_matches takes a text, a pattern, and flags");
        return NULL;
    }
    Type text = {TYPE_VARCHAR};
    const Expr *texts[] = {NULL, NULL,
                           expr_constant(planner, text, (Value){.bytes = slice_of("")})};
    for (int i = 0; i < args->count; i++)
        texts[i] = coerce(planner, args->exprs[i], text, CAST_IMPLICIT, position);
    return unnest_result(planner, &function_regexp_matches,
                         (Type){nested_scalar_array(TYPE_VARCHAR)}, texts, LENGTH_OF(texts),
                         position);
}

typedef struct Generator {
    const char *name;
    const Expr *(*call)(Planner *planner, const Arguments *args, int position);
    const char *array_function; /* Or it gives the elements of this one's result. */
    /* Or the parts of a JSON value: their names alone, unless they have a type. */
    const ScalarFunction *json_parts;
    TypeId part_type;
} Generator;

static const Expr *json_call(Planner *planner, const Generator *generator, const Arguments *args,
                             int position)
{
    if (args->count != 1) {
        planner_fail(planner, position, SQLSTATE_UNDEFINED_FUNCTION, "%s takes one JSON value",
                     generator->name);
        return NULL;
    }
    Type text = {TYPE_VARCHAR}, part = {generator->part_type ?: TYPE_VARCHAR};
    if (generator->json_parts != &function_json_elements && generator->part_type != TYPE_UNKNOWN &&
        !nested_struct_type((Column[]){{"key", text}, {"value", part}}, 2, &part, planner->err))
        return NULL;
    const Expr *whole = coerce(planner, args->exprs[0], (Type){TYPE_JSON}, CAST_IMPLICIT, position);
    return unnest_result(planner, generator->json_parts, part, &whole, 1, position);
}

static const Generator generators[] = {
    {"unnest", unnest_call},
    {"generate_series", series_call},
    {"generate_subscripts", subscripts_call},
    {"_pg_expandarray", expand_array_call},
    {"pg_available_extensions", extensions_call},
    {"pg_get_keywords", keywords_call},
    {"pg_partition_ancestors", ancestors_call},
    {"json_array_elements", .json_parts = &function_json_elements, TYPE_JSON},
    {"json_array_elements_text", .json_parts = &function_json_elements, TYPE_VARCHAR},
    {"json_each", .json_parts = &function_json_members, TYPE_JSON},
    {"json_each_text", .json_parts = &function_json_members, TYPE_VARCHAR},
    {"json_object_keys", .json_parts = &function_json_members},
    {"jsonb_array_elements", .json_parts = &function_json_elements, TYPE_JSON},
    {"jsonb_array_elements_text", .json_parts = &function_json_elements, TYPE_VARCHAR},
    {"jsonb_each", .json_parts = &function_jsonb_members, TYPE_JSON},
    {"jsonb_each_text", .json_parts = &function_jsonb_members, TYPE_VARCHAR},
    {"jsonb_object_keys", .json_parts = &function_jsonb_members},
    {"regexp_matches", matches_call},
    {"regexp_split_to_table", .array_function = "regexp_split_to_array"},
    {"string_to_table", .array_function = "string_to_array"},
};

static const Generator *find_generator(const char *name)
{
    for (size_t i = 0; i < LENGTH_OF(generators); i++)
        if (strcmp(generators[i].name, name) == 0)
            return &generators[i];
    return NULL;
}

bool generator_is_named(const char *name)
{
    return find_generator(name) != NULL;
}

const char *generator_column_name(const char *name)
{
    const Generator *generator = find_generator(name);
    return generator != NULL && generator->json_parts == &function_json_elements ? "value" : NULL;
}

const Expr *generator_call(Planner *planner, const char *name, const Arguments *args, int position)
{
    const Generator *generator = find_generator(name);
    if (generator->call != NULL)
        return generator->call(planner, args, position);
    if (generator->json_parts != NULL)
        return json_call(planner, generator, args, position);
    return unnest_of(planner,
                     coerce_call(planner, generator->array_function, args->exprs, args->count,
                                 args->positions, position),
                     position);
}

static const Expr *as_bigint(Planner *planner, const Expr *expr)
{
    return logic_relabel(planner, expr, (Type){TYPE_BIGINT});
}

/* NULL, or not above zero, if it has no rows. */
static const Expr *count_rows(Planner *planner, const Expr *call)
{
    if (call->function == &unnest_function)
        return as_bigint(planner, logic_call(planner, "cardinality", call->args[0], NULL));
    const Expr *zero = logic_bigint(planner, 0), *step = as_bigint(planner, call->args[2]);
    const Expr *span = logic_call(planner, "-", as_bigint(planner, call->args[1]),
                                  as_bigint(planner, call->args[0]));
    const Expr *count =
        logic_call(planner, "+", logic_call(planner, "/", span, step), logic_bigint(planner, 1));
    const Expr *advances =
        logic_if(planner, logic_call(planner, ">", step, zero),
                 logic_call(planner, ">=", span, zero), logic_call(planner, "<=", span, zero));
    return logic_if(planner, logic_call(planner, "=", step, zero),
                    logic_raise(planner, zero->type, SQLSTATE_INVALID_PARAMETER_VALUE,
                                "step size cannot equal zero", span),
                    logic_if(planner, advances, count, NULL));
}

/* `place` counts from 0. */
static const Expr *value_at(Planner *planner, const Expr *call, const Expr *place)
{
    const Expr *value =
        call->function == &unnest_function
            ? logic_call(
                  planner, "subscript", call->args[0],
                  logic_call(planner, "+", place,
                             logic_bigint(planner, nested_first_subscript(call->args[0]->type.id))))
            : logic_call(planner, "+", as_bigint(planner, call->args[0]),
                         logic_call(planner, "*", place, as_bigint(planner, call->args[2])));
    return logic_relabel(planner, value, call->type);
}

/* So that an array is made once, and not once for each of its elements. */
static Node *compute_arguments(Planner *planner, Node *input, Exprs *calls)
{
    for (size_t i = 0; i < calls->count; i++) {
        Exprs args = {0};
        for (int j = 0; j < calls->items[i]->arg_count; j++)
            list_push_in(planner->arena, &args, calls->items[i]->args[j]);
        input = node_extend(planner, input, &args, "argument");
        calls->items[i] = expr_with_args(planner, calls->items[i], args.items);
    }
    return input;
}

Node *generator_lower(Planner *planner, Node *input, Outputs *outputs, bool keeps_empty,
                      const Expr **ordinality)
{
    Exprs found = {0}, calls = {0}, values = {0};
    for (size_t i = 0; i < outputs->count; i++)
        logic_collect(planner, outputs->items[i].expr, generator_is_call, &found);
    if (ordinality != NULL)
        *ordinality = logic_bigint(planner, 1);
    if (found.count == 0)
        return input;
    if (found.count > MAX_COLUMNS) {
        planner_fail(planner, 0, SQLSTATE_TOO_MANY_COLUMNS,
                     "a query can call at most %d functions that give rows", MAX_COLUMNS);
        return NULL;
    }
    for (size_t i = 0; i < found.count; i++)
        list_push_in(planner->arena, &calls, found.items[i]);
    input = compute_arguments(planner, input, &calls);
    const Expr *longest = count_rows(planner, calls.items[0]), *one = logic_bigint(planner, 1);
    for (size_t i = 1; i < calls.count; i++)
        longest = logic_call(planner, "greatest", longest, count_rows(planner, calls.items[i]));
    Node *node = node_repeat(planner, input,
                             keeps_empty ? logic_call(planner, "greatest", longest, one) : longest);

    const Expr *copy = node_column(planner, node, input->plan.column_count);
    for (size_t i = 0; i < calls.count; i++) {
        const Expr *value = value_at(planner, calls.items[i], copy);
        if (calls.count > 1 || keeps_empty)
            value = logic_if(planner,
                             logic_call(planner, "<", copy, count_rows(planner, calls.items[i])),
                             value, NULL);
        list_push_in(planner->arena, &values, value);
    }
    for (size_t i = 0; i < outputs->count; i++)
        outputs->items[i].expr = logic_substitute(planner, outputs->items[i].expr, &found, &values);
    if (ordinality != NULL)
        *ordinality =
            logic_if(planner, keeps_empty ? logic_call(planner, "<", copy, longest) : NULL,
                     logic_call(planner, "+", copy, one), NULL);
    return node;
}
