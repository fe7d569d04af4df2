#include "tests/fuzz/samples.h"

#include "types/binary.h"
#include "types/text.h"
#include "types/type_name.h"

#define ROW_COUNT 3

static const struct {
    const char *name, *type, *texts[ROW_COUNT];
} fields[] = {
    {"id", "BIGINT", {"1", "-9223372036854775807", "1700000000123"}},
    {"ok", "BOOLEAN", {"t", "f"}},
    {"i1", "TINYINT", {"7", "-128"}},
    {"i2", "SMALLINT", {"300", "32767"}},
    {"i4", "INTEGER", {"70000", "-2147483648"}},
    {"n", "DECIMAL(12,2)", {"1.50", "-9999999999.99"}},
    {"big", "DECIMAL", {"0.000001", "12345678901234567890123456789"}},
    {"f4", "REAL", {"1.5", "NaN"}},
    {"f8", "DOUBLE", {"-2.5e-300", "Infinity"}},
    {"s", "VARCHAR", {"plain", "\"a\",\n\\\t\xc3\xa9\xf0\x9f\x98\x80\x01"}},
    {"s3", "VARCHAR(3)", {"abc", ""}},
    {"b", "VARBINARY", {"\\x00ff10", "\\x"}},
    {"d", "DATE", {"2031-03-09", "0001-01-01"}},
    {"t", "TIME", {"07:45:00", "23:59:59.999999"}},
    {"ts", "TIMESTAMP(3)", {"2031-03-09 07:45:00.125", "1950-01-01"}},
    {"tz", "TIMESTAMPTZ", {"2031-03-09 07:45:00+05:30", "9999-12-31 23:59:59.999999Z"}},
    {"iv", "INTERVAL", {"1 day 02:03:04", "5 seconds"}},
    {"u", "UUID", {"0f8fad5b-d9cb-469f-a165-70867728950e", "00000000000000000000000000000000"}},
    {"j", "JSON", {"{\"a\":[1,2.5e3,null,\"\\u00e9\"]}", "true"}},
    {"a", "ARRAY<INTEGER>", {"{1,2,3}", "{}"}},
    {"m", "MAP<VARCHAR, DOUBLE>", {"{\"x\":1.5,\"y\":2}", "{}"}},
    {"r",
     "STRUCT<x INTEGER, y ARRAY<STRUCT<z VARCHAR, w MAP<INTEGER, DATE>>>>",
     {"{\"x\":1,\"y\":[{\"z\":\"q\",\"w\":{\"5\":\"2031-03-09\"}}]}", "{\"y\":[]}"}},
};

const Sample *sample(void)
{
    static Arena arena;
    static Column columns[LENGTH_OF(fields)];
    static Vector vectors[LENGTH_OF(fields)];
    static const Sample made = {
        columns, LENGTH_OF(fields), {ROW_COUNT, LENGTH_OF(fields), vectors}};
    for (size_t i = 0; i < LENGTH_OF(fields) && columns[i].name == NULL; i++) {
        Error err;
        columns[i] = (Column){fields[i].name, .not_null = i == 0};
        MUST(type_parse(fields[i].type, &columns[i].type, &err));
        vectors[i] = vector_create(columns[i].type.id, ROW_COUNT, &arena);
        for (uint32_t row = 0; row < ROW_COUNT; row++) {
            const char *text = fields[i].texts[row];
            Value value = {.is_null = true};
            if (text != NULL)
                MUST(value_from_text(columns[i].type, slice_of(text), NULL, &arena, &value, &err));
            vector_set(&vectors[i], row, &value, ROW_COUNT, &arena);
        }
    }
    return &made;
}

void check_value(TypeId type, const Value *value, Arena *arena)
{
    Buffer text = {0}, binary = {0};
    Value again;
    Error err;
    value_to_text(type, value, NULL, &text);
    value_to_binary(type, value, &binary);
    buffer_text(&text);
    buffer_text(&binary);
    if (!text_check_encoding(buffer_slice(&text), &err) ||
        !value_from_text((Type){type}, buffer_slice(&text), NULL, arena, &again, &err) ||
        !value_from_binary(type, buffer_slice(&binary), arena, &again, &err))
        fuzz_fail("%s value %s does not read back: %s", type_infos[type].name, text.data,
                  err.message);
    buffer_deinit(&text);
    buffer_deinit(&binary);
}

Slice check_batch(const Batch *batch, Arena *arena)
{
    Buffer shown = {0};
    for (uint32_t row = 0; row < batch->count; row++) {
        for (int i = 0; i < batch->column_count; i++) {
            const Vector *column = &batch->columns[i];
            if (column->values != NULL && !vector_is_null(column, row)) {
                Value value = vector_get(column, row);
                check_value(column->type, &value, arena);
                buffer_append_byte(&shown, '=');
                value_to_text(column->type, &value, NULL, &shown);
            }
            buffer_append_byte(&shown, '|');
        }
        buffer_append_byte(&shown, '\n');
    }
    Slice text = arena_slice(arena, buffer_slice(&shown));
    buffer_deinit(&shown);
    return text;
}
