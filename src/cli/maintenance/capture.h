/* Writes a data folder, as it stands at one instant, into an archive. Thread: any but loop. */
#pragma once

#include "catalog/catalog.h"
#include "cli/maintenance/archive.h"

/* `live` is the catalog of the server that this process runs there, or NULL if none runs. */
MUST_CHECK bool capture_folder(const char *folder, Catalog *live, Archive *out, Error *err);
