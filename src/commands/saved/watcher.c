#include "commands/saved/watcher.h"

#include "base/clock.h"
#include "commands/saved/reconcile.h"
#include "commands/saved/saved.h"

/* Also how long the folder must have stayed the same before it is read. */
#define LOOK_INTERVAL_US (250 * US_PER_MS)
/* A large folder is looked at less often, so that looking takes a twentieth of a core at most. */
#define REST_PER_LOOK 20
#define MAX_REST_US (10 * US_PER_SECOND)

typedef struct Watch {
    SavedQueries *saved;
    Edition edition;
    bool has_edition, has_looked;
    uint64_t last_seen;
    int64_t look_us; /* What the last look took. */
} Watch;

static bool is_unchanged(const char *path, uint64_t fingerprint)
{
    Arena arena = {0};
    SavedFolder folder = saved_folder_scan(path, &arena);
    arena_deinit(&arena);
    return folder.fingerprint == fingerprint && !folder.is_busy;
}

/* The first look does not wait, so that what changed while the server was down is soon applied. */
static void look(Watch *watch)
{
    const char *path = watch->saved->folder;
    int64_t start_us = clock_steady_us();
    Edition next = {0};
    next.folder = saved_folder_scan(path, &next.arena);
    uint64_t seen = next.folder.fingerprint;
    bool is_new = !watch->has_edition || seen != watch->edition.folder.fingerprint;
    bool is_settled = !next.folder.is_busy && (!watch->has_looked || seen == watch->last_seen);
    watch->has_looked = true;
    watch->last_seen = seen;
    watch->look_us = clock_steady_us() - start_us;
    if (is_new && is_settled) {
        edition_read(&next, &watch->edition,
                     catalog_folder_secret(watch->saved->services->catalog));
        if (is_unchanged(path, seen)) {
            edition_deinit(&watch->edition);
            watch->edition = next;
            watch->has_edition = true;
            return;
        }
    }
    edition_deinit(&next);
}

/* Not while the folder is changing: what was dropped may be about to leave it. */
static bool is_due(const Watch *watch)
{
    if (!watch->has_edition || watch->last_seen != watch->edition.folder.fingerprint)
        return false;
    const CatalogSnapshot *snapshot = catalog_snapshot(watch->saved->services->catalog);
    bool has_changed = snapshot->version != watch->edition.catalog_version;
    snapshot_release(snapshot);
    return has_changed || clock_steady_us() >= watch->edition.due_us;
}

static void join(void *context)
{
    SavedQueries *saved = context;
    pthread_join(saved->thread, NULL);
    saved->services->work_under_way--;
}

static void watch_folder(void *context)
{
    SavedQueries *saved = context;
    Watch watch = {saved};
    while (!saved->stopping) {
        look(&watch);
        if (is_due(&watch))
            edition_reconcile(&watch.edition, saved);
        int64_t rest_us = MAX(LOOK_INTERVAL_US, MIN(watch.look_us * REST_PER_LOOK, MAX_REST_US));
        if (!saved->stopping)
            mailbox_serve(saved->mailbox, clock_steady_us() + rest_us);
    }
    edition_deinit(&watch.edition);
    mailbox_post(saved->services->loop, join, saved);
}

void saved_queries_start(Services *services, const char *folder, const char *role)
{
    SavedQueries *saved = services->saved_queries = NEW(SavedQueries);
    *saved = (SavedQueries){services, folder, role, .mailbox = mailbox_create((Callback){0})};
    pthread_mutex_init(&saved->lock, NULL);
    services->work_under_way++;
    saved->thread = thread_start("saved queries", THREAD_OTHER, watch_folder, saved);
}

static void wake(void *context UNUSED)
{
}

void saved_queries_stop(Services *services)
{
    SavedQueries *saved = services->saved_queries;
    if (saved == NULL)
        return;
    saved->stopping = true;
    if (saved->running != NULL)
        execution_cancel(saved->running);
    mailbox_post(saved->mailbox, wake, NULL);
}

void saved_queries_destroy(Services *services)
{
    SavedQueries *saved = services->saved_queries;
    if (saved == NULL)
        return;
    mailbox_destroy(saved->mailbox);
    pthread_mutex_destroy(&saved->lock);
    arena_deinit(&saved->report.arena);
    free(saved);
    services->saved_queries = NULL;
}
