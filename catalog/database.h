/* SQLite, with this project's errors. Private to the catalog. One thread at a time. */
#pragma once

#include "base/error.h"
#include "base/slice.h"

#include <sqlite3.h>

#define DATABASE_BUSY_TIMEOUT_MS 5000

typedef struct Binding {
    bool is_integer;
    int64_t integer;
    const char *text; /* NULL binds NULL. */
    Slice blob;       /* In place of the text, if it has data. */
} Binding;

typedef struct Bindings {
    const Binding *items;
    size_t count;
} Bindings;

#define AS_INTEGER(value) ((Binding){.is_integer = true, .integer = (value)})
#define AS_TEXT(value) ((Binding){.text = (value)})
#define AS_BLOB(value) ((Binding){.blob = (value)})
#define BIND(...) ((Bindings){(Binding[]){__VA_ARGS__}, LENGTH_OF(((Binding[]){__VA_ARGS__}))})
#define NO_BINDINGS ((Bindings){0})

typedef bool (*RowVisitor)(void *context, sqlite3_stmt *row, Error *err);

/* Opens or creates the file, set up so that each commit survives a power loss. */
MUST_CHECK sqlite3 *database_open(const char *path, Error *err);
/* Takes over the connection's last error, and returns false. */
bool database_fail(sqlite3 *database, Error *err);
/* Runs any number of statements. */
MUST_CHECK bool database_run_script(sqlite3 *database, const char *sql, Error *err);
/* If it fails, the transaction has been rolled back. */
MUST_CHECK bool database_commit(sqlite3 *database, Error *err);
MUST_CHECK bool database_run(sqlite3 *database, const char *sql, Bindings bindings, Error *err);
MUST_CHECK bool database_select(sqlite3 *database, const char *sql, Bindings bindings,
                                RowVisitor visit, void *context, Error *err);

/* Brings the schema up to date, inside the caller's transaction. */
MUST_CHECK bool database_migrate(sqlite3 *database, Error *err);
int database_latest_version(void);
