#include "types/text.h"

#include "types/bytes.h"
#include "types/datetime.h"
#include "types/datetime_input.h"
#include "types/decimal.h"
#include "types/interval.h"
#include "types/json_syntax.h"
#include "types/nested_text.h"
#include "types/object_id.h"
#include "types/scan.h"
#include "types/utf8.h"

#include <uuid/uuid.h>

/* A batch of values that are each within the limit on a value could still exhaust memory. */
#define MAX_BATCH_SIZE (2 * GIB)

static bool is_temporal(TypeId type)
{
    return type >= TYPE_DATE && type <= TYPE_INTERVAL;
}

/* PostgreSQL's messages about values leave out " without time zone". */
static const char *brief_name(TypeId type)
{
    return type == TYPE_TIME        ? "time"
           : type == TYPE_TIMESTAMP ? "timestamp"
                                    : type_infos[type].postgres_name;
}

bool value_invalid_text(TypeId type, Slice text, Error *err)
{
    return error_set(
        err, is_temporal(type) ? SQLSTATE_INVALID_DATETIME_FORMAT : SQLSTATE_INVALID_TEXT,
        "invalid input syntax for type %s: \"%.*s\"", brief_name(type), SLICE_PRINTF(text));
}

bool value_out_of_range(TypeId type, Error *err)
{
    error_set(err, is_temporal(type) ? SQLSTATE_DATETIME_OVERFLOW : SQLSTATE_NUMERIC_OUT_OF_RANGE,
              "%s out of range", brief_name(type == TYPE_TIMESTAMPTZ ? TYPE_TIMESTAMP : type));
    if (type == TYPE_DECIMAL)
        return error_detail(err, "a DECIMAL holds at most %d digits", DECIMAL_MAX_DIGITS);
    if (type == TYPE_DATE || type == TYPE_TIMESTAMP || type == TYPE_TIMESTAMPTZ)
        return error_detail(err, "years run from 1 to 9999");
    return false;
}

bool value_too_large(Error *err)
{
    return error_set(err, SQLSTATE_LIMIT_EXCEEDED, "value is larger than the limit of %zu MiB",
                     MAX_VALUE_SIZE / MIB);
}

bool value_check_room(const Arena *arena, size_t size, Error *err)
{
    return value_check_size(size, err) &&
           (arena->size + size <= MAX_BATCH_SIZE ||
            error_set(err, SQLSTATE_LIMIT_EXCEEDED,
                      "the values of one batch of rows are larger than the limit of %zu GiB",
                      MAX_BATCH_SIZE / GIB));
}

/* The size of the valid character at the start of the text, or 0. */
static size_t valid_character_size(const uint8_t *text, size_t length)
{
    uint8_t first = text[0];
    if (first < 0x80)
        return first != 0;
    size_t size = first < 0xE0 ? 2 : first < 0xF0 ? 3 : 4;
    /* The second byte's range rules out overlong forms, surrogates and all past U+10FFFF. */
    uint8_t least = first == 0xE0 ? 0xA0 : first == 0xF0 ? 0x90 : 0x80;
    uint8_t most = first == 0xED ? 0x9F : first == 0xF4 ? 0x8F : 0xBF;
    if (first < 0xC2 || first > 0xF4 || length < size || text[1] < least || text[1] > most)
        return 0;
    for (size_t i = 2; i < size; i++) {
        if ((text[i] & 0xC0) != 0x80)
            return 0;
    }
    return size;
}

static bool is_plain_ascii_word(const uint8_t *text)
{
    const uint64_t ones = UINT64_C(0x0101010101010101);
    uint64_t word;
    memcpy(&word, text, sizeof word);
    return ((word | (word - ones)) & 0x80 * ones) == 0;
}

bool text_check_encoding(Slice text, Error *err)
{
    const uint8_t *bytes = (const uint8_t *)text.data;
    for (size_t at = 0, size; at < text.length; at += size) {
        size_t left = text.length - at;
        size = left >= 8 && is_plain_ascii_word(bytes + at)
                   ? 8
                   : valid_character_size(bytes + at, left);
        if (size == 0)
            return error_set(err, SQLSTATE_INVALID_ENCODING,
                             "invalid byte sequence for encoding \"UTF8\": 0x%02x", bytes[at]);
    }
    return true;
}

bool text_check_json(Slice text, Error *err)
{
    Token token;
    return json_parse(text, &token, err);
}

/* Any prefix will do that is long enough to tell the words apart. */
static bool parse_boolean(Slice text, uint8_t *out)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on", "0", "1"};
    for (size_t i = 0; i < LENGTH_OF(words); i++) {
        if (text.length >= (words[i][0] == 'o' ? 2 : 1) && text.length <= strlen(words[i]) &&
            strncasecmp(text.data, words[i], text.length) == 0) {
            *out = i % 2;
            return true;
        }
    }
    return false;
}

/* Braces are optional, and so is a hyphen after any group of four digits. */
static bool parse_uuid(Slice text, Arena *arena, Slice *out)
{
    bool braced = scan_char(&text, '{');
    char digits[2 * sizeof(uuid_t)];
    for (size_t at = 0; at < sizeof digits; at += 4) {
        if (at > 0)
            scan_char(&text, '-');
        if (text.length < 4)
            return false;
        memcpy(digits + at, scan_take(&text, 4).data, 4);
    }
    return (!braced || scan_char(&text, '}')) && text.length == 0 &&
           hex_parse((Slice){digits, sizeof digits}, arena, out) && out->length == sizeof(uuid_t);
}

static bool parse_bytes(Slice text, Arena *arena, Slice *out)
{
    if (!slice_starts_with(text, slice_of("\\x")))
        return escaped_bytes_parse(text, arena, out);
    scan_take(&text, 2);
    return hex_parse(text, arena, out);
}

static NumberStatus parse_oid(TypeId type, Slice text, Arena *arena, Value *out)
{
    NumberStatus status = integer_parse(text, &out->i64);
    if (status != NUMBER_OK)
        return status;
    if (!object_id_from_integer(&out->i64))
        return NUMBER_OUT_OF_RANGE;
    if (type != TYPE_OID)
        out->bytes = object_id_make((uint32_t)out->i64, NULL, arena);
    return NUMBER_OK;
}

static NumberStatus parse_plain(TypeId type, Slice text, Arena *arena, Value *out)
{
    Slice trimmed = slice_trim(text);
    switch (type) {
    case TYPE_BOOLEAN:
        return parse_boolean(trimmed, &out->boolean) ? NUMBER_OK : NUMBER_INVALID;
    case TYPE_DECIMAL:
        return decimal_parse(trimmed, &out->decimal);
    case TYPE_REAL:
        return real_parse(trimmed, &out->f64);
    case TYPE_DOUBLE:
        return double_parse(trimmed, &out->f64);
    case TYPE_VARBINARY:
        return parse_bytes(text, arena, &out->bytes) ? NUMBER_OK : NUMBER_INVALID;
    case TYPE_INTERVAL:
        return interval_parse(trimmed, &out->interval);
    case TYPE_UUID:
        return parse_uuid(text, arena, &out->bytes) ? NUMBER_OK : NUMBER_INVALID;
    case TYPE_CHAR:
        out->bytes = utf8_prefix(text, 1);
        return NUMBER_OK;
    case TYPE_OID:
    case TYPE_REGCLASS ... TYPE_REGTYPE:
        return parse_oid(type, trimmed, arena, out);
    default: {
        NumberStatus status = integer_parse(trimmed, &out->i64);
        return status == NUMBER_OK && !integer_fits(type, out->i64) ? NUMBER_OUT_OF_RANGE : status;
    }
    }
}

static bool parse_time(TypeId type, Slice text, const TimeZone *zone, int64_t *out, Error *err)
{
    bool had_zone;
    if ((type == TYPE_TIMESTAMP || type == TYPE_TIMESTAMPTZ) &&
        timestamp_parse_fast(text, out, &had_zone) &&
        (type == TYPE_TIMESTAMP || had_zone || zone == NULL))
        return true;
    return datetime_parse(type, text, zone, out, err);
}

static bool parse(TypeId type, Slice text, const TimeZone *zone, Arena *arena, Value *out,
                  Error *err)
{
    if (type == TYPE_UNKNOWN || type == TYPE_VARCHAR || type == TYPE_JSON) {
        out->bytes = text;
        return type != TYPE_JSON || text_check_json(text, err);
    }
    if (type_is_nested(type))
        return nested_from_text(type, text, zone, arena, out, err);
    if (is_temporal(type) && type != TYPE_INTERVAL)
        return parse_time(type, text, zone, &out->i64, err);
    NumberStatus status = parse_plain(type, text, arena, out);
    if (status == NUMBER_OUT_OF_RANGE)
        return error_set(
            err, is_temporal(type) ? SQLSTATE_DATETIME_OVERFLOW : SQLSTATE_NUMERIC_OUT_OF_RANGE,
            "value \"%.*s\" is out of range for type %s", SLICE_PRINTF(text), brief_name(type));
    return status == NUMBER_OK || value_invalid_text(type, text, err);
}

bool value_from_text(Type type, Slice text, const TimeZone *zone, Arena *arena, Value *out,
                     Error *err)
{
    *out = (Value){0};
    return parse(type.id, text, zone, arena, out, err) && value_fit(type, out, err);
}

static char *print_timestamptz(char *out, int64_t utc_us, const TimeZone *zone)
{
    int64_t local_us = time_zone_to_local(zone, utc_us);
    if (LIKELY(local_us >= TIMESTAMP_MIN))
        return offset_print(timestamp_print(out, local_us, ' '), local_us - utc_us);
    return offset_print(timestamp_print(out, utc_us, ' '), 0); /* There is no year 0 to show. */
}

static char *print_bounded(char *out, TypeId type, const Value *value, const TimeZone *zone)
{
    switch (type) {
    case TYPE_BOOLEAN:
        *out = value->boolean ? 't' : 'f';
        return out + 1;
    case TYPE_DECIMAL:
        return decimal_print(out, value->decimal);
    case TYPE_REAL:
        return real_print(out, (float)value->f64);
    case TYPE_DOUBLE:
        return double_print(out, value->f64);
    case TYPE_DATE:
        return date_print(out, value->i64);
    case TYPE_TIME:
        return time_print(out, value->i64);
    case TYPE_TIMESTAMP:
        return timestamp_print(out, value->i64, ' ');
    case TYPE_TIMESTAMPTZ:
        return print_timestamptz(out, value->i64, zone);
    case TYPE_INTERVAL:
        return interval_print(out, value->interval);
    case TYPE_UUID:
        uuid_unparse_lower((const unsigned char *)value->bytes.data, out);
        return out + UUID_STR_LEN - 1;
    default:
        return integer_print(out, value->i64);
    }
}

void value_to_text(TypeId type, const Value *value, const TimeZone *zone, Buffer *out)
{
    if (type == TYPE_UNKNOWN || type == TYPE_VARCHAR || type == TYPE_JSON || type == TYPE_CHAR) {
        buffer_append_slice(out, value->bytes);
    } else if (type_names_object(type)) {
        buffer_append_slice(out, object_id_name(value->bytes));
    } else if (type_is_nested(type)) {
        nested_to_text(type, value, zone, out);
    } else if (type == TYPE_VARBINARY) {
        buffer_append_text(out, "\\x");
        hex_print(buffer_extend(out, 2 * value->bytes.length), value->bytes);
    } else {
        char *room = buffer_reserve(out, MAX(NUMBER_TEXT_SIZE, INTERVAL_TEXT_SIZE));
        out->length += print_bounded(room, type, value, zone) - room;
    }
}
