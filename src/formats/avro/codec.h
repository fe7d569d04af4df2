/* The compression of a container file's blocks. Thread: any. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

typedef enum AvroCodec {
    CODEC_NULL,
    CODEC_DEFLATE,
    CODEC_SNAPPY,
    CODEC_ZSTANDARD,
} AvroCodec;

extern const char *const avro_codec_names[]; /* Ends with NULL. */

/* These append. A block that would grow past `limit` is refused. */
void avro_compress(AvroCodec codec, Slice block, Buffer *out);
MUST_CHECK bool avro_decompress(AvroCodec codec, Slice block, size_t limit, Buffer *out,
                                Error *err);
