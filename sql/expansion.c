#include "sql/expansion.h"

#include "sql/parser.h"
#include "sql/relational/correlation.h"

#define MAX_EXPANSION_DEPTH 100
/* Definitions that each use the one before twice grow without bound, so every one is charged. */
#define EXPANSION_COST 500

bool expansion_begin(Planner *planner, Expansion *expansion)
{
    int depth = 0;
    for (const Expansion *outer = planner->expansion; outer != NULL; outer = outer->outer, depth++)
        if (expansion->entry != NULL && outer->entry == expansion->entry)
            return planner_fail(planner, expansion->position, SQLSTATE_INVALID_DEFINITION,
                                "%s \"%s\" cannot be defined in terms of itself", expansion->kind,
                                expansion->name);
    if (depth == MAX_EXPANSION_DEPTH)
        return planner_fail(planner, expansion->position, SQLSTATE_TOO_COMPLEX,
                            "views and functions can be nested at most %d deep",
                            MAX_EXPANSION_DEPTH);
    if (depth > 0 && !planner_charge(planner, EXPANSION_COST, expansion->position))
        return false;
    expansion->context = *planner->context;
    expansion->context.allows_parameters = false;
    if (expansion->database != NULL) {
        expansion->context.database = expansion->database;
        expansion->context.schema = expansion->schema;
        expansion->context.search_path = (SchemaNames){0};
    }
    expansion->outer_context = planner->context;
    expansion->outer = planner->expansion;
    expansion->outer_volatile_position = planner->volatile_position;
    expansion->outer_frame = correlation_state(planner)->frame;
    planner->subqueries->frame = NULL;
    planner->context = &expansion->context;
    planner->expansion = expansion;
    return true;
}

void expansion_end(Planner *planner, const Expansion *expansion, bool succeeded)
{
    planner->context = expansion->outer_context;
    planner->expansion = expansion->outer;
    correlation_state(planner)->frame = expansion->outer_frame;
    if (expansion->position == 0)
        return;
    if (planner->volatile_position != expansion->outer_volatile_position)
        planner->volatile_position = expansion->position;
    if (succeeded)
        return;
    planner->err->position = expansion->position;
    if (planner->err->detail[0] == '\0')
        error_detail(planner->err, "in %s \"%s\"", expansion->kind, expansion->name);
}

const Statement *expansion_parse(Planner *planner, const char *sql)
{
    Statements statements;
    if (!parse_script(slice_of(sql), planner->arena, &statements, planner->err))
        return NULL;
    return statements.items[0];
}

static void note(Planner *planner, CatalogIds *ids, int64_t id)
{
    if (!catalog_ids_hold(ids, id))
        list_push_in(planner->arena, ids, id);
}

void expansion_note_relation(Planner *planner, const Relation *relation)
{
    if (planner->context->uses != NULL && relation->schema != NULL)
        note(planner, &planner->context->uses->relations, relation->id);
}

void expansion_note_function(Planner *planner, const FunctionEntry *function)
{
    if (planner->context->uses != NULL)
        note(planner, &planner->context->uses->functions, function->id);
}
