/* Record formats: bytes straight to columns, and back. */
#pragma once

#include "base/error.h"
#include "base/list.h"
#include "formats/record.h"
#include "types/record_key.h"
#include "types/vector.h"

/* How a relation reads and writes its topic. Borrowed by the decoders made from it. */
typedef struct RecordLayout {
    const Column *columns;
    int column_count;
    RecordKey key;
    bool keyed;   /* A changelog: records carry their key, and a tombstone deletes. */
    bool iso8601; /* Write timestamps in ISO 8601 form; both forms are always read. */
} RecordLayout;

typedef struct BadRecord {
    uint32_t index;
    const char *field; /* NULL if the record as a whole is at fault. */
    const char *sqlstate, *cause;
} BadRecord;

typedef struct Decoded {
    /* One vector for each of the layout's columns, filled only if it was wanted. A row for each
     * good record, whose index is in `origin_rows`. A changelog's tombstone is a row of weight -1
     * whose columns are NULL, until reader.h reads its key. */
    Batch batch;
    List(BadRecord) bad;         /* By index. */
    uint32_t skipped_tombstones; /* When the layout is not keyed. */
} Decoded;

void decoded_sort_bad(Decoded *decoded);

typedef struct Decoder Decoder;

typedef struct Format {
    const char *name;
    /* A decoder learns the usual order of fields, so one thread uses it at a time. */
    Decoder *(*create_decoder)(const RecordLayout *layout);
    void (*destroy_decoder)(Decoder *decoder);
    /* Decodes the values of at most BATCH_ROWS records. Columns that are not `wanted` are skipped
     * unconverted. The result points into the records and the arena. */
    void (*decode)(Decoder *decoder, const Record *records, uint32_t count, const bool *wanted,
                   Arena *arena, Decoded *out);
    /* Packs a record for each row of the batch, whose first columns are the layout's. A row of
     * negative weight becomes a tombstone; unless `keyed`, one of weight n becomes n records.
     * Decoding gives back exactly the same values. Fails on a record over MAX_RECORD_SIZE, or a
     * `keyed` one without a key, naming it in *failed_row; the rows before it stay packed.
     * Thread: any. */
    bool (*encode)(const RecordLayout *layout, const Batch *batch, const int64_t *timestamps_us,
                   Buffer *out, uint32_t *failed_row, Error *err);
} Format;

/* Ignores case. */
MUST_CHECK const Format *format_find(const char *name, Error *err);
