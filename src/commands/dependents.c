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

/* As a reader would, so it must still give the columns that it was made with. */
static bool plan_view_again(const PlanContext *context, const Relation *view, Error *err)
{
    From from = {FROM_RELATION, {view->schema->database->name, view->schema->name, view->name}};
    Select select = {.from = &from, .emit = EMIT_CLAUSE_SNAPSHOT};
    SelectItem all = {&(Ast){AST_STAR}};
    list_push_in(context->arena, &select.items, all);
    if (plan_select(context, &select, err) == NULL)
        return false;
    CatalogIds *used = &context->uses->relations;
    for (size_t i = used->count; i-- > 0;)
        if (used->items[i] == view->id)
            list_remove(used, i);
    return true;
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
    bool works = old->kind == RELATION_VIEW ? plan_view_again(&context, old, err)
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
    Statements parsed;
    return parse_script(slice_of(old->sql), context.arena, &parsed, err) &&
                   plan_check_function(&context, parsed.items[0], err)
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
