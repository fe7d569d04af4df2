#include "cli/maintenance/capture.h"

#include "base/clock.h"
#include "base/folder_image.h"
#include "base/log.h"
#include "catalog/copy.h"
#include "cli/data_folder.h"

#include <fnmatch.h>

typedef struct Capture {
    const char *folder;
    Buffer catalog;
    FolderImage *image; /* NULL on failure. */
    int64_t pause_us;
    Error *err;
} Capture;

static bool is_wanted(const char *name)
{
    /* Closing SQLite's files behind its back would drop its locks, so they are never opened. */
    static const char *const left_out[] = {(CATALOG_FILE "*"),  ADDRESS_FILE, URL_FILE,
                                           BACKUP_ADDRESS_FILE, "*.draft",    "*.new",
                                           "lost+found"};
    for (size_t i = 0; i < LENGTH_OF(left_out); i++)
        if (fnmatch(left_out[i], name, 0) == 0)
            return false;
    return true;
}

/* On the catalog's thread, so the catalog is that of the image's instant. */
static void take(void *context)
{
    Capture *capture = context;
    if (!catalog_copy_bytes(capture->folder, &capture->catalog, capture->err))
        return;
    int64_t started_us = clock_steady_us();
    capture->image = folder_image_take(capture->folder, is_wanted, capture->err);
    capture->pause_us = clock_steady_us() - started_us;
}

static bool write_image(FolderImage *image, Archive *out, Error *err)
{
    char *bytes = memory_alloc(ARCHIVE_MAX_RECORD);
    bool ok = true;
    for (const ImageEntry *entry; ok && (entry = folder_image_next(image)) != NULL;) {
        ok = archive_write(out, entry->is_folder ? ARCHIVE_FOLDER : ARCHIVE_FILE,
                           slice_of(entry->name), err);
        for (int64_t at = 0; ok && at < entry->size; at += (int64_t)ARCHIVE_MAX_RECORD) {
            size_t size = MIN((size_t)(entry->size - at), ARCHIVE_MAX_RECORD);
            ok = folder_image_read(image, at, bytes, size, err) &&
                 archive_write(out, ARCHIVE_BYTES, (Slice){bytes, size}, err);
        }
    }
    free(bytes);
    return ok;
}

bool capture_folder(const char *folder, Catalog *live, Archive *out, Error *err)
{
    Capture capture = {folder, .err = err};
    if (live == NULL)
        take(&capture);
    else
        mailbox_call(catalog_mailbox(live), take, &capture);
    bool ok = capture.image != NULL;
    if (ok && live != NULL)
        log_info("began a backup, which paused writing for %.1f ms",
                 (double)capture.pause_us / US_PER_MS);
    ok = ok && archive_write(out, ARCHIVE_FILE, slice_of(CATALOG_FILE), err) &&
         archive_write(out, ARCHIVE_BYTES,
                       (Slice){buffer_text(&capture.catalog), capture.catalog.length}, err) &&
         write_image(capture.image, out, err) && archive_write(out, ARCHIVE_END, slice_of(""), err);
    if (capture.image != NULL)
        folder_image_destroy(capture.image);
    buffer_deinit(&capture.catalog);
    return ok;
}
