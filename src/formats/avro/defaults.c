/* A default is kept as Avro's own bytes, so reading and writing one need no code of their own. */
#include "formats/avro/wire.h"
#include "types/number.h"
#include "types/utf8.h"

static bool encode(const AvroType *type, const json_t *value, int depth, int64_t *budget,
                   Buffer *out);

static Slice text_of(const json_t *string)
{
    return (Slice){json_string_value(string), json_string_length(string)};
}

/* Each character stands for one byte. */
static bool encode_bytes(const AvroType *type, Slice text, Buffer *out)
{
    size_t length = utf8_length(text);
    if (type->kind == AVRO_BYTES)
        avro_write_long((int64_t)length, out);
    for (size_t i = 0; i < text.length; i += utf8_size(text.data[i])) {
        uint8_t first = (uint8_t)text.data[i];
        if (first > 0xC3)
            return false;
        buffer_append_byte(out,
                           (char)(first < 0x80 ? first : first << 6 | (text.data[i + 1] & 63)));
    }
    return type->kind == AVRO_BYTES || length == type->size;
}

static bool encode_text(const AvroType *type, Slice text, int64_t *budget, Buffer *out)
{
    *budget -= (int64_t)(text.length + type->symbols.count);
    if (type->kind == AVRO_STRING) {
        avro_write_sized(text, out);
        return true;
    }
    if (type->kind != AVRO_ENUM)
        return encode_bytes(type, text, out);
    int symbol = avro_name_find(&type->symbols, text.data);
    avro_write_long(symbol, out);
    return symbol >= 0;
}

/* JSON has no way to write NaN or infinity but as a string. */
static bool encode_float(const AvroType *type, const json_t *value, Buffer *out)
{
    double number = json_number_value(value);
    bool valid = json_is_number(value) ||
                 (json_is_string(value) && double_parse(text_of(value), &number) == NUMBER_OK);
    avro_write_float(type->kind, number, out);
    return valid;
}

static bool encode_record(const AvroType *type, const json_t *value, int depth, int64_t *budget,
                          Buffer *out)
{
    /* A record that is still being parsed has not all its fields yet. */
    if (!json_is_object(value) || !type->is_complete)
        return false;
    list_each (field, &type->fields) {
        const json_t *member = json_object_get(value, field->name);
        if (member != NULL ? !encode(field->type, member, depth, budget, out)
                           : field->default_value.data == NULL ||
                                 (*budget -= (int64_t)field->default_value.length + 1) < 0)
            return false;
        if (member == NULL)
            buffer_append_slice(out, field->default_value);
    }
    return true;
}

static bool encode_collection(const AvroType *type, const json_t *value, int depth, int64_t *budget,
                              Buffer *out)
{
    if (json_typeof(value) != (type->kind == AVRO_ARRAY ? JSON_ARRAY : JSON_OBJECT))
        return false;
    size_t count = json_array_size(value) + json_object_size(value);
    if (count > 0)
        avro_write_long((int64_t)count, out);
    for (size_t i = 0; i < json_array_size(value); i++)
        if (!encode(type->item, json_array_get(value, i), depth, budget, out))
            return false;
    for (void *at = json_object_iter((json_t *)value); at != NULL;
         at = json_object_iter_next((json_t *)value, at)) {
        avro_write_sized(slice_of(json_object_iter_key(at)), out);
        if (!encode(type->item, json_object_iter_value(at), depth, budget, out))
            return false;
    }
    avro_write_long(0, out);
    return true;
}

/* The first branch that takes the value. */
static bool encode_union(const AvroType *type, const json_t *value, int depth, int64_t *budget,
                         Buffer *out)
{
    for (size_t i = 0, start = out->length; i<type->branches.count && * budget> 0; i++) {
        avro_write_long((int64_t)i, out);
        if (encode(type->branches.items[i], value, depth, budget, out))
            return true;
        out->length = start;
    }
    return false;
}

static bool encode(const AvroType *type, const json_t *value, int depth, int64_t *budget,
                   Buffer *out)
{
    if (--*budget < 0 || ++depth > AVRO_MAX_DEPTH)
        return false;
    switch (type->kind) {
    case AVRO_NULL:
        return json_is_null(value);
    case AVRO_BOOLEAN:
        buffer_append_byte(out, json_is_true(value) ? 1 : 0);
        return json_is_boolean(value);
    case AVRO_INT:
    case AVRO_LONG:
        avro_write_long(json_integer_value(value), out);
        return json_is_integer(value) &&
               (type->kind == AVRO_LONG || integer_fits(TYPE_INTEGER, json_integer_value(value)));
    case AVRO_FLOAT:
    case AVRO_DOUBLE:
        return encode_float(type, value, out);
    case AVRO_RECORD:
        return encode_record(type, value, depth, budget, out);
    case AVRO_ARRAY:
    case AVRO_MAP:
        return encode_collection(type, value, depth, budget, out);
    case AVRO_UNION:
        return encode_union(type, value, depth, budget, out);
    default:
        return json_is_string(value) && encode_text(type, text_of(value), budget, out);
    }
}

bool avro_default_encode(const AvroType *type, const json_t *value, int64_t *budget, Buffer *out)
{
    return encode(type, value, 0, budget, out);
}
