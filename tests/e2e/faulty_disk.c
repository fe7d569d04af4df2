/* Preloaded into a server by faulty_disk.py. It journals each change to the files in one folder,
 * fails those that it is told to, and shifts the clocks. A sync is only journalled. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#define NEXT(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

/* These four are mirrored in faulty_disk.py. */
typedef enum Call {
    CALL_WRITE,
    CALL_SYNC,
    CALL_NAME
} Call;

typedef struct Controls {
    volatile int64_t counted, countdown; /* The Call that brings it to 0 fails. */
    volatile int64_t is_full, wall_shift_s, steady_shift_s;
} Controls;

typedef enum Kind {
    CREATE,
    MAKE_FOLDER,
    RENAME,
    REMOVE,
    WRITE,
    TRUNCATE,
    SYNC,
    FAILED_SYNC
} Kind;

typedef struct Entry {
    int64_t kind, inode, offset, length;
} Entry;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Controls idle, *controls = &idle;
static const char *root;
static int journal = -1;
static __typeof__(&clock_gettime) next_clock_gettime;
static __typeof__(&pthread_cond_clockwait) next_clockwait;

static const char *setting(const char *name)
{
    const char *value = getenv(name);
    if (value == NULL)
        abort();
    return value;
}

__attribute__((constructor)) static void begin(void)
{
    next_clock_gettime = NEXT(clock_gettime);
    next_clockwait = NEXT(pthread_cond_clockwait);
    root = setting("FAULTY_DISK_ROOT");
    int file = openat(AT_FDCWD, setting("FAULTY_DISK_CONTROLS"), O_RDWR);
    controls = mmap(NULL, sizeof *controls, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    journal = openat(AT_FDCWD, setting("FAULTY_DISK_JOURNAL"), O_WRONLY | O_APPEND | O_CLOEXEC);
    if (controls == MAP_FAILED || journal < 0)
        abort();
}

static void note(Kind kind, int descriptor, int64_t offset, const void *bytes, size_t length)
{
    struct stat status = {0};
    if (descriptor >= 0)
        fstat(descriptor, &status);
    Entry entry = {kind, (int64_t)status.st_ino, offset, (int64_t)length};
    struct iovec parts[] = {{&entry, sizeof entry}, {(void *)bytes, length}};
    if (syscall(SYS_writev, journal, parts, 2) != (long)(sizeof entry + length))
        abort();
}

static void note_name(Kind kind, int descriptor, const char *path)
{
    note(kind, descriptor, 0, path, strlen(path));
}

/* Takes the lock, and says whether the change may be made. */
static bool begin_change(Call call, bool needs_space)
{
    pthread_mutex_lock(&lock);
    if (controls->is_full && needs_space)
        errno = ENOSPC;
    else if (call == controls->counted && controls->countdown > 0 && --controls->countdown == 0)
        errno = EIO;
    else
        return true;
    return false;
}

static int end_change(long result)
{
    pthread_mutex_unlock(&lock);
    return (int)result;
}

static bool is_ours(const char *path)
{
    return root != NULL && strncmp(path, root, strlen(root)) == 0;
}

int open(const char *path, int flags, ...)
{
    va_list arguments;
    va_start(arguments, flags);
    mode_t mode = flags & O_CREAT ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    if (!(flags & O_CREAT) || !is_ours(path) || access(path, F_OK) == 0)
        return openat(AT_FDCWD, path, flags, mode);
    int descriptor = begin_change(CALL_NAME, true) ? openat(AT_FDCWD, path, flags, mode) : -1;
    if (descriptor >= 0)
        note_name(CREATE, descriptor, path);
    return end_change(descriptor);
}

int mkdir(const char *path, mode_t mode)
{
    if (!begin_change(CALL_NAME, true) || mkdirat(AT_FDCWD, path, mode) != 0)
        return end_change(-1);
    int descriptor = openat(AT_FDCWD, path, O_RDONLY);
    note_name(MAKE_FOLDER, descriptor, path);
    close(descriptor);
    return end_change(0);
}

int rename(const char *from, const char *to)
{
    if (!begin_change(CALL_NAME, false) ||
        syscall(SYS_renameat2, AT_FDCWD, from, AT_FDCWD, to, 0) != 0)
        return end_change(-1);
    char both[strlen(from) + strlen(to) + 2];
    stpcpy(stpcpy(both, from) + 1, to);
    note(RENAME, -1, 0, both, sizeof both - 1);
    return end_change(0);
}

int remove(const char *path)
{
    if (!begin_change(CALL_NAME, false) ||
        (unlinkat(AT_FDCWD, path, 0) != 0 &&
         (errno != EISDIR || unlinkat(AT_FDCWD, path, AT_REMOVEDIR) != 0)))
        return end_change(-1);
    note_name(REMOVE, -1, path);
    return end_change(0);
}

/* One that fails leaves half of its bytes. */
ssize_t pwrite(int descriptor, const void *bytes, size_t size, off_t offset)
{
    bool ok = begin_change(CALL_WRITE, true);
    int cause = errno;
    long count = syscall(SYS_pwrite64, descriptor, bytes, ok ? size : size / 2, offset);
    if (count > 0)
        note(WRITE, descriptor, offset, bytes, (size_t)count);
    errno = ok ? errno : cause;
    return end_change(ok ? count : -1);
}

int ftruncate(int descriptor, off_t size)
{
    if (!begin_change(CALL_WRITE, false) || syscall(SYS_ftruncate, descriptor, size) != 0)
        return end_change(-1);
    note(TRUNCATE, descriptor, size, NULL, 0);
    return end_change(0);
}

int fsync(int descriptor)
{
    bool ok = begin_change(CALL_SYNC, false);
    note(ok ? SYNC : FAILED_SYNC, descriptor, 0, NULL, 0);
    return end_change(ok ? 0 : -1);
}

int open64(const char *path, int flags, ...) __attribute__((alias("open")));
int unlink(const char *path) __attribute__((alias("remove")));
int rmdir(const char *path) __attribute__((alias("remove")));
ssize_t pwrite64(int descriptor, const void *bytes, size_t size, off64_t offset)
    __attribute__((alias("pwrite")));
int ftruncate64(int descriptor, off64_t size) __attribute__((alias("ftruncate")));
int fdatasync(int descriptor) __attribute__((alias("fsync")));

static int64_t shift_s(clockid_t clock)
{
    return clock == CLOCK_REALTIME    ? controls->wall_shift_s
           : clock == CLOCK_MONOTONIC ? controls->steady_shift_s
                                      : 0;
}

int clock_gettime(clockid_t clock, struct timespec *now)
{
    long result = next_clock_gettime != NULL ? next_clock_gettime(clock, now)
                                             : syscall(SYS_clock_gettime, clock, now);
    now->tv_sec += shift_s(clock);
    return (int)result;
}

int pthread_cond_clockwait(pthread_cond_t *condition, pthread_mutex_t *mutex, clockid_t clock,
                           const struct timespec *deadline)
{
    struct timespec unshifted = {deadline->tv_sec - shift_s(clock), deadline->tv_nsec};
    return next_clockwait(condition, mutex, clock, &unshifted);
}
