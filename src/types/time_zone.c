/* ICU is asked once for all of a zone's transitions. From then on the zone is an immutable table,
 * and a conversion is a binary search that takes no lock. */
#include "types/time_zone.h"

#include "base/list.h"
#include "types/datetime.h"
#include "types/datetime_input.h"
#include "types/number.h"
#include "types/scan.h"

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <unicode/ucal.h>
#include <unicode/ustring.h>

#define ZONE_NAME_SIZE 64
#define LARGEST_OFFSET_US (16 * US_PER_HOUR)
/* Rules and weekdays repeat every 400 years, so a table up to the year 2500 serves for ever. */
#define CYCLE_US (146097 * US_PER_DAY)
#define TABLE_END_US (193579 * US_PER_DAY)

typedef struct Period {
    int64_t start_us; /* In UTC. The first period has no start. */
    int64_t offset_us;
} Period;

struct TimeZone {
    char name[ZONE_NAME_SIZE];
    List(Period) periods;
    const TimeZone *next;
};

static const struct {
    const char *name;
    int hours_east;
} abbreviations[] = {
    {"Z", 0},    {"EST", -5},  {"EDT", -4},  {"CST", -6},  {"CDT", -5},  {"MST", -7}, {"MDT", -6},
    {"PST", -8}, {"PDT", -7},  {"AKST", -9}, {"AKDT", -8}, {"HST", -10}, {"WET", 0},  {"BST", 1},
    {"CET", 1},  {"CEST", 2},  {"MET", 1},   {"EET", 2},   {"EEST", 3},  {"MSK", 3},  {"JST", 9},
    {"KST", 9},  {"AEST", 10}, {"AEDT", 11}, {"NZST", 12}, {"NZDT", 13},
};

/* ICU also has Java's three-letter names, in which "BST" is Bangladesh. These are IANA's own. */
static const char short_names[] = "CET EET EST GMT HST MET MST PRC ROC ROK UCT WET";

static pthread_mutex_t zones_lock = PTHREAD_MUTEX_INITIALIZER;
static const TimeZone *_Atomic zones; /* Only ever grows, at its head, under the lock. */

static const TimeZone *find_loaded(const char *name)
{
    const TimeZone *zone = zones;
    while (zone != NULL && strcasecmp(zone->name, name) != 0)
        zone = zone->next;
    return zone;
}

/* Takes the zone, and returns it or an equal one that another thread published first. */
static const TimeZone *publish(TimeZone *zone)
{
    pthread_mutex_lock(&zones_lock);
    const TimeZone *found = find_loaded(zone->name);
    if (found == NULL) {
        zone->next = zones;
        zones = zone;
        found = zone;
    } else {
        list_deinit(&zone->periods);
        free(zone);
    }
    pthread_mutex_unlock(&zones_lock);
    return found;
}

static const TimeZone *fixed_zone(int64_t offset_us)
{
    if (offset_us == 0)
        return NULL;
    char name[ZONE_NAME_SIZE] = "GMT";
    offset_print(name + strlen(name), -offset_us); /* POSIX counts westward. */
    const TimeZone *found = find_loaded(name);
    if (found != NULL)
        return found;
    TimeZone *zone = NEW(TimeZone);
    memcpy(zone->name, name, sizeof name);
    list_push(&zone->periods, ((Period){TIMESTAMP_MIN, offset_us}));
    return publish(zone);
}

/* "GMT+3", "UTC-05:30" and "+05:30" count westward, as in POSIX. */
static bool parse_posix_offset(Slice name, int64_t *offset_us)
{
    if (!scan_word(&name, "utc"))
        scan_word(&name, "gmt");
    int64_t west_us;
    if (!scan_offset(&name, &west_us) || name.length > 0 || west_us % US_PER_MINUTE != 0)
        return false;
    *offset_us = -west_us;
    return true;
}

static bool find_iana_spelling(const char *name, char spelling[ZONE_NAME_SIZE])
{
    UErrorCode status = U_ZERO_ERROR;
    UEnumeration *names = ucal_openTimeZones(&status);
    const char *known;
    do
        known = uenum_next(names, NULL, &status);
    while (known != NULL && strcasecmp(known, name) != 0);
    bool found = known != NULL && (strlen(known) != 3 || strstr(short_names, known) != NULL);
    if (found)
        snprintf(spelling, ZONE_NAME_SIZE, "%s", known);
    uenum_close(names);
    return found;
}

static void load_periods(TimeZone *zone)
{
    UChar id[ZONE_NAME_SIZE];
    u_uastrcpy(id, zone->name);
    UErrorCode status = U_ZERO_ERROR;
    UCalendar *calendar = ucal_open(id, -1, "", UCAL_GREGORIAN, &status);
    UDate start_ms = (UDate)DATE_MIN * 86400000;
    do {
        ucal_setMillis(calendar, start_ms, &status);
        int64_t offset_ms = ucal_get(calendar, UCAL_ZONE_OFFSET, &status) +
                            ucal_get(calendar, UCAL_DST_OFFSET, &status);
        list_push(&zone->periods, ((Period){(int64_t)start_ms * US_PER_MS, offset_ms * US_PER_MS}));
    } while (
        ucal_getTimeZoneTransitionDate(calendar, UCAL_TZ_TRANSITION_NEXT, &start_ms, &status) &&
        (int64_t)start_ms * US_PER_MS < TABLE_END_US);
    INVARIANT(U_SUCCESS(status));
    ucal_close(calendar);
}

static bool unknown_zone(Slice name, Error *err)
{
    error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE, "time zone \"%.*s\" not recognized",
              SLICE_PRINTF(name));
    return error_hint(err, "use a name such as \"Europe/Paris\" or \"UTC\"");
}

static bool find_by_name(Slice written, const TimeZone **out, Error *err)
{
    int64_t offset_us = 0;
    if (slice_is_word(written, "utc") || parse_posix_offset(written, &offset_us)) {
        *out = fixed_zone(offset_us);
        return true;
    }
    char name[ZONE_NAME_SIZE] = "", spelling[ZONE_NAME_SIZE] = "";
    if (written.length == 0 || written.length >= sizeof name)
        return unknown_zone(written, err);
    memcpy(name, written.data, written.length);
    const TimeZone *found = find_loaded(name);
    if (found == NULL && !find_iana_spelling(name, spelling))
        return unknown_zone(written, err);
    if (found == NULL) {
        TimeZone *zone = NEW(TimeZone);
        memcpy(zone->name, spelling, sizeof spelling);
        load_periods(zone);
        found = publish(zone);
    }
    *out = found;
    return true;
}

bool time_zone_find(const char *name, const TimeZone **out, Error *err)
{
    double hours; /* A bare number counts eastward. */
    if (double_parse(slice_of(name), &hours) == NUMBER_OK &&
        fabs(hours) * US_PER_HOUR < LARGEST_OFFSET_US - US_PER_MINUTE) {
        *out = fixed_zone(llround(hours * 60) * US_PER_MINUTE);
        return true;
    }
    return find_by_name(slice_of(name), out, err);
}

bool time_zone_find_written(Slice name, const TimeZone **out, Error *err)
{
    for (size_t i = 0; i < LENGTH_OF(abbreviations) && name.length <= 4; i++) {
        if (slice_is_word(name, abbreviations[i].name)) {
            *out = fixed_zone(abbreviations[i].hours_east * US_PER_HOUR);
            return true;
        }
    }
    return find_by_name(name, out, err);
}

const char *time_zone_name(const TimeZone *zone)
{
    return zone == NULL ? "UTC" : zone->name;
}

static int64_t offset_at(const TimeZone *zone, int64_t us, bool is_local)
{
    int64_t last_us = TABLE_END_US - US_PER_DAY;
    if (us > last_us)
        us = last_us - CYCLE_US + (us - last_us) % CYCLE_US;
    const Period *periods = zone->periods.items;
    size_t low = 0, high = zone->periods.count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        if (periods[middle].start_us + (is_local ? periods[middle].offset_us : 0) <= us)
            low = middle;
        else
            high = middle;
    }
    return periods[low].offset_us;
}

int64_t time_zone_to_local(const TimeZone *zone, int64_t utc_us)
{
    return zone == NULL ? utc_us : utc_us + offset_at(zone, utc_us, false);
}

int64_t time_zone_to_utc(const TimeZone *zone, int64_t local_us)
{
    return zone == NULL ? local_us : local_us - offset_at(zone, local_us, true);
}
