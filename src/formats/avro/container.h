/* Object container files: a header with the schema, then blocks of records. Thread: any. */
#pragma once

#include "formats/avro/schema.h"
#include "formats/framing.h"

#define AVRO_CODEC_PROPERTY "avro.codec"

extern const Framing avro_framing;

/* The schema in a whole header. */
MUST_CHECK const AvroType *avro_container_schema(Slice header, Arena *arena, Error *err);
