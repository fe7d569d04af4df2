/* For JSON and VARCHAR columns over nested values, and for types that hold themselves. */
#include "formats/avro/reading.h"
#include "formats/avro/scalar.h"
#include "types/json_value.h"
#include "types/text.h"

static bool print(AvroInput *in, const AvroType *type, Arena *arena, Buffer *out, Error *err);

static void start_member(bool is_first, const Slice *name, Buffer *out)
{
    if (!is_first)
        buffer_append_byte(out, ',');
    if (name != NULL) {
        json_write_string(*name, out);
        buffer_append_byte(out, ':');
    }
}

static bool print_record(AvroInput *in, const AvroType *type, Arena *arena, Buffer *out, Error *err)
{
    buffer_append_byte(out, '{');
    list_each (field, &type->fields) {
        Slice name = slice_of(field->name);
        start_member(field == type->fields.items, &name, out);
        if (!print(in, field->type, arena, out, err))
            return false;
    }
    buffer_append_byte(out, '}');
    return true;
}

static bool print_items(AvroInput *in, const AvroType *type, Arena *arena, Buffer *out, Error *err)
{
    bool is_map = type->kind == AVRO_MAP;
    buffer_append_byte(out, is_map ? '{' : '[');
    AvroItems items = {0};
    for (bool is_first = true; avro_next_item(in, &items, err); is_first = false) {
        Slice key;
        if (is_map && !(avro_read_sized(in, &key, err) && text_check_encoding(key, err)))
            return false;
        start_member(is_first, is_map ? &key : NULL, out);
        if (!print(in, type->item, arena, out, err))
            return false;
    }
    buffer_append_byte(out, is_map ? '}' : ']');
    return items.ended;
}

static bool print_entered(AvroInput *in, const AvroType *type, Arena *arena, Buffer *out,
                          Error *err)
{
    size_t branch;
    if (type->kind == AVRO_UNION)
        return avro_read_index(in, type, &branch, err) &&
               print(in, type->branches.items[branch], arena, out, err);
    if (type->item != NULL)
        return print_items(in, type, arena, out, err);
    if (type->kind == AVRO_RECORD && !avro_is_scalar(type))
        return print_record(in, type, arena, out, err);
    Value value = {.is_null = true};
    if (type->kind != AVRO_NULL && !avro_read_scalar(in, type, &type->meaning, arena, &value, err))
        return false;
    value_to_json(type->meaning.type.id, &value, &(JsonStyle){0}, out);
    return true;
}

static bool print(AvroInput *in, const AvroType *type, Arena *arena, Buffer *out, Error *err)
{
    bool printed = avro_enter(in, err) && print_entered(in, type, arena, out, err) &&
                   value_check_room(arena, out->length, err);
    in->depth--;
    return printed;
}

bool avro_read_json(AvroInput *in, const AvroType *type, Arena *arena, Slice *out, Error *err)
{
    Buffer text = {0};
    /* The check holds it to the depth that all JSON values keep to. */
    bool printed = print(in, type, arena, &text, err) && text_check_json(buffer_slice(&text), err);
    if (printed)
        *out = arena_slice(arena, buffer_slice(&text));
    buffer_deinit(&text);
    return printed;
}
