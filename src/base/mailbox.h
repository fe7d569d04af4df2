/* A queue of calls for one thread to make, in the order they were posted. Its users bound it: each
 * session or query has at most a few calls under way. Thread: any. */
#pragma once

#include "base/thread.h"

typedef struct Callback {
    void (*run)(void *context);
    void *context;
} Callback;

static inline void callback_run(Callback callback)
{
    if (callback.run != NULL)
        callback.run(callback.context);
}

typedef struct Mailbox Mailbox;

/* A mailbox with a thread of its own. */
Mailbox *mailbox_start(const char *name, ThreadRole role);
/* A mailbox that its owner serves. `wake` may be empty; it runs on the poster's thread when the
 * queue stops being empty. */
Mailbox *mailbox_create(Callback wake);
/* Makes the calls still queued, then frees the mailbox. Nobody else may post any more. */
void mailbox_destroy(Mailbox *mailbox);

void mailbox_post(Mailbox *mailbox, void (*run)(void *context), void *context);
/* Posts, and blocks until the call has been made. */
void mailbox_call(Mailbox *mailbox, void (*run)(void *context), void *context);
/* Makes the queued calls, waiting for one until the steady deadline. Returns whether any ran. */
bool mailbox_serve(Mailbox *mailbox, int64_t deadline_us);
