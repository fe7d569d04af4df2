/* Reading and writing assembled records. */
#pragma once

#include "formats/protobuf/protobuf.h"
#include "tests/formats/protobuf/assemble.h"
#include "tests/formats/suites.h"

/* For the message t.M. `columns` are as in "a BIGINT, b VARCHAR", or NULL for the message's own. */
bool protobuf_layout(Slice descriptors, const char *columns, Arena *arena, RecordLayout *out,
                     Error *err);
/* As read_records() shows it. The padding is filled with `filler`. */
const char *protobuf_read(const RecordLayout *layout, Slice payload, char filler, Arena *arena);
/* Decodes with one layout and encodes with the other, which has the same columns. */
bool protobuf_rewrite(const RecordLayout *from, const RecordLayout *to, Slice payload, Arena *arena,
                      Slice *out, Error *err);
