#include "formats/layout.h"

#include "formats/debezium/connect_json.h"
#include "formats/debezium/debezium.h"
#include "formats/json.h"
#include "types/text.h"

#define SAVED_ENCODING_VERSION 1

const Format *format_of_key(KeyFormat format)
{
    return format_find(key_format_names[format], &(Error){0});
}

Layout layout_of_value(const RecordLayout *layout, Arena *arena, const int **sources)
{
    Column *columns = ARENA_ARRAY(arena, Column, layout->column_count);
    int *numbers = ARENA_ARRAY(arena, int, layout->column_count);
    Layout value = {columns, .encoding = layout->value_encoding};
    for (int i = 0; i < layout->column_count; i++) {
        if (record_key_excludes(&layout->key, i))
            continue;
        numbers[value.column_count] = i;
        columns[value.column_count++] = layout->columns[i];
    }
    if (sources != NULL)
        *sources = numbers;
    if (value.encoding.format == NULL)
        value.encoding.format = &json_format;
    return value;
}

Layout layout_of_key(const RecordLayout *layout)
{
    Layout key = {layout->key.fields, layout->key.field_count, true,
                  .encoding = layout->key_encoding};
    if (key.encoding.format == NULL)
        key.encoding.format = format_of_key(layout->key.format);
    if (key.encoding.format == &json_format &&
        layout->value_encoding.format == &debezium_json_format)
        key.encoding.format = &connect_json_format;
    return key;
}

const char *encoding_save(const Encoding *encoding, Arena *arena)
{
    const RegisteredSchema *schema = encoding->schema;
    Buffer bytes = {0}, text = {0};
    buffer_append_byte(&bytes, SAVED_ENCODING_VERSION);
    buffer_append_sized(&bytes, encoding->descriptors);
    buffer_append_sized(&bytes, slice_of(encoding->message ?: ""));
    if (schema != NULL) {
        buffer_append_u32(&bytes, (uint32_t)schema->id);
        buffer_append_sized(&bytes, schema->text);
        list_each (reference, &schema->references)
            buffer_append_sized(&bytes, *reference);
    }
    value_to_text(TYPE_VARBINARY, &(Value){.bytes = buffer_slice(&bytes)}, NULL, &text);
    const char *saved = arena_text(arena, buffer_slice(&text));
    buffer_deinit(&bytes);
    buffer_deinit(&text);
    return saved;
}

bool encoding_load(Encoding *encoding, const char *saved, Arena *arena, Error *err)
{
    Value value;
    if (saved == NULL)
        return true;
    if (!value_from_text((Type){TYPE_VARBINARY}, slice_of(saved), NULL, arena, &value, err))
        return false;
    Cursor cursor = {value.bytes};
    uint8_t version = cursor_u8(&cursor);
    encoding->descriptors = cursor_sized(&cursor);
    Slice message = cursor_sized(&cursor);
    encoding->message = message.length > 0 ? arena_text(arena, message) : NULL;
    if (cursor.rest.length > 0) {
        RegisteredSchema *schema = ARENA_NEW(arena, RegisteredSchema);
        schema->id = (int32_t)cursor_u32(&cursor);
        schema->language = format_carrier(encoding->format)->language;
        schema->text = cursor_sized(&cursor);
        while (cursor.rest.length > 0)
            list_push_in(arena, &schema->references, cursor_sized(&cursor));
        encoding->schema = schema;
    }
    return (version == SAVED_ENCODING_VERSION && !cursor.overrun) ||
           error_set(err, SQLSTATE_DATA_CORRUPTED, "a relation's stored schema is unreadable");
}
