#include "stores/log/decisions.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/thread.h"

#define EPOCH_SHIFT 40
#define FORMAT_TAG UINT64_C(0x0100444d434c4d) /* "MLCMD", then version 1; fills slot 0. */

typedef struct Slot {
    uint64_t value, checksum;
} Slot;

struct Decisions {
    File *file;
    pthread_mutex_t lock; /* Guards changes to `decided`, and reads by other threads. */
    List(uint64_t) decided;
    uint64_t sequence; /* The last handed out; 0 if a new epoch is needed. */
    bool in_doubt;     /* The last slot on disk may differ from `decided`. */
};

static Slot slot_of(uint64_t value)
{
    return (Slot){value, hash_bytes((Slice){(const char *)&value, sizeof value})};
}

static bool write_slot(Decisions *decisions, size_t epoch, uint64_t value, Error *err)
{
    Slot slot = slot_of(value);
    return file_write(decisions->file, (int64_t)(epoch * sizeof slot),
                      (Slice){(const char *)&slot, sizeof slot}, err) &&
           file_sync(decisions->file, err);
}

static bool load_slots(Decisions *decisions, Error *err)
{
    const char *path = file_path(decisions->file);
    Buffer bytes = {0};
    bool ok = file_load(path, &bytes, err);
    size_t count = ok ? bytes.length / sizeof(Slot) : 0;
    for (size_t i = 0; ok && i < count; i++) {
        Slot slot = ((const Slot *)bytes.data)[i];
        if (i > 0 && i == count - 1 && slot.value == 0 && slot.checksum == 0)
            break; /* The file grew, but the epoch never began. */
        ok = slot.checksum == slot_of(slot.value).checksum;
        if (!ok)
            error_set(err, SQLSTATE_DATA_CORRUPTED, "file \"%s\" is corrupt", path);
        list_push(&decisions->decided, slot.value);
    }
    buffer_deinit(&bytes);
    if (ok && (decisions->decided.count == 0 || decisions->decided.items[0] != FORMAT_TAG))
        return error_set(err, SQLSTATE_DATA_CORRUPTED, "file \"%s\" has an unknown format", path);
    return ok;
}

static bool create_if_missing(const char *path, Error *err)
{
    FileInfo info;
    Slot tag = slot_of(FORMAT_TAG);
    return file_info_at(path, &info, err) &&
           (info.exists || file_replace(path, (Slice){(const char *)&tag, sizeof tag}, err));
}

static Decisions *open_file(const char *folder, int flags, Error *err)
{
    Decisions *decisions = NEW(Decisions);
    pthread_mutex_init(&decisions->lock, NULL);
    char *path = memory_printf("%s/commits", folder);
    if (flags == FILE_READ || create_if_missing(path, err))
        decisions->file = file_open(path, flags, err);
    free(path);
    return decisions;
}

Decisions *decisions_read(const char *folder, Error *err)
{
    Decisions *decisions = open_file(folder, FILE_READ, err);
    if (decisions->file != NULL && load_slots(decisions, err))
        return decisions;
    decisions_close(decisions);
    return NULL;
}

Decisions *decisions_open(const char *folder, Error *err)
{
    Decisions *decisions = open_file(folder, FILE_WRITE, err);
    /* A killed server may have left its last decision, or the name of this file or of a topic's
     * folder, only in the kernel's cache. */
    if (decisions->file != NULL && file_lock(decisions->file, err) && load_slots(decisions, err) &&
        file_sync_again(decisions->file, 0, (int64_t)(decisions->decided.count * sizeof(Slot)),
                        err) &&
        file_sync_parent(file_path(decisions->file), err))
        return decisions;
    decisions_close(decisions);
    return NULL;
}

void decisions_close(Decisions *decisions)
{
    file_close(decisions->file);
    list_deinit(&decisions->decided);
    pthread_mutex_destroy(&decisions->lock);
    free(decisions);
}

bool decisions_prepare(Decisions *decisions, Error *err)
{
    size_t epoch = decisions->decided.count - 1;
    if (decisions->in_doubt && !write_slot(decisions, epoch, decisions->decided.items[epoch], err))
        return false;
    decisions->in_doubt = false;
    if (decisions->sequence != 0)
        return true;
    uint64_t first = (uint64_t)(epoch + 1) << EPOCH_SHIFT;
    if (!write_slot(decisions, epoch + 1, first, err))
        return false;
    pthread_mutex_lock(&decisions->lock);
    list_push(&decisions->decided, first);
    pthread_mutex_unlock(&decisions->lock);
    decisions->sequence = first;
    return true;
}

uint64_t decisions_next_sequence(Decisions *decisions)
{
    return ++decisions->sequence;
}

bool decisions_commit(Decisions *decisions, Error *err)
{
    size_t epoch = decisions->decided.count - 1;
    decisions->in_doubt = !write_slot(decisions, epoch, decisions->sequence, err);
    if (decisions->in_doubt)
        return false;
    pthread_mutex_lock(&decisions->lock);
    decisions->decided.items[epoch] = decisions->sequence;
    pthread_mutex_unlock(&decisions->lock);
    return true;
}

void decisions_abandon(Decisions *decisions)
{
    decisions->sequence = 0;
}

bool decisions_committed(Decisions *decisions, uint64_t sequence)
{
    size_t epoch = sequence >> EPOCH_SHIFT;
    pthread_mutex_lock(&decisions->lock);
    bool committed =
        epoch < decisions->decided.count && sequence <= decisions->decided.items[epoch];
    pthread_mutex_unlock(&decisions->lock);
    return committed;
}
