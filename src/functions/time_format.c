/* Times to and from text. In each step the second argument is the pattern, and the option is its
 * syntax. */
#include "functions/moment.h"
#include "functions/tables.h"
#include "functions/time_pattern.h"
#include "types/datetime_input.h"

#define DEFAULT_PATTERN "yyyy-MM-dd HH:mm:ss"

typedef struct Formatter {
    TimePattern pattern;
    /* Neighbouring rows are close in time, so they often print the same. */
    int64_t from_us, until_us, offset_us;
    Slice printed;
} Formatter;

static inline Formatter *row_formatter(Row *row)
{
    Formatter *formatter = row_memo(row, sizeof *formatter);
    if (!row_changed(row, 1))
        return formatter;
    formatter->until_us = formatter->from_us;
    Slice text = row->call->arg_count > 1 ? row->args[1].bytes : slice_of(DEFAULT_PATTERN);
    return time_pattern_compile(&formatter->pattern, text, row->option, row->call->arena, row->err)
               ? formatter
               : NULL;
}

static bool print_time(Row *row, int64_t local_us, int64_t offset_us)
{
    Formatter *formatter = row_formatter(row);
    if (formatter == NULL)
        return false;
    if (local_us >= formatter->from_us && local_us < formatter->until_us &&
        offset_us == formatter->offset_us)
        return row_bytes(row, formatter->printed);
    time_pattern_print(&formatter->pattern, local_us, offset_us, &row->text);
    if (!row_text(row))
        return false;
    formatter->from_us = local_us - floor_modulo(local_us, formatter->pattern.resolution_us);
    formatter->until_us = formatter->from_us + formatter->pattern.resolution_us;
    formatter->offset_us = offset_us;
    formatter->printed = row->result.bytes;
    return true;
}

static bool format_timestamp(Row *row)
{
    if (row->option == SYNTAX_POSTGRES && row->args[1].bytes.length == 0)
        return row_null(row);
    int64_t local_us = row_local_time(row, 0);
    return print_time(row, local_us, local_us - row->args[0].i64);
}

static bool format_timestamps(Call *call, int syntax, Vector *out, Error *err)
{
    TimePattern pattern = {0};
    if (call->count > 1 && call->args[0].type == TYPE_TIMESTAMP && out->nulls == NULL &&
        time_pattern_compile(&pattern, *(const Slice *)call->args[1].values, syntax, call->arena,
                             err))
        call_fold_bin(call, pattern.resolution_us, out);
    return map_rows(call, format_timestamp, syntax, out, err);
}
KERNEL(date_format, format_timestamps(call, SYNTAX_JAVA, out, err))
KERNEL(to_char, format_timestamps(call, SYNTAX_POSTGRES, out, err))

static bool format_seconds(Row *row)
{
    if (!row_timestamp(row, (Int128)row->args[0].i64 * US_PER_SECOND))
        return false;
    int64_t utc_us = row->result.i64;
    int64_t local_us = time_zone_to_local(row->call->context->zone, utc_us);
    return print_time(row, local_us, local_us - utc_us);
}
ROW_KERNEL_WITH(from_unixtime, format_seconds, SYNTAX_JAVA)

/* Gives the call's type; a BIGINT is in seconds. */
static bool read_time(Row *row)
{
    TypeId type = row->call->result.id;
    const TimeZone *zone = row->call->context->zone;
    Slice text = row->args[0].bytes;
    int64_t local_us, utc_us;
    if (row->call->arg_count == 1) {
        if (type != TYPE_BIGINT)
            return datetime_parse(type, text, zone, &row->result.i64, row->err);
        return datetime_parse(TYPE_TIMESTAMPTZ, text, zone, &utc_us, row->err) &&
               row_integer(row, floor_divide(utc_us, US_PER_SECOND));
    }
    const Formatter *formatter = row_formatter(row);
    if (formatter == NULL ||
        !time_pattern_read(&formatter->pattern, text, zone, &local_us, &utc_us, row->err))
        return false;
    if (type == TYPE_DATE)
        return row_integer(row, floor_divide(MIN(local_us, TIMESTAMP_MAX), US_PER_DAY));
    return type == TYPE_BIGINT ? row_integer(row, floor_divide(utc_us, US_PER_SECOND))
                               : row_timestamp(row, utc_us);
}
ROW_KERNEL_WITH(read_java, read_time, SYNTAX_JAVA)
ROW_KERNEL_WITH(read_either, read_time, SYNTAX_EITHER)

/* clang-format off */
#define BY_PATTERN(result) {TYPE_VARCHAR, TYPE_VARCHAR}, TYPE_##result, FUNCTION_STRICT

const ScalarFunction time_format_functions[] = {
    {"date_format", GIVES_TEXT(TYPE_TIMESTAMP, TYPE_VARCHAR), date_format_kernel,
     "Prints by a Java pattern, of the letters y M d D E H h a m s S X x Z and 'quoted text'.",
     {"date_format(TIMESTAMP '2026-03-09 07:45', 'yyyy-MM-dd HH:mm')", "2026-03-09 07:45"}},
    {"date_format", GIVES_TEXT(TYPE_TIMESTAMPTZ, TYPE_VARCHAR), date_format_kernel},
    {"to_char", GIVES_TEXT(TYPE_TIMESTAMP, TYPE_VARCHAR), to_char_kernel,
     "Prints by a PostgreSQL pattern, of YYYY YY IYYY Q MM Mon Month IW DDD DD D ID Dy Day HH24 "
     "HH12 AM MI SS MS US FF1 to FF6 OF TZH TZM, the prefix FM and \"quoted text\".",
     {"to_char(TIMESTAMP '2026-03-09 07:45', 'Dy DD Mon HH24:MI')", "Mon 09 Mar 07:45"}},
    {"to_char", GIVES_TEXT(TYPE_TIMESTAMPTZ, TYPE_VARCHAR), to_char_kernel},
    {"from_unixtime", GIVES_TEXT(TYPE_BIGINT), from_unixtime_kernel,
     "Prints seconds since 1970, optionally by a Java pattern.",
     {"from_unixtime(86400)", "1970-01-02 00:00:00"}},
    {"from_unixtime", GIVES_TEXT(TYPE_BIGINT, TYPE_VARCHAR), from_unixtime_kernel},
    {"unix_timestamp", {TYPE_VARCHAR}, TYPE_BIGINT, FUNCTION_STRICT, read_java_kernel,
     "Reads text, optionally by a Java pattern, as seconds since 1970.",
     {"unix_timestamp('1970-01-02 00:00:00.250')", "86400"}},
    {"unix_timestamp", BY_PATTERN(BIGINT), read_java_kernel},
    {"to_timestamp_ltz", BY_PATTERN(TIMESTAMPTZ), read_java_kernel, "Reads text by a Java pattern.",
     {"to_timestamp_ltz('09/03/2026 07:45', 'dd/MM/yyyy HH:mm')", "2026-03-09 07:45:00+00"}},
    {"to_timestamp", BY_PATTERN(TIMESTAMPTZ), read_either_kernel,
     "Reads text by a PostgreSQL pattern. One with yy and MM, and without HH24 or MI, is Java's.",
     {"to_timestamp('09/03/2026 07:45', 'DD/MM/YYYY HH24:MI')", "2026-03-09 07:45:00+00"}},
    {"to_timestamp", {TYPE_VARCHAR}, TYPE_TIMESTAMP, FUNCTION_STRICT | FUNCTION_TYPED_ONLY,
     read_either_kernel},
    {"to_date", BY_PATTERN(DATE), read_either_kernel,
     "Like to_timestamp, for a date.", {"to_date('09/03/2026', 'DD/MM/YYYY')", "2026-03-09"}},
    {"to_date", {TYPE_VARCHAR}, TYPE_DATE, FUNCTION_STRICT, read_either_kernel},
    {0},
};
/* clang-format on */
