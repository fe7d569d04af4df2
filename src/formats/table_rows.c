#include "formats/table_rows.h"

#include "formats/copy.h"

#define HEADING_VERSION 1

static const CopyFormat copy_text = {.delimiter = '\t', .null_text = "\\N"};

static const void *create_encoder(const Layout *layout, Arena *arena UNUSED, Error *err UNUSED)
{
    return layout;
}

static bool encode(const void *encoder, const Vector *columns, uint32_t row, Buffer *out,
                   Error *err UNUSED)
{
    Batch batch = {.column_count = ((const Layout *)encoder)->column_count, .columns = columns};
    copy_write_row(&copy_text, &batch, row, NULL, out);
    return true;
}

const Format table_rows_format = {"TABLE", .create_encoder = create_encoder, .encode = encode};

static void write_names(const Column *columns, int count, Buffer *out)
{
    buffer_append_u32(out, (uint32_t)count);
    for (int i = 0; i < count; i++)
        buffer_append_sized(out, slice_of(columns[i].name));
}

Slice table_heading_pack(const RecordLayout *layout, Arena *arena)
{
    Buffer heading = {0}, packed = {0};
    buffer_append_byte(&heading, HEADING_VERSION);
    buffer_append_byte(&heading, layout->keyed);
    write_names(layout->columns, layout->column_count, &heading);
    write_names(layout->key.fields, layout->key.field_count, &heading);
    record_pack(&(Record){.headers = buffer_slice(&heading)}, &packed);
    Slice result = arena_slice(arena, buffer_slice(&packed));
    buffer_deinit(&heading);
    buffer_deinit(&packed);
    return result;
}

static ColumnNames read_names(Cursor *cursor, Arena *arena)
{
    ColumnNames names = {0};
    for (uint32_t count = cursor_u32(cursor); names.count < count && !cursor->overrun;)
        list_push_in(arena, &names, arena_text(arena, cursor_sized(cursor)));
    return names;
}

bool table_heading_read(const Record *record, Arena *arena, TableHeading *out, Error *err)
{
    Cursor cursor = {record->headers};
    uint8_t version = cursor_u8(&cursor);
    out->keyed = cursor_u8(&cursor);
    out->columns = read_names(&cursor, arena);
    out->key = read_names(&cursor, arena);
    return (version == HEADING_VERSION && !cursor.overrun) ||
           error_set(err, SQLSTATE_DATA_CORRUPTED, "the rows for a table are unreadable");
}

static char unescaped(char letter)
{
    static const char letters[] = "btnvfr";
    const char *found = strchr(letters, letter);
    return found != NULL ? (char)('\b' + (found - letters)) : letter;
}

bool table_row_next_field(Slice *line, Buffer *out)
{
    const char *at = line->data, *end = at + line->length;
    bool is_null = slice_starts_with(*line, slice_of(copy_text.null_text));
    if (is_null)
        at += strlen(copy_text.null_text);
    while (at < end && *at != '\t' && *at != '\n') {
        bool is_escape = *at == '\\' && at + 1 < end;
        buffer_append_byte(out, is_escape ? unescaped(at[1]) : *at);
        at += 1 + is_escape;
    }
    at += at < end;
    *line = (Slice){at, (size_t)(end - at)};
    return !is_null;
}
