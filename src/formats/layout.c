#include "formats/layout.h"

#include "formats/debezium/connect_json.h"
#include "formats/debezium/debezium.h"
#include "formats/json.h"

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
