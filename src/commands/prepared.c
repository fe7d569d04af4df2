/* Scripts, and statements with their cached analysis. */
#include "base/stint.h"
#include "commands/access/authorize.h"
#include "commands/pg_catalog/pg_catalog.h"
#include "commands/relations.h"
#include "commands/session_state.h"
#include "commands/tables.h"
#include "sql/parser.h"

struct Script {
    size_t references;
    Arena arena;
    Slice text;
    Statements statements;
    Account account;
};

/* For as long as the statement is prepared. */
static bool count_arena(Account *account, const Arena *arena, Error *err)
{
    account_set(account, arena->size);
    return account_check(account, "the statement", "use a shorter one, deallocate others", err);
}

Script *script_parse(Slice sql, Error *err)
{
    if (sql.length > MAX_STATEMENT_SIZE) {
        error_set(err, SQLSTATE_LIMIT_EXCEEDED, "statement is longer than %zu MiB",
                  MAX_STATEMENT_SIZE / MIB);
        error_hint(err, "load large amounts of data with COPY");
        return NULL;
    }
    Script *script = NEW(Script);
    script->references = 1;
    script->text = (Slice){arena_text(&script->arena, sql), sql.length};
    Stint stint = {0};
    stint_begin(&stint);
    bool ok = parse_script(script->text, &script->arena, &script->statements, err);
    stint_end(&stint);
    if (ok && count_arena(&script->account, &script->arena, err))
        return script;
    script_release(script);
    return NULL;
}

void script_release(Script *script)
{
    if (script == NULL || --script->references > 0)
        return;
    account_set(&script->account, 0);
    arena_deinit(&script->arena);
    free(script);
}

int script_statement_count(const Script *script)
{
    return (int)script->statements.count;
}

Slice script_text(const Script *script)
{
    return script->text;
}

static const Relation *find_system_relation(void *context, const char *name)
{
    const PlanContext *planning = context;
    return system_relation(planning->snapshot, name, planning->arena);
}

void plan_context_bind(PlanContext *context, const CatalogSnapshot *snapshot, Arena *arena)
{
    context->snapshot = snapshot;
    context->arena = arena;
    context->actor = NULL;
    context->find_system_relation = find_system_relation;
    context->context = context;
    context->find_postgres_relation = pg_catalog_find;
}

static Analysis *analysis_create(const Session *session, const Statement *statement, bool simple)
{
    const Settings *settings = &session->settings;
    const CatalogSnapshot *snapshot = catalog_snapshot(session->services->catalog);
    Analysis *analysis = NEW(Analysis);
    Arena *arena = &analysis->arena;
    analysis->references = 1;
    analysis->statement = statement;
    analysis->simple = simple;
    analysis->services = session->services;
    analysis->session_id = session->activity.report.client.id;
    analysis->settings_generation = settings->generation;
    analysis->login_id = session->login_id;
    analysis->user = arena_strdup(arena, session_role(session));
    analysis->store = arena_strdup(arena, settings_get(settings, SETTING_STORE));
    analysis->context = (PlanContext){
        .database = arena_strdup(arena, settings_get(settings, SETTING_DATABASE)),
        .zone = settings->zone,
        .allows_parameters = !simple,
    };
    plan_context_bind(&analysis->context, snapshot, arena);
    settings_bind_schemas(settings, analysis->user, &analysis->context);
    /* Their text is stored as it stands, and so has to do with the default schema. */
    StatementKind kind =
        (statement->kind == STATEMENT_EXPLAIN ? statement->inner : statement)->kind;
    if (kind == STATEMENT_APPLICATION || kind == STATEMENT_CREATE_PIPELINE)
        analysis->context.search_path = (SchemaNames){0};
    return analysis;
}

void analysis_release(Analysis *analysis)
{
    if (analysis == NULL || --analysis->references > 0)
        return;
    snapshot_release(analysis->context.snapshot);
    account_set(&analysis->account, 0);
    arena_deinit(&analysis->arena);
    free(analysis);
}

/* A statement without a plan uses no parameters, but the client still binds those it declared. */
static void declare_parameters(Analysis *analysis, const TypeId *declared, int count)
{
    TypeId *ids = ARENA_ARRAY(&analysis->arena, TypeId, count);
    Type *types = ARENA_ARRAY(&analysis->arena, Type, count);
    for (int i = 0; i < count; i++) {
        ids[i] = declared[i];
        types[i].id = declared[i] == TYPE_UNKNOWN ? TYPE_VARCHAR : declared[i];
    }
    analysis->context.declared_types = ids;
    analysis->context.declared_count = count;
    analysis->description.parameter_types = types;
    analysis->description.parameter_count = count;
}

/* Functions run on other threads than the session's. */
static Analysis *copy_settings(Analysis *analysis, const Settings *settings)
{
    if (analysis->plan == NULL || !analysis->plan->reads_catalog)
        return analysis;
    analysis->settings = ARENA_ARRAY(&analysis->arena, const char *, SETTING_COUNT);
    for (SettingId id = 0; id < SETTING_COUNT; id++)
        analysis->settings[id] = arena_strdup(&analysis->arena, settings_get(settings, id));
    return analysis;
}

static Analysis *analyse(const Session *session, const Statement *statement, const TypeId *declared,
                         int declared_count, bool simple, Error *err)
{
    const Command *command = command_of(statement);
    Analysis *analysis = analysis_create(session, statement, simple);
    declare_parameters(analysis, declared, declared_count);
    Actor *actor = actor_create(analysis->context.snapshot, analysis->user, &analysis->demands,
                                &analysis->arena);
    analysis->context.actor = actor;
    Stint stint = {0};
    stint_begin(&stint);
    bool ok = authorize(analysis, &analysis->context, err) &&
              (command->analyse == NULL || command->analyse(analysis, session, err));
    stint_end(&stint);
    actor->demands = NULL; /* The analysis must not change from here on. */
    if (ok && count_arena(&analysis->account, &analysis->arena, err))
        return copy_settings(analysis, &session->settings);
    analysis_release(analysis);
    return NULL;
}

void analysis_gives_rows(Analysis *analysis, const Column *columns, int count)
{
    analysis->description.delivery = DELIVERY_ROWS;
    analysis->description.columns = columns;
    analysis->description.column_count = count;
}

void analysis_gives_rows_like(Analysis *analysis, const Description *other)
{
    Column *columns = ARENA_ARRAY(&analysis->arena, Column, other->column_count);
    for (int i = 0; i < other->column_count; i++) {
        columns[i] = other->columns[i];
        columns[i].name = arena_strdup(&analysis->arena, columns[i].name);
    }
    analysis_gives_rows(analysis, columns, other->column_count);
    if (other->attributes != NULL)
        analysis->description.attributes = arena_copy(
            &analysis->arena, other->attributes, other->column_count * sizeof *other->attributes);
}

bool analysis_keep_plan(Analysis *analysis, const Plan *plan, Error *err)
{
    if (plan == NULL)
        return false;
    analysis->plan = plan;
    analysis->scans = plan_scans(plan, &analysis->arena);
    analysis->description.parameter_types = plan->parameter_types;
    analysis->description.parameter_count = plan->parameter_count;
    return scans_check_readable(&analysis->scans, err);
}

Prepared *prepared_create(Session *session, Script *script, int index, const TypeId *declared,
                          int declared_count, bool simple, Error *err)
{
    return prepared_create_for(session, script, script->statements.items[index], declared,
                               declared_count, simple, err);
}

Prepared *prepared_create_for(Session *session, Script *script, const Statement *statement,
                              const TypeId *declared, int declared_count, bool simple, Error *err)
{
    if (!transaction_admits(session, command_of(statement), err))
        return NULL;
    Analysis *analysis = analyse(session, statement, declared, declared_count, simple, err);
    if (analysis == NULL)
        return NULL;
    analysis->references++;
    session->references++;
    script->references++;
    Prepared *prepared = NEW(Prepared);
    *prepared = (Prepared){1, session, script, command_of(statement), analysis, analysis};
    return prepared;
}

void prepared_release(Prepared *prepared)
{
    if (prepared == NULL || --prepared->references > 0)
        return;
    analysis_release(prepared->described);
    analysis_release(prepared->latest);
    script_release(prepared->script);
    session_release(prepared->session);
    free(prepared);
}

const Description *prepared_description(const Prepared *prepared)
{
    return &prepared->described->description;
}

static bool is_current(const Prepared *prepared)
{
    const Analysis *analysis = prepared->latest;
    if ((prepared->command->flags & COMMAND_VOLATILE) ||
        analysis->settings_generation != prepared->session->settings.generation)
        return false;
    for (SettingId id = 0; analysis->settings != NULL && id < SETTING_COUNT; id++)
        if (!settings_is(&prepared->session->settings, id, analysis->settings[id]))
            return false;
    const CatalogSnapshot *snapshot = catalog_snapshot(prepared->session->services->catalog);
    bool current = snapshot->version == analysis->context.snapshot->version;
    snapshot_release(snapshot);
    return current;
}

static bool same_columns(const Description *left, const Description *right)
{
    if (left->delivery != right->delivery || left->column_count != right->column_count)
        return false;
    for (int i = 0; i < left->column_count; i++)
        if (left->columns[i].type.id != right->columns[i].type.id ||
            strcmp(left->columns[i].name, right->columns[i].name) != 0)
            return false;
    return true;
}

/* The parameters keep the types that the client has been told. */
static Analysis *analyse_again(const Prepared *prepared, Error *err)
{
    const Analysis *first = prepared->described;
    int count = first->description.parameter_count;
    TypeId *types = NEW_ARRAY(TypeId, count + 1);
    for (int i = 0; i < count; i++)
        types[i] = first->description.parameter_types[i].id;
    Analysis *next = analyse(prepared->session, first->statement, types, count, first->simple, err);
    free(types);
    if (next == NULL || same_columns(&first->description, &next->description))
        return next;
    analysis_release(next);
    /* Drivers know this wording, and prepare the statement again. */
    error_set(err, SQLSTATE_NOT_SUPPORTED, "cached plan must not change result type");
    return NULL;
}

Analysis *prepared_analysis(Prepared *prepared, Error *err)
{
    if (!is_current(prepared)) {
        Analysis *next = analyse_again(prepared, err);
        if (next == NULL)
            return NULL;
        analysis_release(prepared->latest);
        prepared->latest = next;
    }
    prepared->latest->references++;
    return prepared->latest;
}
