/* How a relation reads and writes its topic's records. Readers and writers borrow it. */
#pragma once

#include "formats/format.h"
#include "types/record_key.h"

typedef struct RecordLayout {
    const Column *columns;
    int column_count;
    RecordKey key;
    bool keyed;    /* A changelog: records carry their key, and a tombstone deletes. */
    bool in_files; /* Its store lays the values out as framing.h says. */
    bool in_table; /* They are those of table_rows.h. */
    bool printed;  /* Its columns are those of printing.h. */
    /* Zeroed, they stand for JSON values, and for keys in the format that `key` names. */
    Encoding value_encoding, key_encoding;
} RecordLayout;

const Format *format_of_key(KeyFormat format);
/* The value's columns: all that are not in the key alone. If `sources` is not NULL, it gets each
 * one's number in the record's layout. */
Layout layout_of_value(const RecordLayout *layout, Arena *arena, const int **sources);
Layout layout_of_key(const RecordLayout *layout);

/* An encoding's schema, descriptors and message as text, to be kept with its relation. */
const char *encoding_save(const Encoding *encoding, Arena *arena);
/* Sets those again, in the arena. A NULL `saved` leaves them alone. */
MUST_CHECK bool encoding_load(Encoding *encoding, const char *saved, Arena *arena, Error *err);
