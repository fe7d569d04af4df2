/* A session's settings. Thread: loop. */
#pragma once

#include "commands/session.h"
#include "sql/planner.h"

/* In the order of SHOW ALL. */
typedef enum SettingId {
    SETTING_APPLICATION_NAME,
    SETTING_BYTEA_OUTPUT,
    SETTING_CLIENT_ENCODING,
    SETTING_CLIENT_MIN_MESSAGES,
    SETTING_DATABASE,
    SETTING_DATE_STYLE,
    SETTING_DEFAULT_TABLE_ACCESS_METHOD,
    SETTING_DEFAULT_TRANSACTION_DEFERRABLE,
    SETTING_DEFAULT_TRANSACTION_ISOLATION,
    SETTING_DEFAULT_TRANSACTION_READ_ONLY,
    SETTING_EXTRA_FLOAT_DIGITS,
    SETTING_IDLE_IN_TRANSACTION_TIMEOUT,
    SETTING_IN_HOT_STANDBY,
    SETTING_INTEGER_DATETIMES,
    SETTING_INTERVAL_STYLE,
    SETTING_IS_SUPERUSER,
    SETTING_JIT,
    SETTING_LOCK_TIMEOUT,
    SETTING_MAX_IDENTIFIER_LENGTH,
    SETTING_MAX_INDEX_KEYS,
    SETTING_PASSWORD_ENCRYPTION,
    SETTING_READ_CONSISTENCY,
    SETTING_ROLE,
    SETTING_SEARCH_PATH,
    SETTING_SERVER_ENCODING,
    SETTING_SERVER_VERSION,
    SETTING_SERVER_VERSION_NUM,
    SETTING_SESSION_AUTHORIZATION,
    SETTING_STANDARD_CONFORMING_STRINGS,
    SETTING_STATEMENT_TIMEOUT,
    SETTING_STORE,
    SETTING_STREAM_DELIVERY,
    SETTING_SYNCHRONOUS_COMMIT,
    SETTING_TIME_ZONE,
    SETTING_TRANSACTION_DEFERRABLE,
    SETTING_TRANSACTION_ISOLATION,
    SETTING_TRANSACTION_READ_ONLY,
    SETTING_COUNT,
} SettingId;

enum {
    SETTING_REPORTED = 1,      /* The client is told of each change. */
    SETTING_FIXED = 2,         /* SET cannot change it. */
    SETTING_AFFECTS_PLANS = 4, /* A change makes prepared statements stale. */
    SETTING_PARTIAL = 8,       /* PostgreSQL has values besides `choices`. */
};

typedef struct Setting {
    const char *name;
    const char *initial;
    const char *summary;
    unsigned flags;
    const char *const *choices; /* Ends with NULL. */
    /* The value's usual spelling, or NULL if it is refused. May be NULL. */
    const char *(*check)(const char *value, Error *err);
    /* If there is one, this lasts for one transaction, and starts from that setting's value. */
    const struct Setting *follows;
} Setting;

extern const Setting settings_table[SETTING_COUNT];

/* A number with a unit, or of milliseconds, rounded to those. Negative if it is neither. */
int64_t setting_duration_us(const char *value);

/* Each is on the heap, or NULL for the one before it, or at last the table's. */
typedef struct SettingValues {
    char *at_start; /* What RESET goes back to. */
    char *session;
    char *pending; /* From SET in the open transaction. */
    char *local;   /* From SET LOCAL. */
} SettingValues;

typedef struct Settings {
    SettingValues values[SETTING_COUNT];
    const SessionHooks *hooks;
    bool in_transaction;
    const TimeZone *zone;
    int64_t statement_timeout_us;
    uint64_t generation; /* Counts the changes that affect plans. */
} Settings;

/* Before settings_init(): a starting value, which the client's may replace. */
void settings_preset(Settings *settings, SettingId id, const char *value);
/* Reports all that is reported. Call settings_deinit() even if it fails. */
MUST_CHECK bool settings_init(Settings *settings, const char *user, const char *database,
                              const Properties *start_up, const SessionHooks *hooks, Error *err);
void settings_deinit(Settings *settings);

/* Ignores case. */
MUST_CHECK bool setting_find(const char *name, SettingId *out, Error *err);
const char *settings_get(const Settings *settings, SettingId id);
bool settings_is(const Settings *settings, SettingId id, const char *value);
/* A list of schemas, with quotes where SET needs them to read it back. */
const char *setting_spell_schemas(const char *list, Arena *arena);
/* Gives the context, which has its snapshot, database and arena, the schemas of search_path that
 * exist and that the role may use. Its default is the first of them that is not built in, else the
 * first that the setting names. */
void settings_bind_schemas(const Settings *settings, const char *role, PlanContext *context);

/* Gives *value, unless it is NULL, its usual spelling, which lasts until the thread's next check.
 * Thread: any. */
MUST_CHECK bool setting_check(SettingId id, const char **value, Error *err);
/* Checks the value, as SET does. NULL is DEFAULT. */
MUST_CHECK bool settings_set(Settings *settings, SettingId id, const char *value, bool local,
                             Error *err);
/* The same without checks. */
void settings_assign(Settings *settings, SettingId id, const char *value, bool local);
void settings_end_transaction(Settings *settings, bool committed);

/* What the open transaction has set so far. */
typedef struct MarkedSetting {
    SettingId id;
    char *pending, *local;
} MarkedSetting;

typedef List(MarkedSetting) SettingsMark;

SettingsMark settings_mark(const Settings *settings);
void settings_mark_deinit(SettingsMark *mark);
void settings_rewind(Settings *settings, const SettingsMark *mark);
