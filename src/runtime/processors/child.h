/* A child process, with a pipe for each of its standard streams.
 *
 * It starts without a shell, in a session of its own, with those three descriptors and an
 * environment that is made for it. It ends with all that it has started in its process group, and
 * at the latest when the server does, however that ends. Thread: a pool's. */
#pragma once

#include "base/error.h"

#include <sys/types.h>

typedef struct Child {
    pid_t pid;
    int input, output, errors; /* Our ends, which never block; -1 once closed. */
    int lifeline[2];
} Child;

/* `name` is for messages. An error is transient if the machine lacks the means for now. */
MUST_CHECK bool child_start(Child *child, const char *path, const char *folder, const char *name,
                            Error *err);
/* Of the bytes written to its input. */
size_t child_unread_size(const Child *child);
/* Kills what is left of it, and returns its wait status. Its pipes can still be read. */
int child_kill(const Child *child);
void child_close(Child *child);

/* Closes it, unless it is -1, and makes it that. */
void descriptor_close(int *descriptor);
