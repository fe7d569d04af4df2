/* Debezium's change events: an envelope of `op`, `before` and `after`, which another format
 * carries. The reader and the writer of records call on these for a format that is `enveloped`. */
#pragma once

#include "formats/half_reader.h"
#include "formats/layout.h"

extern const Format debezium_json_format, debezium_avro_format;

#define DEBEZIUM_UNAVAILABLE "__debezium_unavailable_value"

typedef enum ChangeKind {
    CHANGE_NONE, /* The record is bad, or says nothing of a row. */
    CHANGE_ROW,
    CHANGE_MOVE, /* A row, and a delete of the other key that it had. */
    CHANGE_DELETE,
    CHANGE_KEYLESS_DELETE, /* Only the record's key says which row. */
    CHANGE_TOMBSTONE,
} ChangeKind;

/* By record. */
typedef struct Changes {
    uint8_t *kinds;         /* ChangeKind */
    const Vector *old_keys; /* The key's fields, for a delete or a move. */
} Changes;

/* One thread at a time. */
typedef struct ChangeReader ChangeReader;

/* Borrows the layout, which has a key and no excluded column. */
ChangeReader *change_reader_create(const RecordLayout *layout);
/* Accepts NULL. */
void change_reader_destroy(ChangeReader *reader);
/* Puts the new rows in `rows`, which must want the key's columns. Fails as half_reader_decode(). */
MUST_CHECK bool change_reader_decode(ChangeReader *reader, RecordRun run, RowBuilder *rows,
                                     Changes *out, Error *err);

/* Thread: any. */

/* Turns the layout of a row into that of its envelope, as it is written. */
MUST_CHECK bool envelope_layout(Layout *layout, Arena *arena, Error *err);
/* Those columns for a batch of the relation's rows. A row that is too large ends them: it sets
 * *failed_row and the error. */
const Vector *envelope_columns(const Layout *envelope, const RecordKey *key, const Batch *batch,
                               const int64_t *timestamps_us, Arena *arena, uint32_t *failed_row,
                               Error *err);
