/* PARTITION BY after a query, which names the columns that form the keys of a stream's records. */
#include "sql/keys.h"
#include "sql/statement.h"

bool partition_check_allowed(Planner *planner, bool writes_stream)
{
    const AstList *written = &planner->outermost->partition_by;
    if (writes_stream || written->count == 0)
        return true;
    planner_fail(planner, ast_start(written->items[0]), SQLSTATE_INVALID_DEFINITION,
                 "PARTITION BY applies only to a query that writes a stream");
    return error_hint(planner->err, "use it in CREATE STREAM AS, or INSERT INTO a stream; a "
                                    "changelog is partitioned by its primary key");
}

/* The result's name for a column that the select list takes as it is; else NULL. */
static const char *selected_name(const Select *select, const Ast *reference)
{
    for (size_t i = 0; i < select->items.count; i++) {
        const Ast *item = select->items.items[i].expr;
        if (item != NULL && item->kind == AST_COLUMN && strcmp(item->text, reference->text) == 0 &&
            (item->qualifier == NULL || reference->qualifier == NULL ||
             strcmp(item->qualifier->name, reference->qualifier->name) == 0))
            return select->items.items[i].alias ?: item->text;
    }
    return NULL;
}

/* How many of the columns have the name; *found is the last. */
static int count_named(const Column *columns, int count, const char *name, int *found)
{
    int matches = 0;
    for (int i = 0; name != NULL && i < count; i++) {
        if (strcmp(columns[i].name, name) == 0) {
            *found = i;
            matches++;
        }
    }
    return matches;
}

/* A name is the result's, else the one that a result column had in FROM, else the sink's. */
static bool find_column(Planner *planner, const Node *result, const Destination *destination,
                        const Ast *ast, int *column)
{
    const Relation *sink = destination->relation;
    if (ast->kind == AST_COLUMN) {
        const char *bare = ast->qualifier == NULL ? ast->text : NULL;
        const char *names[] = {bare, selected_name(planner->outermost, ast)};
        for (size_t i = 0; i < LENGTH_OF(names); i++) {
            int matches =
                count_named(result->plan.columns, result->visible_count, names[i], column);
            if (matches > 1)
                return planner_fail(planner, ast->position, SQLSTATE_AMBIGUOUS_COLUMN,
                                    "PARTITION BY \"%s\" is ambiguous", names[i]);
            if (matches == 1) {
                *column = destination->columns[*column];
                return true;
            }
        }
        if (count_named(sink->columns, sink->column_count, bare, column) > 0)
            return true;
    }
    planner_fail(planner, ast_start(ast), SQLSTATE_INVALID_COLUMN_REFERENCE,
                 "PARTITION BY must name columns of the result");
    return error_hint(planner->err, "select it AS a name, and give that name");
}

bool partition_sink_key(Planner *planner, const Node *result, const Destination *destination,
                        RecordKey *out)
{
    const AstList *written = &planner->outermost->partition_by;
    ColumnNumbers columns = {0};
    bool *taken = ARENA_ARRAY(planner->arena, bool, destination->relation->column_count);
    if (!partition_check_allowed(planner, destination->relation->kind == RELATION_STREAM))
        return false;
    for (size_t i = 0; i < written->count; i++) {
        int column = 0;
        if (!find_column(planner, result, destination, written->items[i], &column))
            return false;
        if (taken[column])
            return planner_fail(planner, written->items[i]->position, SQLSTATE_DUPLICATE_COLUMN,
                                "column \"%s\" appears twice in PARTITION BY",
                                written->items[i]->text);
        taken[column] = true;
        list_push_in(planner->arena, &columns, column);
    }
    return keys_resolve(destination->relation, &columns, planner->arena, out, planner->err);
}
