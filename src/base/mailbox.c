#include "base/mailbox.h"

#include "base/clock.h"
#include "base/list.h"

#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>

typedef List(Callback) CallbackList;

struct Mailbox {
    pthread_mutex_t lock;
    pthread_cond_t posted;
    CallbackList queued;
    atomic_int signalling; /* Posters that have let go of the lock, but still use `posted`. */
    Callback wake;
    pthread_t thread;
    bool has_thread;
    bool stopping; /* Only its own thread touches this. */
};

Mailbox *mailbox_create(Callback wake)
{
    Mailbox *mailbox = NEW(Mailbox);
    pthread_mutex_init(&mailbox->lock, NULL);
    pthread_cond_init(&mailbox->posted, NULL);
    mailbox->wake = wake;
    return mailbox;
}

static void serve_until_stopped(void *context)
{
    Mailbox *mailbox = context;
    while (!mailbox->stopping)
        mailbox_serve(mailbox, INT64_MAX);
}

Mailbox *mailbox_start(const char *name, ThreadRole role)
{
    Mailbox *mailbox = mailbox_create((Callback){0});
    mailbox->has_thread = true;
    mailbox->thread = thread_start(name, role, serve_until_stopped, mailbox);
    return mailbox;
}

static void stop(void *context)
{
    Mailbox *mailbox = context;
    mailbox->stopping = true;
}

void mailbox_destroy(Mailbox *mailbox)
{
    if (mailbox->has_thread) {
        mailbox_post(mailbox, stop, mailbox);
        pthread_join(mailbox->thread, NULL);
    }
    while (mailbox_serve(mailbox, 0))
        continue;
    while (mailbox->signalling > 0)
        sched_yield();
    pthread_mutex_destroy(&mailbox->lock);
    pthread_cond_destroy(&mailbox->posted);
    free(mailbox);
}

void mailbox_post(Mailbox *mailbox, void (*run)(void *context), void *context)
{
    Callback wake = mailbox->wake;
    pthread_mutex_lock(&mailbox->lock);
    bool was_empty = mailbox->queued.count == 0;
    list_push(&mailbox->queued, ((Callback){run, context}));
    if (was_empty)
        mailbox->signalling++;
    pthread_mutex_unlock(&mailbox->lock);
    if (!was_empty)
        return;
    /* Not under the lock, or the thread that wakes would take this core only to wait for it. */
    pthread_cond_signal(&mailbox->posted);
    mailbox->signalling--;
    callback_run(wake);
}

typedef struct AwaitedCall {
    Callback callback;
    sem_t made;
} AwaitedCall;

static void make_awaited_call(void *context)
{
    AwaitedCall *call = context;
    callback_run(call->callback);
    sem_post(&call->made);
}

void mailbox_call(Mailbox *mailbox, void (*run)(void *context), void *context)
{
    AwaitedCall call = {.callback = {run, context}};
    sem_init(&call.made, 0, 0);
    mailbox_post(mailbox, make_awaited_call, &call);
    while (sem_wait(&call.made) != 0) /* A signal interrupted it. */
        continue;
    sem_destroy(&call.made);
}

bool mailbox_serve(Mailbox *mailbox, int64_t deadline_us)
{
    pthread_mutex_lock(&mailbox->lock);
    while (mailbox->queued.count == 0 && clock_steady_us() < deadline_us)
        thread_wait_until(&mailbox->posted, &mailbox->lock, deadline_us);
    CallbackList due = mailbox->queued;
    mailbox->queued = (CallbackList){0};
    pthread_mutex_unlock(&mailbox->lock);

    for (size_t i = 0; i < due.count; i++)
        callback_run(due.items[i]);
    free(due.items);
    return due.count > 0;
}
