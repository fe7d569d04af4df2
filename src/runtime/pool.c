#include "runtime/pool.h"

#include "base/memory.h"
#include "base/thread.h"

#include <malloc.h>

#define CACHE_LINE 64

typedef struct Member {
    Worker worker;
    Pool *pool;
    pthread_t thread;
    char apart[CACHE_LINE]; /* Arenas change with every allocation, so they share no line. */
} Member;

struct Pool {
    pthread_mutex_t lock;
    pthread_cond_t work_posted, work_done;
    Task task;
    void *context;
    size_t next, count, unfinished;
    bool stopping, must_release;
    int member_count;
    Member *members;
};

/* Called, and returns, with the lock held. */
static void take_tasks(Pool *pool, Worker *worker)
{
    while (pool->next < pool->count) {
        size_t index = pool->next++;
        pthread_mutex_unlock(&pool->lock);
        pool->task(pool->context, index, worker);
        arena_reset(&worker->scratch);
        pthread_mutex_lock(&pool->lock);
        if (--pool->unfinished == 0)
            pthread_cond_signal(&pool->work_done);
    }
}

static void serve(void *context)
{
    Member *member = context;
    Pool *pool = member->pool;
    pthread_mutex_lock(&pool->lock);
    for (take_tasks(pool, &member->worker); !pool->stopping; take_tasks(pool, &member->worker))
        pthread_cond_wait(&pool->work_posted, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
}

Pool *pool_create(int worker_count)
{
    Pool *pool = NEW(Pool);
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->work_posted, NULL);
    pthread_cond_init(&pool->work_done, NULL);
    pool->member_count = worker_count;
    pool->members = NEW_ARRAY(Member, worker_count);
    for (int i = 1; i < worker_count; i++) {
        pool->members[i].pool = pool;
        pool->members[i].thread = thread_start("worker", THREAD_WORKER, serve, &pool->members[i]);
    }
    return pool;
}

void pool_destroy(Pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    pool->stopping = true;
    pthread_cond_broadcast(&pool->work_posted);
    pthread_mutex_unlock(&pool->lock);
    for (int i = 1; i < pool->member_count; i++)
        pthread_join(pool->members[i].thread, NULL);
    pool_end_step(pool, true);
    free(pool->members);
    free(pool);
}

void pool_run(Pool *pool, size_t count, Task task, void *context)
{
    ASSERT_THREAD(THREAD_WORKER);
    pthread_mutex_lock(&pool->lock);
    pool->task = task;
    pool->context = context;
    pool->next = 0;
    pool->count = pool->unfinished = count;
    if (count > 1)
        pthread_cond_broadcast(&pool->work_posted);
    take_tasks(pool, pool_own_worker(pool));
    while (pool->unfinished > 0)
        pthread_cond_wait(&pool->work_done, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
}

void pool_run_alone(Pool *pool, size_t count, Task task, void *context)
{
    Worker *worker = pool_own_worker(pool);
    for (size_t index = 0; index < count; index++) {
        task(context, index, worker);
        arena_reset(&worker->scratch);
    }
}

Worker *pool_own_worker(Pool *pool)
{
    return &pool->members[0].worker;
}

void pool_release_soon(Pool *pool)
{
    pool->must_release = true;
}

void pool_end_step(Pool *pool, bool release)
{
    for (int i = 0; i < pool->member_count; i++) {
        Worker *worker = &pool->members[i].worker;
        arena_reset(&worker->step_arena);
        if (release || pool->must_release) {
            arena_deinit(&worker->step_arena);
            arena_deinit(&worker->scratch);
        }
    }
    if (pool->must_release) /* Or it would be of use only to the thread that took it. */
        malloc_trim(0);
    pool->must_release = false;
}
