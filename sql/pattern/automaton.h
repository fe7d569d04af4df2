/* Compiles a PATTERN. */
#pragma once

#include "sql/pattern/plan.h"
#include "sql/planning.h"

typedef List(MatchVariable) MatchVariables;

/* Adds the pattern's variables, in the order in which they are written. */
MUST_CHECK bool automaton_compile(Planner *planner, const AstPattern *pattern,
                                  MatchVariables *variables, MatchAutomaton *out);
/* -1 if there is none. */
int automaton_find_variable(const MatchVariables *variables, const char *name);
/* For each variable, the fewest rows that a match has before one of that variable's. */
const int *automaton_earliest_rows(const MatchAutomaton *automaton, int variable_count,
                                   Arena *arena);
