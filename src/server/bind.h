/* The values and format codes of a Bind message. Thread: any. */
#pragma once

#include "base/cursor.h"
#include "commands/session.h"

typedef struct Binding {
    const Value *parameters;
    const bool *binary_results; /* One for each column. */
} Binding;

/* Reads what follows the two names, into the arena. `oids` are the parameters' types as the client
 * knows them. */
MUST_CHECK bool binding_parse(Cursor *in, const Description *description, const uint32_t *oids,
                              const TimeZone *zone, Arena *arena, Binding *out, Error *err);
