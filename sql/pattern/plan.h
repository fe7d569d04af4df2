/* MATCH_RECOGNIZE as the operator sees it: an automaton whose paths carry registers. */
#pragma once

#include "functions/aggregate.h"
#include "sql/expr.h"
#include "sql/plan_common.h"

/* Stands among states for "the match may end here". */
#define MATCH_ACCEPT (-1)

/* Distinct states, the preferred one first. */
typedef struct MatchChoices {
    const int *states;
    int count;
} MatchChoices;

/* Takes one row, as its variable. */
typedef struct MatchState {
    int variable;
    MatchChoices next;
} MatchState;

typedef struct MatchAutomaton {
    MatchChoices start;
    const MatchState *states;
    int state_count;
} MatchAutomaton;

/* A register is all that a path remembers of its rows for one column reference or call. */
typedef enum RegisterKind {
    REGISTER_CURRENT, /* Remembers nothing: it reads the row that is being tried. */
    REGISTER_FIRST,
    REGISTER_LAST,
    REGISTER_TOTAL,   /* An aggregate's accumulator. */
    REGISTER_EXTREME, /* A MIN or MAX that has none. */
    REGISTER_LIST,    /* Any other aggregate's arguments. */
} RegisterKind;

/* These stand for columns. */
enum {
    REGISTER_IGNORES = -1,
    REGISTER_ROW_NUMBER = -2, /* BIGINT: the row's place in its partition. */
};

/* A REGISTER_LIST reads adjacent columns: these three, and then those of the ORDER BY. */
enum {
    LIST_FILTER,
    LIST_VALUE,
    LIST_SEPARATOR,
    LIST_ORDER,
};

typedef struct MatchRegister {
    RegisterKind kind;
    TypeId type;        /* Of its result. */
    const int *columns; /* For each variable, the input column to read from its rows. */
    int offset;         /* FIRST and LAST: how many rows they pass over. */
    int lag;            /* PREV: the column is read this many rows earlier in the partition. */

    const AggregateFunction *function;
    TypeId argument; /* TYPE_UNKNOWN for count(*). */
    bool distinct;
    const SortKey *order; /* Its columns count from the first that the register reads. */
    int order_count;
} MatchRegister;

/* A row may be mapped to the variable if both its flag and its condition hold. */
typedef struct MatchVariable {
    const char *name;
    int flag;              /* A BOOLEAN input column, or -1. */
    const Expr *condition; /* Its columns are the registers in `reads`. May be NULL. */
    const int *reads;
    int read_count;
    bool depends_on_path; /* Not all that it reads is REGISTER_CURRENT. */
} MatchVariable;

typedef enum MatchSkip {
    MATCH_SKIP_PAST_LAST_ROW,
    MATCH_SKIP_TO_NEXT_ROW,
    MATCH_SKIP_TO_VARIABLE,
} MatchSkip;

/* The input has the partition's columns, the time (TIMESTAMP), and then what the rest refers to.
 * The output has the partition's columns, the time of the match's last row, and the results. */
typedef struct MatchPlan {
    int partition_count;
    const SortKey *order; /* The time is first. */
    int order_count;
    int64_t within_us; /* 0 for no limit. */

    MatchAutomaton automaton;
    const MatchVariable *variables;
    int variable_count;

    const MatchRegister *registers;
    int register_count;
    int deciding_count; /* Conditions read only this many, from the first. */
    const int *results; /* Registers. */
    int result_count;
    int max_lag;
    bool looks_before_match; /* PREV can reach a row before a match's first. */

    MatchSkip skip;
    int skip_variable, skip_register; /* The register holds the number of the row to skip to. */
} MatchPlan;
