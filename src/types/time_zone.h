/* Time zones. A NULL TimeZone is UTC. Thread: any. */
#pragma once

#include "base/error.h"
#include "base/slice.h"

typedef struct TimeZone TimeZone;

/* Finds a zone as SET TimeZone names it. Zones live as long as the process. */
MUST_CHECK bool time_zone_find(const char *name, const TimeZone **out, Error *err);
/* Finds a zone as a timestamp or AT TIME ZONE names it, where "CET" is an abbreviation for a fixed
 * offset and not the zone that has summer time. */
MUST_CHECK bool time_zone_find_written(Slice name, const TimeZone **out, Error *err);
const char *time_zone_name(const TimeZone *zone);
int64_t time_zone_to_local(const TimeZone *zone, int64_t utc_us);
/* A time that the clocks skipped or repeated is read with the lesser offset, as in PostgreSQL. */
int64_t time_zone_to_utc(const TimeZone *zone, int64_t local_us);
