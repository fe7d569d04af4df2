#include "commands/pg_catalog/registry.h"

#include "base/stint.h"
#include "commands/pg_catalog/objects.h"
#include "commands/pg_catalog/pg_catalog.h"
#include "sql/parser.h"
#include "types/text.h"
#include "types/type_name.h"

#include <pthread.h>

static Registry registry;
static Arena arena;

typedef List(Column) Columns;

static void add(const Relation *relation, uint32_t oid)
{
    BuiltIn entry = {oid ?: FIRST_BUILT_IN_RELATION_OID + (uint32_t)registry.relations.count,
                     relation};
    list_push_in(&arena, &registry.relations, entry);
}

static const Relation *find(const char *schema, const char *name)
{
    list_each (entry, &registry.relations)
        if (strcmp(entry->relation->name, name) == 0 &&
            strcmp(relation_schema_name(entry->relation), schema) == 0)
            return entry->relation;
    return NULL;
}

static Value parse_value(Type type, const char *text)
{
    Value value = {.is_null = true};
    bool valid =
        text == NULL || value_from_text(type, slice_of(text), NULL, &arena, &value, &(Error){0});
    INVARIANT(valid);
    return value;
}

static void parse_columns(const char *text, Columns *columns, Cells *constants)
{
    for (char *rest = arena_strdup(&arena, text); rest != NULL;) {
        char *item = strsep(&rest, ",");
        item += strspn(item, " ");
        Column column = {strsep(&item, " "), {TYPE_CHAR}};
        const char *type = strsep(&item, "=");
        bool valid = strcmp(type, "char") == 0 || type_parse(type, &column.type, &(Error){0});
        INVARIANT(valid);
        list_push_in(&arena, columns, column);
        if (constants != NULL)
            list_push_in(&arena, constants, parse_value(column.type, item));
    }
}

static void add_table(const PgTable *declared)
{
    Columns columns = {0};
    SystemTable *table = ARENA_NEW(&arena, SystemTable);
    parse_columns(declared->columns, &columns, NULL);
    size_t width = columns.count;
    INVARIANT(width > 0);
    parse_columns(declared->constants, &columns, &table->constants);
    for (char *rest = arena_strdup(&arena, declared->rows); rest != NULL;) {
        Type type = columns.items[table->rows.count % width].type;
        list_push_in(&arena, &table->rows, parse_value(type, strsep(&rest, ",;")));
    }
    table->fill = declared->fill;
    table->relation = (Relation){.name = declared->name,
                                 .kind = RELATION_SYSTEM,
                                 .columns = columns.items,
                                 .column_count = (int)columns.count,
                                 .append_only = true,
                                 .made_in_schema = PG_CATALOG_NAME};
    add(&table->relation, declared->oid);
}

/* It is planned once here, to learn its columns. */
static void add_view(const PgView *declared, const CatalogSnapshot *nothing)
{
    Arena scratch = {0};
    Relation *view = ARENA_NEW(&arena, Relation);
    *view = (Relation){
        .name = declared->name, .kind = RELATION_VIEW, .made_in_schema = declared->schema};
    view->sql = arena_printf(&arena, "CREATE VIEW %s AS %s", declared->name, declared->select);
    PlanContext context = {nothing, "", "", .find_postgres_relation = find, .arena = &scratch};
    Statements parsed;
    Error err;
    const Plan *plan = parse_script(slice_of(view->sql), &scratch, &parsed, &err)
                           ? plan_select(&context, parsed.items[0]->select, &err)
                           : NULL;
    INVARIANT(plan != NULL);
    Column *columns = ARENA_ARRAY(&arena, Column, plan->column_count);
    for (int i = 0; i < plan->column_count; i++)
        columns[i] = (Column){arena_strdup(&arena, plan->columns[i].name), plan->columns[i].type};
    view->columns = columns;
    view->column_count = plan->column_count;
    add(view, 0);
    arena_deinit(&scratch);
}

static void build(void)
{
    static const PgTable *const lists[] = {pg_fixed_tables, pg_procedure_tables, pg_relation_tables,
                                           pg_role_tables,  pg_server_tables,    pg_session_tables,
                                           pg_type_tables};
    static const CatalogSnapshot nothing;
    /* This cannot fail, whatever becomes of the statement that is the first to need it. */
    Stint unlimited = {.limit_us = INT64_MAX};
    stint_begin(&unlimited);
    for (size_t i = 0; i < LENGTH_OF(lists); i++)
        for (const PgTable *table = lists[i]; table->name != NULL; table++)
            add_table(table);
    for (const PgView *view = pg_views; view->name != NULL; view++)
        add_view(view, &nothing);
    const Relation *relation;
    for (size_t i = 0; (relation = system_relation_at(&nothing, i, &arena)) != NULL; i++)
        add(relation, 0);
    registry.function_count = function_describe_all(&arena, &registry.functions);
    stint_end(&unlimited);
}

const Registry *pg_registry(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, build);
    return &registry;
}

const Relation *pg_catalog_find(const char *schema, const char *name)
{
    pg_registry();
    return find(schema, name);
}
