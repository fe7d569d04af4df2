/* A checksum in each page of the catalog's file. SQLite has none, and would take a damaged name or
 * definition for a good one. Private to the catalog. Thread: any. */
#pragma once

#include "base/common.h"

#include <sqlite3.h>

/* The name of the VFS that keeps them. Reading a damaged page through it is SQLITE_CORRUPT. */
const char *page_checksums_vfs(void);
/* Makes room for them. Call it before a new file's first statement. */
void page_checksums_reserve(sqlite3 *database);
/* For the whole of a file that is written by other means. */
void page_checksums_stamp(char *pages, size_t size);
