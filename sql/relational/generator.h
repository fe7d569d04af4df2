/* Functions that return sets of rows, all made of unnest and generate_series. A call stands in an
 * expression until its rows are made by repeating those of the input, so it needs no state. */
#pragma once

#include "sql/bind.h"

bool generator_is_named(const char *name);
/* What its one column is called in FROM, whatever the alias; NULL if it goes by the alias. */
const char *generator_column_name(const char *name);
/* The arguments are bound, but not yet cast. */
const Expr *generator_call(Planner *planner, const char *name, const Arguments *args, int position);
bool generator_is_call(const Expr *expr);
/* Repeats each row for the longest of the calls in `outputs`, and puts their values in their
 * places. With `keeps_empty`, a row for which they have none is given once, with NULLs.
 * *ordinality, if asked for, counts from 1. The input's columns keep their places. NULL after
 * an error. */
Node *generator_lower(Planner *planner, Node *input, Outputs *outputs, bool keeps_empty,
                      const Expr **ordinality);
