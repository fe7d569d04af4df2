#include "catalog/catalog.h"

#include "base/file.h"
#include "catalog/copy.h"
#include "catalog/internal.h"
#include "catalog/secrets.h"

#include <uuid.h>

static bool read_folder_id(void *context, sqlite3_stmt *row, Error *err UNUSED)
{
    Catalog *catalog = context;
    catalog->folder_id = memory_strdup((const char *)sqlite3_column_text(row, 0));
    catalog->folder_secret = memory_strdup((const char *)sqlite3_column_text(row, 1));
    return true;
}

static bool load_folder_id(Catalog *catalog, Error *err)
{
    uuid_t id;
    char text[UUID_STR_LEN];
    uuid_generate_random(id);
    uuid_unparse_lower(id, text);
    return database_run(catalog->database,
                        "INSERT OR IGNORE INTO folder VALUES (1, ?, hex(randomblob(32)))",
                        BIND(AS_TEXT(text)), err) &&
           database_select(catalog->database, "SELECT uuid, secret FROM folder WHERE id = 1",
                           NO_BINDINGS, read_folder_id, catalog, err);
}

static bool load(Catalog *catalog, const char *path, Error *err)
{
    catalog->database = database_open(path, err);
    if (catalog->database == NULL ||
        !database_run_script(catalog->database, "BEGIN IMMEDIATE", err) ||
        !database_migrate(catalog->database, err) || !load_folder_id(catalog, err))
        return false;
    catalog->current = load_snapshot(catalog->database, NULL, NULL, 1, err);
    return catalog->current != NULL && database_run_script(catalog->database, "COMMIT", err);
}

Catalog *catalog_open(const char *data_dir, Error *err)
{
    if (!folder_create(data_dir, 0, err))
        return NULL;
    Catalog *catalog = NEW(Catalog);
    pthread_mutex_init(&catalog->lock, NULL);
    catalog->key_path = memory_printf("%s/%s", data_dir, SECRETS_KEY_FILE);
    const char *path = arena_printf(&catalog->scratch, "%s/%s", data_dir, CATALOG_FILE);
    if (!load(catalog, path, err)) {
        error_prefix(err, "could not open \"%s\"", path);
        catalog_close(catalog);
        return NULL;
    }
    catalog_publish(catalog);
    load_watch(catalog->database, &catalog->changed);
    catalog->mailbox = mailbox_start("catalog", THREAD_CATALOG);
    return catalog;
}

static void forget_change(Catalog *catalog)
{
    for (Table table = 0; table < TABLE_COUNT; table++)
        list_deinit(&catalog->changed.tables[table]);
    arena_deinit(&catalog->scratch);
}

void catalog_close(Catalog *catalog)
{
    if (catalog->mailbox != NULL)
        mailbox_destroy(catalog->mailbox);
    sqlite3_close(catalog->database);
    forget_change(catalog);
    snapshot_release(catalog->current);
    snapshot_release(catalog->published);
    pthread_mutex_destroy(&catalog->lock);
    free(catalog->key_path);
    free(catalog->folder_id);
    free(catalog->folder_secret);
    free(catalog);
}

const char *catalog_folder_id(const Catalog *catalog)
{
    return catalog->folder_id;
}

const char *catalog_folder_secret(const Catalog *catalog)
{
    return catalog->folder_secret;
}

Mailbox *catalog_mailbox(Catalog *catalog)
{
    return catalog->mailbox;
}

const CatalogSnapshot *catalog_snapshot(Catalog *catalog)
{
    pthread_mutex_lock(&catalog->lock);
    const CatalogSnapshot *snapshot =
        snapshot_retain(thread_role() == THREAD_LOOP ? catalog->published : catalog->current);
    pthread_mutex_unlock(&catalog->lock);
    return snapshot;
}

bool catalog_begin(Catalog *catalog, Error *err)
{
    ASSERT_THREAD(THREAD_CATALOG);
    return database_run_script(catalog->database, "BEGIN IMMEDIATE", err);
}

const CatalogSnapshot *catalog_preview(Catalog *catalog, Error *err)
{
    const CatalogSnapshot *current = catalog->current;
    return load_snapshot(catalog->database, current, &catalog->changed, current->version, err);
}

/* The snapshot is made first, so that nothing can fail once the change is durable. */
static bool commit_as(Catalog *catalog, uint64_t version, Error *err)
{
    const CatalogSnapshot *previous = catalog->current;
    const CatalogSnapshot *next =
        load_snapshot(catalog->database, previous, &catalog->changed, version, err);
    if (next == NULL || !database_commit(catalog->database, err)) {
        snapshot_release(next);
        return false;
    }
    pthread_mutex_lock(&catalog->lock);
    catalog->current = next;
    pthread_mutex_unlock(&catalog->lock);
    snapshot_release(previous);
    forget_change(catalog);
    return true;
}

bool catalog_commit(Catalog *catalog, Error *err)
{
    return commit_as(catalog, catalog->current->version + 1, err);
}

void catalog_publish(Catalog *catalog)
{
    pthread_mutex_lock(&catalog->lock);
    const CatalogSnapshot *previous = catalog->published;
    catalog->published = snapshot_retain(catalog->current);
    pthread_mutex_unlock(&catalog->lock);
    snapshot_release(previous);
}

void catalog_rollback(Catalog *catalog)
{
    /* After some failures SQLite has rolled back by itself. */
    if (!sqlite3_get_autocommit(catalog->database))
        sqlite3_exec(catalog->database, "ROLLBACK", NULL, NULL, NULL);
    forget_change(catalog);
}

bool catalog_end_quietly(Catalog *catalog, bool ok, Error *err)
{
    if (ok && commit_as(catalog, catalog->current->version, err)) {
        catalog_publish(catalog);
        return true;
    }
    catalog_rollback(catalog);
    return false;
}
