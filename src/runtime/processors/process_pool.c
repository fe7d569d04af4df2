#include "runtime/processors/process_pool.h"

#include "runtime/processors/supervisor.h"

#include <sys/eventfd.h>
#include <unistd.h>

struct ProcessPool {
    Runtime *runtime;
    char *name, *program;
    int doorbell; /* An eventfd. If there was none to be had, there is no thread either. */
    pthread_t thread;
    Supervisor supervisor; /* The thread's. */
    atomic_bool has_ended;

    pthread_mutex_t lock; /* For the rest. */
    Parcels incoming, leftovers;
    bool closing;
    PoolStatus status;
};

/* Returns false once the pool is closing. */
static bool take_parcels(ProcessPool *pool)
{
    Dispatcher *dispatcher = &pool->supervisor.dispatcher;
    pthread_mutex_lock(&pool->lock);
    list_each (parcel, &pool->incoming) {
        dispatcher->load.sent += (*parcel)->count;
        backlog_add(&dispatcher->backlog, *parcel);
    }
    pool->incoming.count = 0;
    bool closing = pool->closing;
    pthread_mutex_unlock(&pool->lock);
    return !closing;
}

static void publish(ProcessPool *pool)
{
    const Supervisor *supervisor = &pool->supervisor;
    PoolStatus status = {supervisor->dispatcher.backlog.ready,
                         dispatcher_row_us(&supervisor->dispatcher), supervisor_load(supervisor),
                         supervisor->has_failed ? &supervisor->fault : NULL};
    pthread_mutex_lock(&pool->lock);
    bool is_news = status.ready != pool->status.ready || status.fault != pool->status.fault ||
                   (status.row_us > 0 && pool->status.row_us == 0);
    pool->status = status;
    pthread_mutex_unlock(&pool->lock);
    if (is_news && !pool->runtime->stopping)
        runtime_poke(pool->runtime);
}

static void run_pool(void *context)
{
    ProcessPool *pool = context;
    while (take_parcels(pool)) {
        int64_t deadline_us = supervisor_act(&pool->supervisor);
        publish(pool);
        eventfd_t ignored;
        if (supervisor_wait(&pool->supervisor, pool->doorbell, deadline_us))
            eventfd_read(pool->doorbell, &ignored);
    }
    supervisor_deinit(&pool->supervisor);
    parcels_deinit(&pool->leftovers);
    pool->has_ended = true;
}

ProcessPool *process_pool_open(Runtime *runtime, const ProcessPlan *plan, const char *query_id,
                               Slice state)
{
    ProcessPool *pool = NEW(ProcessPool);
    *pool =
        (ProcessPool){runtime, memory_strdup(plan->processor->name),
                      memory_strdup(plan->options.program), eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
    pthread_mutex_init(&pool->lock, NULL);
    if (pool->doorbell < 0) {
        error_set_errno(&pool->supervisor.fault, "could not start processor \"%s\"",
                        plan->processor->name);
        pool->status.fault = &pool->supervisor.fault;
        return pool;
    }
    ProcessorOptions options = plan->options;
    options.program = pool->program;
    supervisor_init(&pool->supervisor, runtime, pool->name, &options, query_id, state);
    pool->thread = thread_start("processor", THREAD_OTHER, run_pool, pool);
    return pool;
}

void process_pool_submit(ProcessPool *pool, Parcel *const *parcels, size_t count)
{
    int64_t now_us = clock_steady_us();
    pthread_mutex_lock(&pool->lock);
    for (size_t i = 0; i < count; i++) {
        parcels[i]->submitted_us = now_us;
        list_push(&pool->incoming, parcels[i]);
    }
    pthread_mutex_unlock(&pool->lock);
    eventfd_write(pool->doorbell, 1);
}

PoolStatus process_pool_status(ProcessPool *pool)
{
    pthread_mutex_lock(&pool->lock);
    PoolStatus status = pool->status;
    pthread_mutex_unlock(&pool->lock);
    return status;
}

void process_pool_close_take(ProcessPool *pool, Parcels *parcels)
{
    pthread_mutex_lock(&pool->lock);
    pool->closing = true;
    pool->leftovers = *parcels;
    pthread_mutex_unlock(&pool->lock);
    *parcels = (Parcels){0};
    eventfd_write(pool->doorbell, 1);
    list_push(&pool->runtime->closed_pools, pool);
}

static void destroy(ProcessPool *pool)
{
    if (pool->doorbell >= 0)
        pthread_join(pool->thread, NULL);
    descriptor_close(&pool->doorbell);
    parcels_deinit(&pool->leftovers);
    list_deinit(&pool->incoming);
    pthread_mutex_destroy(&pool->lock);
    free(pool->name);
    free(pool->program);
    free(pool);
}

void process_pools_reap(Runtime *runtime, bool all)
{
    size_t kept = 0;
    list_each (pool, &runtime->closed_pools) {
        if (all || (*pool)->has_ended || (*pool)->doorbell < 0)
            destroy(*pool);
        else
            runtime->closed_pools.items[kept++] = *pool;
    }
    runtime->closed_pools.count = kept;
    if (kept == 0)
        list_deinit(&runtime->closed_pools);
}
