#include "tests/formats/avro/support.h"

#include "types/type_name.h"

const RegisteredSchema *schema_of(const char *text, Arena *arena)
{
    if (text == NULL)
        return NULL;
    char *json = arena_strdup(arena, text);
    for (char *quote = json; (quote = strchr(quote, '\'')) != NULL;)
        *quote = '"';
    RegisteredSchema schema = {NO_SCHEMA_ID, SCHEMA_AVRO, slice_of(json)};
    return arena_copy(arena, &schema, sizeof schema);
}

Layout layout_of(const RegisteredSchema *schema, const char *columns, Arena *arena)
{
    Error err;
    Layout layout = {.encoding = {&avro_format, .schema = schema}};
    if (columns == NULL) {
        ColumnList list = {0};
        ASSERT_OK(avro_format.columns_of_schema(&layout, (Slice){0}, arena, &list, &err));
        layout.columns = list.items;
        layout.column_count = (int)list.count;
        return layout;
    }
    Type type;
    ASSERT_OK(type_parse(arena_printf(arena, "STRUCT<%s>", columns), &type, &err));
    layout.columns = nested_type(type.id)->parts;
    layout.column_count = nested_type(type.id)->part_count;
    return layout;
}

RowBuilder rows_for(const Layout *layout, uint32_t count, Arena *arena)
{
    size_t size = (size_t)layout->column_count;
    return builder_create(layout->columns, layout->column_count,
                          memset(arena_alloc(arena, size), true, size), count, arena);
}

RowBuilder decode_all(const Layout *layout, const RegisteredSchema *writer, const Slice *payloads,
                      uint32_t count, Arena *arena)
{
    Error err;
    WriterSchema written = {writer};
    void *decoder = avro_format.create_decoder(layout, &written, &err);
    ASSERT_OK(decoder);
    RowBuilder rows = rows_for(layout, count, arena);
    avro_format.decode(decoder, payloads, 0, count, &rows);
    avro_format.destroy_decoder(decoder);
    return rows;
}

const char *show_rows(const RowBuilder *rows)
{
    Buffer shown = {0};
    Batch all = {rows->count, rows->column_count, rows->vectors};
    for (uint16_t row = 0; row < rows->count; row++) {
        list_each (bad, &rows->bad)
            if (bad->index == row)
                buffer_printf(&shown, "!%s: %s;", bad->field ?: "", bad->cause);
        if (!rows->rejected[row]) {
            Batch one = batch_gather(&all, &row, 1, rows->arena);
            render_batch(&one, &shown);
        }
    }
    const char *text = arena_strdup(rows->arena, buffer_text(&shown));
    buffer_deinit(&shown);
    return text;
}
