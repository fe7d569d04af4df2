/* Reads a data folder's catalog without changing it, whether or not a server has it open.
 * Thread: any but loop. */
#pragma once

#include "base/buffer.h"
#include "catalog/catalog.h"

#define CATALOG_FILE "catalog.db"

/* Appends a whole database file, which needs no write-ahead log. */
MUST_CHECK bool catalog_copy_bytes(const char *data_dir, Buffer *out, Error *err);
/* A verified copy in memory, with no thread, for its snapshot and its secrets. With NULL, the
 * catalog that a new folder gets. End it with catalog_close(). */
MUST_CHECK Catalog *catalog_open_copy(const char *data_dir, Error *err);
/* The version that this release migrates a catalog to. */
int catalog_format_version(void);
