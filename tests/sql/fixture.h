/* A real catalog with a few relations, and ways to plan against it. */
#pragma once

#include "sql/parser.h"
#include "sql/planner.h"
#include "tests/support/support.h"

/* A statement that must fail. A "?" in it is taken out, and marks the error's position. */
typedef struct Refusal {
    const char *sql, *sqlstate;
    const char *words; /* In the message or the hint. */
} Refusal;

extern PlanContext context;
extern Error err;
/* Of the last CREATE ... AS. */
extern Relation created;
extern int created_time_column;

TCase *fixture_case(const char *name);
const Statement *parse_one(const char *sql);
/* NULL with `err` set. Checks that a plan is well formed. A sink named "hole" discards. */
const Plan *try_plan(const char *sql);
const Plan *must_plan(const char *sql);
void check_refusal(const Refusal *refusal);
/* Plans a CREATE ... AS, and adds its relation to the catalog. */
const Plan *create_as(const char *sql);
void create_index(const char *relation, const int *columns, int column_count);
/* EXPLAIN's operators, from the root down, with " < " between them. */
const char *shape_of(const Plan *plan);

TCase *parser_tests(void);
TCase *query_syntax_tests(void);
TCase *binder_tests(void);
TCase *planner_tests(void);
