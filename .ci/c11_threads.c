/* C11's threads on top of POSIX's, for ThreadSanitizer builds. librdkafka uses them, and glibc's
 * own pass the sanitizer by: it would miss their locks, and crash in a thread that it never saw
 * start. glibc gives both kinds of object the same layout. */
#include <errno.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <threads.h>

typedef struct Start {
    thrd_start_t run;
    void *argument;
} Start;

static int outcome(int code)
{
    return code == 0 ? thrd_success : code == ETIMEDOUT ? thrd_timedout : thrd_error;
}

static void *run_thread(void *context)
{
    Start start = *(Start *)context;
    free(context);
    return (void *)(intptr_t)start.run(start.argument);
}

int thrd_create(thrd_t *thread, thrd_start_t run, void *argument)
{
    Start *start = malloc(sizeof *start);
    if (start == NULL)
        return thrd_nomem;
    *start = (Start){run, argument};
    return outcome(pthread_create(thread, NULL, run_thread, start));
}

int thrd_join(thrd_t thread, int *result)
{
    void *returned = NULL;
    int code = pthread_join(thread, &returned);
    if (result != NULL)
        *result = (int)(intptr_t)returned;
    return outcome(code);
}

int mtx_lock(mtx_t *lock)
{
    return outcome(pthread_mutex_lock((pthread_mutex_t *)lock));
}

int mtx_unlock(mtx_t *lock)
{
    return outcome(pthread_mutex_unlock((pthread_mutex_t *)lock));
}

int cnd_wait(cnd_t *condition, mtx_t *lock)
{
    return outcome(pthread_cond_wait((pthread_cond_t *)condition, (pthread_mutex_t *)lock));
}

int cnd_timedwait(cnd_t *condition, mtx_t *lock, const struct timespec *deadline)
{
    return outcome(
        pthread_cond_timedwait((pthread_cond_t *)condition, (pthread_mutex_t *)lock, deadline));
}
