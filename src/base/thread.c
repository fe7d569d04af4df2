#include "base/thread.h"

#include "base/clock.h"
#include "base/memory.h"

#include <signal.h>

typedef struct Launch {
    ThreadRole role;
    void (*run)(void *context);
    void *context;
} Launch;

static _Thread_local ThreadRole own_role;

static void *enter(void *argument)
{
    Launch launch = *(Launch *)argument;
    free(argument);
    own_role = launch.role;
    launch.run(launch.context);
    return NULL;
}

pthread_t thread_start(const char *name, ThreadRole role, void (*run)(void *context), void *context)
{
    Launch *launch = NEW(Launch);
    *launch = (Launch){role, run, context};

    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread;
    int failure = pthread_create(&thread, NULL, enter, launch);
    INVARIANT(failure == 0);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_setname_np(thread, name);
    return thread;
}

void thread_adopt(ThreadRole role)
{
    own_role = role;
}

ThreadRole thread_role(void)
{
    return own_role;
}

void thread_wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, int64_t deadline_us)
{
    if (deadline_us == INT64_MAX) {
        pthread_cond_wait(condition, lock);
        return;
    }
    struct timespec deadline = {deadline_us / US_PER_SECOND, deadline_us % US_PER_SECOND * 1000};
    pthread_cond_clockwait(condition, lock, CLOCK_MONOTONIC, &deadline);
}
