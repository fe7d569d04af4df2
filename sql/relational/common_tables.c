/* WITH. Each of its queries is planned once, and shared if it is named more than once. */
#include "sql/relational/correlation.h"
#include "sql/relational/input_order.h"
#include "sql/relational/query.h"
#include "sql/relational/walk.h"
#include "sql/unsupported.h"

typedef struct Census {
    const CommonTables *tables;
    int *counts; /* May be too high, where an inner WITH has the same name. */
} Census;

static int find_table(const CommonTables *tables, const char *name)
{
    for (size_t i = 0; i < tables->count; i++)
        if (strcmp(tables->items[i].alias.name, name) == 0)
            return (int)i;
    return -1;
}

static void count_reference(void *context, const From *from)
{
    const Census *census = context;
    int table = from->kind == FROM_RELATION && from->name.schema == NULL
                    ? find_table(census->tables, from->name.name)
                    : -1;
    if (table >= 0)
        census->counts[table]++;
}

static Census take_census(Planner *planner, const CommonTables *tables, const Select *select)
{
    Census census = {tables, ARENA_ARRAY(planner->arena, int, tables->count)};
    if (tables->count > 0)
        walk_select(&(Walker){.visit_from = count_reference, .context = &census}, select);
    return census;
}

/* Under RECURSIVE, a name means a later query of the list rather than a relation. */
static bool check_reads_no_later(Planner *planner, const CommonTables *tables, size_t index)
{
    const CommonTable *table = &tables->items[index];
    if (!table->may_recurse || index + 1 == tables->count)
        return true;
    Census census = take_census(planner, tables, table->select);
    for (size_t later = index + 1; later < tables->count; later++) {
        if (census.counts[later] == 0)
            continue;
        refuse_feature("a WITH RECURSIVE query that reads a later one", table->position,
                       planner->err);
        return error_hint(planner->err, "define \"%s\" first", tables->items[later].alias.name);
    }
    return true;
}

Node *select_name_columns(Planner *planner, const CommonTable *table, Node *node)
{
    Scope scope;
    if (node == NULL || !scope_init(planner, &scope, node, NULL, &table->alias, table->position))
        return NULL;
    Outputs outputs = node_outputs(planner, node, node->visible_count);
    for (size_t i = 0; i < outputs.count; i++)
        outputs.items[i].name = scope.ranges.items[0].columns.items[i].name;
    /* A recursive query's rows have no hidden columns. */
    InputOrder order = select_is_recursive(table) ? (InputOrder){0} : input_order_of(planner, node);
    SortKey *keys = ARENA_ARRAY(planner->arena, SortKey, order.count);
    for (size_t i = 0; i < order.count; i++) {
        keys[i] = order.keys[i];
        keys[i].column =
            outputs_include(planner, &outputs, node_column(planner, node, keys[i].column), "place");
    }
    Node *named = correlated_project(planner, node, outputs);
    if (named != NULL && order.count > 0) {
        named->visible_count = node->visible_count;
        input_order_note(planner, named, keys, order.count);
    }
    return named;
}

bool select_plan_common_tables(Planner *planner, const Select *select, const Reach **reach)
{
    const CommonTables *tables = &select->common_tables;
    if (tables->count > MAX_COLUMNS)
        return planner_fail(planner, select->position, SQLSTATE_TOO_COMPLEX,
                            "WITH can name at most %d queries", MAX_COLUMNS);
    Census census = take_census(planner, tables, select);
    for (size_t i = 0; i < tables->count; i++) {
        const CommonTable *table = &tables->items[i];
        if (find_table(tables, table->alias.name) != (int)i)
            return planner_fail(planner, table->position, SQLSTATE_DUPLICATE_ALIAS,
                                "WITH query name \"%s\" specified more than once",
                                table->alias.name);
        if (!check_reads_no_later(planner, tables, i))
            return false;
        /* Only reading it makes the statement follow what it follows. */
        bool followed = planner->follows_topic;
        planner->follows_topic = false;
        Node *node = select_is_recursive(table)
                         ? select_plan_recursion(planner, table, *reach)
                         : select_name_columns(planner, table,
                                               select_plan(planner, table->select, *reach, NULL));
        if (node == NULL)
            return false;
        node->shared = census.counts[i] > 1;
        *reach = arena_copy(planner->arena, &(Reach){table, *reach, node, planner->follows_topic},
                            sizeof **reach);
        planner->follows_topic = followed;
    }
    return true;
}

const Reach *select_find_common_table(const Reach *reach, const Name *name)
{
    while (reach != NULL && strcmp(reach->table->alias.name, name->name) != 0)
        reach = reach->earlier;
    return name->schema == NULL ? reach : NULL;
}

Node *select_read_common_table(Planner *planner, const Reach *definition)
{
    planner->follows_topic |= definition->follows_topic;
    return correlation_import(planner, definition->node);
}
