/* SET, RESET, SHOW and USE. */
#include "commands/relations.h"
#include "commands/session_state.h"
#include "functions/quote.h"

static const Column show_all_columns[] = {
    {"name", {TYPE_VARCHAR}},
    {"setting", {TYPE_VARCHAR}},
    {"description", {TYPE_VARCHAR}},
};

static bool run_set(Execution *execution, Error *err)
{
    Session *session = execution->session;
    const Statement *set = execution->statement;
    bool local = set->local;
    for (size_t i = 0; i < set->properties.count; i++) {
        const Property *property = &set->properties.items[i];
        SettingId id;
        if (!setting_find(property->name, &id, err))
            return false;
        const char *value = property->value;
        if (id == SETTING_SEARCH_PATH && value != NULL)
            value = setting_spell_schemas(value, &execution->arena);
        if (!settings_set(&session->settings, id, value, set->local, err))
            return false;
        local = local || settings_table[id].follows != NULL;
    }
    if (local && session->transaction.status == TRANSACTION_IDLE) {
        Error warning;
        error_format(&warning, SQLSTATE_NO_ACTIVE_TRANSACTION,
                     "SET %s can only be used in transaction blocks",
                     set->local ? "LOCAL" : "TRANSACTION");
        session_notify(session, SEVERITY_WARNING, &warning);
    }
    return true;
}

static bool run_reset(Execution *execution, Error *err)
{
    Settings *settings = &execution->session->settings;
    const char *name = execution->statement->name.name;
    SettingId id;
    if (name != NULL)
        return setting_find(name, &id, err) && settings_set(settings, id, NULL, false, err);
    for (id = 0; id < SETTING_COUNT; id++)
        if (settings_table[id].follows == NULL &&
            (id != SETTING_ROLE || execution->statement->kind == STATEMENT_DISCARD))
            settings_assign(settings, id, NULL, false);
    return true;
}

static bool analyse_show(Analysis *analysis, const Session *session UNUSED, Error *err)
{
    const char *name = analysis->statement->name.name;
    if (name == NULL) {
        analysis_gives_rows(analysis, show_all_columns, LENGTH_OF(show_all_columns));
        return true;
    }
    SettingId id;
    if (!setting_find(name, &id, err))
        return false;
    Column *column = ARENA_NEW(&analysis->arena, Column);
    *column = (Column){settings_table[id].name, {TYPE_VARCHAR}};
    analysis_gives_rows(analysis, column, 1);
    analysis->detail = &settings_table[id];
    return true;
}

static Progress step_show(Execution *execution, Output *out, Error *err)
{
    const Settings *settings = &execution->session->settings;
    const Setting *shown = execution->analysis->detail;
    if (shown != NULL) {
        Value value = text_value(settings_get(settings, shown - settings_table));
        return execution_answer(execution, &value, 1, out, err);
    }
    Value cells[SETTING_COUNT * LENGTH_OF(show_all_columns)], *cell = cells;
    for (SettingId id = 0; id < SETTING_COUNT; id++) {
        *cell++ = text_value(settings_table[id].name);
        *cell++ = text_value(settings_get(settings, id));
        *cell++ = text_value(settings_table[id].summary);
    }
    return execution_answer(execution, cells, SETTING_COUNT, out, err);
}

static void use_schema(Execution *execution, const DatabaseEntry *database, const char *schema)
{
    Settings *settings = &execution->session->settings;
    settings_assign(settings, SETTING_DATABASE, database->name, false);
    settings_assign(settings, SETTING_SEARCH_PATH, quote_name(schema, &execution->arena), false);
}

static bool run_use(Execution *execution, Error *err)
{
    Settings *settings = &execution->session->settings;
    const PlanContext *context = &execution->analysis->context;
    const Name *name = &execution->statement->name;
    switch (execution->statement->object) {
    case OBJECT_DATABASE: {
        const DatabaseEntry *database = resolve_database(context, name, err);
        if (database != NULL)
            use_schema(execution, database, DEFAULT_SCHEMA_NAME);
        return database != NULL;
    }
    case OBJECT_SCHEMA: {
        const SchemaEntry *schema = resolve_schema(context, name, err);
        if (schema != NULL)
            use_schema(execution, schema->database, schema->name);
        return schema != NULL;
    }
    default: {
        const StoreEntry *store = resolve_store(context->snapshot, name->name, err);
        if (store != NULL)
            settings_assign(settings, SETTING_STORE, store->name, false);
        return store != NULL || error_at(err, name->position);
    }
    }
}

const Command set_command = {"SET", .flags = COMMAND_JOINS_WRITES, .run = run_set};
const Command reset_command = {"RESET", .flags = COMMAND_JOINS_WRITES, .run = run_reset};
const Command show_command = {"SHOW", .flags = COMMAND_JOINS_WRITES, .analyse = analyse_show,
                              .step = step_show};
const Command use_command = {"USE", .flags = COMMAND_JOINS_WRITES, .run = run_use};
