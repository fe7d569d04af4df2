/* Reads dates and times in the forms that people write. Thread: any. */
#pragma once

#include "types/time_zone.h"
#include "types/type.h"

/* `type` is DATE, TIME, TIMESTAMP or TIMESTAMPTZ. Only the last heeds a zone in the text, or
 * failing that `zone`. */
MUST_CHECK bool datetime_parse(TypeId type, Slice text, const TimeZone *zone, int64_t *out,
                               Error *err);

/* Steps in the manner of scan.h. */

/* The digits after a decimal point, as microseconds rounded half to even. */
int64_t scan_microseconds(Slice *rest);
/* "+05", "-0330" or "+05:30:15", as a distance east of Greenwich. */
MUST_CHECK bool scan_offset(Slice *rest, int64_t *offset_us);
/* One of the names, or its first three letters. Returns its index, or -1. */
int scan_name(Slice *rest, const char *const *names, int count);
