/* What several kinds of plan node are described with. */
#pragma once

#include "base/common.h"

/* When an operator with state gives its rows. */
typedef enum Emit {
    EMIT_CHANGES,   /* After each step: retracts old rows and inserts new ones. */
    EMIT_ON_WINDOW, /* Once, when the watermark reaches the window's end. */
    EMIT_AT_END,    /* Once, when the input ends. So no snapshot ever sees a retraction. */
} Emit;

typedef struct SortKey {
    int column;
    bool descending, nulls_first;
} SortKey;
