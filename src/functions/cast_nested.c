/* Casts to and from ARRAY, MAP and STRUCT. Between two of one kind, each part is cast. */
#include "functions/cast.h"
#include "functions/kernel.h"
#include "types/json_value.h"
#include "types/nested.h"

/* Fields go by name if the two structs have the same names, and else by position. */
static bool goes_by_name(TypeId from, TypeId to)
{
    const NestedType *source = nested_type(from), *target = nested_type(to);
    bool reordered = false;
    for (int i = 0; target->kind == NESTED_STRUCT && i < target->part_count; i++) {
        if (strcmp(source->parts[i].name, target->parts[i].name) == 0)
            continue;
        int found = nested_find_field(from, slice_of(target->parts[i].name));
        if (found < 0 || nested_find_field(to, slice_of(source->parts[found].name)) != i)
            return false;
        reordered = true;
    }
    return reordered;
}

static int source_part(TypeId from, TypeId to, int part, bool by_name)
{
    return by_name ? nested_find_field(from, slice_of(nested_type(to)->parts[part].name)) : part;
}

static bool have_one_shape(TypeId left, TypeId right)
{
    return type_is_nested(left) && nested_kind(left) == nested_kind(right) &&
           nested_type(left)->part_count == nested_type(right)->part_count;
}

/* A literal inside a constructor is text, so storing a value reads such parts as a cast would. */
static CastContext part_context(Type from, Type to, CastContext context)
{
    bool reads_text = from.id == TYPE_VARCHAR && to.id != TYPE_VARCHAR;
    return context == CAST_ASSIGNMENT && reads_text ? CAST_EXPLICIT : context;
}

/* How to convert one of the target's parts. */
typedef struct PartCast {
    int source;
    const ScalarFunction *function;
} PartCast;

static bool resolve_part(TypeId from, TypeId to, int part, bool by_name, CastContext context,
                         PartCast *out, Error *err)
{
    out->source = source_part(from, to, part, by_name);
    Type source = nested_type(from)->parts[out->source].type;
    Type target = nested_type(to)->parts[part].type;
    return cast_resolve(source, target, part_context(source, target, context), &out->function, err);
}

static const PartCast *row_part_casts(Row *row)
{
    TypeId from = row_type(row, 0), to = row->call->result.id;
    int count = nested_type(to)->part_count;
    PartCast *casts = row_memo(row, count * sizeof *casts);
    bool by_name = row->is_first && goes_by_name(from, to);
    for (int i = 0; row->is_first && i < count; i++) {
        if (!resolve_part(from, to, i, by_name, (CastContext)row->option, &casts[i], row->err))
            return NULL;
    }
    return casts;
}

static bool cast_parts(Row *row)
{
    const Call *call = row->call;
    const PartCast *casts = row_part_casts(row);
    if (casts == NULL)
        return false;
    TypeId from = row_type(row, 0), to = call->result.id;
    uint32_t count = nested_count(row->args[0].bytes), period = nested_type(to)->part_count;
    Value *parts = ARENA_ARRAY(call->arena, Value, count);
    for (uint32_t i = 0; i < count; i++) {
        const PartCast *cast = &casts[i % period];
        uint32_t source = i - i % period + cast->source;
        parts[i] = nested_get(from, row->args[0].bytes, source);
        if (!cast_value(cast->function, nested_part_type(from, source).id, nested_part_type(to, i),
                        call, &parts[i], row->err))
            return false;
    }
    return nested_build(to, parts, count, call->arena, &row->result, row->err);
}
ROW_KERNEL_WITH(assign_parts, cast_parts, CAST_ASSIGNMENT)
ROW_KERNEL_WITH(convert_parts, cast_parts, CAST_EXPLICIT)

bool cast_value(const ScalarFunction *cast, TypeId from, Type to, const Call *within, Value *value,
                Error *err)
{
    if (cast == NULL || value->is_null)
        return true;
    Value given = *value;
    uint8_t is_null = false;
    Call call = {&(Vector){from, true, &given}, 1, 1, to, within->context, within->arena};
    Vector result = {to.id, false, value, &is_null};
    bool ok = cast->kernel(&call, &result, err);
    value->is_null = is_null;
    return ok;
}

bool cast_nested_resolve(TypeId from, TypeId to, CastContext context, const ScalarFunction **out)
{
    static const ScalarFunction assign = CAST(assign_parts);
    /* Explicit casts differ from the others, so they must not pass for the same expression. */
    static const ScalarFunction convert = {"convert", .flags = FUNCTION_STRICT,
                                           .kernel = convert_parts_kernel};
    if (!have_one_shape(from, to))
        return false;
    bool by_name = goes_by_name(from, to), needs_work = by_name;
    for (int i = 0; i < nested_type(to)->part_count; i++) {
        PartCast cast;
        Error ignored;
        if (!resolve_part(from, to, i, by_name, context, &cast, &ignored))
            return false;
        needs_work |= cast.function != NULL;
    }
    *out = !needs_work ? NULL : context == CAST_EXPLICIT ? &convert : &assign;
    return true;
}

bool cast_nested_common_type(TypeId left, TypeId right, TypeId *out)
{
    if (!have_one_shape(left, right))
        return false;
    const NestedType *first = nested_type(left);
    Column *parts = NEW_ARRAY(Column, first->part_count);
    bool by_name = goes_by_name(right, left), ok = true;
    for (int i = 0; ok && i < first->part_count; i++) {
        Type one = first->parts[i].type;
        Type other = nested_type(right)->parts[source_part(right, left, i, by_name)].type;
        parts[i] = first->parts[i];
        parts[i].type.modified &= one.id == other.id && other.modified &&
                                  one.precision == other.precision && one.scale == other.scale;
        ok = cast_common_type(one.id, other.id, &parts[i].type.id);
    }
    Type common;
    Error ignored;
    ok = ok && nested_type_create(first->kind, parts, first->part_count, &common, &ignored);
    free(parts);
    if (ok)
        *out = common.id;
    return ok;
}
