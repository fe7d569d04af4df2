#include "formats/printing.h"

#include "formats/protobuf/protobuf.h"
#include "formats/schema_frame.h"
#include "types/bytes.h"
#include "types/json_value.h"
#include "types/text.h"

#define MAX_KNOWN_SCHEMAS 32

const Column printed_columns[2] = {{"key", {TYPE_VARCHAR}}, {"value", {TYPE_VARCHAR}}};

/* Reads all the fields of what one schema wrote. */
typedef struct KnownSchema {
    Slice name; /* Its frame, or its file's header. */
    HalfReader reader;
    bool *wanted; /* NULL if it has no columns to be read into. */
    Arena arena;
} KnownSchema;

struct RecordPrinter {
    const RecordLayout *layout;
    List(KnownSchema *) known;
    Buffer text;
};

/* One key or value, and what is made of it. */
typedef struct Half {
    RecordRun run; /* Of its one record. */
    bool is_key;
    Slice bytes;
    Arena *arena;
    Slice json; /* `data` is NULL until a schema has read it. */
} Half;

RecordPrinter *record_printer_create(const RecordLayout *layout)
{
    RecordPrinter *printer = NEW(RecordPrinter);
    printer->layout = layout;
    return printer;
}

static void forget_schemas(RecordPrinter *printer)
{
    list_each (known, &printer->known) {
        half_reader_deinit(&(*known)->reader);
        arena_deinit(&(*known)->arena);
        free(*known);
    }
    list_deinit(&printer->known);
}

void record_printer_destroy(RecordPrinter *printer)
{
    if (printer == NULL)
        return;
    forget_schemas(printer);
    buffer_deinit(&printer->text);
    free(printer);
}

static bool may_pass(const Error *err)
{
    return error_is(err, SQLSTATE_PENDING) || error_is_transient(err);
}

static bool find_columns(Layout layout, const WriterSchema *writer, Arena *arena, ColumnList *out)
{
    const Format *format = layout.encoding.format;
    layout.encoding.schema = writer->schema;
    return format->language == SCHEMA_PROTOBUF
               ? protobuf_columns_of_writer(&layout, writer, arena, out, &(Error){0})
               : format->columns_of_schema(&layout, writer->file_header, arena, out, &(Error){0});
}

static KnownSchema *meet(RecordPrinter *printer, Layout layout, Slice name,
                         const WriterSchema *writer)
{
    if (printer->known.count == MAX_KNOWN_SCHEMAS)
        forget_schemas(printer);
    KnownSchema *known = NEW(KnownSchema);
    ColumnList columns = {0};
    if (find_columns(layout, writer, &known->arena, &columns))
        known->wanted = memset(arena_alloc(&known->arena, columns.count + 1), true, columns.count);
    layout.columns = columns.items;
    layout.column_count = (int)columns.count;
    known->reader.layout = layout;
    known->name = arena_slice(&known->arena, name);
    list_push(&printer->known, known);
    return known;
}

/* Sets *out to NULL if the half is not in the layout's format. */
static bool find_schema(RecordPrinter *printer, const Layout *layout, const Half *half,
                        KnownSchema **out, Error *err)
{
    const Encoding *encoding = &layout->encoding;
    Slice header = half->is_key ? (Slice){0} : half->run.file_header;
    SchemaFrame frame = {.name = header};
    *out = NULL;
    bool is_described = encoding->format->language == SCHEMA_PROTOBUF && encoding->message != NULL;
    if ((header.length == 0 &&
         !schema_frame_read(layout, half->run.records, half->bytes, &frame, err)) ||
        (frame.name.length == 0 && !is_described))
        return true;
    list_each (known, &printer->known) {
        const Layout *its = &(*known)->reader.layout;
        if (its->encoding.format == encoding->format && its->is_key == layout->is_key &&
            slice_equals((*known)->name, frame.name)) {
            *out = *known;
            return true;
        }
    }
    WriterSchema writer = {.file_header = header};
    if (header.length == 0 && !schema_frame_resolve(layout, frame.name, &writer, err))
        return !may_pass(err);
    *out = meet(printer, *layout, frame.name, &writer);
    return true;
}

static Slice row_to_json(const RowBuilder *row, Buffer *text, Arena *arena)
{
    text->length = 0;
    buffer_append_byte(text, '{');
    for (int i = 0; i < row->column_count; i++) {
        if (i > 0)
            buffer_append_byte(text, ',');
        json_write_string(slice_of(row->columns[i].name), text);
        buffer_append_byte(text, ':');
        Value value = vector_get(&row->vectors[i], 0);
        value_to_json(row->columns[i].type.id, &value, &(JsonStyle){.in_record = true}, text);
    }
    buffer_append_byte(text, '}');
    return arena_slice(arena, buffer_slice(text));
}

static bool try_format(RecordPrinter *printer, const Format *format, Half *half, Error *err)
{
    const RecordLayout *record = printer->layout;
    Layout layout = {.is_key = half->is_key,
                     .encoding = half->is_key ? record->key_encoding : record->value_encoding};
    layout.encoding.format = format;
    KnownSchema *known;
    if (!find_schema(printer, &layout, half, &known, err))
        return false;
    if (known == NULL || known->wanted == NULL)
        return true;
    const Layout *found = &known->reader.layout;
    RowBuilder row =
        builder_create(found->columns, found->column_count, known->wanted, 1, half->arena);
    Slice payload = half->bytes;
    if (!half_reader_decode(&known->reader, half->run, &payload, &row, err))
        return false;
    if (!row.rejected[0])
        half->json = row_to_json(&row, &printer->text, half->arena);
    return true;
}

/* Control characters could drive the terminal. */
static bool is_text(Slice bytes)
{
    for (size_t i = 0; i < bytes.length; i++) {
        unsigned char byte = (unsigned char)bytes.data[i];
        bool is_c1 =
            byte == 0xC2 && i + 1 < bytes.length && (unsigned char)bytes.data[i + 1] < 0xA0;
        if ((byte < ' ' && byte != '\t' && byte != '\n' && byte != '\r') || byte == 0x7F || is_c1)
            return false;
    }
    return text_check_encoding(bytes, &(Error){0});
}

static Slice text_or_hex(Slice bytes, Arena *arena)
{
    if (is_text(bytes))
        return bytes;
    char *text = memcpy(arena_alloc(arena, 2 * bytes.length + 2), "0x", 2);
    return (Slice){text, (size_t)(hex_print(text + 2, bytes) - text)};
}

static bool print_half(RecordPrinter *printer, Half half, Value *out, Error *err)
{
    *out = (Value){.is_null = half.bytes.data == NULL};
    for (const Format *const *format = formats; !out->is_null && *format != NULL; format++)
        if (half.json.data == NULL && (*format)->has_schema && (*format)->enveloped == NULL &&
            !try_format(printer, *format, &half, err))
            return false;
    if (!out->is_null)
        out->bytes = half.json.data != NULL ? half.json : text_or_hex(half.bytes, half.arena);
    return true;
}

bool record_printer_decode(RecordPrinter *printer, RecordRun run, Arena *arena, Batch *out,
                           Error *err)
{
    static const bool both[] = {true, true};
    RowBuilder rows = builder_create(printed_columns, 2, both, run.count, arena);
    for (uint32_t row = 0; row < run.count; row++) {
        const Record *record = &run.records[row];
        for (int column = 0; column < 2; column++) {
            bool is_key = column == 0;
            Half half = {
                {record, 1, run.file_header}, is_key, is_key ? record->key : record->value, arena};
            Value value;
            if (!print_half(printer, half, &value, err))
                return false;
            vector_set(&rows.vectors[column], row, &value, run.count, arena);
        }
    }
    *out = builder_finish(&rows);
    return true;
}
