#include "commands/tables.h"

#include "base/secrecy.h"
#include "catalog/encoding.h"
#include "commands/relations.h"
#include "runtime/dead_letters.h"

static const SystemTable *const tables[] = {
    &databases_table,
    &schemas_table,
    &stores_table,
    &entities_table,
    &relations_table,
    &relation_columns_table,
    &functions_table,
    &queries_table,
    &query_positions_table,
    &query_events_table,
    &query_nodes_table,
    &query_edges_table,
    &query_relations_table,
    &view_relations_table,
    &indexes_table,
    &registries_table,
    &descriptor_sources_table,
    &descriptors_table,
    &roles_table,
    &tokens_table,
    &grants_table,
    &domains_table,
    &processors_table,
    &saved_queries_table,
};

const Relation *system_relation(const CatalogSnapshot *snapshot, const char *name, Arena *arena)
{
    for (size_t i = 0; i < LENGTH_OF(tables); i++)
        if (strcmp(tables[i]->relation.name, name) == 0)
            return &tables[i]->relation;
    if (strcmp(name, "dead_letters") != 0)
        return NULL;
    Relation *relation = ARENA_NEW(arena, Relation);
    *relation = (Relation){.name = "dead_letters",
                           .kind = RELATION_STREAM,
                           .columns = dead_letter_columns,
                           .column_count = DEAD_LETTER_COLUMN_COUNT,
                           .append_only = true,
                           .topic = snapshot->dead_letters};
    properties_set(&relation->properties, arena, "value.format", "json");
    return relation;
}

const Relation *system_relation_at(const CatalogSnapshot *snapshot, size_t index, Arena *arena)
{
    if (index < LENGTH_OF(tables))
        return &tables[index]->relation;
    return index == LENGTH_OF(tables) ? system_relation(snapshot, "dead_letters", arena) : NULL;
}

static size_t row_width(const SystemTable *table)
{
    return (size_t)table->relation.column_count - table->constants.count;
}

typedef struct Request {
    const SystemTable *table;
    ScopeReader read_scope;
} Request;

static const Cells *fill_table(Task *task, const Request *request, Error *err)
{
    if (request->table->fill == NULL)
        return &request->table->rows;
    Filling *filling = ARENA_NEW(&task->arena, Filling);
    *filling = (Filling){task, task->context.snapshot, &task->arena};
    if ((request->read_scope != NULL && !request->read_scope(task, &filling->scope, err)) ||
        !request->table->fill(filling, err))
        return NULL;
    INVARIANT(filling->cells.count % row_width(request->table) == 0);
    return &filling->cells;
}

static bool fill(Task *task, Error *err)
{
    task->output = fill_table(task, task->input, err);
    return task->output != NULL;
}

Progress table_read(Execution *execution, const SystemTable *table, ScopeReader read_scope,
                    const Cells **out, Error *err)
{
    const Request *request = NULL;
    if (execution->task == NULL && execution->errand == NULL)
        request = arena_copy(&execution->arena, &(Request){table, read_scope}, sizeof(Request));
    bool asks = table->needs_errand != NULL && table->needs_errand(execution->analysis);
    Progress progress = asks ? task_run_errand(execution, fill, request, err)
                             : task_run(execution, fill, request, table->on_catalog_thread, err);
    if (progress == PROGRESS_DONE)
        *out = (asks ? execution->errand : execution->task)->output;
    return progress;
}

typedef List(SystemRows) SystemRowsList;

static bool fill_scanned(Task *task, Error *err)
{
    Relations read = scans_relations(&task->analysis->scans, &task->arena);
    SystemRowsList *filled = ARENA_NEW(&task->arena, SystemRowsList);
    task->output = filled;
    for (size_t i = 0; i < read.count; i++) {
        const Relation *relation = read.items[i];
        if (relation->kind != RELATION_SYSTEM)
            continue;
        const SystemTable *table = (const SystemTable *)relation;
        const Cells *cells = fill_table(task, &(Request){table}, err);
        if (cells == NULL)
            return false;
        SystemRows rows = {relation, cells->items, cells->count / row_width(table),
                           table->constants.items, table->constants.count};
        list_push_in(&task->arena, filled, rows);
    }
    return true;
}

Progress tables_read_scanned(Execution *execution, const Scans *scans, Bindings *out, Error *err)
{
    bool any = false, on_catalog_thread = false;
    for (size_t i = 0; i < scans->count; i++) {
        const Relation *relation = scans->items[i]->relation;
        if (relation->kind == RELATION_SYSTEM) {
            any = true;
            on_catalog_thread |= ((const SystemTable *)relation)->on_catalog_thread;
        }
    }
    if (!any)
        return PROGRESS_DONE;
    Progress progress = task_run(execution, fill_scanned, NULL, on_catalog_thread, err);
    if (progress == PROGRESS_DONE) {
        const SystemRowsList *filled = execution->task->output;
        out->system_rows = filled->items;
        out->system_count = filled->count;
    }
    return progress;
}

bool filling_shows(const Filling *filling, SecurableKind kind, const void *entry)
{
    return actor_sees(filling->task->context.actor, securable_of(kind, entry));
}

void put_value(Filling *filling, Value value)
{
    list_push_in(filling->arena, &filling->cells, value);
}

void put_null(Filling *filling)
{
    put_value(filling, (Value){.is_null = true});
}

void put_text(Filling *filling, const char *text)
{
    put_value(filling, text_value(text));
}

void put_integer(Filling *filling, int64_t number)
{
    put_value(filling, (Value){.i64 = number});
}

void put_nonzero(Filling *filling, int64_t number)
{
    put_value(filling, (Value){.i64 = number, .is_null = number == 0});
}

void put_double(Filling *filling, double number)
{
    put_value(filling, (Value){.f64 = number});
}

void put_boolean(Filling *filling, bool truth)
{
    put_value(filling, (Value){.boolean = truth});
}

void put_properties(Filling *filling, const Properties *properties)
{
    Properties shown = properties_masked(properties, filling->arena);
    put_text(filling, properties_to_json(&shown, filling->arena));
}

void join_text(Buffer *list, const char *text)
{
    buffer_printf(list, "%s%s", list->length > 0 ? ", " : "", text);
}

void put_joined(Filling *filling, Buffer *list)
{
    put_text(filling, list->length == 0 ? NULL : arena_text(filling->arena, buffer_slice(list)));
    buffer_deinit(list);
}
