/* CREATE INDEX. The runtime builds it when it follows the catalog, and again at each start. */
#include "catalog/change.h"
#include "commands/relations.h"
#include "commands/task.h"
#include "sql/parser.h"

#define MAX_INDEX_COLUMNS 32

/* As in PostgreSQL: "orders_customer_idx", with a number after it if that is taken. */
static const char *choose_name(Task *task, const RelationIndex *index)
{
    const Relation *relation = index->relation;
    const char *stem = relation->name;
    for (int i = 0; i < index->column_count; i++) {
        const char *longer =
            arena_printf(&task->arena, "%s_%s", stem, relation->columns[index->columns[i]].name);
        stem = strlen(longer) + sizeof "_idx99999" <= MAX_NAME_LENGTH ? longer : stem;
    }
    const char *name = arena_printf(&task->arena, "%s_idx", stem);
    Error taken;
    for (int number = 1;
         !relation_check_name_free(task->context.snapshot, relation->schema, name, &taken);
         number++)
        name = arena_printf(&task->arena, "%s_idx%d", stem, number);
    return name;
}

static bool check_indexable(const Relation *relation, const Name *name, Error *err)
{
    if (relation->kind == RELATION_TABLE || relation->kind == RELATION_MATERIALIZED_VIEW)
        return true;
    error_set(err, SQLSTATE_WRONG_OBJECT, "cannot create an index on %s \"%s\"",
              relation_noun(relation), relation->name);
    error_hint(err, "only tables and materialized views hold rows to look up");
    return error_at(err, name->position);
}

static bool create_index(Task *task, Error *err)
{
    const Statement *create = task->statement;
    RelationIndex index = {.relation = resolve_relation(&task->context, &create->name, err)};
    if (index.relation == NULL || !check_indexable(index.relation, &create->name, err) ||
        !resolve_columns(index.relation, &create->column_names, &task->arena, &index.columns,
                         &index.column_count, err) ||
        !relation_check_ordered(index.relation, index.columns, index.column_count, err))
        return false;
    if (index.column_count > MAX_INDEX_COLUMNS)
        return error_set(err, SQLSTATE_TOO_MANY_COLUMNS, "an index can have at most %d columns",
                         MAX_INDEX_COLUMNS);
    index.name = create->index_name ?: choose_name(task, &index);
    if (!relation_check_name_free(task->context.snapshot, index.relation->schema, index.name, err))
        return task_skip_if(task, create->if_not_exists, err);
    return catalog_add_index(task->catalog, &index, err);
}

const Command create_index_command = {"CREATE INDEX", .flags = COMMAND_WRITES,
                                      .change = create_index};
