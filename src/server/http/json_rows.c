#include "server/http/json_rows.h"

#include "types/json_value.h"
#include "types/text.h"

typedef struct RowStyle {
    RowShape shape;
    JsonStyle json;
    const Column *columns;
} RowStyle;

static void put_value(const RowStyle *style, const Vector *column, uint32_t row, Buffer *text,
                      Buffer *out)
{
    Value value = vector_get(column, row);
    if (value.is_null || column->type == TYPE_VARCHAR || style->shape != ROWS_AS_TEXTS) {
        value_to_json(column->type, &value, &style->json, out);
        return;
    }
    text->length = 0;
    value_to_text(column->type, &value, style->json.zone, text);
    json_write_string(buffer_slice(text), out);
}

static bool encode(const void *context, const Batch *batch, Buffer *out, Error *err UNUSED)
{
    const RowStyle *style = context;
    bool has_names = style->shape == ROWS_AS_OBJECTS;
    Buffer text = {0};
    buffer_reserve(&text, 1);
    for (uint32_t row = 0; row < batch->count; row++) {
        buffer_append_byte(out, has_names ? '{' : '[');
        for (int i = 0; i < batch->column_count; i++) {
            if (i > 0)
                buffer_append_byte(out, ',');
            if (has_names) {
                json_write_string(slice_of(style->columns[i].name), out);
                buffer_append_byte(out, ':');
            }
            put_value(style, &batch->columns[i], row, &text, out);
        }
        buffer_append(out, has_names ? "}\n" : "]\n", 2);
    }
    buffer_deinit(&text);
    return true;
}

RowEncoder json_rows_encoder(const Description *description, RowShape shape, const TimeZone *zone,
                             Arena *arena)
{
    RowStyle style = {
        shape, {.in_record = true, .postgres = true, .zone = zone}, description->columns};
    return (RowEncoder){encode, arena_copy(arena, &style, sizeof style)};
}
