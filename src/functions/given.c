/* The functions whose result type the planner gives. */
#include "base/stint.h"
#include "functions/array.h"
#include "functions/cast.h"
#include "types/struct_columns.h"

ROW_KERNEL(row_from_arguments)

/* The field's number is a constant. */
static bool struct_field_kernel(Call *call, Vector *out, UNUSED Error *err)
{
    Vector structs = vector_flatten(&call->args[0], call->count, call->arena);
    uint32_t field = (uint32_t)vector_get(&call->args[1], 0).i64;
    structs_to_column(structs.values, call->count, field, call->arena, out);
    return true;
}

static bool raise_error(Row *row)
{
    return error_set(row->err, arena_text(row->call->arena, row->args[0].bytes), "%.*s",
                     SLICE_PRINTF(row->args[1].bytes));
}
ROW_KERNEL(raise_error)

const ScalarFunction function_struct_of = {"struct_of", .kernel = row_from_arguments_kernel};
const ScalarFunction function_struct_field = {"struct_field", .flags = FUNCTION_STRICT,
                                              .kernel = struct_field_kernel};
const ScalarFunction function_raise_error = {"raise_error", .kernel = raise_error_kernel};

/* Whatever the cast would refuse for its value is NULL. */
static bool try_cast(Row *row)
{
    const ScalarFunction **cast = row_memo(row, sizeof(const ScalarFunction *));
    Type from = {row_type(row, 0)}, to = row->call->result;
    if (row->is_first && !cast_resolve(from, to, CAST_EXPLICIT, cast, row->err))
        return false;
    row->result = row->args[0];
    return cast_value(*cast, from.id, to, row->call, &row->result, row->err) ||
           (!error_is(row->err, SQLSTATE_LIMIT_EXCEEDED) && !stint_is_stopped() && row_null(row));
}
ROW_KERNEL(try_cast)

const ScalarFunction function_try_cast = {"try_cast", .flags = FUNCTION_STRICT,
                                          .kernel = try_cast_kernel};
