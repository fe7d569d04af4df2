#include "base/folder_image.h"

#include "base/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <search.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define PAGE ((int64_t)(4 * KIB))
/* New changes wait too while the pause waits for one that is under way. */
#define PAUSE_PATIENCE_SECONDS 2

typedef struct HeldFile {
    ImageEntry entry;
    int descriptor; /* -1 for a folder, and once it has been let go. */
    dev_t device;
    ino_t inode;
    char **saved_pages; /* NULL until the first is saved. */
    bool is_spoiled;    /* A page could not be saved. */
} HeldFile;

struct FolderImage {
    const char *folder;
    bool (*wanted)(const char *name);
    size_t most_files;
    List(HeldFile *) files;
    void *by_inode; /* A tsearch() tree of them. */
    size_t next;
    Arena arena;
};

/* Changes share it. Holding it alone is the pause. */
static pthread_rwlock_t gate = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
/* Guards the end of `current`, and its files' descriptors and saved pages. */
static pthread_mutex_t saving = PTHREAD_MUTEX_INITIALIZER;
static FolderImage *_Atomic current;

static int compare_inodes(const void *left, const void *right)
{
    const HeldFile *first = left, *second = right;
    if (first->device != second->device)
        return first->device < second->device ? -1 : 1;
    return (first->inode > second->inode) - (first->inode < second->inode);
}

static int64_t page_count(int64_t size)
{
    return (size + PAGE - 1) / PAGE;
}

static bool read_page(const HeldFile *file, int64_t page, char *out)
{
    int64_t size = MIN(PAGE, file->entry.size - page * PAGE);
    return pread(file->descriptor, out, (size_t)size, page * PAGE) == size;
}

static void save_pages(HeldFile *file, int64_t from, int64_t to)
{
    if (file->saved_pages == NULL)
        file->saved_pages = NEW_ARRAY(char *, (size_t)page_count(file->entry.size));
    for (int64_t page = from / PAGE; page < page_count(to); page++) {
        if (file->saved_pages[page] != NULL)
            continue;
        file->saved_pages[page] = memory_alloc(PAGE);
        file->is_spoiled |= !read_page(file, page, file->saved_pages[page]);
    }
}

void folder_change_begin(void)
{
    pthread_rwlock_rdlock(&gate);
}

void folder_change_begin_bytes(int descriptor, int64_t from, int64_t to)
{
    folder_change_begin();
    if (current == NULL)
        return;
    struct stat status;
    INVARIANT(fstat(descriptor, &status) == 0);
    HeldFile key = {.device = status.st_dev, .inode = status.st_ino};
    pthread_mutex_lock(&saving);
    FolderImage *image = current;
    HeldFile **found = image == NULL ? NULL : tfind(&key, &image->by_inode, compare_inodes);
    if (found != NULL && (*found)->descriptor >= 0 && from < (*found)->entry.size)
        save_pages(*found, from, MIN(to, (*found)->entry.size));
    pthread_mutex_unlock(&saving);
}

void folder_change_end(void)
{
    int cause = errno;
    pthread_rwlock_unlock(&gate);
    errno = cause;
}

static bool hold_folder(FolderImage *image, const char *prefix, Error *err);

static bool hold(FolderImage *image, const char *name, Error *err)
{
    const char *path = arena_printf(&image->arena, "%s/%s", image->folder, name);
    struct stat status;
    if (stat(path, &status) != 0)
        return error_set_errno(err, "could not examine \"%s\"", path);
    if (!S_ISDIR(status.st_mode) && !S_ISREG(status.st_mode))
        return true;
    if (image->files.count == image->most_files) {
        error_set(err, SQLSTATE_LIMIT_EXCEEDED, "folder \"%s\" has more than %zu files",
                  image->folder, image->most_files);
        return error_hint(err, "raise the hard limit on open files, of which that is a quarter");
    }
    HeldFile *file = ARENA_NEW(&image->arena, HeldFile);
    *file = (HeldFile){{name, S_ISDIR(status.st_mode)}, -1, status.st_dev, status.st_ino};
    list_push_in(&image->arena, &image->files, file);
    if (file->entry.is_folder)
        return hold_folder(image, arena_printf(&image->arena, "%s/", name), err);
    file->entry.size = status.st_size;
    INVARIANT(tsearch(file, &image->by_inode, compare_inodes) != NULL);
    file->descriptor = open(path, O_RDONLY | O_CLOEXEC);
    return file->descriptor >= 0 || error_set_errno(err, "could not open file \"%s\"", path);
}

static bool hold_folder(FolderImage *image, const char *prefix, Error *err)
{
    Arena *arena = &image->arena;
    NameList names = {0};
    if (!folder_list(arena_printf(arena, "%s/%s", image->folder, prefix), arena, &names, err))
        return false;
    list_each (last_part, &names) {
        const char *name = arena_printf(arena, "%s%s", prefix, *last_part);
        if (image->wanted(name) && !hold(image, name, err))
            return false;
    }
    return true;
}

static bool pause_changes(Error *err)
{
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += PAUSE_PATIENCE_SECONDS;
    if (pthread_rwlock_timedwrlock(&gate, &deadline) == 0)
        return true;
    error_set(err, SQLSTATE_IO_ERROR, "could not pause writing: a write has taken over %d seconds",
              PAUSE_PATIENCE_SECONDS);
    return error_hint(err, "try again when the disk is less busy");
}

FolderImage *folder_image_take(const char *folder, bool (*wanted)(const char *name), Error *err)
{
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    if (!pause_changes(err))
        return NULL;
    INVARIANT(current == NULL);
    FolderImage *image = NEW(FolderImage);
    *image = (FolderImage){.wanted = wanted, .most_files = files.rlim_cur / 4};
    image->folder = arena_strdup(&image->arena, folder);
    bool ok = hold_folder(image, "", err);
    current = image;
    pthread_rwlock_unlock(&gate);
    if (ok)
        return image;
    folder_image_destroy(image);
    return NULL;
}

static void let_go(HeldFile *file)
{
    pthread_mutex_lock(&saving);
    int descriptor = file->descriptor;
    file->descriptor = -1;
    pthread_mutex_unlock(&saving);
    if (descriptor >= 0)
        close(descriptor);
    for (int64_t page = 0; file->saved_pages != NULL && page < page_count(file->entry.size); page++)
        free(file->saved_pages[page]);
    free((void *)file->saved_pages);
    file->saved_pages = NULL;
}

static void leave_to_arena(void *file UNUSED)
{
}

void folder_image_destroy(FolderImage *image)
{
    pthread_mutex_lock(&saving);
    current = NULL;
    pthread_mutex_unlock(&saving);
    list_each (file, &image->files)
        let_go(*file);
    tdestroy(image->by_inode, leave_to_arena);
    arena_deinit(&image->arena);
    free(image);
}

const ImageEntry *folder_image_next(FolderImage *image)
{
    if (image->next > 0)
        let_go(list_at(&image->files, image->next - 1));
    return image->next == image->files.count ? NULL : &image->files.items[image->next++]->entry;
}

/* The file is read first, with no lock: whatever had changed by then had been saved before. */
bool folder_image_read(FolderImage *image, int64_t at, char *out, size_t size, Error *err)
{
    HeldFile *file = list_at(&image->files, image->next - 1);
    ssize_t count = pread(file->descriptor, out, size, at);
    if (count < 0)
        return error_set_errno(err, "could not read file \"%s/%s\"", image->folder,
                               file->entry.name);
    int64_t end = at + (int64_t)size;
    pthread_mutex_lock(&saving);
    bool ok = !file->is_spoiled;
    for (int64_t page = at / PAGE; page < page_count(end); page++) {
        int64_t from = MAX(at, page * PAGE), to = MIN(end, (page + 1) * PAGE);
        if (file->saved_pages != NULL && file->saved_pages[page] != NULL)
            memcpy(out + (from - at), file->saved_pages[page] + from % PAGE, (size_t)(to - from));
        else if (to > at + count)
            ok = false;
    }
    pthread_mutex_unlock(&saving);
    return ok || error_set(err, SQLSTATE_IO_ERROR, "could not read all of file \"%s/%s\"",
                           image->folder, file->entry.name);
}
