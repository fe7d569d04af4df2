#include "server/bind.h"

#include "server/wire.h"
#include "types/binary.h"
#include "types/text.h"

#define JSONB_OID 3802
#define JSONB_VERSION 1

/* The message gives no code (all text), one for all, or one for each. */
static bool *read_formats(Cursor *in, int count, const char *what, Arena *arena, Error *err)
{
    int given = wire_get_u16(in);
    if (given > 1 && given != count) {
        error_set(err, SQLSTATE_PROTOCOL_VIOLATION, "bind message has %d formats for %d %s", given,
                  count, what);
        return NULL;
    }
    bool *binary = ARENA_ARRAY(arena, bool, MAX(count, 1));
    for (int i = 0; i < given; i++) {
        int code = wire_get_u16(in);
        if (code > 1) {
            error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE, "unknown format code %d", code);
            return NULL;
        }
        binary[i] = code == 1;
    }
    for (int i = 1; given == 1 && i < count; i++)
        binary[i] = binary[0];
    return binary;
}

static bool decode_binary(Type type, uint32_t oid, Slice bytes, Arena *arena, Value *out,
                          Error *err)
{
    if (oid == JSONB_OID) { /* It is json behind a version byte. */
        if (bytes.length == 0 || bytes.data[0] != JSONB_VERSION)
            return error_set(err, SQLSTATE_INVALID_BINARY, "unknown jsonb version");
        bytes = (Slice){bytes.data + 1, bytes.length - 1};
    }
    return value_from_binary(type.id, bytes, arena, out, err) && value_fit(type, out, err);
}

static bool read_parameter(Cursor *in, Type type, uint32_t oid, bool binary, const TimeZone *zone,
                           Arena *arena, Value *out, Error *err)
{
    uint32_t length = wire_get_u32(in);
    if (length == WIRE_NULL_LENGTH) {
        out->is_null = true;
        return true;
    }
    Slice bytes = cursor_slice(in, length);
    if (in->overrun)
        return wire_get_end(in, err);
    if (length > MAX_VALUE_SIZE)
        return error_set(err, SQLSTATE_LIMIT_EXCEEDED, "cannot take a value of more than %zu MB",
                         MAX_VALUE_SIZE / MIB);
    bytes.data = arena_text(arena, bytes);
    if (binary)
        return decode_binary(type, oid, bytes, arena, out, err);
    return text_check_encoding(bytes, err) && value_from_text(type, bytes, zone, arena, out, err);
}

bool binding_parse(Cursor *in, const Description *description, const uint32_t *oids,
                   const TimeZone *zone, Arena *arena, Binding *out, Error *err)
{
    int count = description->parameter_count;
    const bool *binary = read_formats(in, count, "parameters", arena, err);
    if (binary == NULL)
        return false;
    int given = wire_get_u16(in);
    if (given != count)
        return error_set(err, SQLSTATE_PROTOCOL_VIOLATION,
                         "bind message supplies %d parameters, but the statement requires %d",
                         given, count);
    Value *values = ARENA_ARRAY(arena, Value, count);
    for (int i = 0; i < count; i++)
        if (!read_parameter(in, description->parameter_types[i], oids[i], binary[i], zone, arena,
                            &values[i], err))
            return error_prefix(err, "parameter $%d", i + 1);
    out->parameters = values;
    out->binary_results = read_formats(in, description->column_count, "columns", arena, err);
    return out->binary_results != NULL && wire_get_end(in, err);
}
