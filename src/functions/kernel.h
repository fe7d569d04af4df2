/* The two loops that turn a step, which computes one row, into a kernel. Both own NULLs and
 * constants, and never run a step on a row that is to be left alone. */
#pragma once

#include "base/buffer.h"
#include "functions/scalar.h"
#include "types/text.h"

typedef struct Row {
    const Call *call;
    const Value *args;
    Value result;
    int option; /* Tells apart the kernels that share a step. */
    Error *err;
    /* The rest is only for steps under map_rows(). */
    Buffer text; /* Empty on entry; see row_append(). */
    void *memo;
    bool is_first;
} Row;

/* Sets row->result, or else row->err. */
typedef bool (*RowStep)(Row *row);

/* Any arguments, at a few nanoseconds a row. The step may return NULL. */
bool map_rows(Call *call, RowStep step, int option, Vector *out, Error *err);
/* For a function that is the same throughout each bin of its first argument, a time. A batch often
 * lies in one bin, and then this leaves the call one row, and makes its result constant. */
void call_fold_bin(Call *call, int64_t bin_us, Vector *out);

static ALWAYS_INLINE void load_value(Physical physical, const void *values, uint32_t at, Value *out)
{
    if (physical == PHYSICAL_BOOL)
        out->boolean = ((const uint8_t *)values)[at];
    else if (physical == PHYSICAL_I64)
        out->i64 = ((const int64_t *)values)[at];
    else if (physical == PHYSICAL_F64)
        out->f64 = ((const double *)values)[at];
    else if (physical == PHYSICAL_BYTES)
        out->bytes = ((const Slice *)values)[at];
    else if (physical == PHYSICAL_DECIMAL)
        out->decimal = ((const Decimal *)values)[at];
    else
        out->interval = ((const Interval *)values)[at];
}

/* Reading in one load what a step has just stored in two stalls the processor. The empty assembly
 * keeps the compiler from joining the loads. */
static ALWAYS_INLINE Slice slice_by_field(const Slice *slice)
{
    size_t length = slice->length;
    __asm__("" : "+r"(length));
    return (Slice){slice->data, length};
}

static ALWAYS_INLINE void store_value(Physical physical, void *values, uint32_t at,
                                      const Value *value)
{
    if (physical == PHYSICAL_BOOL)
        ((uint8_t *)values)[at] = value->boolean;
    else if (physical == PHYSICAL_I64)
        ((int64_t *)values)[at] = value->i64;
    else if (physical == PHYSICAL_F64)
        ((double *)values)[at] = value->f64;
    else if (physical == PHYSICAL_BYTES)
        ((Slice *)values)[at] = slice_by_field(&value->bytes);
    else if (physical == PHYSICAL_DECIMAL) /* By field, or gcc takes it through the stack. */
        ((Decimal *)values)[at] = (Decimal){value->decimal.coefficient, value->decimal.scale};
    else
        ((Interval *)values)[at] = value->interval;
}

typedef struct Shape {
    int arity; /* 1 or 2. */
    Physical left, right, result;
} Shape;

/* For hot, strict functions: with a constant shape and step, this compiles to a plain loop. */
static ALWAYS_INLINE bool map_typed(Call *call, Shape shape, RowStep step, int option, Vector *out,
                                    Error *err)
{
    const Vector left = call->args[0], right = call->args[shape.arity - 1], result = *out;
    const uint32_t left_mask = left.constant ? 0 : UINT32_MAX;
    const uint32_t right_mask = right.constant ? 0 : UINT32_MAX;
    uint16_t rows[BATCH_ROWS];
    for (uint32_t n = 0, count = rows_without(result.nulls, call->count, rows); n < count; n++) {
        uint32_t i = rows[n];
        Value args[2];
        load_value(shape.left, left.values, i & left_mask, &args[0]);
        load_value(shape.right, right.values, i & right_mask, &args[1]);
        Row row = {.call = call, .args = args, .option = option, .err = err};
        if (UNLIKELY(!step(&row))) {
            call->failed_row = i;
            return false;
        }
        store_value(shape.result, result.values, i, &row.result);
    }
    return true;
}

#define UNARY(arg, result) ((Shape){1, PHYSICAL_##arg, PHYSICAL_##arg, PHYSICAL_##result})
#define BINARY(left, right, result) \
    ((Shape){2, PHYSICAL_##left, PHYSICAL_##right, PHYSICAL_##result})

/* Each of these defines `<name>_kernel`; the short forms name it after its step. */
#define KERNEL(name, expression)                                   \
    static bool name##_kernel(Call *call, Vector *out, Error *err) \
    {                                                              \
        return expression;                                         \
    }
#define TYPED_KERNEL_WITH(name, shape, step, option) \
    KERNEL(name, map_typed(call, shape, step, option, out, err))
#define TYPED_KERNEL(step, shape) TYPED_KERNEL_WITH(step, shape, step, 0)
#define ROW_KERNEL_WITH(name, step, option) KERNEL(name, map_rows(call, step, option, out, err))
#define ROW_KERNEL(step) ROW_KERNEL_WITH(step, step, 0)

/* Steps end with these, which return true. */

static inline bool row_boolean(Row *row, bool result)
{
    row->result.boolean = result;
    return true;
}

static inline bool row_integer(Row *row, int64_t result)
{
    row->result.i64 = result;
    return true;
}

static inline bool row_double(Row *row, double result)
{
    row->result.f64 = result;
    return true;
}

static inline bool row_decimal(Row *row, Decimal result)
{
    row->result.decimal = result;
    return true;
}

static inline bool row_bytes(Row *row, Slice result)
{
    row->result.bytes = result;
    return true;
}

static inline bool row_null(Row *row)
{
    row->result.is_null = true;
    return true;
}

/* Returns the first argument. */
static inline bool row_identity(Row *row)
{
    row->result = row->args[0];
    return true;
}

static inline TypeId row_type(const Row *row, int arg)
{
    return row->call->args[arg].type;
}

/* Whether what the step derived from this argument for the last row has to be derived again. */
static inline bool row_changed(const Row *row, int arg)
{
    return row->is_first || (arg < row->call->arg_count && !row->call->args[arg].constant);
}

/* Memory that lasts from row to row of a call. It starts zeroed. */
static inline void *row_memo(Row *row, size_t size)
{
    if (row->memo == NULL)
        row->memo = arena_zeroed(row->call->arena, size);
    return row->memo;
}

/* Makes the result `size` bytes for the step to fill, unless that is over a limit. */
MUST_CHECK char *row_allocate(Row *row, size_t size);
/* Makes the result a copy. */
MUST_CHECK bool row_copy(Row *row, Slice bytes);
/* Adds to row->text, unless that would pass the limit on a value. */
MUST_CHECK static inline bool row_append(Row *row, Slice bytes)
{
    if (!value_check_size(row->text.length + bytes.length, row->err))
        return false;
    buffer_append_slice(&row->text, bytes);
    return true;
}
/* The same for the text form of a value that is not NULL. */
MUST_CHECK bool row_append_value(Row *row, TypeId type, const Value *value);
/* Adds an argument's text form to row->text; a boolean is spelt out if `as_cast`. */
MUST_CHECK bool row_append_argument(Row *row, int arg, bool as_cast);

/* Makes the result a copy of row->text. */
MUST_CHECK static inline bool row_text(Row *row)
{
    return row_copy(row, buffer_slice(&row->text));
}
