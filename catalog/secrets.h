/* Secrets are sealed with AES-256-GCM before they reach the catalog, so neither SQLite's files nor
 * any snapshot has one in the clear. The key is a private file in the data folder, which the first
 * secret brings about. Results live in the arena. */
#pragma once

#include "catalog/catalog.h"

#define SECRETS_KEY_FILE "secrets.key"

/* Thread: catalog. */
MUST_CHECK const char *secret_seal(Catalog *catalog, const Property *secret, Arena *arena,
                                   Error *err);
/* The entry's properties, with its secrets in the clear. Thread: any but loop. */
MUST_CHECK bool secrets_unseal(Catalog *catalog, const StoreEntry *entry, Arena *arena,
                               Properties *out, Error *err);
