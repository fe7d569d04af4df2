/* The functions whose result type the planner gives. */
#include "functions/kernel.h"
#include "types/nested.h"

static bool struct_of(Row *row)
{
    const Call *call = row->call;
    return nested_build(call->result.id, row->args, call->arg_count, call->arena, &row->result,
                        row->err);
}
ROW_KERNEL(struct_of)

static bool struct_field(Row *row)
{
    row->result = nested_get(row_type(row, 0), row->args[0].bytes, (uint32_t)row->args[1].i64);
    return true;
}
ROW_KERNEL(struct_field)

static bool raise_error(Row *row)
{
    return error_set(row->err, arena_text(row->call->arena, row->args[0].bytes), "%.*s",
                     SLICE_PRINTF(row->args[1].bytes));
}
ROW_KERNEL(raise_error)

const ScalarFunction function_struct_of = {"struct_of", .kernel = struct_of_kernel};
const ScalarFunction function_struct_field = {"struct_field", .flags = FUNCTION_STRICT,
                                              .kernel = struct_field_kernel};
const ScalarFunction function_raise_error = {"raise_error", .kernel = raise_error_kernel};

/* Whatever the cast would refuse for its value is NULL. */
static bool try_cast_kernel(Call *call, Vector *out, Error *err)
{
    const ScalarFunction *cast;
    if (!cast_resolve((Type){call->args[0].type}, call->result, CAST_EXPLICIT, &cast, err))
        return false;
    if (cast == NULL)
        return map_rows(call, row_identity, 0, out, err);
    size_t arg_width = call->args[0].constant ? 0 : type_width(call->args[0].type);
    /* Row by row, since a kernel that fails leaves the rows before it unfinished. */
    for (uint32_t i = 0; i < call->count; i++) {
        if (vector_is_null(out, i))
            continue;
        Vector arg = {call->args[0].type, true, (char *)call->args[0].values + i * arg_width};
        Vector result = {out->type, false, (char *)out->values + i * type_width(out->type)};
        Call one = {&arg, 1, 1, call->result, call->context, call->arena};
        bool ok = cast->kernel(&one, &result, err);
        if (!ok && error_is(err, SQLSTATE_LIMIT_EXCEEDED)) {
            call->failed_row = i;
            return false;
        }
        if (!ok || vector_is_null(&result, 0))
            vector_set_null(out, i, call->count, call->arena);
    }
    return true;
}

const ScalarFunction function_try_cast = {"try_cast", .flags = FUNCTION_STRICT,
                                          .kernel = try_cast_kernel};
