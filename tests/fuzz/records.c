#include "tests/fuzz/records.h"

#include "formats/csv/csv.h"
#include "formats/debezium/debezium.h"
#include "formats/framing.h"
#include "formats/printing.h"
#include "formats/reader.h"
#include "formats/writer.h"

#define MOST_RECORDS 64

/* False if the options ask for a schema's columns, and it has none. */
static bool choose_layout(uint8_t options, Encoding encoding, Slice file_header, Arena *arena,
                          RecordLayout *out)
{
    static const int key_columns[] = {0};
    const Format *format = encoding.format;
    *out = (RecordLayout){sample()->columns, sample()->column_count, .in_files = options & IN_FILE,
                          .value_encoding = encoding};
    if (options & PRINTED) {
        out->columns = printed_columns;
        out->column_count = LENGTH_OF(printed_columns);
        out->printed = true;
        return true;
    }
    if ((options & OWN_COLUMNS) && format->has_schema) {
        ColumnList own = {0};
        if (!format->columns_of_schema(&(Layout){.encoding = encoding}, file_header, arena, &own,
                                       &(Error){0}))
            return false;
        out->columns = own.items;
        out->column_count = (int)own.count;
        return true;
    }
    for (const Format *const *other = formats; (options & CHANGES) && *other != NULL; other++)
        if ((*other)->enveloped == format)
            out->value_encoding.format = *other;
    out->keyed = options & (KEYED | CHANGES);
    if (out->keyed)
        out->key = (RecordKey){options & SOME_COLUMNS ? KEY_PRIMITIVE : KEY_JSON, out->columns, 1,
                               key_columns};
    return true;
}

/* The padding is not zeros, which would end a text or a number by luck. */
static Slice padded(Slice bytes, Arena *arena)
{
    char *copy = arena_alloc(arena, bytes.length + RECORD_PADDING);
    memset(copy + bytes.length, '7', RECORD_PADDING);
    return (Slice){memcpy(copy, bytes.data, bytes.length), bytes.length};
}

static RecordList unpack(const Buffer *pack, Arena *arena)
{
    RecordList records = {0};
    Record record;
    for (Cursor cursor = {arena_slice(arena, buffer_slice(pack))}; record_unpack(&cursor, &record);)
        list_push_in(arena, &records, record);
    return records;
}

static bool write_rows(const RecordLayout *layout, const Batch *batch, Arena *arena,
                       RecordList *out, Error *err)
{
    Buffer pack = {0};
    uint32_t failed_row;
    const RecordWriter *writer = record_writer_create(layout, arena, err);
    bool ok = writer != NULL &&
              record_writer_encode(writer, batch, ARENA_ARRAY(arena, int64_t, batch->count), &pack,
                                   &failed_row, err);
    *out = unpack(&pack, arena);
    buffer_deinit(&pack);
    return ok;
}

static Decoded decode(const RecordLayout *layout, RecordRun run, bool wants_all, Arena *arena)
{
    bool *wanted = ARENA_ARRAY(arena, bool, layout->column_count + 1);
    for (int i = 0; i < layout->column_count; i++)
        wanted[i] = wants_all || i % 3 == 0;
    RecordReader *reader = record_reader_create(layout);
    Decoded decoded;
    Error err;
    MUST(record_reader_decode(reader, run, wanted, arena, &decoded, &err));
    record_reader_destroy(reader);

    const uint16_t *origins = decoded.batch.origin_rows;
    size_t count = decoded.bad.count + decoded.skipped_tombstones;
    for (uint32_t row = 0; row < decoded.batch.count; row++)
        count += row == 0 || origins == NULL || origins[row] != origins[row - 1];
    /* CSV passes over empty lines. */
    if (layout->value_encoding.format == &csv_format ? count > run.count : count != run.count)
        fuzz_fail("%zu of %u records are accounted for", count, run.count);
    list_each (bad, &decoded.bad)
        INVARIANT(bad->cause[0] != '\0' && strcmp(bad->sqlstate, SQLSTATE_INTERNAL) != 0);
    return decoded;
}

/* What the writer takes of what was read must be read again. */
static void check_rewriting(const RecordLayout *layout, const Batch *batch, Arena *arena)
{
    RecordList records;
    if (!write_rows(layout, batch, arena, &records, &(Error){0}))
        return;
    list_each (record, &records) {
        if (record->key.data != NULL)
            record->key = padded(record->key, arena);
        if (record->value.data != NULL)
            record->value = padded(record->value, arena);
    }
    Decoded again =
        decode(layout, (RecordRun){records.items, (uint32_t)records.count}, true, arena);
    list_each (bad, &again.bad)
        fuzz_fail("a record that was written is bad: %s: %s", bad->field ?: "", bad->cause);
}

/* As a FILE store does. */
static bool split_file(const Encoding *encoding, Slice bytes, Arena *arena, Slice *header,
                       RecordList *out)
{
    const Framing *framing = encoding->format->framing;
    FramedFile file = {encoding->options};
    Error err;
    size_t length = 0;
    bytes = padded(bytes, arena);
    if (framing == NULL ||
        (framing->measure_header != NULL &&
         !framing->measure_header(&file, bytes, &length, &err)) ||
        length == SIZE_MAX)
        return false;
    INVARIANT(length <= bytes.length);
    file.header = *header = (Slice){bytes.data, length};
    Slice frames = {bytes.data + length, bytes.length - length};
    if (frames.length == 0 || !framing->measure(&file, frames, &length, &err))
        return false;
    INVARIANT(length <= frames.length);
    if (!framing->is_text)
        frames.length = length;
    return framing->split(&file, frames, arena, out, &err);
}

bool records_read(FuzzInput input, Encoding encoding, Arena *arena)
{
    RecordList records = {0};
    Slice header = {0};
    if ((input.options & IN_FILE) &&
        !split_file(&encoding, input_take(&input), arena, &header, &records))
        return false;
    RecordLayout layout;
    if (!choose_layout(input.options, encoding, header, arena, &layout))
        return false;
    while (!layout.in_files && input.parts.count > 0) {
        Record record = {.key = layout.keyed ? padded(input_take(&input), arena) : (Slice){0}};
        Slice value = input_take(&input);
        if (!layout.keyed || value.length > 0)
            record.value = padded(value, arena);
        list_push_in(arena, &records, record);
    }
    if (records.count == 0)
        return false;
    bool wants_all = !(input.options & SOME_COLUMNS);
    RecordRun run = {records.items, (uint32_t)MIN(records.count, MOST_RECORDS), header};
    Batch batch = decode(&layout, run, wants_all, arena).batch;
    check_batch(&batch, arena);
    if (wants_all && !layout.printed && !layout.in_files && batch.count > 0)
        check_rewriting(&layout, &batch, arena);
    return batch.count > 0;
}

static void sow_file(Seeds *seeds, const RecordLayout *layout, const RecordList *records)
{
    const Framing *framing = layout->value_encoding.format->framing;
    Layout value = layout_of_value(layout, &seeds->arena, NULL);
    Buffer bytes = {0};
    Error err;
    MUST(framing->write_header == NULL || framing->write_header(&value, &bytes, &err));
    FramedFile file = {value.encoding.options, arena_slice(&seeds->arena, buffer_slice(&bytes))};
    list_each (record, records)
        framing->write(&file, &record->value, 1, &bytes);
    seed_add(seeds, buffer_slice(&bytes));
    buffer_deinit(&bytes);
}

void records_sow(Seeds *seeds, uint8_t options, Encoding encoding)
{
    RecordLayout layout;
    RecordList records;
    Error err;
    INVARIANT(choose_layout(options & ~(PRINTED | OWN_COLUMNS), encoding, (Slice){0}, &seeds->arena,
                            &layout));
    Batch rows = sample()->rows;
    rows.weights = (const int64_t[]){1, 1, layout.keyed ? -1 : 1};
    MUST(write_rows(&layout, &rows, &seeds->arena, &records, &err));
    if (layout.in_files) {
        sow_file(seeds, &layout, &records);
        return;
    }
    list_each (record, &records) {
        if (layout.keyed)
            seed_add(seeds, record->key);
        seed_add(seeds, record->value);
    }
}

Slice records_schema(const Format *format, Arena *arena)
{
    Layout layout = {sample()->columns, sample()->column_count, .encoding = {format}};
    Slice schema;
    Error err;
    MUST(format->enveloped == NULL || envelope_layout(&layout, arena, &err));
    MUST(layout.encoding.format->schema_of_columns(&layout, "t", arena, &schema, &err));
    return schema;
}
