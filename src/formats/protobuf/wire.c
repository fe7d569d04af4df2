#include "formats/protobuf/wire.h"

WireGroupEnd wire_find_group_end(const char *at, const char *end, uint32_t number)
{
    uint32_t open[WIRE_MAX_DEPTH] = {number};
    int depth = 1;
    while (at != NULL) {
        const char *tag = at;
        WireField field;
        at = wire_read_tag(at, end, &field);
        if (at == NULL || (field.type == WIRE_GROUP && depth == WIRE_MAX_DEPTH))
            break;
        if (field.type == WIRE_GROUP)
            open[depth++] = field.number;
        else if (field.type != WIRE_GROUP_END)
            at = wire_read_payload(at, end, &field);
        else if (field.number != open[--depth])
            break;
        else if (depth == 0)
            return (WireGroupEnd){tag, at};
    }
    return (WireGroupEnd){0};
}

/* Most lengths fit in one byte, so that much is set aside. */
WireOpening wire_open(uint32_t number, WireType type, Buffer *out)
{
    wire_write_tag(number, type, out);
    if (type == WIRE_SIZED)
        buffer_append_byte(out, 0);
    return (WireOpening){number, type, out->length};
}

void wire_close(WireOpening opening, Buffer *out)
{
    if (opening.type == WIRE_GROUP) {
        wire_write_tag(opening.number, WIRE_GROUP_END, out);
        return;
    }
    size_t length = out->length - opening.start;
    if (LIKELY(length < 0x80)) {
        out->data[opening.start - 1] = (char)length;
        return;
    }
    char prefix[WIRE_MAX_VARINT_SIZE];
    size_t extra = (size_t)(wire_print_varint(prefix, length) - prefix) - 1;
    buffer_extend(out, extra);
    memmove(out->data + opening.start + extra, out->data + opening.start, length);
    memcpy(out->data + opening.start - 1, prefix, extra + 1);
}
