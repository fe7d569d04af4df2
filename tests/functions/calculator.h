/* Evaluates expressions in a notation of calls alone, so that functions can be tested below the
 * SQL layer: "+(2, '3'::decimal(5,1))", "in(1, null, 2.5)". */
#pragma once

#include "functions/scalar.h"

/* The result's text, "NULL", or "ERROR <sqlstate>". A leading "<zone>: " sets the time zone.
 * Each call runs over a column with a skipped row in it, and must agree with itself when all its
 * arguments are constants. */
const char *calculate(const char *expression, TypeId *type, Arena *arena);
