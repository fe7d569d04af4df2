/* Requests to a schema registry: JSON over HTTP, to whichever of its addresses answers. Nothing but
 * those addresses is ever contacted: no redirect is followed, and no proxy used. */
#pragma once

#include "base/properties.h"

#include <jansson.h>
#include <stdatomic.h>

#define MAX_RESPONSE_SIZE (8 * MIB)

typedef struct RegistrySettings {
    List(const char *) uris;         /* Without a closing slash. */
    const char *username, *password; /* Both NULL, or neither. */
    const char *ca_certificate;      /* PEM text; NULL for the system's. */
} RegistrySettings;

/* Checks the properties. *out is in the arena. Thread: any. */
MUST_CHECK bool registry_settings_read(const Properties *properties, Arena *arena,
                                       RegistrySettings *out, Error *err);

/* A few requests in a row, which share their connections and one time limit. One thread. */
typedef struct Conversation Conversation;

/* Borrows its arguments. Requests fail soon after *stop is set. *preferred is the number of the
 * address to try first, and follows the one that answers. */
Conversation *conversation_create(const RegistrySettings *settings, const atomic_bool *stop,
                                  atomic_size_t *preferred);
void conversation_destroy(Conversation *conversation);
/* Makes text one segment of a path. */
const char *conversation_escape(const char *text, Arena *arena);
/* A POST, or without a body a GET. The answer lasts as long as the conversation; it is NULL if the
 * registry says that it has no such thing. SQLSTATE_CONNECTION_FAILURE: no address answered. */
MUST_CHECK bool conversation_ask(Conversation *conversation, const char *path, const json_t *body,
                                 const json_t **answer, Error *err);
