/* What a POSTGRESQL store's properties mean. Thread: any but loop. */
#pragma once

#include "base/properties.h"

typedef struct PgSettings {
    char *conninfo; /* For libpq. It holds the password. */
    char *marker_table;
} PgSettings;

extern const PropertySpec pg_store_properties[];

/* `files_dir` may be NULL. */
MUST_CHECK bool pg_settings_read(const Properties *properties, const char *files_dir,
                                 PgSettings *out, Error *err);
void pg_settings_deinit(PgSettings *settings);
/* Thread: any. */
bool pg_settings_use_tls(const Properties *properties);
