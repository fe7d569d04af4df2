#include "tests/formats/protobuf/support.h"

#include "types/type_name.h"

bool protobuf_layout(Slice descriptors, const char *columns, Arena *arena, RecordLayout *out,
                     Error *err)
{
    Encoding encoding = {&protobuf_format, .descriptors = descriptors, .message = "t.M"};
    *out = (RecordLayout){.value_encoding = encoding};
    if (columns == NULL) {
        ColumnList own;
        if (!protobuf_format.columns_of_schema(&(Layout){.encoding = encoding}, (Slice){0}, arena,
                                               &own, err))
            return false;
        out->columns = own.items;
        out->column_count = (int)own.count;
        return true;
    }
    Type row;
    if (!type_parse(arena_printf(arena, "STRUCT<%s>", columns), &row, err))
        return false;
    out->columns = nested_type(row.id)->parts;
    out->column_count = nested_type(row.id)->part_count;
    return true;
}

static const bool *all_columns(const RecordLayout *layout, Arena *arena)
{
    bool *wanted = ARENA_ARRAY(arena, bool, layout->column_count + 1);
    return memset(wanted, true, (size_t)layout->column_count);
}

const char *protobuf_read(const RecordLayout *layout, Slice payload, char filler, Arena *arena)
{
    /* On the heap, so that a sanitizer sees a read past the padding. */
    char *copy = memory_alloc(payload.length + RECORD_PADDING);
    memset(mempcpy(copy, payload.data, payload.length), filler, RECORD_PADDING);
    Record record = {.value = {copy, payload.length}};
    const char *shown =
        read_records(layout, (RecordRun){&record, 1}, all_columns(layout, arena), arena);
    free(copy);
    return shown;
}

bool protobuf_rewrite(const RecordLayout *from, const RecordLayout *to, Slice payload, Arena *arena,
                      Slice *out, Error *err)
{
    RecordReader *reader = record_reader_create(from);
    Record record = {.value = pad_bytes(payload, arena)};
    Decoded decoded;
    Buffer pack = {0};
    uint32_t failed_row;
    bool ok = record_reader_decode(reader, (RecordRun){&record, 1}, all_columns(from, arena), arena,
                                   &decoded, err);
    record_reader_destroy(reader);
    ok = ok && (decoded.bad.count == 0 ||
                error_set(err, decoded.bad.items->sqlstate, "%s", decoded.bad.items->cause));
    ok = ok && write_records(to, &decoded.batch, &pack, &failed_row, err) &&
         record_unpack(&(Cursor){buffer_slice(&pack)}, &record);
    if (ok)
        *out = arena_slice(arena, record.value);
    buffer_deinit(&pack);
    return ok;
}
