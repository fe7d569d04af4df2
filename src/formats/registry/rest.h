/* The registry's REST calls. They wait for the network. Results are in the arena. One thread. */
#pragma once

#include "formats/registry/http.h"
#include "formats/schema_source.h"

/* A number, or else a GUID. No padding: it is compared as bytes. */
typedef struct SchemaId {
    int32_t number, is_guid;
    uint8_t guid[16];
} SchemaId;

/* Sets the error for an id that the registry does not know, and returns false. */
bool schema_id_unknown(const SchemaId *id, Error *err);

MUST_CHECK bool rest_check(Conversation *conversation, Error *err);
/* Fetches a schema and all that it refers to. Fails with SQLSTATE_UNDEFINED_OBJECT if, and only if,
 * the registry has none under that id. */
MUST_CHECK bool rest_fetch(Conversation *conversation, const SchemaId *id, Arena *arena,
                           RegisteredSchema *out, Error *err);
/* *id is 0 if there is no such subject. */
MUST_CHECK bool rest_latest_id(Conversation *conversation, const char *subject, Arena *arena,
                               int32_t *id, Error *err);
/* Writes nothing if the subject has the schema already, so a reader's credentials then suffice. */
MUST_CHECK bool rest_register(Conversation *conversation, const char *subject,
                              SchemaLanguage language, Slice text, Arena *arena, int32_t *id,
                              Error *err);
