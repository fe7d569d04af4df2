/* Writes rows as compact JSON objects, each on one line. */
#include "formats/json.h"
#include "formats/json_syntax.h"
#include "types/datetime.h"
#include "types/decimal.h"
#include "types/text.h"

#include <math.h>
#include <openssl/evp.h>

#define NAME_STRIDE 32

typedef struct Encoder {
    const RecordLayout *layout;
    const Batch *batch;
    Buffer names;        /* `,"name":` for each column, then padding. */
    size_t *name_starts; /* One more than there are columns. */
} Encoder;

/* Copies a block, and returns whether it needs no escape. */
static ALWAYS_INLINE bool copy_block(char *out, const char *text)
{
    Block block = load_block(text);
    memcpy(out, &block, sizeof block);
    Block special = (Block)((block < ' ') | (block == '"') | (block == '\\'));
    return block_first_set(special) == sizeof block;
}

static ALWAYS_INLINE bool needs_escape(char byte)
{
    return (uint8_t)byte < ' ' || byte == '"' || byte == '\\';
}

/* Copies text up to the first byte that needs an escape, and returns how much that is. Nothing is
 * read past the text's end, so the last block overlaps the one before. */
static ALWAYS_INLINE size_t copy_plain(char *out, Slice text)
{
    size_t done = 0;
    if (text.length >= sizeof(Block)) {
        size_t last = text.length - sizeof(Block);
        while (done < last && copy_block(out + done, text.data + done))
            done += sizeof(Block);
        if (done >= last && copy_block(out + last, text.data + last))
            return text.length;
    }
    for (; done < text.length && !needs_escape(text.data[done]); done++)
        out[done] = text.data[done];
    return done;
}

static void write_escape(char byte, Buffer *out)
{
    static const char letters[] = {['"'] = '"',  ['\\'] = '\\', ['\b'] = 'b', ['\f'] = 'f',
                                   ['\n'] = 'n', ['\r'] = 'r',  ['\t'] = 't'};
    char escape[] = {'\\', letters[(uint8_t)byte]};
    if (escape[1] != 0)
        buffer_append(out, escape, sizeof escape);
    else
        buffer_printf(out, "\\u%04x", (unsigned)byte);
}

static void write_string(Slice text, Buffer *out)
{
    buffer_append_byte(out, '"');
    for (;;) {
        size_t done = copy_plain(buffer_reserve(out, text.length), text);
        out->length += done;
        if (done == text.length)
            break;
        write_escape(text.data[done], out);
        text = (Slice){text.data + done + 1, text.length - done - 1};
    }
    buffer_append_byte(out, '"');
}

static void write_base64(Slice bytes, Buffer *out)
{
    buffer_append_byte(out, '"');
    uint8_t *room = (uint8_t *)buffer_reserve(out, (bytes.length + 2) / 3 * 4 + 1);
    out->length += (size_t)EVP_EncodeBlock(room, (const uint8_t *)bytes.data, (int)bytes.length);
    buffer_append_byte(out, '"');
}

static void write_json(Slice text, Buffer *out)
{
    size_t first = 0;
    while (first < text.length && json_is_space(text.data[first]))
        first++;
    if (first < text.length && text.data[first] == 'n') {
        buffer_printf(out, "null%c", JSON_NULL_MARK);
        return;
    }
    /* In valid JSON a line break can only be spacing. */
    char *copy = buffer_extend(out, text.length);
    for (size_t i = 0; i < text.length; i++)
        copy[i] = text.data[i] == '\n' || text.data[i] == '\r' ? (char)' ' : text.data[i];
}

static void write_as_text(TypeId type, const Value *value, Buffer *out)
{
    buffer_append_byte(out, '"');
    value_to_text(type, value, NULL, out);
    buffer_append_byte(out, '"');
}

static char *print_timestamp(char *out, TypeId type, int64_t us, bool iso8601)
{
    *out++ = '"';
    out = timestamp_print(out, us, iso8601 ? 'T' : ' ');
    if (type == TYPE_TIMESTAMPTZ)
        *out++ = 'Z';
    *out++ = '"';
    return out;
}

static char *print_float(char *out, TypeId type, double number)
{
    bool quoted = !isfinite(number); /* JSON has no NaN or Infinity. */
    if (quoted)
        *out++ = '"';
    out = type == TYPE_REAL ? real_print(out, (float)number) : double_print(out, number);
    if (quoted)
        *out++ = '"';
    return out;
}

static ALWAYS_INLINE void write_value(const Vector *vector, uint32_t row, bool iso8601, Buffer *out)
{
    const void *values = vector->values;
    char *at = buffer_reserve(out, NUMBER_TEXT_SIZE);
    switch (vector_is_null(vector, row) ? TYPE_UNKNOWN : vector->type) {
    case TYPE_UNKNOWN:
        at = mempcpy(at, "null", 4);
        break;
    case TYPE_BOOLEAN:
        at = ((const uint8_t *)values)[row] ? mempcpy(at, "true", 4) : mempcpy(at, "false", 5);
        break;
    case TYPE_TINYINT ... TYPE_BIGINT:
        at = integer_print(at, ((const int64_t *)values)[row]);
        break;
    case TYPE_DECIMAL:
        at = decimal_print(at, ((const Decimal *)values)[row]);
        break;
    case TYPE_REAL:
    case TYPE_DOUBLE:
        at = print_float(at, vector->type, ((const double *)values)[row]);
        break;
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMPTZ:
        at = print_timestamp(at, vector->type, ((const int64_t *)values)[row], iso8601);
        break;
    case TYPE_VARCHAR:
        write_string(((const Slice *)values)[row], out);
        return;
    case TYPE_VARBINARY:
        write_base64(((const Slice *)values)[row], out);
        return;
    case TYPE_JSON:
        write_json(((const Slice *)values)[row], out);
        return;
    default: {
        Value value = vector_get(vector, row);
        write_as_text(vector->type, &value, out);
        return;
    }
    }
    out->length = (size_t)(at - out->data);
}

static int32_t take_units(Int128 *us, int64_t unit_us)
{
    Int128 count = MAX(MIN(*us / unit_us, INT32_MAX), INT32_MIN);
    *us -= count * unit_us;
    return (int32_t)count;
}

/* Intervals compare as if a month had 30 days, and a day 24 hours. */
static Interval canonical_interval(Interval interval)
{
    Int128 us = ((Int128)interval.months * 30 + interval.days) * US_PER_DAY + interval.us;
    interval.months = take_units(&us, 30 * US_PER_DAY);
    interval.days = take_units(&us, US_PER_DAY);
    interval.us = (int64_t)us;
    return interval;
}

/* Equal values get equal text, since stores partition and compact by a key's bytes. */
static void write_key_value(const Vector *vector, uint32_t row, bool iso8601, Buffer *out)
{
    Value value = vector_get(vector, row);
    uint8_t is_null = value.is_null;
    if (!is_null && vector->type == TYPE_DECIMAL)
        value.decimal = decimal_normalize(value.decimal);
    else if (!is_null && vector->type == TYPE_INTERVAL)
        value.interval = canonical_interval(value.interval);
    else if (!is_null && type_physical(vector->type) == PHYSICAL_F64 && value.f64 == 0)
        value.f64 = 0;
    write_value(&(Vector){vector->type, .values = &value, .nulls = &is_null}, 0, iso8601, out);
}

static ALWAYS_INLINE void write_name(const Encoder *encoder, int column, Buffer *out)
{
    const char *name = encoder->names.data + encoder->name_starts[column];
    size_t length = encoder->name_starts[column + 1] - encoder->name_starts[column];
    char *room = buffer_reserve(out, length + NAME_STRIDE);
    for (size_t done = 0; done < length; done += NAME_STRIDE)
        memcpy(room + done, name + done, NAME_STRIDE);
    out->length += length;
}

/* The first name's comma becomes the opening brace. */
static Slice close_object(Buffer *out)
{
    if (out->length == 0)
        buffer_append_byte(out, ',');
    out->data[0] = '{';
    buffer_append_byte(out, '}');
    return buffer_slice(out);
}

static Slice write_row(const Encoder *encoder, uint32_t row, Buffer *out)
{
    out->length = 0;
    for (int i = 0; i < encoder->layout->column_count; i++) {
        write_name(encoder, i, out);
        write_value(&encoder->batch->columns[i], row, encoder->layout->iso8601, out);
    }
    return close_object(out);
}

static Slice write_key(const Encoder *encoder, uint32_t row, Buffer *out)
{
    out->length = 0;
    for (int i = 0; i < encoder->layout->key_count; i++) {
        int column = encoder->layout->key_columns[i];
        write_name(encoder, column, out);
        write_key_value(&encoder->batch->columns[column], row, encoder->layout->iso8601, out);
    }
    return close_object(out);
}

static void prepare_names(Encoder *encoder)
{
    const RecordLayout *layout = encoder->layout;
    encoder->name_starts = NEW_ARRAY(size_t, (size_t)layout->column_count + 1);
    for (int i = 0; i < layout->column_count; i++) {
        buffer_append_byte(&encoder->names, ',');
        write_string(slice_of(layout->columns[i].name), &encoder->names);
        buffer_append_byte(&encoder->names, ':');
        encoder->name_starts[i + 1] = encoder->names.length;
    }
    memset(buffer_extend(&encoder->names, NAME_STRIDE), 0, NAME_STRIDE);
}

bool json_encode(const RecordLayout *layout, const Batch *batch, const int64_t *timestamps_us,
                 Buffer *out, uint32_t *failed_row, Error *err)
{
    Encoder encoder = {layout, batch};
    prepare_names(&encoder);
    Buffer key = {0}, value = {0};
    uint32_t row = 0;
    for (; row < batch->count; row++) {
        Record record = {.timestamp_us = timestamps_us[row]};
        if (layout->keyed)
            record.key = write_key(&encoder, row, &key);
        int64_t weight = batch_weight(batch, row);
        if (weight >= 0)
            record.value = write_row(&encoder, row, &value);
        size_t size = record.key.length + record.value.length;
        if (size > MAX_RECORD_SIZE) {
            *failed_row = row;
            error_set(err, SQLSTATE_LIMIT_EXCEEDED,
                      "a record of %zu bytes is over the limit of %zu MiB", size,
                      MAX_RECORD_SIZE / MIB);
            break;
        }
        int64_t copies = layout->keyed || weight < 0 ? weight != 0 : weight;
        while (copies-- > 0)
            record_pack(&record, out);
    }
    buffer_deinit(&key);
    buffer_deinit(&value);
    buffer_deinit(&encoder.names);
    free(encoder.name_starts);
    return row == batch->count;
}
