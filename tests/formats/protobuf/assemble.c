#include "tests/formats/protobuf/assemble.h"

#include "formats/protobuf/wire.h"

#include <stdlib.h>

static const char *assemble_fields(const char *at, Buffer *out);

static const char *assemble_number(const char *at, uint32_t number, Buffer *out)
{
    char *end;
    double real = strtod(at, &end);
    INVARIANT(end > at);
    WireField field = {number, WIRE_VARINT, strtoull(at, NULL, 10)};
    if (*end == 'd' || *end == 'f') {
        field.type = *end++ == 'd' ? WIRE_FIXED64 : WIRE_FIXED32;
        if (field.type == WIRE_FIXED64)
            memcpy(&field.bits, &real, sizeof real);
        else
            memcpy(&field.bits, &(float){(float)real}, sizeof(float));
    }
    if (number != 0)
        wire_write_tag(number, field.type, out);
    wire_write_payload(&field, out);
    return end;
}

static const char *assemble_field(const char *at, Buffer *out)
{
    char *colon;
    uint32_t number = (uint32_t)strtoul(at, &colon, 10);
    number = *colon == ':' ? number : 0;
    at = number != 0 ? colon + 1 : at;
    if (strchr("'{(", *at) == NULL)
        return assemble_number(at, number, out);
    WireOpening opening = {0};
    if (number != 0)
        opening = wire_open(number, *at == '(' ? WIRE_GROUP : WIRE_SIZED, out);
    const char *end = *at == '\'' ? strchrnul(at + 1, '\'') : assemble_fields(at + 1, out);
    if (*at == '\'')
        buffer_append(out, at + 1, (size_t)(end - at - 1));
    if (number != 0)
        wire_close(opening, out);
    return end + 1;
}

static const char *assemble_fields(const char *at, Buffer *out)
{
    while (strchr("})", *(at += strspn(at, " "))) == NULL)
        at = assemble_field(at, out);
    return at;
}

Slice assemble(const char *text, Arena *arena)
{
    Buffer out = {0};
    INVARIANT(*assemble_fields(text, &out) == '\0');
    Slice bytes = arena_slice(arena, buffer_slice(&out));
    buffer_deinit(&out);
    return bytes;
}
