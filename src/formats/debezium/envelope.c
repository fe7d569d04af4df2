/* A new or changed row is written as a create, since its old values are not at hand, and a delete
 * has only the key's columns in `before`. */
#include "formats/debezium/debezium.h"

#include "formats/avro/avro.h"
#include "formats/debezium/connect_json.h"
#include "types/datetime.h"

static const PropertySpec debezium_properties[] = {
    {DECIMAL_MODE_PROPERTY, PROPERTY_CHOICE, .choices = connect_decimal_modes,
     .summary = "What a string stands for in a DECIMAL column, if records carry no schema."},
    {TIME_UNIT_PROPERTY, PROPERTY_CHOICE, .choices = connect_time_units,
     .summary = "What a number counts in a TIME or TIMESTAMP column, if records carry no schema."},
    {"debezium.unavailable.value.placeholder",
     .summary = "What the connector sends for a value that it does not have."},
    {0},
};

const Format debezium_json_format = {
    .name = "DEBEZIUM-JSON",
    .properties = debezium_properties,
    .enveloped = &connect_json_format,
};

const Format debezium_avro_format = {
    .name = "DEBEZIUM-AVRO",
    .properties = debezium_properties,
    .enveloped = &avro_format,
};

enum {
    FIELD_BEFORE,
    FIELD_AFTER,
    FIELD_OP,
    FIELD_TS_MS,
    FIELD_COUNT
};

bool envelope_layout(Layout *layout, Arena *arena, Error *err)
{
    Column *fields = ARENA_ARRAY(arena, Column, layout->column_count);
    for (int i = 0; i < layout->column_count; i++)
        fields[i] = (Column){layout->columns[i].name, layout->columns[i].type};
    Type row;
    if (!nested_struct_type(fields, layout->column_count, &row, err))
        return false;
    const Column columns[] = {
        [FIELD_BEFORE] = {"before", row},
        [FIELD_AFTER] = {"after", row},
        [FIELD_OP] = {"op", {TYPE_VARCHAR}, true},
        [FIELD_TS_MS] = {"ts_ms", {TYPE_BIGINT}},
    };
    layout->columns = arena_copy(arena, columns, sizeof columns);
    layout->column_count = FIELD_COUNT;
    layout->encoding.format = layout->encoding.format->enveloped;
    return true;
}

const Vector *envelope_columns(const Layout *envelope, const RecordKey *key, const Batch *batch,
                               const int64_t *timestamps_us, Arena *arena, uint32_t *failed_row,
                               Error *err)
{
    Vector *columns = ARENA_ARRAY(arena, Vector, FIELD_COUNT);
    for (int i = 0; i < FIELD_COUNT; i++)
        columns[i] = vector_create(envelope->columns[i].type.id, batch->count, arena);
    TypeId type = columns[FIELD_AFTER].type;
    int width = nested_type(type)->part_count;
    Value *fields = ARENA_ARRAY(arena, Value, width);
    for (uint32_t row = 0; row < batch->count; row++) {
        bool deletes = batch_weight(batch, row) < 0;
        for (int i = 0; i < width; i++)
            fields[i] = deletes ? (Value){.is_null = true} : vector_get(&batch->columns[i], row);
        for (int i = 0; deletes && i < key->field_count; i++)
            fields[key->columns[i]] = vector_get(&batch->columns[key->columns[i]], row);
        Value image;
        if (!nested_build(type, fields, (size_t)width, arena, &image, err)) {
            *failed_row = row;
            break;
        }
        vector_set(&columns[deletes ? FIELD_BEFORE : FIELD_AFTER], row, &image, batch->count,
                   arena);
        vector_set_null(&columns[deletes ? FIELD_AFTER : FIELD_BEFORE], row, batch->count, arena);
        ((Slice *)columns[FIELD_OP].values)[row] = slice_of(deletes ? "d" : "c");
        ((int64_t *)columns[FIELD_TS_MS].values)[row] = floor_divide(timestamps_us[row], US_PER_MS);
    }
    return columns;
}
