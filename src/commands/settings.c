#include "commands/settings.h"

#include "base/suggest.h"
#include "functions/quote.h"
#include "sql/search_path.h"
#include "types/text.h"

#include <ctype.h>
#include <strings.h>

#define MAX_SETTING_SIZE (4 * KIB)

bool setting_find(const char *name, SettingId *out, Error *err)
{
    for (*out = 0; *out < SETTING_COUNT; (*out)++)
        if (strcasecmp(settings_table[*out].name, name) == 0)
            return true;
    Suggestion suggestion = {.typed = name};
    for (SettingId id = 0; id < SETTING_COUNT; id++)
        suggestion_consider(&suggestion, settings_table[id].name);
    error_set(err, SQLSTATE_UNDEFINED_OBJECT, "unrecognized configuration parameter \"%s\"", name);
    return suggestion_hint(&suggestion, err);
}

static const char *default_value(const Settings *settings, SettingId id)
{
    const Setting *setting = &settings_table[id];
    if (setting->follows != NULL)
        return settings_get(settings, setting->follows - settings_table);
    return settings->values[id].at_start ?: setting->initial;
}

const char *settings_get(const Settings *settings, SettingId id)
{
    const SettingValues *values = &settings->values[id];
    return values->local ?: values->pending ?: values->session ?: default_value(settings, id);
}

bool settings_is(const Settings *settings, SettingId id, const char *value)
{
    return strcmp(settings_get(settings, id), value) == 0;
}

static const char *check_choice(const Setting *setting, const char *value, Error *err)
{
    for (const char *const *choice = setting->choices; *choice != NULL; choice++)
        if (strcasecmp(*choice, value) == 0)
            return *choice;
    if (setting->flags & SETTING_PARTIAL)
        error_set(err, SQLSTATE_NOT_SUPPORTED, "\"%s\" is not supported", value);
    else
        error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE, "invalid value \"%s\"", value);
    Buffer listed = {0};
    for (int i = 0; setting->choices[i] != NULL; i++)
        buffer_printf(&listed, "%s%s", i > 0 ? ", " : "", setting->choices[i]);
    error_hint(err, "available values: %s", buffer_text(&listed));
    buffer_deinit(&listed);
    return NULL;
}

static const char *check_value(const Setting *setting, const char *value, Error *err)
{
    if (strlen(value) > MAX_SETTING_SIZE) {
        error_set(err, SQLSTATE_LIMIT_EXCEEDED, "value is longer than %zu bytes", MAX_SETTING_SIZE);
        return NULL;
    }
    if (!text_check_encoding(slice_of(value), err))
        return NULL;
    if (setting->choices != NULL)
        return check_choice(setting, value, err);
    return setting->check == NULL ? value : setting->check(value, err);
}

bool setting_check(SettingId id, const char **value, Error *err)
{
    const Setting *setting = &settings_table[id];
    if (setting->flags & SETTING_FIXED)
        return error_set(err, SQLSTATE_CANNOT_CHANGE_SETTING, "parameter \"%s\" cannot be changed",
                         setting->name);
    if (*value == NULL)
        return true;
    *value = check_value(setting->follows ?: setting, *value, err);
    return *value != NULL || error_prefix(err, "parameter \"%s\"", setting->name);
}

static void replace(char **slot, const char *value)
{
    char *copy = value == NULL ? NULL : memory_strdup(value);
    free(*slot);
    *slot = copy;
}

static void note_change(Settings *settings, SettingId id)
{
    const Setting *setting = &settings_table[id];
    const char *value = settings_get(settings, id);
    if (id == SETTING_TIME_ZONE) {
        Error err;
        INVARIANT(time_zone_find(value, &settings->zone, &err));
    }
    if (id == SETTING_STATEMENT_TIMEOUT)
        settings->statement_timeout_us = setting_duration_us(value);
    if (setting->flags & SETTING_AFFECTS_PLANS)
        settings->generation++;
    if ((setting->flags & SETTING_REPORTED) && settings->hooks->setting_changed != NULL)
        settings->hooks->setting_changed(settings->hooks->context, setting->name, value);
}

void settings_preset(Settings *settings, SettingId id, const char *value)
{
    replace(&settings->values[id].at_start, value);
}

bool settings_init(Settings *settings, const char *user, const char *database,
                   const Properties *start_up, const SessionHooks *hooks, Error *err)
{
    settings->hooks = hooks;
    replace(&settings->values[SETTING_SESSION_AUTHORIZATION].at_start, user);
    replace(&settings->values[SETTING_DATABASE].at_start, database);
    for (size_t i = 0; i < start_up->count; i++) {
        const char *value = start_up->items[i].value;
        SettingId id;
        if (!setting_find(start_up->items[i].name, &id, err) || !setting_check(id, &value, err))
            return false;
        replace(&settings->values[id].at_start, value);
    }
    for (SettingId id = 0; id < SETTING_COUNT; id++)
        note_change(settings, id);
    return true;
}

void settings_deinit(Settings *settings)
{
    for (SettingId id = 0; id < SETTING_COUNT; id++) {
        SettingValues *values = &settings->values[id];
        free(values->at_start);
        free(values->session);
        free(values->pending);
        free(values->local);
    }
}

void settings_assign(Settings *settings, SettingId id, const char *value, bool local)
{
    SettingValues *values = &settings->values[id];
    local = local || settings_table[id].follows != NULL;
    if (local && !settings->in_transaction)
        return;
    value = value ?: default_value(settings, id);
    bool changes = !settings_is(settings, id, value);
    if (local) {
        replace(&values->local, value);
    } else {
        replace(settings->in_transaction ? &values->pending : &values->session, value);
        replace(&values->local, NULL);
    }
    if (changes)
        note_change(settings, id);
}

bool settings_set(Settings *settings, SettingId id, const char *value, bool local, Error *err)
{
    if (!setting_check(id, &value, err))
        return false;
    settings_assign(settings, id, value, local);
    return true;
}

void settings_end_transaction(Settings *settings, bool committed)
{
    settings->in_transaction = false;
    for (SettingId id = 0; id < SETTING_COUNT; id++) {
        SettingValues *values = &settings->values[id];
        bool reverts = values->local != NULL || (values->pending != NULL && !committed);
        if (committed && values->pending != NULL)
            replace(&values->session, values->pending);
        replace(&values->pending, NULL);
        replace(&values->local, NULL);
        if (reverts)
            note_change(settings, id);
    }
}

SettingsMark settings_mark(const Settings *settings)
{
    SettingsMark mark = {0};
    for (SettingId id = 0; id < SETTING_COUNT; id++) {
        MarkedSetting marked = {id};
        replace(&marked.pending, settings->values[id].pending);
        replace(&marked.local, settings->values[id].local);
        if (marked.pending != NULL || marked.local != NULL)
            list_push(&mark, marked);
    }
    return mark;
}

void settings_mark_deinit(SettingsMark *mark)
{
    for (size_t i = 0; i < mark->count; i++) {
        free(mark->items[i].pending);
        free(mark->items[i].local);
    }
    list_deinit(mark);
}

void settings_rewind(Settings *settings, const SettingsMark *mark)
{
    size_t next = 0;
    for (SettingId id = 0; id < SETTING_COUNT; id++) {
        bool is_marked = next < mark->count && mark->items[next].id == id;
        MarkedSetting marked = is_marked ? mark->items[next++] : (MarkedSetting){id};
        char *before = memory_strdup(settings_get(settings, id));
        replace(&settings->values[id].pending, marked.pending);
        replace(&settings->values[id].local, marked.local);
        if (!settings_is(settings, id, before))
            note_change(settings, id);
        free(before);
    }
}

/* Takes one name off a list with commas. With `folds`, it keeps its case only in double quotes. */
static const char *next_name(const char **list, bool folds, Arena *arena)
{
    const char *at = *list + strspn(*list, " ");
    Buffer name = {0};
    size_t length = 0; /* Without the bare spaces at its end. */
    for (bool quoted = false; *at != '\0' && (quoted || *at != ','); at++) {
        if (*at != '"')
            buffer_append_byte(&name, folds && !quoted ? (char)tolower((unsigned char)*at) : *at);
        else if (quoted && at[1] == '"')
            buffer_append_byte(&name, *at++);
        else
            quoted = !quoted;
        length = *at != ' ' || quoted ? name.length : length;
    }
    *list = *at == ',' ? at + 1 : at;
    const char *text = arena_text(arena, (Slice){buffer_text(&name), length});
    buffer_deinit(&name);
    return text;
}

const char *setting_spell_schemas(const char *list, Arena *arena)
{
    if (strlen(list) > MAX_SETTING_SIZE) /* It is about to be refused. */
        return list;
    Buffer spelled = {0};
    do
        buffer_printf(&spelled, "%s%s", spelled.length > 0 ? ", " : "",
                      quote_name(next_name(&list, false, arena), arena));
    while (*list != '\0');
    const char *text = arena_text(arena, buffer_slice(&spelled));
    buffer_deinit(&spelled);
    return text;
}

static bool may_use(const char *role, const SchemaEntry *schema, const PlanContext *context)
{
    return actor_holds(actor_create(context->snapshot, role, NULL, context->arena), PRIVILEGE_USAGE,
                       securable_of(SECURABLE_SCHEMA, schema));
}

void settings_bind_schemas(const Settings *settings, const char *role, PlanContext *context)
{
    const CatalogSnapshot *snapshot = context->snapshot;
    const DatabaseEntry *database = snapshot_database(snapshot, context->database);
    const char *path = settings_get(settings, SETTING_SEARCH_PATH), *first = NULL;
    /* The only schema is kept in any case, so that an error names the missing privilege. */
    bool has_several = strchr(path, ',') != NULL;
    do {
        const char *name = next_name(&path, true, context->arena);
        if (strcmp(name, "$user") == 0)
            name = role;
        first = first ?: name;
        const SchemaEntry *schema =
            database == NULL ? NULL : snapshot_schema(snapshot, database, name);
        bool is_usable = schema != NULL && (!has_several || may_use(role, schema, context));
        if (is_usable)
            context->schema = context->schema ?: name;
        if (is_usable || schema_is_built_in(name))
            list_push_in(context->arena, &context->search_path, name);
    } while (*path != '\0');
    if (context->schema == NULL)
        context->schema = context->search_path.count > 0 ? context->search_path.items[0] : first;
}
