/* Lets one step serve DATE, TIMESTAMP and TIMESTAMPTZ, by working in local time. */
#pragma once

#include "functions/kernel.h"
#include "types/datetime.h"
#include "types/text.h"

/* The zone in which to see an argument: only a TIMESTAMPTZ has one. */
static inline const TimeZone *row_zone(const Row *row, int arg)
{
    return row_type(row, arg) == TYPE_TIMESTAMPTZ ? row->call->context->zone : NULL;
}

static inline int64_t row_local_time(const Row *row, int arg)
{
    int64_t value = row->args[arg].i64;
    if (row_type(row, arg) == TYPE_DATE)
        return value * US_PER_DAY;
    const TimeZone *zone = row_zone(row, arg);
    return zone == NULL ? value : time_zone_to_local(zone, value);
}

/* Returns a timestamp as it is, if it is in range. */
static inline bool row_timestamp(Row *row, Int128 us)
{
    row->result.i64 = (int64_t)us;
    return (us >= TIMESTAMP_MIN && us <= TIMESTAMP_MAX) ||
           value_out_of_range(TYPE_TIMESTAMP, row->err);
}

/* Returns a local time as the call's kind of timestamp. */
static inline bool row_local_result(Row *row, int64_t local_us)
{
    if (row->call->result.id != TYPE_TIMESTAMPTZ)
        return row_timestamp(row, local_us);
    return row_timestamp(row, time_zone_to_utc(row->call->context->zone, local_us));
}
