/* Seeded schemas, values and damage. */
#pragma once

#include "formats/avro/schema.h"

/* A record's text, with ' for ". */
const char *random_schema(uint64_t *seed, Arena *arena);
/* Appends well-formed bytes, whose values are now and then out of their logical type's range. */
void random_datum(uint64_t *seed, const AvroType *type, Buffer *out);
/* Changes, adds or drops a few bytes. */
void damage(uint64_t *seed, Buffer *bytes);
