/* Reads one value of any type. decode.c has quicker ways for the usual ones. */
#include "formats/avro/reading.h"
#include "formats/avro/scalar.h"
#include "types/text.h"
#include "types/type_name.h"

static bool read_key(AvroInput *in, Type type, RowBuilder *rows, Error *err)
{
    Value key = {0};
    return avro_read_sized(in, &key.bytes, err) && text_check_encoding(key.bytes, err) &&
           value_convert(TYPE_VARCHAR, type, &key, rows->arena, err) &&
           builder_add_part(rows, key, err);
}

static bool read_items(AvroInput *in, const Reading *reading, RowBuilder *rows, Value *out,
                       Error *err)
{
    TypeId type = reading->type.id;
    size_t first = rows->parts.count;
    AvroItems items = {0};
    while (avro_next_item(in, &items, err)) {
        Value item;
        if ((reading->kind == READ_MAP && !read_key(in, nested_part_type(type, 0), rows, err)) ||
            !avro_read(in, reading->parts.items[0], rows, &item, err) ||
            !builder_add_part(rows, item, err))
            return false;
    }
    return items.ended && builder_finish_nested(rows, type, first, out, err);
}

bool avro_read_default(const FieldReading *field, RowBuilder *rows, Value *out, Error *err)
{
    /* A copy, as the value may point into it and outlive the decoder. */
    if (!value_check_room(rows->arena, field->default_value.length, err))
        return false;
    AvroInput in = avro_input(arena_slice(rows->arena, field->default_value));
    return avro_read(&in, field->reading, rows, out, err);
}

static bool read_field(AvroInput *in, const FieldReading *field, RowBuilder *rows, size_t first,
                       Error *err)
{
    if (field->reading == NULL)
        return field->written == NULL || avro_skip(in, field->written, err);
    Value value;
    if (field->written != NULL ? !avro_read(in, field->reading, rows, &value, err)
                               : !avro_read_default(field, rows, &value, err))
        return false;
    rows->parts.items[first + field->slot] = value;
    return true;
}

static bool read_struct(AvroInput *in, const Reading *reading, RowBuilder *rows, Value *out,
                        Error *err)
{
    size_t first = rows->parts.count;
    builder_add_nulls(rows, nested_type(reading->type.id)->part_count);
    if (reading->kind == READ_MEMBER) {
        FieldReading member = {reading->written, {0}, reading->slot, reading->parts.items[0]};
        if (!read_field(in, &member, rows, first, err))
            return false;
    }
    list_each (field, &reading->fields)
        if (!read_field(in, field, rows, first, err))
            return false;
    return builder_finish_nested(rows, reading->type.id, first, out, err);
}

static bool refuse_type(const Reading *reading, Arena *arena, Error *err)
{
    const AvroType *written = reading->written;
    const char *name = avro_kind_names[written->kind];
    if (written->name != name)
        name = arena_printf(arena, "%s \"%s\"", name, written->name);
    else if (written->meaning.form != FORM_PLAIN)
        name = arena_printf(arena, "%s (%s)", name, type_to_name(written->meaning.type, arena));
    return error_set(err, SQLSTATE_DATATYPE_MISMATCH, "cannot read Avro %s as %s", name,
                     type_to_name(reading->type, arena));
}

static bool read_entered(AvroInput *in, const Reading *reading, RowBuilder *rows, Value *out,
                         Error *err)
{
    size_t branch;
    *out = (Value){.is_null = reading->kind == READ_NULL};
    switch (reading->kind) {
    case READ_NULL:
        return true;
    case READ_SCALAR:
        return avro_read_scalar(in, reading->written, &reading->meaning, rows->arena, out, err) &&
               value_convert(reading->meaning.type.id, reading->type, out, rows->arena, err);
    case READ_JSON:
        return avro_read_json(in, reading->written, rows->arena, &out->bytes, err) &&
               value_fit(reading->type, out, err);
    case READ_ARRAY:
    case READ_MAP:
        return read_items(in, reading, rows, out, err);
    case READ_STRUCT:
    case READ_MEMBER:
        return read_struct(in, reading, rows, out, err);
    case READ_UNION:
        return avro_read_index(in, reading->written, &branch, err) &&
               read_entered(in, reading->parts.items[branch], rows, out, err);
    default:
        return refuse_type(reading, rows->arena, err);
    }
}

bool avro_read(AvroInput *in, const Reading *reading, RowBuilder *rows, Value *out, Error *err)
{
    bool read = avro_enter(in, err) && read_entered(in, reading, rows, out, err);
    in->depth--;
    return read;
}
