#include "formats/avro/scalar.h"
#include "formats/avro/writing.h"
#include "types/nested.h"

typedef struct Output {
    Buffer *buffer;
    size_t start; /* Of this row in it. */
    Arena scratch;
    Error *err;
} Output;

static bool write_value(const Writing *writing, Value value, Output *out);

static bool write_key(TypeId type, Value key, Output *out)
{
    if (!value_convert(type, (Type){TYPE_VARCHAR}, &key, &out->scratch, out->err))
        return false;
    avro_write_sized(key.bytes, out->buffer);
    return true;
}

static bool write_items(const Writing *writing, Slice value, Output *out)
{
    bool is_map = writing->type->kind == AVRO_MAP;
    uint32_t count = nested_count(value);
    if (count > 0)
        avro_write_long(is_map ? count / 2 : count, out->buffer);
    for (uint32_t i = 0; i < count; i++) {
        Value part = nested_get(writing->from, value, i);
        if (is_map && i % 2 == 0 ? !write_key(nested_part_type(writing->from, 0).id, part, out)
                                 : !write_value(writing->parts.items, part, out))
            return false;
        if (out->buffer->length - out->start > MAX_RECORD_SIZE) /* Defaults can be large. */
            return error_set(out->err, SQLSTATE_LIMIT_EXCEEDED,
                             "the record is larger than the limit of %zu MB",
                             MAX_RECORD_SIZE / MIB);
    }
    avro_write_long(0, out->buffer);
    return true;
}

/* The fields come from a row of `columns`, or else from a STRUCT. */
static bool write_record(const Writing *writing, const Vector *columns, uint32_t row, Slice value,
                         Output *out)
{
    list_each (field, &writing->parts) {
        if (field->kind == WRITE_DEFAULT) {
            buffer_append_slice(out->buffer, field->default_value);
            continue;
        }
        Value part = columns != NULL ? vector_get(&columns[field->slot], row)
                                     : nested_get(writing->from, value, field->slot);
        if (!write_value(field, part, out))
            return error_prefix(out->err, "field \"%s\"", field->name);
    }
    return true;
}

static bool write_members(const Writing *writing, Slice value, Output *out)
{
    int count = 0;
    list_each (member, &writing->parts) {
        Value part = nested_get(writing->from, value, member->slot);
        if (!part.is_null && count++ == 0 && !write_value(member, part, out))
            return false;
    }
    if (count > 1)
        return error_set(out->err, SQLSTATE_DATA_EXCEPTION,
                         "an Avro union holds one value, but %d fields are not NULL", count);
    return count == 1 || write_value(writing, (Value){.is_null = true}, out);
}

static bool write_value(const Writing *writing, Value value, Output *out)
{
    if (writing->is_converted &&
        !value_convert(writing->from, writing->meaning.type, &value, &out->scratch, out->err))
        return false;
    int branch = value.is_null ? writing->null_branch : writing->branch;
    if (branch >= 0)
        avro_write_long(branch, out->buffer);
    if (value.is_null)
        return branch >= 0 || error_set(out->err, SQLSTATE_NOT_NULL_VIOLATION,
                                        "the value is NULL, which the Avro schema does not allow");
    switch (writing->kind) {
    case WRITE_SCALAR:
        return avro_write_scalar(writing->type, &writing->meaning, &value, out->buffer, out->err);
    case WRITE_ITEMS:
        return write_items(writing, value.bytes, out);
    case WRITE_RECORD:
        return write_record(writing, NULL, 0, value.bytes, out);
    default:
        return write_members(writing, value.bytes, out);
    }
}

bool avro_write_row(const Writing *writing, const Vector *columns, uint32_t row, Buffer *out,
                    Error *err)
{
    Output output = {out, out->length, .err = err};
    bool written;
    if (writing->slot >= 0) {
        written = write_value(writing, vector_get(&columns[writing->slot], row), &output);
    } else {
        if (writing->branch >= 0)
            avro_write_long(writing->branch, out);
        written = write_record(writing, columns, row, (Slice){0}, &output);
    }
    arena_deinit(&output.scratch);
    return written;
}
