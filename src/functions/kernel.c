#include "functions/kernel.h"

#include "base/stint.h"
#include "types/datetime.h"

#define UNCHECKED_ROWS 16

static ALWAYS_INLINE void load_argument(const Vector *vector, uint32_t at, Value *out)
{
    out->is_null = vector->nulls != NULL && vector->nulls[at];
    if (!out->is_null)
        load_value(type_physical(vector->type), vector->values, at, out);
}

bool map_rows(Call *call, RowStep step, int option, Vector *out, Error *err)
{
    Value *args = ARENA_ARRAY(call->arena, Value, call->arg_count);
    int varying = 0; /* Arguments from here on are constant. */
    for (int arg = 0; arg < call->arg_count; arg++) {
        if (call->args[arg].constant)
            load_argument(&call->args[arg], 0, &args[arg]);
        else
            varying = arg + 1;
    }
    Physical physical = type_physical(call->result.id);
    Row row = {.call = call, .args = args, .option = option, .err = err, .is_first = true};
    bool ok = true;
    size_t checked_size = 0;
    uint16_t rows[BATCH_ROWS];
    uint32_t count = rows_without(out->nulls, call->count, rows);
    for (uint32_t n = 0; n < count && ok; n++) {
        uint32_t i = rows[n];
        for (int arg = 0; arg < varying; arg++) {
            if (!call->args[arg].constant)
                load_argument(&call->args[arg], i, &args[arg]);
        }
        row.result.is_null = false;
        row.text.length = 0;
        ok = (n % UNCHECKED_ROWS != 0 && call->arena->size == checked_size) ||
             stint_check_holding(checked_size = call->arena->size, err);
        ok = ok && step(&row);
        row.is_first = false;
        if (!ok)
            call->failed_row = i;
        else if (row.result.is_null)
            vector_set_null(out, i, call->count, call->arena);
        else
            store_value(physical, out->values, i, &row.result);
    }
    buffer_deinit(&row.text);
    return ok;
}

char *row_allocate(Row *row, size_t size)
{
    if (!value_check_room(row->call->arena, size, row->err))
        return NULL;
    char *room = arena_alloc(row->call->arena, size);
    row->result.bytes = (Slice){room, size};
    return room;
}

bool row_copy(Row *row, Slice bytes)
{
    char *room = row_allocate(row, bytes.length);
    if (room != NULL && bytes.length > 0)
        memcpy(room, bytes.data, bytes.length);
    return room != NULL;
}

bool row_append_value(Row *row, TypeId type, const Value *value)
{
    size_t size = type_physical(type) == PHYSICAL_BYTES ? value->bytes.length : 0;
    if (!value_check_size(row->text.length + (type == TYPE_VARBINARY ? 2 * size : size), row->err))
        return false;
    value_to_text(type, value, row->call->context->zone, &row->text);
    return true;
}

bool row_append_argument(Row *row, int arg, bool as_cast)
{
    const Value *value = &row->args[arg];
    if (row_type(row, arg) == TYPE_BOOLEAN && as_cast)
        return row_append(row, slice_of(value->boolean ? "true" : "false"));
    return row_append_value(row, row_type(row, arg), value);
}

void call_fold_bin(Call *call, int64_t bin_us, Vector *out)
{
    bool others_vary = false;
    for (int i = 1; i < call->arg_count; i++)
        others_vary |= !call->args[i].constant;
    if (others_vary || call->count < 2 || out->nulls != NULL || bin_us <= 0)
        return;
    const int64_t *times = call->args[0].values;
    uint64_t start_us = (uint64_t)times[0] - (uint64_t)floor_modulo(times[0], bin_us);
    for (uint32_t row = call->count; row-- > 0;)
        if ((uint64_t)times[row] - start_us >= (uint64_t)bin_us)
            return;
    call->count = 1;
    out->constant = true;
}
