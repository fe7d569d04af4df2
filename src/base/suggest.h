/* Finds the known name nearest to a mistyped one, for a hint. */
#pragma once

#include "base/error.h"

/* Start from `(Suggestion){.typed = name}`. */
typedef struct Suggestion {
    const char *typed;
    const char *nearest; /* NULL while nothing considered is near enough. */
    size_t distance;
} Suggestion;

void suggestion_consider(Suggestion *suggestion, const char *known);
/* Adds the hint `did you mean "..."?` if a name was near enough. Returns false. */
bool suggestion_hint(const Suggestion *suggestion, Error *err);
