#include "sql/application/application.h"

#include "sql/application/assembly.h"
#include "sql/relational/query.h"
#include "sql/statement.h"
#include "sql/unsupported.h"

PlanContext application_context(const PlanContext *outer)
{
    PlanContext context = *outer;
    context.assembly = ARENA_NEW(context.arena, Assembly);
    return context;
}

static bool follow_use(PlanContext *context, const Statement *use, Error *err)
{
    if (use->object == OBJECT_STORE)
        return true;
    const SchemaEntry *schema = NULL;
    const DatabaseEntry *database = NULL;
    if (use->object == OBJECT_DATABASE)
        database = resolve_database(context, &use->name, err);
    else if ((schema = resolve_schema(context, &use->name, err)) != NULL)
        database = schema->database;
    if (database == NULL)
        return false;
    context->database = arena_strdup(context->arena, database->name);
    context->schema = arena_strdup(context->arena, schema ? schema->name : DEFAULT_SCHEMA_NAME);
    return true;
}

static bool check_virtual_name(Planner *planner, const Name *name)
{
    for (const Reach *reach = planner->context->assembly->virtuals; reach; reach = reach->earlier)
        if (strcmp(reach->table->alias.name, name->name) == 0)
            return planner_fail(planner, name->position, SQLSTATE_DUPLICATE_TABLE,
                                "virtual relation \"%s\" already exists", name->name);
    return true;
}

static bool check_virtual_rows(Planner *planner, const Statement *create, const Node *rows)
{
    bool is_stream = create->object == OBJECT_STREAM;
    if (is_stream ? rows->plan.append_only : rows->plan.keyed)
        return true;
    planner_fail(planner, create->select->position, SQLSTATE_INVALID_DEFINITION,
                 is_stream ? "a virtual stream cannot hold rows that can be updated or deleted"
                           : "a virtual changelog needs a result with a key");
    return error_hint(planner->err, "use CREATE VIRTUAL %s", is_stream ? "CHANGELOG" : "STREAM");
}

/* It has no topic, so all that it can say is what its query gives it anyway. */
static bool check_virtual_properties(Planner *planner, const Statement *create, const Node *rows)
{
    list_each (property, &create->properties) {
        int column;
        if (strcmp(property->name, "timestamp") != 0 ||
            !resolve_time_column(rows->plan.columns, rows->visible_count, property->value, &column,
                                 planner->err) ||
            !sink_is_event_time(rows, column))
            return refuse_feature(
                "any property of a virtual relation but its inherited 'timestamp'",
                property->position, planner->err);
    }
    return true;
}

/* It is a common table of all the statements that follow. */
static bool add_virtual(const PlanContext *context, const Statement *create, Error *err)
{
    Planner planner;
    if (!statement_begin(&planner, context, TARGET_TOPIC, create->select, err) ||
        !partition_check_allowed(&planner, false) || !check_virtual_name(&planner, &create->name))
        return false;
    planner.continuous = true;
    CommonTable *table = ARENA_NEW(context->arena, CommonTable);
    *table = (CommonTable){
        {create->name.name, create->column_names}, create->select, create->name.position};
    Select holder = {.common_tables = {table, 1, 1}};
    const Reach **virtuals = &context->assembly->virtuals;
    if (!select_plan_common_tables(&planner, &holder, virtuals))
        return false;
    Node *rows = (*virtuals)->node;
    rows->shared = true;
    return check_virtual_rows(&planner, create, rows) &&
           check_virtual_properties(&planner, create, rows);
}

bool application_pass_member(PlanContext *context, const Statement *member, Error *err)
{
    if (member->kind == STATEMENT_USE)
        return follow_use(context, member, err);
    return member->kind != STATEMENT_CREATE_VIRTUAL || add_virtual(context, member, err);
}

static bool add_writer(Planner *planner, const Statement *member)
{
    const PlanContext *context = planner->context;
    const Relation *sink = resolve_relation(context, &member->name, planner->err);
    const Plan *part =
        sink == NULL ? NULL : plan_writer(context, member, sink, false, planner->err);
    if (part == NULL)
        return false;
    if (!part->continuous) {
        planner_fail(planner, member->position, SQLSTATE_INVALID_DEFINITION,
                     "a write within an application must be a continuous query");
        return error_hint(planner->err, "read a stream or changelog, or add EMIT CHANGES");
    }
    assembly_add_part(planner, part, sink);
    return true;
}

const Plan *plan_application(const PlanContext *outer, const Statement *application, Error *err)
{
    PlanContext context = application_context(outer);
    context.query_properties = outer->query_properties ?: &application->properties;
    Planner planner;
    if (!assembly_begin_planner(&planner, &context, application->position, err))
        return NULL;
    list_each (member, &application->members)
        if (!(member_writes(*member) ? add_writer(&planner, *member)
                                     : application_pass_member(&context, *member, err)))
            return NULL;
    if (context.assembly->parts.count > 0)
        return assembly_finish(&planner);
    planner_fail(&planner, application->name.position, SQLSTATE_INVALID_DEFINITION,
                 "application \"%s\" writes nothing", application->name.name);
    error_hint(err, "add an INSERT INTO ... SELECT, or a CREATE STREAM ... AS SELECT");
    return NULL;
}
