#include "sql/source_options.h"

#include "base/clock.h"
#include "types/text.h"

#include <ctype.h>
#include <strings.h>

#define START "starting.position"
#define START_AT_TIMESTAMP "starting.position.timestamp"
#define START_AT_OFFSET "starting.position.offset"
#define END "ending.position"
#define LATENCY "source.allow.latency.millis"
#define IDLE_TIMEOUT "source.idle.timeout.millis"
#define IDLE_ADVANCE "source.idle.advance"
#define ERROR_HANDLING "source.deserialization.error.handling"
#define LOSS_HANDLING "source.data.loss.handling"
#define STATE_TTL "state.ttl.millis"
#define FLINK_TTL "flink.sql.state.ttl"
#define RETENTION "retention.millis"
#define CACHE_TTL "lookup.cache.ttl.millis"
#define CACHE_SIZE "lookup.cache.bytes"

#define DEFAULT_WAIT_MS 10000
#define DEFAULT_CACHE_SIZE (64 * MIB)
#define MAX_WAIT_MS (36500 * US_PER_DAY / US_PER_MS)
#define MAX_EPOCH_MS INT64_C(253402300799999) /* The end of year 9999. */

/* In the order of their enums. */
static const char *const starts[] = {"earliest", "latest", "timestamp", "offset", NULL};
static const char *const ends[] = {"none", "latest", NULL};
static const char *const handlings[] = {"TERMINATE", "IGNORE", "IGNORE_AND_LOG", NULL};
static const char *const loss_handlings[] = {"TERMINATE", "IGNORE", NULL};

const PropertySpec source_position_properties[] = {
    {START, PROPERTY_CHOICE, .choices = starts, .summary = "Where a query starts to read."},
    {START_AT_TIMESTAMP, PROPERTY_TEXT,
     .summary = "The record time to start at: a timestamp, or epoch milliseconds."},
    {START_AT_OFFSET, PROPERTY_INTEGER, 0, INT64_MAX,
     .summary = "The offset to start at in each partition."},
    {END, PROPERTY_CHOICE, .choices = ends,
     .summary = "Whether a query ends where the source ends when the query is created."},
    {"timestamp", PROPERTY_TEXT, .summary = "The event-time column."},
    {FLINK_TTL, PROPERTY_TEXT, .summary = "As state.ttl.millis, with a unit: '12h', '30 s'."},
    {0},
};

const PropertySpec source_tuning_properties[] = {
    {LATENCY, PROPERTY_INTEGER, 0, MAX_WAIT_MS,
     .summary = "How far the watermark trails the highest event time."},
    {IDLE_TIMEOUT, PROPERTY_INTEGER, 0, MAX_WAIT_MS,
     .summary = "How long a quiet partition holds the watermark back."},
    {IDLE_ADVANCE, PROPERTY_BOOLEAN,
     .summary = "Whether the watermark follows the clock while all partitions are idle."},
    {ERROR_HANDLING, PROPERTY_CHOICE, .choices = handlings,
     .summary = "What a record that cannot be decoded or evaluated does."},
    {LOSS_HANDLING, PROPERTY_CHOICE, .choices = loss_handlings,
     .summary = "What a query does if Kafka no longer has the records that it was to read next."},
    {STATE_TTL, PROPERTY_INTEGER, 0, MAX_WAIT_MS,
     .summary = "How long joins and aggregates keep what they have seen; 0 is for ever."},
    {"source.deserialization.error.log.", PROPERTY_IGNORED,
     .summary = "Bad records always go to sys.dead_letters."},
    {0},
};

const PropertySpec lookup_properties[] = {
    {CACHE_TTL, PROPERTY_INTEGER, 0, MAX_WAIT_MS,
     .summary = "How long the rows that were looked up for a key are used."},
    {CACHE_SIZE, PROPERTY_INTEGER, 0, INT64_MAX, .summary = "How much of them each join keeps."},
    {0},
};

const PropertySpec view_retention_properties[] = {
    {RETENTION, PROPERTY_INTEGER, 1, MAX_WAIT_MS, .summary = "How long the view keeps each row."},
    {0},
};

SourceOptions source_options_default(void)
{
    return (SourceOptions){.allowed_latency_us = DEFAULT_WAIT_MS * US_PER_MS,
                           .idle_timeout_us = DEFAULT_WAIT_MS * US_PER_MS,
                           .cache_ttl_us = DEFAULT_WAIT_MS * US_PER_MS,
                           .cache_size = DEFAULT_CACHE_SIZE};
}

static bool parse_start_time(const char *text, int64_t *out_us, Error *err)
{
    char *end;
    int64_t ms = strtoll(text, &end, 10);
    if (end != text && *end == '\0' && ms >= 0 && ms <= MAX_EPOCH_MS) {
        *out_us = ms * US_PER_MS;
        return true;
    }
    Arena arena = {0};
    Value value;
    bool parsed =
        value_from_text((Type){TYPE_TIMESTAMPTZ}, slice_of(text), NULL, &arena, &value, err);
    arena_deinit(&arena);
    if (!parsed)
        return error_prefix(err, "property \"%s\"", START_AT_TIMESTAMP);
    *out_us = value.i64;
    return true;
}

/* Whether the place for this kind of start is given exactly when it is needed. */
static bool check_place(const Properties *properties, StartingPosition start, StartingPosition kind,
                        const char *place, Error *err)
{
    bool given = properties_text(properties, place, NULL) != NULL;
    if (given && start != kind)
        return error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE, "property \"%s\" needs '%s' = '%s'",
                         place, START, starts[kind]);
    if (!given && properties_choice(properties, START, starts, -1) == (int)kind)
        return error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE, "'%s' = '%s' needs property \"%s\"",
                         START, starts[kind], place);
    return true;
}

static int64_t milliseconds(const Properties *properties, const char *name, int64_t fallback_us)
{
    return properties_integer(properties, name, fallback_us / US_PER_MS) * US_PER_MS;
}

bool source_options_apply(SourceOptions *options, const Properties *properties, Error *err)
{
    options->start = properties_choice(properties, START, starts, (int)options->start);
    if (!check_place(properties, options->start, START_TIMESTAMP, START_AT_TIMESTAMP, err) ||
        !check_place(properties, options->start, START_OFFSET, START_AT_OFFSET, err))
        return false;
    const char *time = properties_text(properties, START_AT_TIMESTAMP, NULL);
    if (time != NULL && !parse_start_time(time, &options->start_at, err))
        return false;
    options->start_at = properties_integer(properties, START_AT_OFFSET, options->start_at);
    int64_t ttl_us = 0; /* The planner reads it; a relation with a bad one must not be created. */
    if (!source_options_ttl(properties, &ttl_us, err))
        return false;
    options->bounded = properties_choice(properties, END, ends, options->bounded) == 1;
    options->allowed_latency_us = milliseconds(properties, LATENCY, options->allowed_latency_us);
    options->idle_timeout_us = milliseconds(properties, IDLE_TIMEOUT, options->idle_timeout_us);
    options->idle_advance = properties_boolean(properties, IDLE_ADVANCE, options->idle_advance);
    options->cache_ttl_us = milliseconds(properties, CACHE_TTL, options->cache_ttl_us);
    options->cache_size = properties_integer(properties, CACHE_SIZE, options->cache_size);
    options->ignores_loss =
        properties_choice(properties, LOSS_HANDLING, loss_handlings, options->ignores_loss) == 1;
    options->on_error =
        properties_choice(properties, ERROR_HANDLING, handlings, (int)options->on_error);
    return true;
}

/* A number and one of Flink's units, or none for milliseconds. -1 if it is anything else. */
static int64_t parse_duration_ms(const char *text)
{
    static const struct {
        const char *names[3];
        int64_t ms;
    } units[] = {
        {{"", "ms", "millisecond"}, 1},  {{"s", "sec", "second"}, 1000},
        {{"m", "min", "minute"}, 60000}, {{"h", "hr", "hour"}, 3600000},
        {{"d", "day", "day"}, 86400000},
    };
    char *unit;
    int64_t count = strtoll(text, &unit, 10);
    unit += strspn(unit, " ");
    size_t length = strlen(unit);
    length -= length > 2 && tolower((unsigned char)unit[length - 1]) == 's';
    for (size_t i = 0; i < LENGTH_OF(units) && isdigit((unsigned char)text[0]); i++)
        for (size_t j = 0; j < LENGTH_OF(units[i].names); j++)
            if (strlen(units[i].names[j]) == length &&
                strncasecmp(unit, units[i].names[j], length) == 0)
                return count <= MAX_WAIT_MS / units[i].ms ? count * units[i].ms : -1;
    return -1;
}

/* Checks the one property, since its list may hold others that are no business of the planner's. */
static bool read_checked(const Properties *properties, const PropertySpec *table, const char *name,
                         int64_t *us, Error *err)
{
    for (size_t i = 0; i < properties->count; i++) {
        Properties one = {&properties->items[i], 1, 1};
        if (strcmp(one.items->name, name) != 0)
            continue;
        if (!properties_check(&one, (const PropertySpec *[]){table, NULL}, err))
            return false;
        *us = milliseconds(&one, name, *us);
    }
    return true;
}

bool source_options_ttl(const Properties *properties, int64_t *ttl_us, Error *err)
{
    const char *text = properties_text(properties, FLINK_TTL, NULL);
    int64_t ms = text != NULL ? parse_duration_ms(text) : *ttl_us / US_PER_MS;
    if (ms < 0)
        return error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                         "property \"%s\" must be a duration such as '12h' or '30 s'", FLINK_TTL);
    *ttl_us = ms * US_PER_MS;
    return read_checked(properties, source_tuning_properties, STATE_TTL, ttl_us, err);
}

bool source_options_is_ttl(const char *name)
{
    return strcmp(name, STATE_TTL) == 0 || strcmp(name, FLINK_TTL) == 0;
}

bool source_options_retention(const Properties *properties, int64_t *retention_us, Error *err)
{
    *retention_us = 0;
    return read_checked(properties, view_retention_properties, RETENTION, retention_us, err);
}
