#include "catalog/copy.h"

#include "base/file.h"
#include "catalog/internal.h"
#include "catalog/page_checksums.h"
#include "catalog/secrets.h"

static sqlite3 *open_empty(void)
{
    sqlite3 *database;
    INVARIANT(sqlite3_open(":memory:", &database) == SQLITE_OK);
    return database;
}

/* Even a reader would create a write-ahead log. With none there, no server has the file open. */
static bool uri_of(const char *path, Buffer *uri, Error *err)
{
    char *log_path = memory_printf("%s-wal", path);
    FileInfo log;
    bool ok = file_info_at(log_path, &log, err);
    free(log_path);
    buffer_append_text(uri, "file:");
    for (const char *byte = path; *byte != '\0'; byte++)
        buffer_printf(uri, "%%%02X", (unsigned char)*byte);
    buffer_append_text(uri, log.exists ? "" : "?immutable=1");
    return ok;
}

static bool load_file(sqlite3 *copy, const char *data_dir, Error *err)
{
    char *path = memory_printf("%s/" CATALOG_FILE, data_dir);
    Buffer uri = {0};
    sqlite3 *original = NULL;
    bool ok = uri_of(path, &uri, err);
    if (ok && sqlite3_open_v2(buffer_text(&uri), &original, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI,
                              page_checksums_vfs()) != SQLITE_OK)
        ok = database_fail(original, err);
    if (ok) {
        sqlite3_busy_timeout(original, DATABASE_BUSY_TIMEOUT_MS);
        sqlite3_backup *backup = sqlite3_backup_init(copy, "main", original, "main");
        if (backup != NULL)
            sqlite3_backup_step(backup, -1);
        ok = (backup != NULL && sqlite3_backup_finish(backup) == SQLITE_OK) ||
             database_fail(copy, err);
    }
    sqlite3_close(original);
    buffer_deinit(&uri);
    free(path);
    return ok;
}

static bool name_file(const char *data_dir, Error *err)
{
    return error_prefix(err, "could not read \"%s/" CATALOG_FILE "\"", data_dir);
}

bool catalog_copy_bytes(const char *data_dir, Buffer *out, Error *err)
{
    sqlite3 *copy = open_empty();
    bool ok = load_file(copy, data_dir, err) || name_file(data_dir, err);
    sqlite3_int64 size = 0;
    unsigned char *bytes = ok ? sqlite3_serialize(copy, "main", &size, 0) : NULL;
    INVARIANT(bytes != NULL || size == 0);
    page_checksums_stamp((char *)bytes, (size_t)size);
    buffer_append(out, bytes, (size_t)size);
    sqlite3_free(bytes);
    sqlite3_close(copy);
    return ok;
}

static bool refuse_unless_ok(void *context UNUSED, sqlite3_stmt *row, Error *err)
{
    const char *verdict = (const char *)sqlite3_column_text(row, 0);
    return strcmp(verdict, "ok") == 0 ||
           error_set(err, SQLSTATE_DATA_CORRUPTED, "it is damaged: %s",
                     strrchr(verdict, '\n') != NULL ? strrchr(verdict, '\n') + 1 : verdict);
}

static bool verify(sqlite3 *database, Error *err)
{
    return database_select(database,
                           "SELECT * FROM pragma_integrity_check UNION ALL "
                           "SELECT 'a row of ' || \"table\" || ' refers to one that is missing' "
                           "FROM pragma_foreign_key_check",
                           NO_BINDINGS, refuse_unless_ok, NULL, err);
}

Catalog *catalog_open_copy(const char *data_dir, Error *err)
{
    Catalog *catalog = NEW(Catalog);
    pthread_mutex_init(&catalog->lock, NULL);
    sqlite3 *database = catalog->database = open_empty();
    if (data_dir != NULL)
        catalog->key_path = memory_printf("%s/" SECRETS_KEY_FILE, data_dir);
    if ((data_dir == NULL || (load_file(database, data_dir, err) && verify(database, err))) &&
        database_migrate(database, err))
        catalog->current = load_snapshot(database, NULL, NULL, 1, err);
    if (catalog->current != NULL) {
        catalog_publish(catalog);
        return catalog;
    }
    if (data_dir != NULL)
        name_file(data_dir, err);
    catalog_close(catalog);
    return NULL;
}

int catalog_format_version(void)
{
    return database_latest_version();
}
