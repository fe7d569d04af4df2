#include "catalog/page_checksums.h"

#include "base/hash.h"

#include <pthread.h>

#define VFS_NAME "millrace"
#define PAGE_BYTES 4096
#define CHECKED_BYTES (PAGE_BYTES - sizeof(uint64_t))

static sqlite3_vfs *plain_vfs;
/* The plain VFS opens all database files with the same methods. */
static const sqlite3_io_methods *plain_methods;
static sqlite3_io_methods checked_methods;

/* The offset keeps a misplaced page from passing. */
static uint64_t checksum_of(const char *page, int64_t offset)
{
    return hash_bytes((Slice){page, CHECKED_BYTES}) + (uint64_t)offset;
}

static void stamp(char *page, int64_t offset)
{
    memcpy(page + CHECKED_BYTES, &(uint64_t){checksum_of(page, offset)}, sizeof(uint64_t));
}

void page_checksums_stamp(char *pages, size_t size)
{
    for (size_t at = 0; at + PAGE_BYTES <= size; at += PAGE_BYTES)
        stamp(pages + at, (int64_t)at);
}

static int read_checked(sqlite3_file *file, void *out, int size, sqlite3_int64 offset)
{
    int status = plain_methods->xRead(file, out, size, offset);
    /* SQLite peeks at the header, and later reads all of its page. */
    if (status != SQLITE_OK || size < PAGE_BYTES)
        return status;
    uint64_t expected = checksum_of(out, offset);
    return size == PAGE_BYTES &&
                   memcmp((char *)out + CHECKED_BYTES, &expected, sizeof expected) == 0
               ? SQLITE_OK
               : SQLITE_CORRUPT;
}

static int write_stamped(sqlite3_file *file, const void *bytes, int size, sqlite3_int64 offset)
{
    if (size != PAGE_BYTES)
        return SQLITE_CORRUPT;
    char page[PAGE_BYTES];
    memcpy(page, bytes, sizeof page);
    stamp(page, offset);
    return plain_methods->xWrite(file, page, size, offset);
}

static int open_checked(sqlite3_vfs *vfs UNUSED, const char *path, sqlite3_file *file, int flags,
                        int *out_flags)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    int status = plain_vfs->xOpen(plain_vfs, path, file, flags, out_flags);
    if (status != SQLITE_OK || !(flags & SQLITE_OPEN_MAIN_DB))
        return status;
    pthread_mutex_lock(&lock);
    if (plain_methods == NULL) {
        plain_methods = file->pMethods;
        checked_methods = *plain_methods;
        checked_methods.iVersion = 2; /* Version 3 could map the file, past xRead. */
        checked_methods.xRead = read_checked;
        checked_methods.xWrite = write_stamped;
    }
    pthread_mutex_unlock(&lock);
    INVARIANT(file->pMethods == plain_methods);
    file->pMethods = &checked_methods;
    return SQLITE_OK;
}

static void register_vfs(void)
{
    static sqlite3_vfs vfs;
    plain_vfs = sqlite3_vfs_find(NULL);
    vfs = *plain_vfs;
    vfs.zName = VFS_NAME;
    vfs.xOpen = open_checked;
    INVARIANT(sqlite3_vfs_register(&vfs, false) == SQLITE_OK);
}

const char *page_checksums_vfs(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_vfs);
    return VFS_NAME;
}

void page_checksums_reserve(sqlite3 *database)
{
    sqlite3_file_control(database, "main", SQLITE_FCNTL_RESERVE_BYTES, &(int){sizeof(uint64_t)});
}
