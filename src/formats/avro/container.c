#include "formats/avro/container.h"

#include "base/hash.h"
#include "formats/avro/codec.h"
#include "formats/avro/wire.h"
#include "types/excerpt.h"
#include "types/text.h"

#define MAGIC ((Slice){"Obj\x01", 4})
#define SYNC_SIZE 16
#define WRITTEN_BLOCK_SIZE (256 * KIB)
#define MAX_SPLIT_RECORDS (8 << 20)

typedef struct Header {
    Slice schema, sync;
    AvroCodec codec;
} Header;

typedef struct DataBlock {
    int64_t count;
    Slice data;
} DataBlock;

static bool read_codec(Slice name, AvroCodec *out, Error *err)
{
    for (*out = CODEC_NULL; avro_codec_names[*out] != NULL; (*out)++)
        if (slice_equals(name, slice_of(avro_codec_names[*out])))
            return true;
    error_set(err, SQLSTATE_NOT_SUPPORTED, "Avro codec \"%s\" is not supported",
              excerpt_of(name).text);
    return error_hint(err, "use null, deflate, snappy or zstandard");
}

static bool read_header(AvroInput *in, Header *out, Error *err)
{
    *out = (Header){0};
    if (!slice_starts_with(MAGIC, (Slice){in->at, MIN(avro_left(in), MAGIC.length)}))
        return error_set(err, SQLSTATE_INVALID_BINARY, "it is not an Avro container file");
    Slice key, value;
    if (!avro_read_fixed(in, MAGIC.length, &key, err))
        return false;
    AvroItems items = {0};
    while (avro_next_item(in, &items, err)) {
        if (!avro_read_sized(in, &key, err) || !avro_read_sized(in, &value, err))
            return false;
        if (slice_equals(key, slice_of("avro.schema")))
            out->schema = value;
        if (slice_equals(key, slice_of("avro.codec")) && !read_codec(value, &out->codec, err))
            return false;
    }
    return items.ended && avro_read_fixed(in, SYNC_SIZE, &out->sync, err) &&
           (out->schema.data != NULL || avro_malformed("the file's header has no schema", err));
}

static bool parse_header(Slice bytes, Header *out, Error *err)
{
    AvroInput in = avro_input(bytes);
    return read_header(&in, out, err);
}

const AvroType *avro_container_schema(Slice header, Arena *arena, Error *err)
{
    Header parsed;
    if (!parse_header(header, &parsed, err))
        return NULL;
    return avro_schema_parse(&(RegisteredSchema){NO_SCHEMA_ID, SCHEMA_AVRO, parsed.schema}, arena,
                             err);
}

static bool measure_header(const FramedFile *file UNUSED, Slice bytes, size_t *length, Error *err)
{
    Header header;
    AvroInput in = avro_input(bytes);
    bool is_whole = read_header(&in, &header, err);
    *length = is_whole ? bytes.length - avro_left(&in) : SIZE_MAX;
    return is_whole || in.is_cut_short;
}

static bool read_block(AvroInput *in, const Header *header, DataBlock *out, Error *err)
{
    int64_t size;
    Slice sync;
    if (!avro_read_long(in, &out->count, err) || !avro_read_long(in, &size, err))
        return false;
    if (out->count < 0 || size < 0)
        return avro_malformed("a block's count or size is negative", err);
    if ((size_t)size > MAX_FRAME_SIZE)
        return error_set(err, SQLSTATE_LIMIT_EXCEEDED,
                         "an Avro block is larger than the limit of %zu MB", MAX_FRAME_SIZE / MIB);
    return avro_read_fixed(in, (size_t)size, &out->data, err) &&
           avro_read_fixed(in, SYNC_SIZE, &sync, err) &&
           (slice_equals(sync, header->sync) ||
            avro_malformed("a block does not end with the file's marker", err));
}

/* Whole blocks before damage count, so the damage is reported at its own place. */
static bool measure(const FramedFile *file, Slice bytes, size_t *length, Error *err)
{
    Header header;
    DataBlock block;
    if (!parse_header(file->header, &header, err))
        return false;
    AvroInput in = avro_input(bytes);
    for (*length = 0; read_block(&in, &header, &block, err);)
        *length = bytes.length - avro_left(&in);
    return *length > 0 || in.is_cut_short;
}

static bool expand(AvroCodec codec, Slice *data, Arena *arena, Error *err)
{
    if (codec == CODEC_NULL)
        return true;
    Buffer buffer = {0};
    bool expanded = avro_decompress(codec, *data, MAX_FRAME_SIZE, &buffer, err) &&
                    value_check_room(arena, buffer.length, err);
    if (expanded) {
        memset(buffer_reserve(&buffer, RECORD_PADDING), 0, RECORD_PADDING);
        *data =
            (Slice){arena_copy(arena, buffer.data, buffer.length + RECORD_PADDING), buffer.length};
    }
    buffer_deinit(&buffer);
    return expanded;
}

/* Records have no lengths, so the only way to find their ends is to skip them. */
static bool split_block(const AvroType *type, DataBlock block, int64_t start, int64_t end,
                        Arena *arena, RecordList *out, Error *err)
{
    if ((size_t)block.count > block.data.length)
        return avro_malformed("a block claims more records than it has bytes", err);
    if (out->count + (size_t)block.count > MAX_SPLIT_RECORDS)
        return error_set(err, SQLSTATE_LIMIT_EXCEEDED,
                         "a few Avro blocks hold more than the limit of %d records",
                         MAX_SPLIT_RECORDS);
    AvroInput in = avro_input(block.data);
    for (int64_t i = 0; i < block.count; i++) {
        const char *first = in.at;
        if (!avro_skip(&in, type, err))
            return false;
        Record record = {.value = {first, (size_t)(in.at - first)},
                         .offset = MIN(start + i, end - 1)};
        list_push_in(arena, out, record);
    }
    return in.at == in.end || avro_malformed("a block holds more than its records", err);
}

static bool split(const FramedFile *file, Slice frames, Arena *arena, RecordList *out, Error *err)
{
    Header header;
    const AvroType *type = avro_container_schema(file->header, arena, err);
    if (type == NULL || !parse_header(file->header, &header, err))
        return false;
    for (AvroInput in = avro_input(frames); in.at < in.end;) {
        int64_t start = in.at - frames.data;
        DataBlock block;
        if (!read_block(&in, &header, &block, err) ||
            !expand(header.codec, &block.data, arena, err) ||
            !split_block(type, block, start, in.at - frames.data, arena, out, err))
            return false;
    }
    return true;
}

static bool write_header(const Layout *layout, Buffer *out, Error *err)
{
    const Encoding *encoding = &layout->encoding;
    if (encoding->schema == NULL)
        return error_set(err, SQLSTATE_INVALID_DEFINITION, "an Avro file needs a schema");
    int codec =
        properties_choice(&encoding->options, AVRO_CODEC_PROPERTY, avro_codec_names, CODEC_NULL);
    size_t start = out->length;
    buffer_append_slice(out, MAGIC);
    avro_write_long(2, out);
    avro_write_sized(slice_of("avro.codec"), out);
    avro_write_sized(slice_of(avro_codec_names[codec]), out);
    avro_write_sized(slice_of("avro.schema"), out);
    avro_write_sized(encoding->schema->text, out);
    avro_write_long(0, out);
    /* Not random, so that output which is sent again is the same. */
    XXH128_hash_t sync = XXH3_128bits(out->data + start, out->length - start);
    buffer_append(out, &sync, SYNC_SIZE);
    return true;
}

static void write_blocks(const FramedFile *file, const Slice *payloads, size_t count, Buffer *out)
{
    Header header;
    Error err;
    bool is_ours = parse_header(file->header, &header, &err);
    INVARIANT(is_ours);
    Buffer plain = {0}, packed = {0};
    for (size_t first = 0, next = 0; next < count; first = next) {
        plain.length = packed.length = 0;
        while (next < count && plain.length < WRITTEN_BLOCK_SIZE)
            buffer_append_slice(&plain, payloads[next++]);
        avro_compress(header.codec, buffer_slice(&plain), &packed);
        avro_write_long((int64_t)(next - first), out);
        avro_write_sized(buffer_slice(&packed), out);
        buffer_append_slice(out, header.sync);
    }
    buffer_deinit(&plain);
    buffer_deinit(&packed);
}

const Framing avro_framing = {
    .extension = "avro",
    .measure_header = measure_header,
    .measure = measure,
    .split = split,
    .write_header = write_header,
    .write = write_blocks,
};
