#include "formats/csv/csv.h"

#include "formats/convert.h"
#include "formats/copy_advice.h"
#include "formats/copy_header.h"
#include "types/datetime.h"
#include "types/decimal.h"
#include "types/excerpt.h"
#include "types/number.h"
#include "types/scan.h"
#include "types/text.h"

static const PropertySpec properties[] = {
    {"csv.delimiter", .summary = "The character between fields."},
    {"csv.quote", .summary = "The character around a field."},
    {"csv.null", .summary = "The unquoted text that stands for NULL."},
    {"csv.header", PROPERTY_BOOLEAN, .summary = "Whether each file begins with the fields' names."},
    {CSV_SKIP_EMPTY_PROPERTY, PROPERTY_BOOLEAN,
     .summary = "Whether a line of only delimiters is skipped, rather than a row of NULLs."},
    {0},
};

static bool read_character(const Properties *options, const char *name, char *out, Error *err)
{
    const char *text = properties_text(options, name, NULL);
    if (text == NULL)
        return true;
    text = strcmp(text, "\\t") == 0 ? "\t" : text;
    *out = *text;
    return (strlen(text) == 1 && *text != '\n' && *text != '\r') ||
           error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                     "property \"%s\" must be one ASCII character, and not a line break", name);
}

bool csv_dialect(const Properties *options, CopyFormat *out, Error *err)
{
    *out = (CopyFormat){.csv = true, .in_records = true, .delimiter = ',', .quote = '"'};
    out->header = properties_boolean(options, "csv.header", true);
    out->null_text = properties_text(options, "csv.null", "");
    if (!read_character(options, "csv.delimiter", &out->delimiter, err) ||
        !read_character(options, "csv.quote", &out->quote, err))
        return false;
    out->escape = out->quote;
    const char special[] = {out->delimiter, out->quote, '\n', '\r', '\0'};
    return (out->delimiter != out->quote && strpbrk(out->null_text, special) == NULL) ||
           error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                     "'csv.delimiter', 'csv.quote' and 'csv.null' cannot share a character");
}

typedef struct Codec {
    const Layout *layout;
    CopyFormat dialect;
    bool skips_empty;
    /* The rest is a decoder's. */
    Slice header;
    size_t field_count;
    int *field_of; /* For each column; -1 if the header lacks it. */
    CopyFields fields;
} Codec;

static bool codec_init(Codec *codec, const Layout *layout, Error *err)
{
    const Properties *options = &layout->encoding.options;
    *codec = (Codec){layout, .field_count = (size_t)layout->column_count};
    codec->skips_empty = properties_boolean(options, CSV_SKIP_EMPTY_PROPERTY, false);
    return csv_dialect(options, &codec->dialect, err);
}

/* A bad record has no hint, so the advice joins the cause. */
static bool fold_hint(Error *err)
{
    Error given = *err;
    return given.hint[0] != '\0' &&
           error_set(err, given.sqlstate, "%s; %s", given.message, given.hint);
}

static bool check_text(Slice text, Error *err)
{
    if (text_check_encoding(text, err))
        return true;
    copy_advise_encoding(text, err);
    return false;
}

static bool refuse_header(const Codec *codec, Error *err)
{
    error_set(err, SQLSTATE_BAD_COPY_FORMAT, "the file's first line names no column: %s",
              excerpt_of(codec->header).text);
    if (!copy_advise_delimiter(&codec->dialect, codec->header, 2, err))
        error_hint(err, "remove any title above the header, or set 'csv.header' = false");
    return false;
}

static bool read_header(Codec *codec, Arena *arena, Error *err)
{
    const Layout *layout = codec->layout;
    Slice padded =
        arena_join(arena, codec->header, (Slice){(char[RECORD_PADDING]){0}, RECORD_PADDING});
    padded.length = codec->header.length;
    if (!check_text(codec->header, err) ||
        !copy_split_fields(&codec->dialect, padded, arena, &codec->fields, err))
        return error_prefix(err, "the file's header");
    codec->field_count = codec->fields.count;
    if (codec->field_count > MAX_COLUMNS)
        return error_set(err, SQLSTATE_TOO_MANY_COLUMNS, "the file has more than %d fields",
                         MAX_COLUMNS);
    bool names_any = false;
    codec->dialect.skips_spaces = copy_header_is_spaced(&codec->dialect, codec->header);
    memset(codec->field_of, -1, sizeof(int) * (size_t)layout->column_count);
    for (size_t i = 0; i < codec->field_count; i++) {
        int column =
            copy_find_column(codec->fields.items[i], layout->columns, layout->column_count);
        if (column >= 0 && codec->field_of[column] >= 0)
            return error_set(err, SQLSTATE_BAD_COPY_FORMAT,
                             "the file's header names column \"%s\" twice",
                             layout->columns[column].name);
        if (column >= 0)
            codec->field_of[column] = (int)i;
        names_any |= column >= 0;
    }
    return names_any || refuse_header(codec, err);
}

static void destroy_decoder(void *decoder)
{
    Codec *codec = decoder;
    list_deinit(&codec->fields);
    free(codec->field_of);
    free(codec);
}

static void *create_decoder(const Layout *layout, const WriterSchema *writer, Error *err)
{
    Codec *codec = NEW(Codec);
    bool ok = codec_init(codec, layout, err);
    codec->field_of = NEW_ARRAY(int, (size_t)layout->column_count + 1);
    for (int i = 0; i < layout->column_count; i++)
        codec->field_of[i] = i;
    if (ok && codec->dialect.header && writer->file_header.length > 0) {
        Arena arena = {0};
        codec->dialect =
            csv_file_dialect(&(FramedFile){layout->encoding.options, writer->file_header});
        codec->header = csv_header_line(&codec->dialect, writer->file_header);
        ok = read_header(codec, &arena, err) || fold_hint(err);
        arena_deinit(&arena);
    }
    if (ok)
        return codec;
    destroy_decoder(codec);
    return NULL;
}

static bool is_skipped(const Codec *codec, Slice line)
{
    if (!copy_line_is_empty(&codec->dialect, line))
        return false;
    bool in_file = codec->header.data != NULL || !codec->dialect.header;
    return codec->skips_empty || (in_file && line.length == 0 && codec->field_count > 1);
}

/* Files that were joined may. A query's own rows, which are never skipped, may look so by chance.
 */
static bool repeats_header(const Codec *codec, Slice line)
{
    return codec->skips_empty && codec->header.data != NULL && codec->field_count > 1 &&
           slice_equals(without_byte_order_mark(line), codec->header);
}

static bool split_line(Codec *codec, Slice line, Arena *arena, Error *err)
{
    if (!copy_split_fields(&codec->dialect, line, arena, &codec->fields, err))
        return false;
    size_t found = codec->fields.count;
    if (found == codec->field_count)
        return true;
    if (!check_text(line, err))
        return false;
    error_set(err, SQLSTATE_BAD_COPY_FORMAT, "the line has %zu field%s, not %zu: %s", found,
              found == 1 ? "" : "s", codec->field_count, excerpt_of(line).text);
    if (!copy_advise_delimiter(&codec->dialect, line, (int)codec->field_count, err) &&
        found > codec->field_count)
        error_hint(err, "a value that holds the delimiter needs quotes");
    return false;
}

/* As in JSON, a timestamp's offset counts, and a number is epoch milliseconds, if it is too long to
 * be a date or epoch seconds. */
static bool read_timestamp(Slice text, Arena *arena, Value *out, Error *err)
{
    int64_t ms;
    bool had_zone;
    return timestamp_parse_fast(text, &out->i64, &had_zone) ||
           ((text.length == 12 || text.length == 13) && integer_parse(text, &ms) == NUMBER_OK &&
            timestamp_from_epoch(ms, &out->i64)) ||
           (check_text(text, err) &&
            value_from_text((Type){TYPE_TIMESTAMPTZ}, text, NULL, arena, out, err));
}

static bool read_value(TypeId type, Slice text, Arena *arena, Value *out, Error *err)
{
    /* Some programs quote every field, so only text can be empty rather than NULL. */
    *out = (Value){.is_null = text.data == NULL || (text.length == 0 && type != TYPE_VARCHAR)};
    if (out->is_null || (type_is_integer(type) && integer_parse(text, &out->i64) == NUMBER_OK &&
                         integer_fits(type, out->i64)))
        return true;
    /* A whole number may have a point, as it does in a column of floats. */
    if (type_is_integer(type) && decimal_parse(text, &out->decimal) == NUMBER_OK)
        return value_convert(TYPE_DECIMAL, (Type){type}, out, arena, err);
    if (type == TYPE_TIMESTAMP || type == TYPE_TIMESTAMPTZ)
        return read_timestamp(text, arena, out, err);
    return check_text(text, err) && value_from_text((Type){type}, text, NULL, arena, out, err);
}

static bool read_column(const Codec *codec, int index, uint32_t row, RowBuilder *rows)
{
    const Column *column = &rows->columns[index];
    if (codec->field_of[index] < 0)
        return builder_reject_as(rows, row, column->name, SQLSTATE_BAD_COPY_FORMAT,
                                 "it is not in the file's header: %s",
                                 excerpt_of(codec->header).text);
    Slice text = codec->fields.items[codec->field_of[index]];
    Value value;
    Error err;
    if (read_value(column->type.id, text, rows->arena, &value, &err))
        return builder_set(rows, index, row, value);
    copy_advise_null(&codec->dialect, text, &err);
    fold_hint(&err);
    return builder_reject(rows, row, column->name, &err);
}

/* Some producers send a line with its ending. */
static Slice without_ending(Slice line)
{
    line.length -= line.length > 0 && line.data[line.length - 1] == '\n';
    line.length -= line.length > 0 && line.data[line.length - 1] == '\r';
    return line;
}

static void decode(void *decoder, const Slice *payloads, uint32_t from, uint32_t to,
                   RowBuilder *rows)
{
    Codec *codec = decoder;
    for (uint32_t row = from; row < to; row++) {
        Slice line = without_ending(payloads[row]);
        Error err;
        if (line.data == NULL)
            continue;
        if (is_skipped(codec, line)) {
            rows->rejected[row] = 1;
        } else if (repeats_header(codec, line)) {
            builder_reject_as(rows, row, NULL, SQLSTATE_BAD_COPY_FORMAT,
                              "the header is repeated; remove this line");
        } else if (split_line(codec, line, rows->arena, &err) || fold_hint(&err)) {
            for (int i = 0; i < rows->column_count; i++)
                if (rows->wanted[i] && !read_column(codec, i, row, rows))
                    break;
        } else {
            builder_reject(rows, row, NULL, &err);
        }
    }
}

static const void *create_encoder(const Layout *layout, Arena *arena, Error *err)
{
    Codec *codec = ARENA_NEW(arena, Codec);
    return codec_init(codec, layout, err) ? codec : NULL;
}

static bool encode(const void *encoder, const Vector *columns, uint32_t row, Buffer *out,
                   Error *err)
{
    const Codec *codec = encoder;
    size_t start = out->length;
    copy_write_row(&codec->dialect, &(Batch){row + 1, codec->layout->column_count, columns}, row,
                   NULL, out);
    out->length--; /* The line's ending. */
    if (!codec->skips_empty || !is_skipped(codec, (Slice){out->data + start, out->length - start}))
        return true;
    error_set(err, SQLSTATE_DATA_EXCEPTION, "cannot write an empty row, as reading would skip it");
    return error_hint(err, "create the relation with '%s' = false", CSV_SKIP_EMPTY_PROPERTY);
}

const Format csv_format = {
    .name = "CSV",
    .properties = properties,
    .framing = &csv_framing,
    .create_decoder = create_decoder,
    .destroy_decoder = destroy_decoder,
    .decode = decode,
    .create_encoder = create_encoder,
    .encode = encode,
};
