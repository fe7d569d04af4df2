/* What functions that give rows are made of. Each has no name in SQL, and gives an array of the
 * rows, whose type the planner chooses. Thread: any. */
#pragma once

#include "functions/scalar.h"

/* (JSON): an array's elements, as JSON or VARCHAR. */
extern const ScalarFunction function_json_elements;
/* (JSON): an object's members, as VARCHAR names or STRUCT<name, value>; the second, as jsonb keeps
 * them. */
extern const ScalarFunction function_json_members, function_jsonb_members;
/* (text, pattern, flags): what regexp_match gives for the first match, or with flag g for each. */
extern const ScalarFunction function_regexp_matches;
