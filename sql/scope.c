#include "sql/scope.h"

#include "base/suggest.h"

const char *const record_part_names[] = {
    [RECORD_TIME] = "record_time",     [RECORD_KEY] = "rowkey()",
    [RECORD_METADATA] = "rowmeta()",   [RECORD_HEADERS] = "rowheaders()",
    [RECORD_ID] = "rowid()",           [RECORD_TYPE] = "rowtype()",
    [RECORD_SUBTYPE] = "rowsubtype()", [RECORD_INGEST_TIME] = "rowingesttime()",
    [RECORD_TRACE] = "rowtrace()"};

bool scope_init(Planner *planner, Scope *scope, Node *node, const char *name, const Alias *alias,
                int position)
{
    Range range = {.name = alias->name != NULL ? alias->name : name};
    if (alias->columns.count > (size_t)node->visible_count)
        return planner_fail(planner, position, SQLSTATE_INVALID_COLUMN_REFERENCE,
                            "\"%s\" has %d columns available but %zu columns specified", range.name,
                            node->visible_count, alias->columns.count);
    for (int i = 0; i < node->visible_count; i++) {
        ScopeColumn column = {(size_t)i < alias->columns.count
                                  ? arena_strdup(planner->arena, alias->columns.items[i].name)
                                  : node->plan.columns[i].name,
                              i};
        list_push_in(planner->arena, &range.columns, column);
    }
    for (int i = node->visible_count; i < node->plan.column_count; i++)
        for (int part = 0; part < RECORD_PART_COUNT; part++)
            if (strcmp(node->plan.columns[i].name, record_part_names[part]) == 0)
                range.record_columns[part] = i + 1;
    *scope = (Scope){node};
    list_push_in(planner->arena, &scope->ranges, range);
    return true;
}

bool scope_append(Planner *planner, Scope *scope, const Scope *other, int offset, int position)
{
    size_t own_count = scope->ranges.count;
    for (size_t i = 0; i < other->ranges.count; i++) {
        Range range = other->ranges.items[i];
        for (size_t j = 0; j < own_count && range.name != NULL; j++) {
            const Range *earlier = &scope->ranges.items[j];
            bool schemas_differ = range.relation != NULL && earlier->relation != NULL &&
                                  range.relation->schema != earlier->relation->schema;
            if (earlier->name != NULL && strcmp(earlier->name, range.name) == 0 && !schemas_differ)
                return planner_fail(planner, position, SQLSTATE_DUPLICATE_ALIAS,
                                    "table name \"%s\" specified more than once", range.name);
        }
        const ScopeColumn *columns = range.columns.items;
        range.columns.items = ARENA_ARRAY(planner->arena, ScopeColumn, range.columns.count);
        range.columns.capacity = range.columns.count;
        for (size_t j = 0; j < range.columns.count; j++) {
            range.columns.items[j] = columns[j];
            range.columns.items[j].column += offset;
        }
        for (int part = 0; part < RECORD_PART_COUNT; part++)
            range.record_columns[part] += range.record_columns[part] > 0 ? offset : 0;
        list_push_in(planner->arena, &scope->ranges, range);
    }
    return true;
}

ScopeColumns scope_star(Planner *planner, const Scope *scope, const Name *qualifier)
{
    ScopeColumns columns = {0};
    for (size_t i = 0; i < scope->ranges.count; i++) {
        const Range *range = &scope->ranges.items[i];
        for (size_t j = 0; j < range->columns.count && range_matches(range, qualifier); j++)
            if (qualifier != NULL || !range->columns.items[j].merged)
                list_push_in(planner->arena, &columns, range->columns.items[j]);
    }
    return columns;
}

bool range_matches(const Range *range, const Name *qualifier)
{
    if (qualifier == NULL)
        return true;
    if (range->name == NULL || strcmp(range->name, qualifier->name) != 0)
        return false;
    if (qualifier->schema == NULL || range->relation == NULL)
        return qualifier->schema == NULL;
    return strcmp(qualifier->schema, relation_schema_name(range->relation)) == 0;
}

bool scope_check_qualifier(Planner *planner, const Scope *scope, const Name *qualifier)
{
    if (qualifier == NULL)
        return true;
    Suggestion suggestion = {.typed = qualifier->name};
    for (size_t i = 0; i < scope->ranges.count; i++) {
        if (range_matches(&scope->ranges.items[i], qualifier))
            return true;
        if (scope->ranges.items[i].name != NULL)
            suggestion_consider(&suggestion, scope->ranges.items[i].name);
    }
    planner_fail(planner, qualifier->position, SQLSTATE_UNDEFINED_TABLE,
                 "missing FROM-clause entry for table \"%s\"", qualifier->name);
    return suggestion_hint(&suggestion, planner->err);
}

/* Also tells the suggestion, if there is one, of every name in reach. */
static int match(const Scope *scope, const Ast *reference, int *column, Suggestion *suggestion)
{
    int count = 0;
    for (size_t i = 0; i < scope->ranges.count; i++) {
        const Range *range = &scope->ranges.items[i];
        if (!range_matches(range, reference->qualifier))
            continue;
        for (size_t j = 0; j < range->columns.count; j++) {
            if (reference->qualifier == NULL && range->columns.items[j].merged)
                continue;
            if (suggestion != NULL)
                suggestion_consider(suggestion, range->columns.items[j].name);
            if (strcmp(range->columns.items[j].name, reference->text) == 0) {
                *column = range->columns.items[j].column;
                count++;
            }
        }
    }
    return count;
}

static const Range *range_named_by(const Scope *scope, const Ast *reference)
{
    list_each (range, &scope->ranges)
        if (reference->qualifier == NULL && range_matches(range, &(Name){.name = reference->text}))
            return range;
    return NULL;
}

int scope_match(const Scope *scope, const Ast *reference, int *column)
{
    int count = match(scope, reference, column, NULL);
    const Range *range = count == 0 ? range_named_by(scope, reference) : NULL;
    if (range == NULL || !range->is_value)
        return count;
    *column = range->columns.items[0].column;
    return 1;
}

bool scope_claims(const Scope *scope, const Ast *reference)
{
    for (size_t i = 0; i < scope->ranges.count && reference->qualifier != NULL; i++)
        if (range_matches(&scope->ranges.items[i], reference->qualifier))
            return true;
    int column;
    return scope_match(scope, reference, &column) > 0;
}

bool scope_find(Planner *planner, const Scope *scope, const Ast *reference, int *column)
{
    int count = scope_match(scope, reference, column);
    if (count == 1)
        return true;
    if (count > 1)
        return planner_fail(planner, reference->position, SQLSTATE_AMBIGUOUS_COLUMN,
                            "column reference \"%s\" is ambiguous", reference->text);
    if (!scope_check_qualifier(planner, scope, reference->qualifier))
        return false;
    if (reference->qualifier != NULL)
        planner_fail(planner, reference->position, SQLSTATE_UNDEFINED_COLUMN,
                     "column %s.%s does not exist", reference->qualifier->name, reference->text);
    else
        planner_fail(planner, reference->position, SQLSTATE_UNDEFINED_COLUMN,
                     "column \"%s\" does not exist", reference->text);
    Suggestion suggestion = {.typed = reference->text};
    match(scope, reference, column, &suggestion);
    if (range_named_by(scope, reference) != NULL)
        error_detail(planner->err, "a whole row as a value is not supported; name its columns");
    return suggestion_hint(&suggestion, planner->err);
}

const char *scope_column_name(Planner *planner, const Scope *scope, int column)
{
    for (size_t i = 0; i < scope->ranges.count; i++) {
        const Range *range = &scope->ranges.items[i];
        for (size_t j = 0; j < range->columns.count && range->name != NULL; j++)
            if (range->columns.items[j].column == column)
                return arena_printf(planner->arena, "%s.%s", range->name,
                                    range->columns.items[j].name);
    }
    return scope->node->plan.columns[column].name;
}
