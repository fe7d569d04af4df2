/* The text forms of the fields that are no plain SQLite value. Results live in the arena.
 * Thread: any. */
#pragma once

#include "catalog/snapshot.h"

/* A JSON object. */
const char *properties_to_json(const Properties *properties, Arena *arena);
const char *columns_to_json(const Column *columns, int count, Arena *arena);
const char *integers_to_json(const int64_t *integers, int count, Arena *arena);
const char *positions_to_json(const int *positions, int count, Arena *arena);
/* Any of the texts may be NULL. Passes a NULL array through. */
const char *texts_to_json(const char *const *texts, int count, Arena *arena);
const char *dependencies_to_json(const Dependencies *uses, Arena *arena);

/* Each is false if the text is not what its counterpart gives. */
MUST_CHECK bool properties_from_json(const char *text, Arena *arena, Properties *out);
MUST_CHECK bool columns_from_json(const char *text, Arena *arena, const Column **out, int *count);
MUST_CHECK bool integers_from_json(const char *text, Arena *arena, const int64_t **out, int *count);
/* Of columns in a relation that has `limit`. */
MUST_CHECK bool positions_from_json(const char *text, int limit, Arena *arena, const int **out,
                                    int *count);
/* "" gives a NULL array. */
MUST_CHECK bool texts_from_json(const char *text, int count, Arena *arena, const char *const **out);
MUST_CHECK bool dependencies_from_json(const char *text, Arena *arena, Dependencies *out);

/* In lower case: "materialized_view". */
const char *relation_kind_name(RelationKind kind);
MUST_CHECK bool relation_kind_from_name(const char *name, RelationKind *out);
MUST_CHECK bool query_state_from_name(const char *name, QueryState *out);

const char *role_kind_name(RoleKind kind);
MUST_CHECK bool role_kind_from_name(const char *name, RoleKind *out);
