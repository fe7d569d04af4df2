#include "runtime/processors/child.h"

#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define STREAM_COUNT 3
/* Holds a batch or two, so that a fast program seldom has to wait. */
#define PIPE_SIZE (256 * (int)KIB)

void descriptor_close(int *descriptor)
{
    if (*descriptor >= 0)
        close(*descriptor);
    *descriptor = -1;
}

static bool open_pipe(int *read_end, int *write_end)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;
    *read_end = ends[0];
    *write_end = ends[1];
    return true;
}

/* Returns an errno, or 0. */
static int spawn(Child *child, const char *path, const char *folder, const int *streams)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int i = 0; i < STREAM_COUNT; i++)
        posix_spawn_file_actions_adddup2(&actions, streams[i], i);
    posix_spawn_file_actions_addclosefrom_np(&actions, STREAM_COUNT);
    posix_spawn_file_actions_addchdir_np(&actions, folder);

    posix_spawnattr_t attributes;
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

    char *search_path = memory_printf("PATH=%s", getenv("PATH") ?: "/usr/bin:/bin");
    const char *environment[] = {search_path, "LANG=C.UTF-8", "PYTHONUNBUFFERED=1", NULL};
    const char *arguments[] = {path, NULL};
    int failure = posix_spawn(&child->pid, path, &actions, &attributes, (char *const *)arguments,
                              (char *const *)environment);
    free(search_path);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

/* We hold both ends of the lifeline, and the kernel sends the signal of one when the other closes.
 * Unlike a parent-death signal, that reaches the whole group, and the child cannot turn it off. */
static void tie_lifeline(const Child *child)
{
    for (int end = 0; end < 2; end++) {
        fcntl(child->lifeline[end], F_SETOWN, -child->pid);
        fcntl(child->lifeline[end], F_SETSIG, SIGKILL);
        fcntl(child->lifeline[end], F_SETFL, O_ASYNC);
    }
}

static bool refuse_start(const char *name, int failure, Error *err)
{
    bool passing = failure == EAGAIN || failure == ENOMEM || failure == EMFILE ||
                   failure == ENFILE || failure == ETXTBSY;
    errno = failure;
    error_set_errno(err, "could not start program \"%s\"", name);
    memcpy(err->sqlstate, passing ? SQLSTATE_IO_ERROR : SQLSTATE_WRONG_OBJECT,
           sizeof err->sqlstate);
    if (failure == ENOENT || failure == ENOEXEC)
        error_hint(err, "a script must begin with a #! line that names an installed interpreter, "
                        "with no byte order mark before it and no CRLF line end");
    return false;
}

bool child_start(Child *child, const char *path, const char *folder, const char *name, Error *err)
{
    *child = (Child){0, -1, -1, -1, {-1, -1}};
    int streams[STREAM_COUNT] = {-1, -1, -1};
    bool opened = open_pipe(&streams[STDIN_FILENO], &child->input) &&
                  open_pipe(&child->output, &streams[STDOUT_FILENO]) &&
                  open_pipe(&child->errors, &streams[STDERR_FILENO]) &&
                  open_pipe(&child->lifeline[0], &child->lifeline[1]);
    int failure = opened ? spawn(child, path, folder, streams) : errno;
    if (failure == 0)
        tie_lifeline(child);
    for (int i = 0; i < STREAM_COUNT; i++)
        descriptor_close(&streams[i]);
    if (failure != 0) {
        child_close(child);
        return refuse_start(name, failure, err);
    }
    fcntl(child->input, F_SETPIPE_SZ, PIPE_SIZE);
    fcntl(child->output, F_SETPIPE_SZ, PIPE_SIZE);
    fcntl(child->input, F_SETFL, O_NONBLOCK);
    fcntl(child->output, F_SETFL, O_NONBLOCK);
    fcntl(child->errors, F_SETFL, O_NONBLOCK);
    return true;
}

size_t child_unread_size(const Child *child)
{
    int size = 0;
    ioctl(child->input, FIONREAD, &size);
    return (size_t)size;
}

int child_kill(const Child *child)
{
    int status = 0;
    kill(-child->pid, SIGKILL);
    waitpid(child->pid, &status, 0);
    return status;
}

void child_close(Child *child)
{
    descriptor_close(&child->input);
    descriptor_close(&child->output);
    descriptor_close(&child->errors);
    descriptor_close(&child->lifeline[0]);
    descriptor_close(&child->lifeline[1]);
}
