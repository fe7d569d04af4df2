#include "commands/saved/folder.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/hash.h"
#include "formats/framing.h"
#include "types/text.h"

#include <errno.h>
#include <strings.h>
#include <sys/stat.h>

#define MAX_DEPTH 32
#define MAX_ENTRIES 100000 /* Of any kind. */
#define MAX_FILE_SIZE (16 * MIB)
/* An older lock was left by a git that died. */
#define MAX_GIT_LOCK_AGE_US US_PER_MINUTE

typedef struct Scan {
    const char *root;
    Arena *arena;
    SavedFolder folder;
    size_t entries;
} Scan;

static void mix(Scan *scan, Slice bytes)
{
    uint64_t pair[] = {scan->folder.fingerprint, hash_bytes(bytes)};
    scan->folder.fingerprint = hash_bytes((Slice){(const char *)pair, sizeof pair});
}

static const char *printable(const char *name, Arena *arena)
{
    if (text_check_encoding(slice_of(name), &(Error){0}))
        return name;
    char *copy = arena_strdup(arena, name);
    for (char *at = copy; *at != '\0'; at++)
        if ((*at & 0x80) != 0)
            *at = '?';
    return copy;
}

static void add(Scan *scan, const char *name, const char *path, const char *error)
{
    mix(scan, slice_of(name));
    mix(scan, slice_of(error ?: ""));
    SavedFile file = {printable(name, scan->arena), path, error};
    list_push_in(scan->arena, &scan->folder.files, file);
}

static void add_errno(Scan *scan, const char *name)
{
    Error err;
    error_format_errno(&err, "could not be read");
    add(scan, name, NULL, arena_strdup(scan->arena, err.message));
}

/* The time of change tells an edit that kept the size and the time of modification. */
static void add_file(Scan *scan, const char *name, const char *path, const struct stat *status)
{
    int64_t stamp[] = {(int64_t)status->st_ino, status->st_size,        status->st_mtim.tv_sec,
                       status->st_mtim.tv_nsec, status->st_ctim.tv_sec, status->st_ctim.tv_nsec};
    mix(scan, (Slice){(const char *)stamp, sizeof stamp});
    const char *error = NULL;
    if (!S_ISREG(status->st_mode))
        error = "it is not a regular file";
    else if (status->st_size > (off_t)MAX_FILE_SIZE)
        error = arena_printf(scan->arena, "it is larger than %zu MiB", MAX_FILE_SIZE / MIB);
    add(scan, name, path, error);
}

static bool is_sql(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot != NULL && strcasecmp(dot, ".sql") == 0;
}

static const char *resolve(const char *path, Arena *arena)
{
    char real[PATH_MAX];
    return arena_strdup(arena, realpath(path, real));
}

/* What a link leads to, or NULL if it is not to be followed. A folder in plain sight is found under
 * its own name; Kubernetes links to hidden ones. */
static const char *follow_link(Scan *scan, const char *name, const char *path, struct stat *status)
{
    const char *target = resolve(path, scan->arena);
    if (target == NULL || stat(target, status) != 0) {
        if (is_sql(name))
            add_errno(scan, name);
        return NULL;
    }
    size_t length = strlen(scan->root);
    if (strncmp(target, scan->root, length) == 0 && strchr("/", target[length]) != NULL)
        return S_ISDIR(status->st_mode) && strstr(target + length, "/.") == NULL ? NULL : target;
    if (is_sql(name) || S_ISDIR(status->st_mode))
        add(scan, name, NULL, "it is a link that leads out of the folder");
    return NULL;
}

static void scan_folder(Scan *scan, const char *name, const char *path, int depth);

static void scan_entry(Scan *scan, const char *name, const char *path, int depth)
{
    struct stat status;
    if (lstat(path, &status) != 0) {
        add_errno(scan, name);
        return;
    }
    if (S_ISLNK(status.st_mode) && (path = follow_link(scan, name, path, &status)) == NULL)
        return;
    if (S_ISDIR(status.st_mode))
        scan_folder(scan, name, path, depth + 1);
    else if (is_sql(name))
        add_file(scan, name, path, &status);
}

static void scan_folder(Scan *scan, const char *name, const char *path, int depth)
{
    Arena *arena = scan->arena;
    NameList names = {0};
    Error err;
    if (depth > MAX_DEPTH)
        add(scan, name, NULL, arena_printf(arena, "it is more than %d folders deep", MAX_DEPTH));
    else if (!folder_list(path, arena, &names, &err))
        add(scan, name, NULL, printable(arena_strdup(arena, err.message), arena));
    list_each (entry, &names) {
        bool is_hidden = strchr(".#~", **entry) != NULL; /* Or an editor's. */
        if (++scan->entries <= MAX_ENTRIES && !is_hidden)
            scan_entry(scan, depth == 0 ? *entry : arena_printf(arena, "%s/%s", name, *entry),
                       arena_printf(arena, "%s/%s", path, *entry), depth);
    }
}

/* git holds this lock for as long as it rewrites the files of a checkout. */
static bool is_git_busy(const char *root, Arena *arena)
{
    char *folder = arena_strdup(arena, root);
    for (char *end = folder + strlen(folder); end != NULL; end = strrchr(folder, '/')) {
        *end = '\0';
        FileInfo lock;
        if (file_info_at(arena_printf(arena, "%s/.git/index.lock", folder), &lock, &(Error){0}) &&
            lock.exists && llabs(clock_wall_us() - lock.modified_us) < MAX_GIT_LOCK_AGE_US)
            return true;
    }
    return false;
}

static int compare_files(const void *left, const void *right)
{
    return strcmp(((const SavedFile *)left)->name, ((const SavedFile *)right)->name);
}

SavedFolder saved_folder_scan(const char *path, Arena *arena)
{
    Scan scan = {resolve(path, arena), arena};
    if (scan.root == NULL) {
        add_errno(&scan, WHOLE_FOLDER);
        return scan.folder;
    }
    scan_folder(&scan, WHOLE_FOLDER, scan.root, 0);
    if (scan.entries > MAX_ENTRIES) {
        scan.folder = (SavedFolder){0};
        add(&scan, WHOLE_FOLDER, NULL,
            arena_printf(arena, "it holds more than %d files and folders", MAX_ENTRIES));
    }
    if (scan.folder.files.count > 0)
        qsort(scan.folder.files.items, scan.folder.files.count, sizeof(SavedFile), compare_files);
    scan.folder.is_busy = is_git_busy(scan.root, arena);
    return scan.folder;
}

static SavedFile *find_exactly(const SavedFolder *folder, const char *name)
{
    return folder->files.count == 0
               ? NULL
               : bsearch(&(SavedFile){name}, folder->files.items, folder->files.count,
                         sizeof(SavedFile), compare_files);
}

SavedFile *saved_folder_find(const SavedFolder *folder, const char *name, Arena *arena)
{
    SavedFile *found = find_exactly(folder, name);
    char *above = found == NULL ? arena_strdup(arena, name) : NULL;
    for (char *slash; found == NULL && (slash = strrchr(above, '/')) != NULL;) {
        *slash = '\0';
        found = find_exactly(folder, above);
    }
    return found ?: find_exactly(folder, WHOLE_FOLDER);
}

bool saved_file_read(const SavedFile *file, Arena *arena, Slice *out, Error *err)
{
    Buffer bytes = {0};
    bool ok = file_load(file->path, &bytes, err);
    Slice text = without_byte_order_mark(buffer_slice(&bytes));
    *out = (Slice){arena_text(arena, text), text.length};
    buffer_deinit(&bytes);
    if (!ok) /* Its own message has the whole path, which need not be UTF-8. */
        return error_set(err, SQLSTATE_IO_ERROR, "%s",
                         printable(arena_strdup(arena, err->message), arena));
    if (strlen(out->data) == out->length && text_check_encoding(*out, err))
        return true;
    error_set(err, SQLSTATE_INVALID_ENCODING, "it is not UTF-8 text");
    return error_hint(err, "save it as UTF-8");
}
