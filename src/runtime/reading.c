#include "runtime/reading.h"

#include "runtime/barrier.h"
#include "runtime/delivery.h"
#include "runtime/reading_round.h"

/* With this much waiting for the client, a query pauses. */
#define QUEUE_SIZE MIB
/* A view keeps no log to come back to, so its follower cannot pause. It may fall this far behind,
 * on top of the view's own rows. */
#define FOLLOWER_BACKLOG (32 * MIB)

struct Reading {
    Runtime *runtime;
    ReadingRequest request; /* Without a plan for FLUSH. */
    atomic_bool cancelled;

    /* The stepper's. */
    Barrier *barrier;
    Query *upstream;
    Source *source;
    Job *job;
    bool stepping, over;
    size_t backlog_limit;

    pthread_mutex_t lock; /* For the rest. */
    Buffer rows;
    uint64_t row_count;
    ReadingState state; /* What follows the rows. */
    Error error;
    bool client_waits;
};

static void release_work(Reading *reading)
{
    barrier_destroy(reading->barrier);
    job_destroy(reading->job);
    source_destroy(reading->source);
    query_release(reading->upstream);
    reading->barrier = NULL;
    reading->job = NULL;
    reading->source = NULL;
    reading->upstream = NULL;
    reading->over = true;
}

/* Hands over rows, if any, and what follows them. */
static void tell_client(Reading *reading, Yield *yield, ReadingState state, const Error *err)
{
    pthread_mutex_lock(&reading->lock);
    if (yield != NULL) {
        buffer_append_take(&reading->rows, &yield->output);
        reading->row_count += (uint64_t)yield->counters.records_out;
    }
    reading->state = state;
    if (err != NULL)
        reading->error = *err;
    bool wake = reading->client_waits && (reading->row_count > 0 || state != READING_WAITING);
    reading->client_waits = reading->client_waits && !wake;
    pthread_mutex_unlock(&reading->lock);

    if (state != READING_WAITING)
        release_work(reading);
    if (wake)
        callback_run(reading->request.wake);
}

static void fail(Reading *reading, const Error *err)
{
    tell_client(reading, NULL, READING_FAILED, err);
}

static size_t queued_size(Reading *reading)
{
    pthread_mutex_lock(&reading->lock);
    size_t size = reading->rows.length;
    pthread_mutex_unlock(&reading->lock);
    return size;
}

static bool encode_rows(void *context, const Batch *batch, Arena *scratch UNUSED, Buffer *out,
                        uint32_t *failed_row UNUSED, Error *err)
{
    const ReadingRequest *request = context;
    Batch shown = {batch->count, request->plan->column_count, batch->columns};
    return request->encoder.encode(request->encoder.context, &shown, out, err);
}

static bool open_source(Reading *reading, const ScanPlan *scan, Error *err)
{
    OpenTopic *topic = topics_acquire(reading->runtime, scan->relation->topic, err);
    json_t *bounds = topic == NULL ? NULL : source_fix_bounds(topic->topic, &scan->options, err);
    if (bounds == NULL) {
        topics_release(topic);
        return false;
    }
    reading->source = source_create(bounds);
    json_decref(bounds);
    reading->source->options = scan->options;
    source_attach_take(reading->source, topic);
    return source_refresh(reading->source, true, err);
}

static bool start_job(Reading *reading, Error *err)
{
    ReadingRequest *request = &reading->request;
    const PlanNode *scan = plan_source(request->plan);
    const Query *upstream = reading->upstream;
    if (upstream != NULL && !upstream->restored)
        return error_set(err, SQLSTATE_WRONG_STATE, "the rows of view \"%s\" are not available: %s",
                         scan->scan.relation->name,
                         upstream->error != NULL ? upstream->error : "see the server's log");
    if (scan->kind == PLAN_SCAN_TOPIC && !open_source(reading, &scan->scan, err))
        return false;

    JobSetup setup = {
        .flow = {request->plan, .context = request->context, .parameters = request->parameters,
                 .system_rows = request->system_rows,
                 .system_row_count = request->system_row_count},
        .source = reading->source,
        .input = upstream == NULL ? NULL : upstream->result,
        .write = encode_rows,
        .write_context = request,
        .cancelled = &reading->cancelled,
        .output_per_step = QUEUE_SIZE,
    };
    reading->job = job_create(reading->runtime, &setup, err);
    return reading->job != NULL;
}

static bool fail_as_dropped(Error *err)
{
    return error_set(err, SQLSTATE_UNDEFINED_TABLE, "the view has been dropped");
}

static void admit(void *context)
{
    Reading *reading = context;
    Runtime *runtime = reading->runtime;
    const ReadingRequest *request = &reading->request;
    const PlanNode *scan = request->plan == NULL ? NULL : plan_source(request->plan);
    list_push(&runtime->readings, reading);

    if (scan == NULL) {
        reading->barrier = barrier_for_flush(runtime);
    } else if (scan->kind == PLAN_SCAN_TOPIC && request->strict && scan->scan.options.bounded) {
        reading->barrier = barrier_for_topic(runtime, scan->scan.relation->topic->id);
    } else if (scan->kind == PLAN_SCAN_VIEW) {
        Query *query = query_of_view(runtime, scan->scan.relation->id);
        Error err;
        if (query == NULL) {
            fail_as_dropped(&err);
            fail(reading, &err);
            return;
        }
        reading->upstream = query_retain(query);
        reading->barrier = request->strict ? barrier_for_view(query) : NULL;
    }
}

void reading_forget_view(const Query *query)
{
    const Runtime *runtime = query->runtime;
    for (size_t i = 0; i < runtime->readings.count; i++) {
        Error err;
        if (runtime->readings.items[i]->upstream == query) {
            fail_as_dropped(&err);
            fail(runtime->readings.items[i], &err);
        }
    }
}

/* Returns whether the job exists. */
static bool pass_barrier(Reading *reading, int level, Error *err, bool *failed)
{
    BarrierState state =
        reading->barrier == NULL ? BARRIER_PASSED : barrier_advance(reading->barrier, err);
    *failed = state == BARRIER_FAILED;
    if (state != BARRIER_PASSED)
        return false;
    barrier_destroy(reading->barrier);
    reading->barrier = NULL;
    if (reading->request.plan == NULL) {
        tell_client(reading, NULL, READING_DONE, NULL);
        return false;
    }
    if (level > 0 && reading->upstream == NULL) /* Its level has had its turn in this round. */
        runtime_wake_by(reading->runtime, reading->runtime->now_us);
    *failed = !start_job(reading, err);
    return !*failed;
}

static bool follow_view(Reading *reading, size_t queued, Error *err)
{
    reading->job->input_complete = query_has_finished(reading->upstream);
    if (!reading->job->started)
        return true;
    if (queued > reading->backlog_limit) {
        error_set(err, SQLSTATE_OUT_OF_MEMORY, "the client fell too far behind the view's changes");
        return error_hint(err, "fetch rows sooner, or follow a changelog made from the view");
    }
    return !reading->request.strict || view_check_maintained(reading->upstream, err);
}

static bool wants_step(Reading *reading, int level, Error *err, bool *failed)
{
    if (reading->job == NULL && !pass_barrier(reading, level, err, failed))
        return false;
    if (level != (reading->upstream == NULL ? 0 : reading->upstream->level + 1))
        return false;
    size_t queued = queued_size(reading);
    if (reading->job->setup.input != NULL)
        *failed = !follow_view(reading, queued, err);
    else if (queued >= QUEUE_SIZE)
        return false;
    else if (reading->source != NULL)
        *failed = !source_refresh(reading->source, false, err);
    return !*failed && job_has_work(reading->job);
}

Job *reading_prepare(Reading *reading, int level)
{
    Error err;
    bool failed = false;
    reading->stepping = !reading->over && wants_step(reading, level, &err, &failed);
    if (failed)
        fail(reading, &err);
    return reading->stepping ? reading->job : NULL;
}

void reading_take_yield(Reading *reading)
{
    if (!reading->stepping)
        return;
    Job *job = reading->job;
    Yield *yield = &job->yield;
    if (yield->failure != NULL) {
        fail(reading, yield->failure);
        return;
    }
    if (reading->backlog_limit == 0)
        reading->backlog_limit = yield->output.length + FOLLOWER_BACKLOG;
    if (yield->dead_letters.length > 0)
        delivery_send_dead_letters_take(reading->runtime, &yield->dead_letters);
    tell_client(reading, yield, job->finished ? READING_DONE : READING_WAITING, NULL);
}

Reading *reading_start(Runtime *runtime, const ReadingRequest *request)
{
    Reading *reading = NEW(Reading);
    reading->runtime = runtime;
    reading->request = *request;
    reading->client_waits = true;
    pthread_mutex_init(&reading->lock, NULL);
    mailbox_post(runtime->mailbox, admit, reading);
    return reading;
}

Reading *reading_start_flush(Runtime *runtime, Callback wake, Callback closed)
{
    return reading_start(runtime, &(ReadingRequest){.wake = wake, .closed = closed});
}

ReadingState reading_take(Reading *reading, Buffer *rows, uint64_t *count, Error *err)
{
    pthread_mutex_lock(&reading->lock);
    ReadingState state = reading->row_count > 0 ? READING_ROWS : reading->state;
    bool was_paused = reading->rows.length >= QUEUE_SIZE;
    if (state == READING_ROWS) {
        buffer_append_take(rows, &reading->rows);
        *count = reading->row_count;
        reading->row_count = 0;
    } else if (state == READING_FAILED) {
        *err = reading->error;
    }
    reading->client_waits = state == READING_WAITING;
    pthread_mutex_unlock(&reading->lock);
    if (was_paused)
        runtime_poke(reading->runtime);
    return state;
}

static void dismiss(void *context)
{
    Reading *reading = context;
    Runtime *runtime = reading->runtime;
    size_t index = 0;
    while (runtime->readings.items[index] != reading)
        index++;
    list_remove(&runtime->readings, index);

    Callback closed = reading->request.closed;
    release_work(reading);
    buffer_deinit(&reading->rows);
    pthread_mutex_destroy(&reading->lock);
    free(reading);
    callback_run(closed);
}

void reading_close(Reading *reading)
{
    reading->cancelled = true;
    mailbox_post(reading->runtime->mailbox, dismiss, reading);
}
