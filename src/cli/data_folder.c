#include "cli/data_folder.h"

#include "base/clock.h"
#include "base/log.h"
#include "catalog/change.h"
#include "catalog/scram.h"
#include "cli/flags.h"

#include <bsd/stdlib.h>
#include <stdio.h>
#include <unistd.h>

#define PASSWORD_FILE "%s/admin-password"
#define LOCK_TRIES 25
#define LOCK_PAUSE_US (10 * US_PER_MS)

/* A client holds the lock for an instant, to learn whether a server does. */
static bool take_lock(File *lock, Error *err)
{
    for (int tries = 1; !file_lock(lock, err); tries++) {
        if (tries == LOCK_TRIES || !error_is(err, SQLSTATE_OBJECT_IN_USE))
            return false;
        clock_sleep_us(LOCK_PAUSE_US);
    }
    return true;
}

/* A server that was killed leaves its address behind, and another may be listening there now. */
static bool is_abandoned(const char *folder, Arena *arena)
{
    Error ignored;
    File *lock = file_open(arena_printf(arena, "%s/" LOCK_FILE, folder), FILE_READ, &ignored);
    bool is_free = lock != NULL && file_lock(lock, &ignored);
    file_close(lock);
    return is_free;
}

File *data_folder_lock(const char *folder, Arena *arena, Error *err)
{
    if (!folder_create(folder, 0, err))
        return NULL;
    File *lock = file_open(arena_printf(arena, "%s/" LOCK_FILE, folder), FILE_CREATE, err);
    if (lock == NULL || take_lock(lock, err))
        return lock;
    file_close(lock);
    if (error_is(err, SQLSTATE_OBJECT_IN_USE)) {
        error_set(err, SQLSTATE_OBJECT_IN_USE, "data folder \"%s\" is in use by another server",
                  folder);
        error_hint(err, "stop that server, or give another --data-dir");
    }
    return NULL;
}

bool data_folder_mark_running(File *lock, bool is_running, Error *err)
{
    char line[16] = "";
    if (is_running)
        snprintf(line, sizeof line, "%d\n", getpid());
    return file_write(lock, 0, slice_of(line), err) &&
           file_truncate(lock, (int64_t)strlen(line), err) && file_sync(lock, err);
}

bool data_folder_stopped_cleanly(File *lock)
{
    FileInfo info;
    return file_info(lock, &info, &(Error){0}) && info.size == 0;
}

typedef struct NewAdmin {
    Catalog *catalog;
    const char *verifier;
    Arena *arena;
    Error *err;
    bool ok;
} NewAdmin;

/* It may have been dropped, demoted or barred from logging in. */
static void put_admin(void *context)
{
    NewAdmin *admin = context;
    Catalog *catalog = admin->catalog;
    const CatalogSnapshot *snapshot = catalog_snapshot(catalog);
    RoleEntry role = {0, ADMIN_USER, SUPERUSER_ROLE_NAME, ROLE_USER, admin->verifier};
    const RoleEntry *old = snapshot_role(snapshot, ADMIN_USER);
    if (old != NULL) {
        role.id = old->id;
        role.created_us = old->created_us;
    }
    list_push_in(admin->arena, &role.member_of, SUPERUSER_ROLE_NAME);
    admin->ok = catalog_begin(catalog, admin->err) &&
                catalog_put_role(catalog, &role, admin->err) && catalog_commit(catalog, admin->err);
    (admin->ok ? catalog_publish : catalog_rollback)(catalog);
    snapshot_release(snapshot);
}

/* NULL if there is none. */
static const char *given_password(void)
{
    const char *password = getenv(ADMIN_PASSWORD_VARIABLE);
    return password != NULL && *password != '\0' ? password : NULL;
}

const char *data_folder_set_admin(const char *folder, Catalog *catalog, Arena *arena, Error *err)
{
    /* The file is settled first. A crash before the user is added makes the next start a first one
     * again, so there is never a password that nobody knows. */
    const char *path = arena_printf(arena, PASSWORD_FILE, folder);
    bool given = given_password() != NULL;
    const char *password = given_password() ?: scram_generate_password(arena);
    if (given ? !file_remove(path, err)
              : !file_replace(path, slice_of(arena_printf(arena, "%s\n", password)), err))
        return NULL;
    NewAdmin admin = {catalog, scram_make_verifier(password, arena), arena, err};
    mailbox_call(catalog_mailbox(catalog), put_admin, &admin);
    return !admin.ok ? NULL : given ? ADMIN_PASSWORD_VARIABLE : path;
}

bool data_folder_ensure_admin(const char *folder, Catalog *catalog, Arena *arena, Error *err)
{
    const CatalogSnapshot *snapshot = catalog_snapshot(catalog);
    bool first = true;
    list_each (role, &snapshot->roles)
        first = first && (*role)->verifier == NULL;
    snapshot_release(snapshot);
    if (!first) {
        if (given_password() != NULL)
            log_info(ADMIN_PASSWORD_VARIABLE " counts only at the first start: the password stays");
        return true;
    }
    const char *place = data_folder_set_admin(folder, catalog, arena, err);
    if (place != NULL)
        log_info("created user " ADMIN_USER ", whose password is in %s", place);
    return place != NULL;
}

bool data_folder_password(const char *folder, Arena *arena, const char **out, Error *err)
{
    Buffer contents = {0};
    bool found = file_load(arena_printf(arena, PASSWORD_FILE, folder), &contents, err);
    const char *text = buffer_text(&contents);
    *out = found ? arena_text(arena, (Slice){text, strcspn(text, "\n")}) : NULL;
    buffer_deinit(&contents);
    return found || error_is(err, SQLSTATE_UNDEFINED_FILE);
}

/* A NULL `text` removes the file. */
static bool publish(const char *path, const char *text, Error *err)
{
    return text == NULL ? file_remove(path, err) : file_replace(path, slice_of(text), err);
}

bool data_folder_publish(const char *folder, const Server *server, Arena *arena, Error *err)
{
    const char *address = NULL, *url = NULL;
    if (server != NULL) {
        const Endpoint *endpoint = server_endpoint(server);
        address = arena_printf(arena, "host = %s\nport = %d\n", address_reachable_host(endpoint),
                               endpoint->port);
        if (server_http_url(server) != NULL)
            url = arena_printf(arena, "%s\n", server_http_url(server));
    }
    /* Whoever waits for the address then finds both. */
    return publish(arena_printf(arena, "%s/" URL_FILE, folder), url, err) &&
           publish(arena_printf(arena, "%s/" ADDRESS_FILE, folder), address, err);
}

bool data_folder_address(const char *folder, Arena *arena, Properties *out, Error *err)
{
    static const Flag names[] = {{"host"}, {"port"}, {0}};
    bool found =
        flags_load(names, arena_printf(arena, "%s/" ADDRESS_FILE, folder), arena, out, err);
    if (found ? !is_abandoned(folder, arena) : !error_is(err, SQLSTATE_UNDEFINED_FILE))
        return found;
    error_set(err, SQLSTATE_CONNECTION_FAILURE, "no server is running on data folder \"%s\"",
              folder);
    return error_hint(err, "start one with: millrace serve --data-dir %s", folder);
}
