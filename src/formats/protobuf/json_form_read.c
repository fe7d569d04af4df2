#include "formats/protobuf/json_form.h"

#include "types/json_value.h"
#include "types/text.h"

static const JsonStyle style = {.iso8601 = true};

static bool read_leaf(Reading *reading, const ProtoField *field, const Cell *cell, bool is_name,
                      Buffer *out)
{
    TypeId held = leaf_type(field).id;
    Value value;
    if (!leaf_read(reading, field, held, cell, &value))
        return false;
    (is_name ? json_write_name : value_to_json)(held, &value, &style, out);
    return true;
}

static bool read_object(Reading *reading, const Gathered *gathered, Buffer *out)
{
    buffer_append_byte(out, '{');
    size_t start = out->length;
    list_each (field, &gathered->plan->message->fields) {
        const Cell *cell = gathered_cell(gathered, field);
        if (cell == NULL && !field->repeated)
            continue;
        buffer_append(out, ",", out->length > start);
        json_write_string(slice_of(field->name), out);
        buffer_append_byte(out, ':');
        if (!json_form_read(reading, field, false, cell, out))
            return false;
    }
    buffer_append_byte(out, '}');
    return true;
}

static bool read_message(Reading *reading, const Gathered *gathered, Buffer *out)
{
    const ProtoMessage *message = gathered->plan->message;
    const ProtoField *fields = message->fields.items;
    if (message->meaning != MEANING_WRAPPER && message->meaning != MEANING_JSON_VALUE)
        return read_object(reading, gathered, out);
    /* Both stand for the one field that is set. A Value's first is its null. */
    for (size_t i = message->meaning == MEANING_JSON_VALUE; i < message->fields.count; i++) {
        const Cell *cell = gathered_cell(gathered, &fields[i]);
        if (cell != NULL || fields[i].repeated)
            return json_form_read(reading, &fields[i], false, cell, out);
    }
    buffer_append_text(out, "null");
    return true;
}

static bool read_single(Reading *reading, const ProtoField *field, const Cell *cell, Buffer *out)
{
    if (leaf_type(field).id != TYPE_UNKNOWN)
        return read_leaf(reading, field, cell, false, out);
    Gathered gathered;
    if (!gather_message(reading, field, field->message->all_cells, cell, &gathered) ||
        !read_message(reading, &gathered, out))
        return false;
    gathered_release(reading, &gathered);
    return true;
}

static bool read_entry(Reading *reading, const ProtoField *map, const Cell *cell, Buffer *out)
{
    const ProtoField *key = map->message->fields.items, *value = key + 1;
    Gathered entry;
    if (!gather_message(reading, map, map->message->all_cells, cell, &entry) ||
        !read_leaf(reading, key, gathered_cell(&entry, key), true, out))
        return false;
    buffer_append_byte(out, ':');
    if (!read_single(reading, value, gathered_cell(&entry, value), out))
        return false;
    gathered_release(reading, &entry);
    return true;
}

bool json_form_read(Reading *reading, const ProtoField *field, bool as_element, const Cell *cell,
                    Buffer *out)
{
    if (as_element || !field->repeated)
        return read_single(reading, field, cell, out);
    bool is_map = proto_field_is_map(field);
    buffer_append_byte(out, is_map ? '{' : '[');
    size_t start = out->length;
    Elements elements = {field, cell};
    while (elements_next(reading, &elements)) {
        buffer_append(out, ",", out->length > start);
        if (!(is_map ? read_entry : read_single)(reading, field, &elements.element, out) ||
            !value_check_size(out->length, &reading->err))
            return false;
    }
    buffer_append_byte(out, is_map ? '}' : ']');
    return !elements.failed;
}
