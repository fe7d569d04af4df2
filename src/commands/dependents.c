#include "commands/dependents.h"

#include "catalog/change.h"
#include "commands/relations.h"
#include "sql/parser.h"

static bool is_used(const Dependencies *uses, Replaced replaced)
{
    return catalog_ids_hold(&uses->relations, replaced.relation_id) ||
           catalog_ids_hold(&uses->functions, replaced.function_id);
}

bool dependents_check_no_query(const Task *task, Replaced replaced, Error *err)
{
    const CatalogSnapshot *snapshot = task->context.snapshot;
    for (size_t i = 0; i < snapshot->queries.count; i++) {
        const QueryEntry *query = snapshot->queries.items[i];
        if (query->state == QUERY_TERMINATED || !is_used(&query->uses, replaced))
            continue;
        error_set(err, SQLSTATE_DEPENDENT_OBJECTS,
                  "cannot redefine %s \"%s\" because query \"%s\" uses it", replaced.noun,
                  replaced.name, query->name);
        return error_hint(err, "choose a new name and replace the query, or terminate it first");
    }
    return true;
}

bool dependents_check_no_cycle(const Dependencies *uses, Replaced replaced, Error *err)
{
    return !is_used(uses, replaced) ||
           error_set(err, SQLSTATE_INVALID_DEFINITION, "%s \"%s\" would depend on itself",
                     replaced.noun, replaced.name);
}

bool relation_extends(const Relation *next, const Relation *old)
{
    bool same = next->column_count >= old->column_count;
    for (int i = 0; same && i < old->column_count; i++)
        same = column_equals(&next->columns[i], &old->columns[i]);
    return same;
}

void relation_inherit(Relation *next, const Relation *old, Arena *arena)
{
    next->id = old->id;
    next->owner = old->owner;
    next->created_us = old->created_us;
    next->description = old->description;
    next->column_descriptions = NULL;
    if (old->column_descriptions == NULL)
        return;
    const char **descriptions = ARENA_ARRAY(arena, const char *, next->column_count);
    for (int i = 0; i < old->column_count; i++)
        for (int j = 0; old->column_descriptions[i] != NULL && j < next->column_count; j++)
            if (strcmp(old->columns[i].name, next->columns[j].name) == 0)
                descriptions[j] = old->column_descriptions[i];
    next->column_descriptions = descriptions;
}

static const Statement *parse_stored(const char *sql, Arena *arena, Error *err)
{
    Statements statements;
    return parse_script(slice_of(sql), arena, &statements, err) ? statements.items[0] : NULL;
}

static bool plan_view_again(const PlanContext *context, const Relation *old, Relation *next,
                            Error *err)
{
    const Statement *create = parse_stored(old->sql, context->arena, err);
    Relation planned = {0};
    int time_column;
    if (create == NULL ||
        plan_create_as(context, create, false, &planned, &time_column, err) == NULL)
        return false;
    next->columns = planned.columns;
    next->column_count = planned.column_count;
    relation_inherit(next, old, context->arena);
    return relation_extends(next, old) ||
           error_set(err, SQLSTATE_INVALID_TABLE_DEFINITION, "its columns would change");
}

static bool refuse_breaking(Replaced replaced, const char *noun, const char *name, Error *err)
{
    Error cause = *err;
    error_set(err, SQLSTATE_DEPENDENT_OBJECTS,
              "cannot replace %s \"%s\" because %s \"%s\" needs it", replaced.noun, replaced.name,
              noun, name);
    return error_detail(err, "%s", cause.message);
}

static bool refresh_relation(Task *task, PlanContext context, const Relation *old,
                             Replaced replaced, Error *err)
{
    Relation next = *old;
    next.uses = (Dependencies){0};
    context.database = old->made_in_database;
    context.schema = old->made_in_schema;
    context.uses = &next.uses;
    bool works = old->kind == RELATION_VIEW ? plan_view_again(&context, old, &next, err)
                                            : plan_defaults(&context, old, err) != NULL;
    return works ? catalog_update_relation(task->catalog, &next, err)
                 : refuse_breaking(replaced, relation_noun(old), old->name, err);
}

static bool refresh_function(Task *task, PlanContext context, const FunctionEntry *old,
                             Replaced replaced, Error *err)
{
    FunctionEntry next = *old;
    next.uses = (Dependencies){0};
    context.database = old->made_in_database;
    context.schema = old->made_in_schema;
    context.uses = &next.uses;
    const Statement *create = parse_stored(old->sql, context.arena, err);
    return create != NULL && plan_check_function(&context, create, err)
               ? catalog_put_function(task->catalog, &next, err)
               : refuse_breaking(replaced, "function", old->name, err);
}

bool dependents_refresh(Task *task, Replaced replaced, Error *err)
{
    const CatalogSnapshot *preview = catalog_preview(task->catalog, err);
    if (preview == NULL)
        return false;
    PlanContext context = task->context;
    plan_context_bind(&context, preview, &task->arena);
    bool ok = true;
    for (size_t i = 0; ok && i < preview->relations.count; i++)
        if (is_used(&preview->relations.items[i]->uses, replaced))
            ok = refresh_relation(task, context, preview->relations.items[i], replaced, err);
    for (size_t i = 0; ok && i < preview->functions.count; i++)
        if (is_used(&preview->functions.items[i]->uses, replaced))
            ok = refresh_function(task, context, preview->functions.items[i], replaced, err);
    snapshot_release(preview);
    return ok;
}
