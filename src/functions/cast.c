/* Casts, by PostgreSQL's matrix. Each kernel converts, and then applies the target's modifier. */
#include "functions/cast.h"

#include "functions/inquiry.h"
#include "functions/moment.h"
#include "types/decimal.h"
#include "types/json_value.h"
#include "types/nested.h"
#include "types/object_id.h"
#include "types/text.h"
#include "types/utf8.h"

#include <float.h>
#include <math.h>

static inline bool fit_value(Row *row)
{
    row->result = row->args[0];
    row->result.is_null = false; /* map_typed() leaves it unset. */
    return value_fit(row->call->result, &row->result, row->err);
}

static inline bool fit_decimal(Row *row)
{
    Decimal number = row->args[0].decimal;
    return decimal_fits(number, row->call->result) ? row_decimal(row, number) : fit_value(row);
}

/* `unfitted` may be `out` itself. */
static bool fit_vector(Call *call, const Vector *unfitted, Vector *out, Error *err)
{
    Call fitting = *call;
    fitting.args = unfitted;
    fitting.arg_count = 1;
    bool ok = call->result.id == TYPE_DECIMAL
                  ? map_typed(&fitting, UNARY(DECIMAL, DECIMAL), fit_decimal, 0, out, err)
                  : map_rows(&fitting, fit_value, 0, out, err);
    call->failed_row = fitting.failed_row;
    return ok;
}
KERNEL(fit, fit_vector(call, call->args, out, err))

static bool apply_modifier(Call *call, Vector *out, Error *err)
{
    return !call->result.modified || fit_vector(call, out, out, err);
}

#define TYPED_CAST(step, shape) \
    KERNEL(step, map_typed(call, shape, step, 0, out, err) && apply_modifier(call, out, err))
#define ROW_CAST(step) \
    KERNEL(step, map_rows(call, step, 0, out, err) && apply_modifier(call, out, err))

static bool fit_integer(Row *row, bool valid, int64_t number)
{
    TypeId type = row->call->result.id;
    row->result.i64 = number;
    return (valid && integer_fits(type, number)) || value_out_of_range(type, row->err);
}

static bool narrow_integer(Row *row)
{
    return fit_integer(row, true, row->args[0].i64);
}
TYPED_CAST(narrow_integer, UNARY(I64, I64))

static bool decimal_to_integer(Row *row)
{
    Decimal whole;
    bool valid = decimal_round(row->args[0].decimal, 0, ROUND_HALF_AWAY, &whole);
    return fit_integer(row, valid && decimal_is_small(whole), (int64_t)whole.coefficient);
}
TYPED_CAST(decimal_to_integer, UNARY(DECIMAL, I64))

static bool float_to_integer(Row *row)
{
    double whole = rint(row->args[0].f64);
    bool valid = whole >= -0x1p63 && whole < 0x1p63;
    return fit_integer(row, valid, valid ? (int64_t)whole : 0);
}
TYPED_CAST(float_to_integer, UNARY(F64, I64))

static bool integer_to_decimal(Row *row)
{
    return row_decimal(row, (Decimal){row->args[0].i64, 0});
}
TYPED_CAST(integer_to_decimal, UNARY(I64, DECIMAL))

static bool float_to_decimal(Row *row)
{
    if (!isfinite(row->args[0].f64))
        return error_set(row->err, SQLSTATE_NOT_SUPPORTED, "a DECIMAL cannot be NaN or infinite");
    int digits = row_type(row, 0) == TYPE_REAL ? FLT_DIG : DBL_DIG;
    return decimal_from_double(row->args[0].f64, digits, &row->result.decimal) ||
           value_out_of_range(TYPE_DECIMAL, row->err);
}
ROW_CAST(float_to_decimal)

static bool integer_to_float(Row *row)
{
    int64_t number = row->args[0].i64;
    return row_double(row, row->call->result.id == TYPE_REAL ? (float)number : (double)number);
}
TYPED_CAST(integer_to_float, UNARY(I64, F64))

static bool widen_decimal(Row *row)
{
    return row_double(row, decimal_to_double(row->args[0].decimal));
}
TYPED_CAST(widen_decimal, UNARY(DECIMAL, F64))

/* Through text, since going through a double would round twice. */
static bool decimal_to_real(Row *row)
{
    char text[NUMBER_TEXT_SIZE];
    Slice printed = {text, decimal_print(text, row->args[0].decimal) - text};
    return real_parse(printed, &row->result.f64) == NUMBER_OK ||
           value_out_of_range(TYPE_REAL, row->err);
}
ROW_CAST(decimal_to_real)

static bool double_to_real(Row *row)
{
    double number = row->args[0].f64;
    float rounded = (float)number;
    if ((isinf(rounded) && !isinf(number)) || (rounded == 0 && number != 0))
        return value_out_of_range(TYPE_REAL, row->err);
    return row_double(row, rounded);
}
TYPED_CAST(double_to_real, UNARY(F64, F64))

static bool boolean_to_integer(Row *row)
{
    return row_integer(row, row->args[0].boolean);
}
TYPED_CAST(boolean_to_integer, UNARY(BOOL, I64))

static bool integer_to_boolean(Row *row)
{
    return row_boolean(row, row->args[0].i64 != 0);
}
TYPED_CAST(integer_to_boolean, UNARY(I64, BOOL))

static bool to_date(Row *row)
{
    row->result.i64 = floor_divide(row_local_time(row, 0), US_PER_DAY);
    return date_in_range(row->result.i64) || value_out_of_range(TYPE_DATE, row->err);
}
TYPED_CAST(to_date, UNARY(I64, I64))

static bool to_timestamp(Row *row)
{
    return row_local_result(row, row_local_time(row, 0));
}
TYPED_CAST(to_timestamp, UNARY(I64, I64))

static bool to_time(Row *row)
{
    int64_t us =
        row_type(row, 0) == TYPE_INTERVAL ? row->args[0].interval.us : row_local_time(row, 0);
    return row_integer(row, floor_modulo(us, US_PER_DAY));
}
ROW_CAST(to_time)

static bool time_to_interval(Row *row)
{
    row->result.interval = (Interval){.us = row->args[0].i64};
    return true;
}
ROW_CAST(time_to_interval)

static bool from_text(Row *row)
{
    const Call *call = row->call;
    return value_from_text(call->result, row->args[0].bytes, call->context->zone, call->arena,
                           &row->result, row->err);
}
ROW_KERNEL(from_text)

static bool to_string(Row *row)
{
    if (row_type(row, 0) == row->call->result.id || row_type(row, 0) == TYPE_UNKNOWN)
        return row_identity(row);
    return row_append_argument(row, 0, true) && row_text(row);
}
ROW_CAST(to_string)

/* An explicit cast cuts a string that an assignment would refuse. */
static bool cut_string(Row *row)
{
    if (!to_string(row))
        return false;
    Type type = row->call->result;
    Slice whole = row->result.bytes;
    if (type.id == TYPE_VARCHAR)
        return row_bytes(row, utf8_prefix(whole, type.precision));
    return row_bytes(row, (Slice){whole.data, MIN(whole.length, (size_t)type.precision)});
}
ROW_KERNEL(cut_string)

static bool from_json(Row *row)
{
    Token token = json_token(row->args[0].bytes);
    if (token.kind == TOKEN_NULL)
        return row_null(row);
    Type type = row->call->result;
    /* Records refuse a fraction where a cast rounds it. */
    if (type_is_integer(type.id) && token.kind == TOKEN_NUMBER) {
        Value number;
        Row rounding = {row->call, &number, .err = row->err};
        return value_from_json((Type){TYPE_DECIMAL}, &token, row->call->arena, &number, row->err) &&
               decimal_to_integer(&rounding) && row_integer(row, rounding.result.i64);
    }
    return value_from_json(type, &token, row->call->arena, &row->result, row->err);
}
ROW_KERNEL(from_json)

static bool nested_to_json(Row *row)
{
    value_to_json(row_type(row, 0), &row->args[0], &(JsonStyle){0}, &row->text);
    /* JSON within may have become too deep to be read again. */
    return (!type_holds_json(row_type(row, 0)) ||
            text_check_json(buffer_slice(&row->text), row->err)) &&
           row_text(row);
}
ROW_KERNEL(nested_to_json)

static bool integer_to_oid(Row *row)
{
    row->result.i64 = row->args[0].i64;
    return object_id_from_integer(&row->result.i64) || value_out_of_range(TYPE_OID, row->err);
}
ROW_KERNEL(integer_to_oid)

static bool object_to_integer(Row *row)
{
    int64_t oid = object_id_number(row->args[0].bytes);
    return row->call->result.id == TYPE_OID ? row_integer(row, oid) : fit_integer(row, true, oid);
}
ROW_KERNEL(object_to_integer)

INQUIRY_KERNEL(name_object, NAME_OBJECT)
INQUIRY_KERNEL(find_object, FIND_OBJECT)

#define LOOK_UP(step)                                                                        \
    {                                                                                        \
        .name = "cast", .flags = FUNCTION_STRICT | FUNCTION_CATALOG, .kernel = step##_kernel \
    }
#define NESTED (1U << TYPE_COUNT)
#define ONLY(type) (1U << TYPE_##type)
#define INTEGERS (ONLY(TINYINT) | ONLY(SMALLINT) | ONLY(INTEGER) | ONLY(BIGINT))
#define FLOATS (ONLY(REAL) | ONLY(DOUBLE))
#define TIMESTAMPS (ONLY(TIMESTAMP) | ONLY(TIMESTAMPTZ))
#define OBJECTS \
    (ONLY(REGCLASS) | ONLY(REGNAMESPACE) | ONLY(REGPROC) | ONLY(REGROLE) | ONLY(REGTYPE))
#define EVERY_TYPE (~ONLY(UNKNOWN))

typedef struct Cast {
    unsigned from, to; /* Sets of types. */
    CastContext context;
    ScalarFunction function;
} Cast;

/* The first row that fits applies. */
static const Cast casts[] = {
    {INTEGERS, INTEGERS, CAST_ASSIGNMENT, CAST(narrow_integer)},
    {INTEGERS, ONLY(DECIMAL), CAST_IMPLICIT, CAST(integer_to_decimal)},
    {INTEGERS, FLOATS, CAST_IMPLICIT, CAST(integer_to_float)},
    {INTEGERS, ONLY(BOOLEAN), CAST_EXPLICIT, CAST(integer_to_boolean)},
    {ONLY(BOOLEAN), INTEGERS, CAST_EXPLICIT, CAST(boolean_to_integer)},
    {ONLY(DECIMAL), INTEGERS, CAST_ASSIGNMENT, CAST(decimal_to_integer)},
    {ONLY(DECIMAL), ONLY(REAL), CAST_IMPLICIT, CAST(decimal_to_real)},
    {ONLY(DECIMAL), ONLY(DOUBLE), CAST_IMPLICIT, CAST(widen_decimal)},
    {FLOATS, INTEGERS, CAST_ASSIGNMENT, CAST(float_to_integer)},
    {FLOATS, ONLY(DECIMAL), CAST_ASSIGNMENT, CAST(float_to_decimal)},
    {ONLY(DOUBLE), ONLY(REAL), CAST_ASSIGNMENT, CAST(double_to_real)},
    {ONLY(DATE) | ONLY(TIMESTAMP), TIMESTAMPS, CAST_IMPLICIT, CAST(to_timestamp)},
    {ONLY(TIMESTAMPTZ), ONLY(TIMESTAMP), CAST_ASSIGNMENT, CAST(to_timestamp)},
    {TIMESTAMPS, ONLY(DATE), CAST_ASSIGNMENT, CAST(to_date)},
    {TIMESTAMPS | ONLY(INTERVAL), ONLY(TIME), CAST_ASSIGNMENT, CAST(to_time)},
    {ONLY(TIME), ONLY(INTERVAL), CAST_IMPLICIT, CAST(time_to_interval)},
    {INTEGERS, ONLY(OID), CAST_IMPLICIT, CAST(integer_to_oid)},
    {ONLY(OID), INTEGERS, CAST_ASSIGNMENT, CAST(narrow_integer)},
    {OBJECTS, ONLY(OID), CAST_IMPLICIT, CAST(object_to_integer)},
    {OBJECTS, INTEGERS, CAST_ASSIGNMENT, CAST(object_to_integer)},
    {INTEGERS | ONLY(OID), OBJECTS, CAST_IMPLICIT, LOOK_UP(name_object)},
    {ONLY(VARCHAR), ONLY(REGCLASS), CAST_IMPLICIT, LOOK_UP(find_object)},
    {ONLY(VARCHAR), OBJECTS, CAST_EXPLICIT, LOOK_UP(find_object)},
    {ONLY(UNKNOWN), EVERY_TYPE, CAST_IMPLICIT, CAST(from_text)},
    {ONLY(VARCHAR), EVERY_TYPE, CAST_EXPLICIT, CAST(from_text)},
    {EVERY_TYPE, ONLY(VARCHAR), CAST_ASSIGNMENT, CAST(to_string)},
    {ONLY(JSON), NESTED, CAST_ASSIGNMENT, CAST(from_json)},
    {ONLY(JSON), ONLY(BOOLEAN) | INTEGERS | ONLY(DECIMAL) | FLOATS, CAST_EXPLICIT, CAST(from_json)},
    {NESTED, ONLY(JSON), CAST_ASSIGNMENT, CAST(nested_to_json)},
};

static const Cast modifier_only = {.context = CAST_IMPLICIT, .function = CAST(fit)};
static const ScalarFunction cutting = CAST(cut_string);

static const Cast *find_cast(TypeId from, TypeId to)
{
    if (from == to || (type_is_integer(from) && type_is_integer(to) && from < to) ||
        (from == TYPE_REAL && to == TYPE_DOUBLE) || (from == TYPE_CHAR && to == TYPE_VARCHAR))
        return &modifier_only;
    for (size_t i = 0; i < LENGTH_OF(casts); i++) {
        if (casts[i].from & 1U << MIN(from, TYPE_COUNT) && casts[i].to & 1U << MIN(to, TYPE_COUNT))
            return &casts[i];
    }
    return NULL;
}

bool cast_is_implicit(TypeId from, TypeId to)
{
    const ScalarFunction *function;
    if (from != to && cast_nested_resolve(from, to, CAST_IMPLICIT, &function))
        return true;
    const Cast *cast = find_cast(from, to);
    return cast != NULL && cast->context == CAST_IMPLICIT;
}

bool cast_resolve(Type from, Type to, CastContext context, const ScalarFunction **out, Error *err)
{
    if (from.id != to.id && cast_nested_resolve(from.id, to.id, context, out))
        return true;
    const Cast *cast = find_cast(from.id, to.id);
    const char *from_name = type_infos[from.id].postgres_name;
    const char *to_name = type_infos[to.id].postgres_name;
    if (cast == NULL)
        return error_set(err, SQLSTATE_CANNOT_COERCE, "cannot cast type %s to %s", from_name,
                         to_name);
    if (cast->context > context) {
        error_set(err, SQLSTATE_DATATYPE_MISMATCH, "cannot use type %s as %s without a cast",
                  from_name, to_name);
        return error_hint(err, "write CAST(... AS %s)", type_infos[to.id].name);
    }
    bool fits =
        !to.modified || (from.modified && from.precision == to.precision && from.scale == to.scale);
    bool is_string = to.id == TYPE_VARCHAR || (to.id == TYPE_VARBINARY && from.id == to.id);
    if (cast == &modifier_only && fits)
        *out = NULL;
    else
        *out = context == CAST_EXPLICIT && to.modified && is_string ? &cutting : &cast->function;
    return true;
}

bool cast_common_type(TypeId left, TypeId right, TypeId *out)
{
    if (left != right && type_is_nested(left) && type_is_nested(right))
        return cast_nested_common_type(left, right, out);
    bool widens = cast_is_implicit(left, right);
    if (!widens && !cast_is_implicit(right, left))
        return false;
    *out = widens ? right : left;
    /* Ids compare without their names being looked up. */
    if (type_names_object(*out) && type_physical(widens ? left : right) == PHYSICAL_I64)
        *out = TYPE_OID;
    return true;
}
