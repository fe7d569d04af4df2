/* WITH. Each of its queries is planned once, and shared if it is named more than once. */
#include "sql/relational/correlation.h"
#include "sql/relational/query.h"
#include "sql/relational/walk.h"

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
    int table = from->kind == FROM_RELATION ? find_table(census->tables, from->name.name) : -1;
    if (table >= 0)
        census->counts[table]++;
}

Node *select_name_columns(Planner *planner, const CommonTable *table, Node *node)
{
    Scope scope;
    if (node == NULL || !scope_init(planner, &scope, node, NULL, &table->alias, table->position))
        return NULL;
    Outputs outputs = node_outputs(planner, node, node->visible_count);
    for (size_t i = 0; i < outputs.count; i++)
        outputs.items[i].name = scope.ranges.items[0].columns.items[i].name;
    return correlated_project(planner, node, outputs);
}

bool select_plan_common_tables(Planner *planner, const Select *select, const Reach **reach)
{
    const CommonTables *tables = &select->common_tables;
    if (tables->count > MAX_COLUMNS)
        return planner_fail(planner, select->position, SQLSTATE_TOO_COMPLEX,
                            "WITH can name at most %d queries", MAX_COLUMNS);
    Census census = {tables, ARENA_ARRAY(planner->arena, int, tables->count)};
    if (tables->count > 0)
        walk_select(&(Walker){.visit_from = count_reference, .context = &census}, select);
    for (size_t i = 0; i < tables->count; i++) {
        const CommonTable *table = &tables->items[i];
        if (find_table(tables, table->alias.name) != (int)i)
            return planner_fail(planner, table->position, SQLSTATE_DUPLICATE_ALIAS,
                                "WITH query name \"%s\" specified more than once",
                                table->alias.name);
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

Node *select_find_common_table(Planner *planner, const Reach *reach, const Name *name)
{
    while (reach != NULL && strcmp(reach->table->alias.name, name->name) != 0)
        reach = reach->earlier;
    if (reach == NULL || name->schema != NULL)
        return NULL;
    planner->follows_topic |= reach->follows_topic;
    return correlation_import(planner, reach->node);
}
