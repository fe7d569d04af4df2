/* A dump being written, shared by the files of this folder. All text lives in its arena. */
#pragma once

#include "base/buffer.h"
#include "catalog/access.h"

/* Something that the script creates, as ALTER ... OWNER TO names it. */
typedef struct Possession {
    const char *object, *owner;
    bool is_needed; /* Else it can be left with whoever runs the script, if that is its owner. */
} Possession;

typedef struct Script {
    const CatalogSnapshot *snapshot, *fresh;
    Buffer *out;
    Arena *arena;
    const char *heading;                               /* To go before the next statement. */
    const char *database, *schema, *store, *time_zone; /* The session's, at this point. */
    List(Possession) possessions; /* In the order in which to hand them over. */
} Script;

/* script.c */

/* Adds the semicolon. */
#define script_add(script, ...) script_add_text(script, arena_printf((script)->arena, __VA_ARGS__))
void script_add_text(Script *script, const char *statement);
void script_remark(Script *script, const char *remark);
/* These add what makes it the session's, unless it is. */
void script_use_schema(Script *script, const char *database, const char *schema);
void script_use_store(Script *script, const char *store);
void script_use_time_zone(Script *script, const char *time_zone);
void script_note_possession(Script *script, const char *object, const char *owner, bool is_needed);

const char *script_name(Script *script, const char *name);
const char *script_full_name(Script *script, const SchemaEntry *schema, const char *name);
const char *script_literal(Script *script, const char *text);
const char *script_property(Script *script, const char *name, const char *value);
/* "('a' = 'b', ...)". */
const char *script_properties(Script *script, const Properties *properties);
/* Adds an item, with a comma unless the list is empty. */
const char *script_join(Script *script, const char *list, const char *item);
/* Its kind and its full name, as GRANT has them. */
const char *script_object(Script *script, Securable object);
const char *script_entity(Script *script, const TopicEntry *topic);

/* definitions.c: relations, functions and queries, each after what it uses. */
MUST_CHECK bool dump_definitions(Script *script, Error *err);

/* access.c */
void dump_roles(Script *script);
void dump_privileges(Script *script);
