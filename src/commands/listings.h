/* What each LIST and DESCRIBE shows: some columns of a table in schema sys, under the headings that
 * DeltaStream gives them. Thread: any. */
#pragma once

#include "commands/tables.h"

typedef struct Heading {
    const char *label;
    const char *column;
} Heading;

typedef struct Listing {
    const SystemTable *table;
    const Heading *headings; /* Ends with a zeroed one. */
    /* Instead of headings: the columns that its one row shows as Property and Value. Ends with
     * NULL. */
    const char *const *properties;
} Listing;

const Listing *listing_for(const Statement *statement);
