/* Result rows as protocol messages, one for each row. Workers do the encoding, so the loop only
 * moves bytes. */
#pragma once

#include "commands/session.h"

/* An encoder of DataRow, or for COPY of CopyData, whose context is in the arena. `binary` has a
 * flag for each column, or is NULL if all are text. Thread: any. */
RowEncoder rows_encoder(const Description *description, const bool *binary, const TimeZone *zone,
                        Arena *arena);
/* The size of the first `count` messages of what an encoder wrote. Thread: any. */
size_t rows_measure(Slice rows, uint64_t count);

/* For a binary COPY. Drivers expect its header within the first message, be that a row or the
 * trailer. */
void rows_add_binary_header(Buffer *rows);
void rows_put_binary_trailer(Buffer *out, bool with_header);
