/* What the targets of the record formats share. */
#pragma once

#include "formats/layout.h"
#include "tests/fuzz/samples.h"

/* Their options. The two highest are each target's own. */
enum {
    SOME_COLUMNS = 1, /* Only every third is wanted. */
    KEYED = 2,        /* Parts are keys and values in turn, and an empty value is a tombstone. */
    CHANGES = 4,      /* Debezium's, where the format has those. They are keyed too. */
    PRINTED = 8,
    IN_FILE = 16,     /* The first part is a file. */
    OWN_COLUMNS = 32, /* Those of the schema, rather than the sample's. */
};

/* Decodes the input's parts, and checks that each record becomes proper values or has a cause.
 * Returns whether there were any rows. */
bool records_read(FuzzInput input, Encoding encoding, Arena *arena);
/* Adds the sample's rows to the last seed, as records_read() takes them with these options. */
void records_sow(Seeds *seeds, uint8_t options, Encoding encoding);
/* The schema that the format gives the sample. */
Slice records_schema(const Format *format, Arena *arena);
