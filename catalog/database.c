#include "catalog/database.h"

#include "base/file.h"
#include "catalog/page_checksums.h"

bool database_fail(sqlite3 *database, Error *err)
{
    const char *sqlstate = SQLSTATE_INTERNAL;
    switch (sqlite3_errcode(database)) {
    case SQLITE_FULL:
        sqlstate = SQLSTATE_DISK_FULL;
        break;
    case SQLITE_IOERR:
    case SQLITE_CANTOPEN:
    case SQLITE_READONLY:
        sqlstate = SQLSTATE_IO_ERROR;
        break;
    case SQLITE_BUSY:
        sqlstate = SQLSTATE_OBJECT_IN_USE;
        break;
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
        sqlstate = SQLSTATE_DATA_CORRUPTED;
        break;
    default:
        break;
    }
    return error_set(err, sqlstate, "could not use the catalog: %s", sqlite3_errmsg(database));
}

/* SQLite would let everyone read a file that it creates, and this one holds secrets. */
static bool create_privately(const char *path, Error *err)
{
    File *file = file_open(path, FILE_CREATE, err);
    if (file == NULL)
        return false;
    file_close(file);
    return file_sync_parent(path, err);
}

sqlite3 *database_open(const char *path, Error *err)
{
    /* SQLite takes damage to its write-ahead log for that log's end, so no commit stays there. */
    static const char settings[] = "PRAGMA journal_mode = WAL;"
                                   "PRAGMA wal_autocheckpoint = 1;"
                                   "PRAGMA synchronous = FULL;"
                                   "PRAGMA foreign_keys = ON;"
                                   "PRAGMA secure_delete = ON;";
    if (!create_privately(path, err))
        return NULL;
    sqlite3 *database;
    if (sqlite3_open_v2(path, &database, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX,
                        page_checksums_vfs()) != SQLITE_OK) {
        database_fail(database, err);
    } else {
        page_checksums_reserve(database);
        sqlite3_busy_timeout(database, DATABASE_BUSY_TIMEOUT_MS);
        if (database_run_script(database, settings, err))
            return database;
    }
    sqlite3_close(database);
    return NULL;
}

bool database_run_script(sqlite3 *database, const char *sql, Error *err)
{
    return sqlite3_exec(database, sql, NULL, NULL, NULL) == SQLITE_OK ||
           database_fail(database, err);
}

/* One whose sync failed is whole in the write-ahead log, where a crash would bring it back after it
 * was reported as failed. A commit that changes nothing takes its place there. */
bool database_commit(sqlite3 *database, Error *err)
{
    if (database_run_script(database, "COMMIT", err))
        return true;
    sqlite3_exec(database, "ROLLBACK", NULL, NULL, NULL);
    sqlite3_exec(database, "PRAGMA application_id = 0", NULL, NULL, NULL);
    return false;
}

bool database_run(sqlite3 *database, const char *sql, Bindings bindings, Error *err)
{
    return database_select(database, sql, bindings, NULL, NULL, err);
}

static int bind_one(sqlite3_stmt *statement, int number, const Binding *binding)
{
    if (binding->is_integer)
        return sqlite3_bind_int64(statement, number, binding->integer);
    if (binding->blob.data != NULL)
        return sqlite3_bind_blob64(statement, number, binding->blob.data, binding->blob.length,
                                   SQLITE_STATIC);
    return sqlite3_bind_text(statement, number, binding->text, -1, SQLITE_STATIC);
}

bool database_select(sqlite3 *database, const char *sql, Bindings bindings, RowVisitor visit,
                     void *context, Error *err)
{
    sqlite3_stmt *statement;
    int status = sqlite3_prepare_v2(database, sql, -1, &statement, NULL);
    for (int i = 0; status == SQLITE_OK && i < (int)bindings.count; i++)
        status = bind_one(statement, i + 1, &bindings.items[i]);
    bool ok = true;
    if (status == SQLITE_OK)
        while (ok && (status = sqlite3_step(statement)) == SQLITE_ROW)
            ok = visit == NULL || visit(context, statement, err);
    if (ok && status != SQLITE_DONE)
        ok = database_fail(database, err);
    sqlite3_finalize(statement);
    return ok;
}
