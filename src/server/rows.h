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
