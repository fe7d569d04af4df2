/* Apache Avro's binary encoding; docs/avro.md describes it.
 *
 * schema.h parses a schema. To read, reading.h resolves the writer's against the columns, and
 * program.h lays that out flat. writing.h goes the other way. container.h frames files. */
#pragma once

#include "formats/format.h"

extern const Format avro_format;
