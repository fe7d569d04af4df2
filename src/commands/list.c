/* LIST and DESCRIBE. Their rows need no worker, so they answer however busy the queries are. */
#include "commands/access/naming.h"
#include "commands/listings.h"
#include "commands/queries.h"
#include "commands/relations.h"
#include "commands/schema_objects.h"
#include "commands/with.h"
#include "sql/process/resolve.h"
#include "types/text.h"

static const PropertySpec list_queries_properties[] = {
    {"all", PROPERTY_BOOLEAN, .summary = "Whether terminated queries are listed too."},
    {0},
};

static const Column property_columns[] = {{"Property", {TYPE_VARCHAR}}, {"Value", {TYPE_VARCHAR}}};

static bool read_entity_scope(const Task *task, Scope *scope, Error *err)
{
    const Statement *statement = task->statement;
    *(statement->kind == STATEMENT_LIST ? &scope->parent_entity : &scope->entity) =
        statement->name.name;
    scope->store =
        resolve_store(task->context.snapshot, statement->store ?: task->analysis->store, err);
    return scope->store != NULL;
}

static bool read_list_scope(Task *task, Scope *scope, Error *err)
{
    const Statement *list = task->statement;
    const PlanContext *context = &task->context;
    Name name = list->name;
    switch (list->object) {
    case OBJECT_DATABASE:
    case OBJECT_STORE:
    case OBJECT_FUNCTION:
    case OBJECT_SCHEMA_REGISTRY:
    case OBJECT_DESCRIPTOR_SOURCE:
    case OBJECT_DESCRIPTOR:
    case OBJECT_API_TOKEN:
        return true;
    case OBJECT_ROLE:
    case OBJECT_USER:
        scope->object = list->object;
        return true;
    case OBJECT_QUERY:
        scope->hides_terminated = !properties_boolean(&list->properties, "all", false);
        return true;
    case OBJECT_ENTITY:
        return read_entity_scope(task, scope, err);
    case OBJECT_SCHEMA:
        name.name = name.name ?: context->database;
        scope->database = resolve_database(context, &name, err);
        return scope->database != NULL;
    default:
        name.name = name.name ?: context->schema;
        scope->object = list->object;
        scope->schema = resolve_schema(context, &name, err);
        return scope->schema != NULL;
    }
}

static bool read_describe_scope(Task *task, Scope *scope, Error *err)
{
    const Statement *describe = task->statement;
    const PlanContext *context = &task->context;
    switch (describe->object) {
    case OBJECT_STORE:
        scope->store = resolve_store(context->snapshot, describe->name.name, err);
        return scope->store != NULL || error_at(err, describe->name.position);
    case OBJECT_SCHEMA_REGISTRY:
        scope->registry = resolve_registry(context->snapshot, describe->name.name, err);
        return scope->registry != NULL || error_at(err, describe->name.position);
    case OBJECT_ROLE:
    case OBJECT_USER:
        scope->role = resolve_role(context, &describe->name, err);
        return scope->role != NULL;
    case OBJECT_QUERY:
        scope->query = resolve_query(context->snapshot, describe, err);
        return scope->query != NULL;
    case OBJECT_ENTITY:
        return read_entity_scope(task, scope, err);
    case OBJECT_PROCESSOR:
        scope->processor = resolve_processor(context, &describe->name, err);
        return scope->processor != NULL;
    default:
        scope->relation = resolve_relation(context, &describe->name, err);
        if (scope->relation != NULL && scope->relation->description != NULL)
            error_format(task_notice(task), SQLSTATE_SUCCESS, "%s \"%s\": %s",
                         relation_noun(scope->relation), scope->relation->name,
                         scope->relation->description);
        return scope->relation != NULL &&
               relation_check_kind(scope->relation, describe->object, err);
    }
}

static int column_index(const SystemTable *table, const char *name)
{
    for (int i = 0; i < table->relation.column_count; i++)
        if (strcmp(table->relation.columns[i].name, name) == 0)
            return i;
    UNREACHABLE();
}

static bool analyse_listing(Analysis *analysis, const Session *session UNUSED, Error *err)
{
    const Statement *statement = analysis->statement;
    const Listing *listing = listing_for(statement);
    if (!properties_check(
            &statement->properties,
            PROPERTY_TABLES(statement->object == OBJECT_QUERY ? list_queries_properties : NULL),
            err))
        return false;
    if (listing->properties != NULL) {
        analysis_gives_rows(analysis, property_columns, LENGTH_OF(property_columns));
        return true;
    }
    const SystemTable *table = listing->table;
    List(Column) columns = {0};
    for (const Heading *heading = listing->headings; heading->label != NULL; heading++) {
        Column column = {heading->label,
                         table->relation.columns[column_index(table, heading->column)].type};
        list_push_in(&analysis->arena, &columns, column);
    }
    analysis_gives_rows(analysis, columns.items, (int)columns.count);
    return true;
}

static Progress answer_rows(Execution *execution, const Listing *listing, const Cells *cells,
                            Output *out, Error *err)
{
    size_t table_width = listing->table->relation.column_count;
    size_t width = execution->analysis->description.column_count;
    size_t row_count = cells->count / table_width;
    Value *shown = ARENA_ARRAY(&execution->arena, Value, row_count * width);
    for (size_t i = 0; i < width; i++) {
        int source = column_index(listing->table, listing->headings[i].column);
        for (size_t row = 0; row < row_count; row++)
            shown[row * width + i] = cells->items[row * table_width + source];
    }
    return execution_answer(execution, shown, row_count, out, err);
}

static Progress answer_properties(Execution *execution, const Listing *listing, const Cells *cells,
                                  Output *out, Error *err)
{
    Arena *arena = &execution->arena;
    Cells shown = {0};
    Buffer text = {0};
    for (const char *const *name = listing->properties; *name != NULL; name++) {
        int source = column_index(listing->table, *name);
        Value value = cells->items[source];
        if (!value.is_null) {
            text.length = 0;
            value_to_text(listing->table->relation.columns[source].type.id, &value,
                          execution->analysis->context.zone, &text);
            value = text_value(arena_text(arena, buffer_slice(&text)));
        }
        list_push_in(arena, &shown, text_value(*name));
        list_push_in(arena, &shown, value);
    }
    buffer_deinit(&text);
    return execution_answer(execution, shown.items, shown.count / 2, out, err);
}

static Progress step_listing(Execution *execution, Output *out, Error *err)
{
    const Listing *listing = listing_for(execution->statement);
    ScopeReader read_scope =
        execution->statement->kind == STATEMENT_LIST ? read_list_scope : read_describe_scope;
    const Cells *cells;
    Progress progress = table_read(execution, listing->table, read_scope, &cells, err);
    if (progress != PROGRESS_DONE)
        return progress;
    return listing->properties != NULL ? answer_properties(execution, listing, cells, out, err)
                                       : answer_rows(execution, listing, cells, out, err);
}

const Command list_command = {.tag = "LIST", .analyse = analyse_listing, .step = step_listing};
const Command describe_command = {
    .tag = "DESCRIBE", .analyse = analyse_listing, .step = step_listing};
