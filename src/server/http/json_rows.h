/* Result rows as lines of JSON. Thread: any. */
#pragma once

#include "commands/session.h"

typedef enum RowShape {
    ROWS_AS_ARRAYS,
    ROWS_AS_TEXTS, /* Arrays of strings, in PostgreSQL's text form. */
    ROWS_AS_OBJECTS,
} RowShape;

RowEncoder json_rows_encoder(const Description *description, RowShape shape, const TimeZone *zone,
                             Arena *arena);
