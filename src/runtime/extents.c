/* Keeps the extents of the topics that are being read up to date. */
#include "runtime/open_topic.h"

int64_t open_topic_want_extent(OpenTopic *open)
{
    int64_t now_us = clock_steady_us();
    const RemoteClass *remote = open_topic_remote(open);
    if (remote != NULL)
        remote->learn(open->topic, now_us, NO_SEEK);
    open->extent_wanted = true;
    runtime_wake_by(open->runtime, 0);
    return now_us;
}

void open_topic_watch_take(OpenTopic *open)
{
    if (open->reader_count++ > 0)
        return;
    list_push(&open->runtime->watched, open);
    open->extent_wanted = true;
    runtime_wake_by(open->runtime, 0);
}

void open_topic_unwatch(OpenTopic *open)
{
    Runtime *runtime = open->runtime;
    if (--open->reader_count == 0) {
        size_t index = runtime->watched.count - 1;
        while (runtime->watched.items[index] != open)
            index--;
        list_remove(&runtime->watched, index);
    }
    topics_release(open);
}

void open_topic_fetch_extent(OpenTopic *open)
{
    Error err;
    arena_reset(&open->extent_arena);
    free(open->extent_failure);
    bool ok = open->dropped ? topics_refuse_dropped(&err)
                            : open->topic->store->class->extent(open->topic, &open->extent_arena,
                                                                &open->extent, &err);
    open->extent_failure = ok ? NULL : memcpy(NEW(Error), &err, sizeof err);
    open->extent_number++;
    open->extent_wanted = false;
}

static void poll_topic(Runtime *runtime, OpenTopic *open)
{
    if (!open->extent_wanted && !open->dropped && !runtime_is_due(runtime, open->extent_expires_us))
        return;
    open_topic_fetch_extent(open);
    open->extent_expires_us = runtime->now_us + open->topic->store->class->poll_interval_us;
    runtime_wake_by(runtime, open->extent_expires_us);
}

static void follow_remote(OpenTopic *open)
{
    News news = open_topic_remote(open)->follow(open->topic);
    if (news.number != open->news.number || open->dropped)
        open_topic_fetch_extent(open);
    open->news = news;
}

void topics_take_cut(Runtime *runtime)
{
    Store *local = NULL; /* Only it has transactions. */
    for (size_t i = 0; i < runtime->watched.count; i++) {
        OpenTopic *open = runtime->watched.items[i];
        if (open_topic_remote(open) != NULL)
            follow_remote(open);
        else if (open->topic->store->class->freeze == NULL)
            poll_topic(runtime, open);
        else
            local = open->topic->store;
    }
    if (local == NULL)
        return;
    uint64_t number = local->class->freeze(local);
    for (size_t i = 0; i < runtime->watched.count; i++) {
        OpenTopic *open = runtime->watched.items[i];
        if (open->topic->store == local &&
            (number != runtime->frozen_number || open->extent_wanted || open->dropped))
            open_topic_fetch_extent(open);
    }
    local->class->thaw(local);
    runtime->frozen_number = number;
}
