/* Text is UTF-8 and bytes are themselves. For the other types, PostgreSQL's binary form is Kafka's:
 * numbers are big-endian. */
#include "formats/primitive.h"

#include "types/binary.h"
#include "types/text.h"

static bool is_verbatim(TypeId type)
{
    return type == TYPE_VARCHAR || type == TYPE_VARBINARY || type == TYPE_JSON;
}

static bool check_layout(const Layout *layout, Error *err)
{
    if (layout->column_count != 1)
        return error_set(err, SQLSTATE_INVALID_TABLE_DEFINITION,
                         "format PRIMITIVE holds one column, not %d", layout->column_count);
    TypeId type = layout->columns[0].type.id;
    if (is_verbatim(type) || type == TYPE_BOOLEAN ||
        (type_is_number(type) && type != TYPE_TINYINT && type != TYPE_DECIMAL))
        return true;
    error_set(err, SQLSTATE_DATATYPE_MISMATCH, "format PRIMITIVE cannot hold type %s",
              type_infos[type].name);
    return error_hint(err, "use BOOLEAN, SMALLINT, INTEGER, BIGINT, REAL, DOUBLE, VARCHAR, "
                           "VARBINARY or JSON");
}

static void *create_decoder(const Layout *layout, const WriterSchema *writer UNUSED, Error *err)
{
    return check_layout(layout, err) ? (void *)layout : NULL;
}

static void destroy_decoder(void *decoder UNUSED)
{
}

static bool read_value(TypeId type, Slice bytes, Value *out, Error *err)
{
    *out = (Value){.bytes = bytes};
    if (is_verbatim(type))
        return type == TYPE_VARBINARY || (text_check_encoding(bytes, err) &&
                                          (type != TYPE_JSON || text_check_json(bytes, err)));
    const TypeInfo *info = &type_infos[type];
    if (bytes.length != (size_t)info->wire_size)
        return error_set(err, SQLSTATE_INVALID_BINARY, "a primitive %s has %d bytes, not %zu",
                         info->postgres_name, info->wire_size, bytes.length);
    return value_from_binary(type, bytes, NULL, out, err);
}

static void decode(void *decoder UNUSED, const Slice *payloads, uint32_t from, uint32_t to,
                   RowBuilder *rows)
{
    for (uint32_t row = from; rows->wanted[0] && row < to; row++) {
        Value value;
        Error err;
        if (payloads[row].data == NULL)
            continue;
        if (read_value(rows->columns[0].type.id, payloads[row], &value, &err))
            builder_set(rows, 0, row, value);
        else
            builder_reject(rows, row, NULL, &err);
    }
}

static const void *create_encoder(const Layout *layout, Arena *arena UNUSED, Error *err)
{
    return check_layout(layout, err) ? layout : NULL;
}

static bool encode(const void *encoder, const Vector *columns, uint32_t row, Buffer *out,
                   Error *err)
{
    const Column *column = ((const Layout *)encoder)->columns;
    Value value = vector_get(columns, row);
    if (value.is_null)
        return error_set(err, SQLSTATE_NOT_NULL_VIOLATION,
                         "null value in column \"%s\" cannot be written in format PRIMITIVE",
                         column->name);
    if (is_verbatim(column->type.id))
        buffer_append_slice(out, value.bytes);
    else
        value_to_binary(column->type.id, &value, out);
    return true;
}

const Format primitive_format = {
    .name = "PRIMITIVE",
    .create_decoder = create_decoder,
    .destroy_decoder = destroy_decoder,
    .decode = decode,
    .create_encoder = create_encoder,
    .encode = encode,
};
