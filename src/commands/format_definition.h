/* The formats of a stream or changelog that is being defined, and the schemas that it will write
 * with. Thread: any. */
#pragma once

#include "commands/definition.h"
#include "formats/layout.h"

/* Among a relation's fixed schemas, while one of them is left to its first write. */
#define SCHEMAS_AWAITED "awaited"

/* Every format's options, as one table. */
const PropertySpec *format_properties(Arena *arena);
/* Before the SELECT is planned: a relation that replaces another takes its formats. */
void format_keep_replaced(const PlanContext *context, const Statement *create,
                          Definition *definition);
/* Writes down the value's format, which AS SELECT takes from its source if that will do. */
MUST_CHECK bool format_choose(Definition *definition, Arena *arena, Error *err);
/* Once all else is complete: checks that the formats suit the relation and its topic, and fixes the
 * schemas that need no registry. */
MUST_CHECK bool format_definition_complete(const PlanContext *context, Definition *definition,
                                           Error *err);
/* Takes the schemas that an errand fixed, if they come from a registry. */
MUST_CHECK bool format_take_schemas(Relation *relation, Properties fixed, Error *err);
bool format_awaits_schemas(const Relation *relation);
/* Refuses a replacement that could not read the records that are there. */
MUST_CHECK bool format_check_replaceable(const Relation *next, const Relation *old, Error *err);

/* One half of the records, with its descriptors but no schema yet. */
typedef struct DefinedHalf {
    const char *name; /* "key" or "value" */
    Layout written;   /* In an envelope, if there is one. */
    Layout read;
} DefinedHalf;

typedef List(DefinedHalf) DefinedHalves;

/* The value, and the key if it has fields. A relation without columns has only the value. */
MUST_CHECK bool format_halves(const PlanContext *context, const Definition *definition,
                              DefinedHalves *out, Error *err);
/* The registry that the relation's schemas come from; NULL if there is none. */
const char *format_registry_name(const Relation *relation);
/* Whether a property spells out the half's schema. */
bool format_states_schema(const Properties *properties, bool of_key);
/* Whether the records that this schema wrote can be read as the columns. */
MUST_CHECK bool format_check_readable(const DefinedHalf *half, const RegisteredSchema *schema,
                                      Error *err);
