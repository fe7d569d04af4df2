/* The second step of reading a message: gathered cells to a value of any type. */
#pragma once

#include "formats/builder.h"
#include "formats/protobuf/binding.h"

/* Reads one part of a message whose cells `plan` laid out. Nested values are built on the stack of
 * `rows`. */
MUST_CHECK bool proto_read_part(Reading *reading, RowBuilder *rows, const Binding *part,
                                const CellPlan *plan, const Cell *cells, Value *out);
