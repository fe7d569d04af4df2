/* What a pool has to tell: its processes' standard error, and their failures. It becomes events of
 * the query, or for a client's SELECT goes to the server's log. A program that floods it costs one
 * bounded event a second. Thread: a pool's. */
#pragma once

#include "base/buffer.h"
#include "catalog/catalog.h"

typedef struct Remarks {
    Catalog *catalog;
    const char *processor;
    char query_id[QUERY_ID_SIZE]; /* Empty for a client's. */
    Buffer text;
    int64_t omitted_count, sent_us;
} Remarks;

/* One line of any bytes. One that `matters` has room kept for it. */
void remarks_add(Remarks *remarks, Slice line, bool matters);
/* Sends what has gathered, if that is due. Returns when to call it again; INT64_MAX for never. */
int64_t remarks_tend(Remarks *remarks, int64_t now_us);
/* Sends the rest. */
void remarks_deinit(Remarks *remarks);

/* Appends the line's start as valid text without control characters. */
void remarks_clean(Slice line, Buffer *out);
