/* Every setting, with the values that it takes. */
#include "commands/settings.h"

#include "base/clock.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <strings.h>

#define CHOICES(...) .choices = ((const char *const[]){__VA_ARGS__, NULL})
#define ONLY(...) .flags = SETTING_PARTIAL, CHOICES(__VA_ARGS__)
#define CONSTANT (SETTING_REPORTED | SETTING_FIXED)

static const char *check_boolean(const char *value, Error *err)
{
    static const char *const words[] = {"off", "on", "false", "true", "no", "yes", "0", "1"};
    for (size_t i = 0; i < LENGTH_OF(words); i++)
        if (strcasecmp(words[i], value) == 0)
            return words[i % 2];
    error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE, "\"%s\" is neither on nor off", value);
    return NULL;
}

/* Whether the value is these letters and digits, in any case and with any punctuation. */
static bool spells(const char *value, const char *word)
{
    for (; *value != '\0'; value++)
        if (isalnum((unsigned char)*value) && tolower((unsigned char)*value) != *word++)
            return false;
    return *word == '\0';
}

/* SQL_ASCII asks for no conversion. */
static const char *check_encoding(const char *value, Error *err)
{
    if (spells(value, "utf8") || spells(value, "unicode"))
        return "UTF8";
    if (spells(value, "sqlascii"))
        return "SQL_ASCII";
    error_set(err, SQLSTATE_NOT_SUPPORTED, "encoding \"%s\" is not supported", value);
    error_hint(err, "use UTF8");
    return NULL;
}

static const char *check_date_style(const char *value, Error *err)
{
    if (spells(value, "iso") || spells(value, "isomdy") || spells(value, "mdy"))
        return "ISO, MDY";
    error_set(err, SQLSTATE_NOT_SUPPORTED, "date style \"%s\" is not supported", value);
    error_hint(err, "use ISO");
    return NULL;
}

static const char *check_time_zone(const char *value, Error *err)
{
    const TimeZone *zone;
    return time_zone_find(value, &zone, err) ? time_zone_name(zone) : NULL;
}

/* Largest first. */
static const struct {
    const char *name;
    int64_t us;
} units[] = {{"d", US_PER_DAY},    {"h", 3600 * US_PER_SECOND}, {"min", 60 * US_PER_SECOND},
             {"s", US_PER_SECOND}, {"ms", US_PER_MS},           {"us", 1},
             {"", US_PER_MS}};

int64_t setting_duration_us(const char *value)
{
    char *unit;
    double number = strtod(value, &unit);
    for (size_t i = 0; i < LENGTH_OF(units) && unit != value; i++) {
        double ms = rint(number * (double)units[i].us / US_PER_MS);
        if (strcmp(unit + strspn(unit, " "), units[i].name) == 0 && ms >= 0 && ms <= INT32_MAX)
            return (int64_t)ms * US_PER_MS;
    }
    return -1;
}

static const char *check_duration(const char *value, Error *err)
{
    static _Thread_local char spelled[32];
    int64_t us = setting_duration_us(value);
    if (us < 0) {
        error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE, "invalid value \"%s\"", value);
        error_hint(err, "use up to 24 days, in ms, s, min, h or d; 0 is no limit");
        return NULL;
    }
    size_t unit = 0;
    while (us % units[unit].us != 0)
        unit++;
    snprintf(spelled, sizeof spelled, "%" PRId64 "%s", us / units[unit].us,
             us == 0 ? "" : units[unit].name);
    return spelled;
}

const Setting settings_table[SETTING_COUNT] = {
    [SETTING_APPLICATION_NAME] = {"application_name", "", "The client program's name.",
                                  SETTING_REPORTED},
    [SETTING_BYTEA_OUTPUT] = {"bytea_output", "hex", "The text form of VARBINARY.", ONLY("hex")},
    [SETTING_CLIENT_ENCODING] = {"client_encoding", "UTF8", "The client's character set.",
                                 SETTING_REPORTED, .check = check_encoding},
    [SETTING_CLIENT_MIN_MESSAGES] = {"client_min_messages", "notice",
                                     "The least severe message that is sent.",
                                     CHOICES("debug5", "debug4", "debug3", "debug2", "debug1",
                                             "log", "notice", "warning", "error")},
    [SETTING_DATABASE] = {"database", NULL, "The database that USE DATABASE chose.",
                          SETTING_FIXED | SETTING_AFFECTS_PLANS},
    [SETTING_DATE_STYLE] = {"DateStyle", "ISO, MDY", "The text form of dates and times.",
                            SETTING_REPORTED, .check = check_date_style},
    [SETTING_DEFAULT_TABLE_ACCESS_METHOD] = {"default_table_access_method", "table",
                                             "What pg_am calls a table.", SETTING_FIXED},
    [SETTING_DEFAULT_TRANSACTION_DEFERRABLE] = {"default_transaction_deferrable", "off",
                                                "Has no effect at this isolation level.",
                                                .check = check_boolean},
    [SETTING_DEFAULT_TRANSACTION_ISOLATION] = {"default_transaction_isolation", "read committed",
                                               "The isolation level of new transactions.",
                                               ONLY("read committed", "read uncommitted")},
    [SETTING_DEFAULT_TRANSACTION_READ_ONLY] = {"default_transaction_read_only", "off",
                                               "Whether new transactions refuse writes and DDL.",
                                               SETTING_REPORTED, .check = check_boolean},
    [SETTING_EXTRA_FLOAT_DIGITS] = {"extra_float_digits", "1",
                                    "Floating-point numbers always print in their shortest form.",
                                    ONLY("1", "2", "3")},
    [SETTING_IDLE_IN_TRANSACTION_TIMEOUT] = {"idle_in_transaction_session_timeout", "0",
                                             "An idle transaction is never ended.", ONLY("0")},
    [SETTING_IN_HOT_STANDBY] = {"in_hot_standby", "off", "Whether the server is a standby.",
                                CONSTANT},
    [SETTING_INTEGER_DATETIMES] = {"integer_datetimes", "on", "Whether times are sent as integers.",
                                   CONSTANT},
    [SETTING_INTERVAL_STYLE] = {"IntervalStyle", "postgres", "The text form of intervals.",
                                SETTING_REPORTED | SETTING_PARTIAL, CHOICES("postgres")},
    [SETTING_IS_SUPERUSER] = {"is_superuser", "on",
                              "Whether the user could do everything at login.", CONSTANT},
    [SETTING_JIT] = {"jit", "off", "Queries are never compiled to machine code.", ONLY("off")},
    [SETTING_LOCK_TIMEOUT] = {"lock_timeout", "0",
                              "Writers wait for a lock until they are cancelled.", ONLY("0")},
    [SETTING_MAX_IDENTIFIER_LENGTH] = {"max_identifier_length", "255",
                                       "The longest name, in bytes.", SETTING_FIXED},
    [SETTING_MAX_INDEX_KEYS] = {"max_index_keys", "1600", "The most columns in a primary key.",
                                SETTING_FIXED},
    [SETTING_PASSWORD_ENCRYPTION] = {"password_encryption", "scram-sha-256",
                                     "The form in which passwords are kept.",
                                     ONLY("scram-sha-256")},
    [SETTING_READ_CONSISTENCY] = {"read_consistency", "strict",
                                  "Whether a read of a view waits for acknowledged writes.",
                                  CHOICES("strict", "available")},
    [SETTING_ROLE] = {"role", "none", "The role that the session acts as, if not its user.",
                      SETTING_AFFECTS_PLANS},
    [SETTING_SEARCH_PATH] = {"search_path", DEFAULT_SCHEMA_NAME,
                             "The schemas in which names are looked for.", SETTING_AFFECTS_PLANS},
    [SETTING_SERVER_ENCODING] = {"server_encoding", "UTF8", "The character set of stored text.",
                                 CONSTANT},
    [SETTING_SERVER_VERSION] = {"server_version", "15.0",
                                "The PostgreSQL release whose behaviour is followed.", CONSTANT},
    [SETTING_SERVER_VERSION_NUM] = {"server_version_num", "150000", "server_version, as a number.",
                                    SETTING_FIXED},
    [SETTING_SESSION_AUTHORIZATION] = {"session_authorization", NULL, "The user who logged in.",
                                       CONSTANT},
    [SETTING_STANDARD_CONFORMING_STRINGS] = {"standard_conforming_strings", "on",
                                             "A backslash in '...' is an ordinary character.",
                                             SETTING_REPORTED | SETTING_PARTIAL, CHOICES("on")},
    [SETTING_STATEMENT_TIMEOUT] = {"statement_timeout", "0",
                                   "How long a statement may run; 0 is no limit.",
                                   .check = check_duration},
    [SETTING_STORE] = {"store", LOCAL_STORE_NAME, "The store that USE STORE chose.",
                       SETTING_FIXED | SETTING_AFFECTS_PLANS},
    [SETTING_STREAM_DELIVERY] = {"stream_delivery", "auto",
                                 "Whether a continuous SELECT is sent as rows or as a COPY.",
                                 CHOICES("auto", "rows", "copy")},
    [SETTING_SYNCHRONOUS_COMMIT] = {"synchronous_commit", "on",
                                    "A write is durable before it is acknowledged.", ONLY("on")},
    [SETTING_TIME_ZONE] = {"TimeZone", "UTC", "The zone in which times are read and shown.",
                           SETTING_REPORTED | SETTING_AFFECTS_PLANS, .check = check_time_zone},
    [SETTING_TRANSACTION_DEFERRABLE] =
        {"transaction_deferrable", NULL, "Has no effect at this isolation level.",
         .follows = &settings_table[SETTING_DEFAULT_TRANSACTION_DEFERRABLE]},
    [SETTING_TRANSACTION_ISOLATION] = {"transaction_isolation", NULL,
                                       "The transaction's isolation level.",
                                       .follows =
                                           &settings_table[SETTING_DEFAULT_TRANSACTION_ISOLATION]},
    [SETTING_TRANSACTION_READ_ONLY] = {"transaction_read_only", NULL,
                                       "Whether the transaction refuses writes and DDL.",
                                       .follows =
                                           &settings_table[SETTING_DEFAULT_TRANSACTION_READ_ONLY]},
};
