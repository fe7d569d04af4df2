/* Turns any record into two texts, its key and its value, for a person to read. Avro and Protobuf
 * become JSON where a schema can be had, text stays as it is, and the rest is hexadecimal. Nothing
 * is a bad record, and a tombstone is a row too. One thread at a time. */
#pragma once

#include "formats/half_reader.h"
#include "formats/layout.h"

extern const Column printed_columns[2];

typedef struct RecordPrinter RecordPrinter;

/* Borrows the layout, of whose encodings only the registry and the descriptors count. */
RecordPrinter *record_printer_create(const RecordLayout *layout);
/* Accepts NULL. */
void record_printer_destroy(RecordPrinter *printer);
/* Fails as record_reader_decode() does. */
MUST_CHECK bool record_printer_decode(RecordPrinter *printer, RecordRun run, Arena *arena,
                                      Batch *out, Error *err);
