/* Plans the stored text of a plain view, function or default, where a statement uses it. */
#pragma once

#include "sql/planning.h"

typedef struct Expansion {
    const char *kind, *name;       /* For messages. */
    const void *entry;             /* In the catalog. NULL for what is yet to be created. */
    const char *database, *schema; /* For the parts that its names leave out. */
    int position;                  /* Of the use; 0 while its own definition is checked. */
    const Column *parameters;      /* A function's. */
    int parameter_count;

    /* Set by expansion_begin(). */
    PlanContext context;
    const PlanContext *outer_context;
    const struct Expansion *outer;
    struct Frame *outer_frame;
    int outer_volatile_position;
} Expansion;

/* Refuses one that lies within itself. If it succeeds, expansion_end() must follow. Until then no
 * name can mean a column of the queries around the use. */
MUST_CHECK bool expansion_begin(Planner *planner, Expansion *expansion);
/* Moves an error from the stored text to the use. */
void expansion_end(Planner *planner, const Expansion *expansion, bool succeeded);
/* The one statement of a stored text. */
const Statement *expansion_parse(Planner *planner, const char *sql);

/* These add to the context's `uses`. */
void expansion_note_relation(Planner *planner, const Relation *relation);
void expansion_note_function(Planner *planner, const FunctionEntry *function);
