#include "formats/primitive.h"

#include "types/binary.h"
#include "types/text.h"

#include <math.h>

/* For these types, PostgreSQL's binary form is Kafka's. */

Slice primitive_write(TypeId type, const Value *value, Buffer *room)
{
    if (type == TYPE_VARCHAR)
        return value->bytes.length > 0 ? value->bytes : slice_of("");
    Value plain = *value;
    if (type == TYPE_DOUBLE && (plain.f64 == 0 || isnan(plain.f64)))
        plain.f64 = plain.f64 == 0 ? 0.0 : NAN;
    room->length = 0;
    value_to_binary(type, &plain, room);
    return buffer_slice(room);
}

bool primitive_read(Type type, Slice bytes, Value *out, Error *err)
{
    if (type.id == TYPE_VARCHAR) {
        *out = (Value){.bytes = bytes};
        return text_check_encoding(bytes, err) && value_fit(type, out, err);
    }
    const TypeInfo *info = &type_infos[type.id];
    if (bytes.length != (size_t)info->wire_size)
        return error_set(err, SQLSTATE_INVALID_BINARY, "a primitive %s has %d bytes, not %zu",
                         info->postgres_name, info->wire_size, bytes.length);
    return value_from_binary(type.id, bytes, NULL, out, err);
}
