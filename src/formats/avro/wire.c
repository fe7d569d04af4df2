#include "formats/avro/wire.h"

#include <inttypes.h>

static bool refuse_cut(AvroInput *in, Error *err)
{
    in->is_cut_short = true;
    return avro_malformed("the data ends within a value", err);
}

bool avro_read_long(AvroInput *in, int64_t *out, Error *err)
{
    uint64_t bits = 0;
    for (int shift = 0; in->at < in->end; shift += 7) {
        uint8_t byte = (uint8_t)*in->at++;
        if (shift == 63 && byte > 1)
            return avro_malformed("a number has more than 64 bits", err);
        bits |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) {
            *out = (int64_t)(bits >> 1 ^ -(bits & 1));
            return true;
        }
    }
    return refuse_cut(in, err);
}

bool avro_read_fixed(AvroInput *in, size_t size, Slice *out, Error *err)
{
    if (size > avro_left(in))
        return refuse_cut(in, err);
    *out = (Slice){in->at, size};
    in->at += size;
    return true;
}

bool avro_read_sized(AvroInput *in, Slice *out, Error *err)
{
    int64_t size;
    if (!avro_read_long(in, &size, err))
        return false;
    return size >= 0 ? avro_read_fixed(in, (size_t)size, out, err)
                     : avro_malformed("a length is negative", err);
}

bool avro_read_bytes(AvroInput *in, const AvroType *type, Slice *out, Error *err)
{
    if (type->kind == AVRO_FIXED || type->is_unprefixed)
        return avro_read_fixed(in, type->is_unprefixed ? avro_left(in) : type->size, out, err);
    return avro_read_sized(in, out, err);
}

bool avro_read_index(AvroInput *in, const AvroType *type, size_t *out, Error *err)
{
    int64_t index;
    if (!avro_read_long(in, &index, err))
        return false;
    *out = (size_t)index;
    if (type->kind == AVRO_UNION)
        return *out < type->branches.count ||
               error_set(err, SQLSTATE_INVALID_BINARY,
                         "invalid Avro: a union has no branch %" PRId64, index);
    return *out < type->symbols.count ||
           error_set(err, SQLSTATE_INVALID_BINARY,
                     "invalid Avro: enum \"%s\" has no symbol %" PRId64, type->name, index);
}

static bool refuse_count(Error *err)
{
    return error_set(err, SQLSTATE_LIMIT_EXCEEDED,
                     "an Avro record claims more than %d values for each of its bytes",
                     AVRO_FUEL_PER_BYTE);
}

/* A negative count is followed by the block's size in bytes. */
static bool start_block(AvroInput *in, int64_t *count, Error *err)
{
    int64_t size = 0;
    if (!avro_read_long(in, count, err) || (*count < 0 && !avro_read_long(in, &size, err)))
        return false;
    if ((uint64_t)size > avro_left(in))
        return refuse_cut(in, err);
    if (*count > in->fuel || *count < -in->fuel)
        return refuse_count(err);
    *count = imaxabs(*count);
    return true;
}

bool avro_next_item(AvroInput *in, AvroItems *items, Error *err)
{
    if (items->left == 0 && !start_block(in, &items->left, err))
        return false;
    items->ended = items->left-- == 0;
    return !items->ended;
}

bool avro_enter(AvroInput *in, Error *err)
{
    if (++in->depth > AVRO_MAX_DEPTH)
        return error_set(err, SQLSTATE_TOO_COMPLEX,
                         "an Avro value is nested more than %d levels deep", AVRO_MAX_DEPTH);
    return --in->fuel >= 0 || refuse_count(err);
}

static bool skip_items(AvroInput *in, const AvroType *type, Error *err)
{
    AvroItems items = {0};
    Slice key;
    while (avro_next_item(in, &items, err))
        if ((type->kind == AVRO_MAP && !avro_read_sized(in, &key, err)) ||
            !avro_skip(in, type->item, err))
            return false;
    return items.ended;
}

static bool skip_entered(AvroInput *in, const AvroType *type, Error *err)
{
    int64_t number;
    size_t index;
    Slice bytes;
    switch (type->kind) {
    case AVRO_NULL:
        return true;
    case AVRO_BOOLEAN:
    case AVRO_FLOAT:
    case AVRO_DOUBLE:
        return avro_read_fixed(in, avro_width(type->kind), &bytes, err);
    case AVRO_INT:
    case AVRO_LONG:
    case AVRO_ENUM:
        return avro_read_long(in, &number, err);
    case AVRO_RECORD:
        list_each (field, &type->fields)
            if (!avro_skip(in, field->type, err))
                return false;
        return true;
    case AVRO_ARRAY:
    case AVRO_MAP:
        return skip_items(in, type, err);
    case AVRO_UNION:
        return avro_read_index(in, type, &index, err) &&
               avro_skip(in, type->branches.items[index], err);
    default:
        return avro_read_bytes(in, type, &bytes, err);
    }
}

bool avro_skip(AvroInput *in, const AvroType *type, Error *err)
{
    bool skipped = avro_enter(in, err) && skip_entered(in, type, err);
    in->depth--;
    return skipped;
}
