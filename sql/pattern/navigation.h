/* Binds DEFINE and MEASURES. Whatever can be computed from one row alone becomes a column of the
 * operator's input, and whatever picks or sums rows becomes a register. */
#pragma once

#include "sql/bind.h"
#include "sql/pattern/automaton.h"

typedef struct Navigator {
    Planner *planner;
    const Scope *scope;
    MatchPlan *plan;
    MatchVariables variables;
    const int *earliest_rows; /* By variable. */
    Outputs inputs;
    List(MatchRegister) registers;

    /* Of the clause that is being bound. */
    int defining;    /* -1 in MEASURES. */
    List(int) reads; /* Registers. */
} Navigator;

/* The input column that holds the expression. */
int navigator_input(Navigator *self, const Expr *expr);
/* -1 after an error. */
int navigator_variable(const Navigator *self, const Name *name);
MUST_CHECK bool navigator_bind_definitions(Navigator *self, const AstMatch *match);
/* After the definitions. Gives expressions over the operator's output. */
MUST_CHECK bool navigator_bind_measures(Navigator *self, const AstMatch *match, Outputs *outputs);
/* The register that holds the number of the variable's first or last row. */
int navigator_row_number(Navigator *self, RegisterKind kind, int variable);
