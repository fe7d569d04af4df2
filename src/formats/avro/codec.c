#include "formats/avro/codec.h"

#define ZLIB_CONST
#include <endian.h>
#include <snappy-c.h>
#include <zlib.h>
#include <zstd.h>

#define GROWTH_STEP (256 * KIB)
#define RAW_DEFLATE (-MAX_WBITS) /* Without zlib's header and checksum. */
#define DEFLATE_MEMORY_LEVEL 8

const char *const avro_codec_names[] = {"null", "deflate", "snappy", "zstandard", NULL};

static uint32_t checksum(const char *data, size_t length)
{
    return htobe32((uint32_t)crc32_z(0, (const Bytef *)data, length));
}

static void compress_deflate(Slice block, Buffer *out)
{
    z_stream stream = {.next_in = (const Bytef *)block.data, .avail_in = (uInt)block.length};
    INVARIANT(deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, RAW_DEFLATE,
                           DEFLATE_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) == Z_OK);
    stream.avail_out = (uInt)deflateBound(&stream, block.length);
    stream.next_out = (Bytef *)buffer_reserve(out, stream.avail_out);
    INVARIANT(deflate(&stream, Z_FINISH) == Z_STREAM_END);
    out->length += stream.total_out;
    deflateEnd(&stream);
}

static void compress_snappy(Slice block, Buffer *out)
{
    size_t size = snappy_max_compressed_length(block.length);
    char *room = buffer_reserve(out, size);
    INVARIANT(snappy_compress(block.data, block.length, room, &size) == SNAPPY_OK);
    out->length += size;
    buffer_append_u32(out, checksum(block.data, block.length));
}

static void compress_zstandard(Slice block, Buffer *out)
{
    size_t bound = ZSTD_compressBound(block.length);
    size_t size = ZSTD_compress(buffer_reserve(out, bound), bound, block.data, block.length,
                                ZSTD_CLEVEL_DEFAULT);
    INVARIANT(!ZSTD_isError(size));
    out->length += size;
}

void avro_compress(AvroCodec codec, Slice block, Buffer *out)
{
    static void (*const compressors[])(Slice, Buffer *) = {NULL, compress_deflate, compress_snappy,
                                                           compress_zstandard};
    if (codec == CODEC_NULL)
        buffer_append_slice(out, block);
    else
        compressors[codec](block, out);
}

/* These return the size of the whole block, or one past the limit, or -1 for damage. */

static int64_t expand_null(Slice block, size_t limit UNUSED, Buffer *out)
{
    buffer_append_slice(out, block);
    return (int64_t)block.length;
}

/* Python's writer leaves part of zlib's checksum after the stream. */
static int64_t expand_deflate(Slice block, size_t limit, Buffer *out)
{
    z_stream stream = {.next_in = (const Bytef *)block.data, .avail_in = (uInt)block.length};
    INVARIANT(inflateInit2(&stream, RAW_DEFLATE) == Z_OK);
    int status = Z_OK;
    while (status == Z_OK && stream.total_out <= limit) {
        stream.next_out = (Bytef *)buffer_reserve(out, GROWTH_STEP);
        stream.avail_out = GROWTH_STEP;
        status = inflate(&stream, Z_NO_FLUSH);
        out->length += GROWTH_STEP - stream.avail_out;
    }
    inflateEnd(&stream);
    return status == Z_OK || status == Z_STREAM_END ? (int64_t)stream.total_out : -1;
}

static int64_t expand_snappy(Slice block, size_t limit, Buffer *out)
{
    uint32_t expected;
    size_t size, packed = block.length - sizeof expected;
    if (block.length < sizeof expected ||
        snappy_uncompressed_length(block.data, packed, &size) != SNAPPY_OK)
        return -1;
    if (size > limit)
        return (int64_t)size;
    memcpy(&expected, block.data + packed, sizeof expected);
    char *room = buffer_extend(out, size);
    bool is_whole = snappy_uncompress(block.data, packed, room, &size) == SNAPPY_OK &&
                    checksum(room, size) == expected;
    return is_whole ? (int64_t)size : -1;
}

/* As a stream, since Java's writer does not state the size. */
static int64_t expand_zstandard(Slice block, size_t limit, Buffer *out)
{
    ZSTD_DCtx *context = ZSTD_createDCtx();
    INVARIANT(context != NULL);
    ZSTD_inBuffer in = {block.data, block.length, 0};
    size_t size = 0, status;
    bool has_more;
    do {
        ZSTD_outBuffer room = {buffer_reserve(out, GROWTH_STEP), GROWTH_STEP, 0};
        status = ZSTD_decompressStream(context, &room, &in);
        out->length += room.pos;
        size += room.pos;
        has_more = in.pos < in.size || (status != 0 && room.pos == room.size);
    } while (!ZSTD_isError(status) && has_more && size <= limit);
    ZSTD_freeDCtx(context);
    return status == 0 || size > limit ? (int64_t)size : -1;
}

bool avro_decompress(AvroCodec codec, Slice block, size_t limit, Buffer *out, Error *err)
{
    static int64_t (*const expanders[])(Slice, size_t, Buffer *) = {
        expand_null, expand_deflate, expand_snappy, expand_zstandard};
    int64_t size = expanders[codec](block, limit, out);
    if (size < 0)
        return error_set(err, SQLSTATE_INVALID_BINARY,
                         "invalid Avro: a block compressed with %s is damaged",
                         avro_codec_names[codec]);
    return (size_t)size <= limit ||
           error_set(err, SQLSTATE_LIMIT_EXCEEDED,
                     "an Avro block expands to more than the limit of %zu MB", limit / MIB);
}
