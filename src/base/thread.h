/* Threads and the roles that the "Thread:" tags in headers name. */
#pragma once

#include "base/common.h"

#include <pthread.h>

typedef enum ThreadRole {
    THREAD_OTHER, /* Private to one module, such as a writer of files. */
    THREAD_LOOP,
    THREAD_CATALOG,
    THREAD_WORKER,
} ThreadRole;

#define ASSERT_THREAD(role) INVARIANT(thread_role() == (role))

/* Starts a thread that takes no signals. `name` has at most 15 bytes. End it with pthread_join. */
pthread_t thread_start(const char *name, ThreadRole role, void (*run)(void *context),
                       void *context);
void thread_adopt(ThreadRole role);
ThreadRole thread_role(void);

/* Waits for a signal, or until clock_steady_us() reaches the deadline; INT64_MAX is none. */
void thread_wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, int64_t deadline_us);
