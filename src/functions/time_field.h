/* The fields of a point in time, which EXTRACT and the patterns share. */
#pragma once

#include "functions/kernel.h"
#include "types/interval.h"

/* A TimeUnit is a field too; these continue its numbering. */
enum {
    FIELD_DAY_OF_WEEK = UNIT_COUNT, /* 0 is Sunday. */
    FIELD_ISO_DAY_OF_WEEK,          /* 7 is Sunday. */
    FIELD_DAY_OF_YEAR,
    FIELD_ISO_YEAR,
    FIELD_COUNT,
};

/* Each is the part within the next larger field: UNIT_SECOND is 0 to 59, and the two below it are
 * the fraction of a second. UNIT_WEEK is that of ISO 8601. */
int64_t time_field_of(int field, int64_t local_us);

/* The unit that the first argument names. Uses the row's memo. */
MUST_CHECK bool row_time_unit(Row *row, TimeUnit *unit);
