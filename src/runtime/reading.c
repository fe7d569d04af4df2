#include "runtime/reading.h"

#include "runtime/barrier.h"
#include "runtime/common_cut.h"
#include "runtime/delivery.h"
#include "runtime/job_memory.h"
#include "runtime/reading_round.h"

/* With this much waiting for the client, a query pauses. It is less if there are many readings. */
#define QUEUE_SIZE MIB
#define SMALLEST_QUEUE_SIZE (64 * KIB)
/* A paused reading holds about four times that: steps overshoot, and its client has taken some. */
#define LIMIT_PER_QUEUES 32
/* Only a step that cannot be divided gives so much. */
#define LARGE_RESULT_SIZE (8 * MIB)
/* A view keeps no log to come back to, so its follower cannot pause. It may fall this far behind,
 * on top of the view's own rows; among many readings, less. */
#define FOLLOWER_BACKLOG (32 * MIB)
#define SMALLEST_FOLLOWER_BACKLOG (4 * MIB)

struct Reading {
    Runtime *runtime;
    ReadingRequest request; /* Without a plan for FLUSH. */
    atomic_bool cancelled;

    /* The stepper's. */
    Barrier *barrier;
    InputList inputs;
    int level;
    Job *job;
    bool stepping, has_yielded, over;
    size_t first_output_size;

    pthread_mutex_t lock; /* For the rest. */
    Buffer rows;
    size_t queue_size, taken_size; /* The client holds what it took until it asks again. */
    uint64_t row_count;
    ReadingState state; /* What follows the rows. */
    Error error;
    bool client_waits;
};

static void release_work(Reading *reading)
{
    barrier_destroy(reading->barrier);
    job_destroy(reading->job);
    inputs_deinit(&reading->inputs);
    reading->barrier = NULL;
    reading->job = NULL;
    reading->over = true;
}

/* Hands over rows, if any, and what follows them. */
static void tell_client(Reading *reading, Yield *yield, ReadingState state, const Error *err)
{
    pthread_mutex_lock(&reading->lock);
    if (yield != NULL) {
        buffer_append_take(&reading->rows, &yield->outputs[0]);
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

/* One reading's part of this fraction of the memory limit. */
static size_t share_of_limit(const Runtime *runtime, size_t divisor, size_t least, size_t most)
{
    return MIN(MAX(runtime->config.memory_limit / divisor / runtime->readings.count, least), most);
}

/* Sets how much may wait for the client, and returns how much does. */
static size_t size_queue(Reading *reading, size_t queue_size)
{
    reading->job->setup.output_per_step = queue_size;
    pthread_mutex_lock(&reading->lock);
    reading->queue_size = queue_size;
    size_t size = reading->rows.length;
    pthread_mutex_unlock(&reading->lock);
    return size;
}

bool reading_encode(const ReadingRequest *request, const Batch *batch, Buffer *out, Error *err)
{
    Batch shown = {batch->count, request->plan->column_count, batch->columns};
    return request->encoder.encode(request->encoder.context, &shown, out, err);
}

static bool encode_rows(void *context, const Lane *lane UNUSED, const Batch *batch, Buffer *out,
                        uint32_t *failed_row UNUSED, Error *err)
{
    return reading_encode(context, batch, out, err);
}

static bool refuse_changed_view(Error *err)
{
    return error_set(err, SQLSTATE_UNDEFINED_TABLE, "the view has been dropped or replaced");
}

static bool link_input(Reading *reading, Input *input, Error *err)
{
    Runtime *runtime = reading->runtime;
    if (input->topic_id == 0) {
        Query *query = query_of_view(runtime, input->relation_id);
        input->upstream = query == NULL ? NULL : query_retain(query);
        return query != NULL || refuse_changed_view(err);
    }
    OpenTopic *topic = topics_acquire_id(runtime->topics, input->topic_id, err);
    if (topic == NULL)
        return false;
    input->source = source_create(NULL); /* Its bounds wait for the barrier. */
    source_attach_take(input->source, topic);
    return true;
}

static void admit(void *context)
{
    Reading *reading = context;
    Runtime *runtime = reading->runtime;
    const ReadingRequest *request = &reading->request;
    list_push(&runtime->readings, reading);
    if (request->plan == NULL) {
        reading->barrier = barrier_for_flush(runtime);
        return;
    }
    reading->inputs = inputs_of_plan(request->plan);
    for (size_t i = 0; i < reading->inputs.count; i++) {
        Error err;
        if (!link_input(reading, &reading->inputs.items[i], &err)) {
            fail(reading, &err);
            return;
        }
    }
    if (request->strict && reading->inputs.count > 0)
        reading->barrier = barrier_for_read(runtime, &reading->inputs);
}

void reading_forget_view(const Query *query)
{
    const Runtime *runtime = query->runtime;
    for (size_t i = 0; i < runtime->readings.count; i++) {
        Reading *reading = runtime->readings.items[i];
        for (size_t j = 0; j < reading->inputs.count; j++) {
            const Input *input = &reading->inputs.items[j];
            Error err;
            if (input->upstream == query && (reading->job == NULL || input->view != NULL)) {
                refuse_changed_view(&err);
                fail(reading, &err);
            }
        }
    }
}

static bool fix_bounds(Input *input, Error *err)
{
    OpenTopic *open = input->source->topic;
    if (open->extent_failure != NULL) {
        *err = *open->extent_failure;
        return false;
    }
    json_t *bounds = source_fix_bounds(open->topic, &open->extent, &input->scan->scan.options, err);
    if (bounds == NULL)
        return false;
    Source *bounded = source_create(bounds);
    json_decref(bounds);
    bounded->topic = open;
    bounded->wanted_us = input->source->wanted_us;
    input->source->topic = NULL;
    source_destroy(input->source);
    input->source = bounded;
    return true;
}

static bool check_view(const Input *input, Error *err)
{
    const Query *query = input->upstream;
    INVARIANT(query != NULL);
    if (!query->restored)
        return error_set(err, SQLSTATE_WRONG_STATE, "the rows of \"%s\" are not available: %s",
                         input->scan->scan.relation->name,
                         query->error != NULL ? query->error : "see the server's log");
    return query_has_shape_of(query, input->scan->scan.relation) || refuse_changed_view(err);
}

static bool start_job(Reading *reading, Error *err)
{
    ReadingRequest *request = &reading->request;
    list_each (input, &reading->inputs)
        if (!(input->source != NULL ? fix_bounds(input, err) : check_view(input, err)))
            return false;
    JobSetup setup = {
        .flow = {request->plan, .context = request->context, .bindings = request->bindings},
        .inputs = &reading->inputs,
        .write = encode_rows,
        .write_context = request,
        .cancelled = &reading->cancelled,
        .output_per_step = QUEUE_SIZE,
    };
    reading->job = job_create(reading->runtime, &setup, err);
    return reading->job != NULL;
}

static BarrierState await_barrier(Reading *reading, int level, Error *err)
{
    BarrierState state = barrier_advance(reading->barrier, err);
    if (state != BARRIER_PASSED)
        return state;
    barrier_destroy(reading->barrier);
    reading->barrier = NULL;
    if (level > reading->level) /* Its level has had its turn in this round. */
        runtime_wake_by(reading->runtime, reading->runtime->now_us);
    return state;
}

static bool can_fix_bounds(const Input *input)
{
    const Source *source = input->source;
    return (!source_is_remote(source) ||
            source_learn_bounds(source->topic->topic, &input->scan->scan.options,
                                source->wanted_us)) &&
           !source_awaits_extent(source);
}

static BarrierState await_common_cut(const Reading *reading, Error *err)
{
    const InputList *inputs = &reading->inputs;
    for (size_t i = 0; i < inputs->count; i++)
        if (inputs->items[i].source != NULL && !can_fix_bounds(&inputs->items[i]))
            return BARRIER_WAITING;
    const Query *blocker = NULL;
    Commonality commonality = inputs_commonality(inputs->items, inputs->count, true, &blocker);
    if (commonality != CUT_IS_BLOCKED)
        return commonality == CUT_IS_COMMON ? BARRIER_PASSED : BARRIER_WAITING;
    error_set(err, SQLSTATE_WRONG_STATE,
              "the relations cannot be read at one point in time: query \"%s\" is %s",
              blocker->name, query_state_name(blocker->state));
    error_hint(err, "start that query, or read its view by itself");
    return BARRIER_FAILED;
}

/* Passes once the job exists, and this is its level. */
static BarrierState await_turn(Reading *reading, int level, Error *err)
{
    reading->level = 0;
    for (size_t i = 0; i < reading->inputs.count; i++)
        if (reading->inputs.items[i].upstream != NULL)
            reading->level = MAX(reading->level, reading->inputs.items[i].upstream->level + 1);
    BarrierState state =
        reading->barrier == NULL ? BARRIER_PASSED : await_barrier(reading, level, err);
    if (state != BARRIER_PASSED)
        return state;
    if (reading->request.plan == NULL)
        tell_client(reading, NULL, READING_DONE, NULL);
    if (reading->over || level != reading->level)
        return BARRIER_WAITING;
    if (reading->job != NULL || (state = await_common_cut(reading, err)) != BARRIER_PASSED)
        return state;
    return start_job(reading, err) ? BARRIER_PASSED : BARRIER_FAILED;
}

static bool follow_view(const Reading *reading, const Input *input, size_t queued, Error *err)
{
    if (!reading->job->started)
        return true;
    size_t backlog =
        share_of_limit(reading->runtime, 2, SMALLEST_FOLLOWER_BACKLOG, FOLLOWER_BACKLOG);
    if (queued > reading->first_output_size + backlog) {
        error_set(err, SQLSTATE_OUT_OF_MEMORY, "the client fell too far behind the view's changes");
        return error_hint(err, "fetch rows sooner, or follow a changelog made from the view");
    }
    return !reading->request.strict || view_check_maintained(input->upstream, err);
}

static bool wants_step(Reading *reading, int level, Error *err, bool *failed)
{
    BarrierState turn = await_turn(reading, level, err);
    *failed = turn == BARRIER_FAILED;
    if (turn != BARRIER_PASSED)
        return false;
    size_t queue_size =
        share_of_limit(reading->runtime, LIMIT_PER_QUEUES, SMALLEST_QUEUE_SIZE, QUEUE_SIZE);
    size_t queued = size_queue(reading, queue_size);
    bool follows_view = false;
    *failed = !job_memory_check_held(reading->job, err);
    for (size_t i = 0; i < reading->inputs.count && !*failed; i++) {
        const Input *input = &reading->inputs.items[i];
        follows_view = follows_view || input->view != NULL;
        if (input->source != NULL)
            *failed = !source_refresh(input->source, err);
        else if (input->view != NULL)
            *failed = !follow_view(reading, input, queued, err);
    }
    reading->job->pauses_topics = queued >= queue_size;
    if (!*failed && queued < queue_size)
        *failed = !job_lease(reading->job, err);
    return !*failed && (follows_view || queued < queue_size) && job_has_work(reading->job);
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

/* Rows that wait for a client cannot be taken back, so it is a new large result that gives way. */
static bool check_result_fits(const Runtime *runtime, size_t size, Error *err)
{
    if (size < LARGE_RESULT_SIZE)
        return true;
    size_t waiting = 0, limit = runtime->config.memory_limit;
    list_each (other, &runtime->readings) {
        pthread_mutex_lock(&(*other)->lock);
        size_t held = (*other)->rows.length + (*other)->taken_size;
        pthread_mutex_unlock(&(*other)->lock);
        waiting += held < LARGE_RESULT_SIZE ? 0 : held;
    }
    if (waiting == 0 || waiting + size <= limit - MIN(runtime->state_size, limit - limit / 4))
        return true;
    error_set(err, SQLSTATE_OUT_OF_MEMORY, "the result does not fit in the memory limit of %zu MB",
              limit / MIB);
    error_detail(err, "it needs %zu MB, and clients have yet to fetch %zu MB", size / MIB,
                 waiting / MIB);
    return error_hint(err, "try again, narrow it with WHERE or LIMIT, or raise --memory-limit");
}

void reading_take_yield(Reading *reading)
{
    if (!reading->stepping)
        return;
    Job *job = reading->job;
    Yield *yield = &job->yield;
    if (yield->failure != NULL) {
        if (!error_is(yield->failure, SQLSTATE_PENDING))
            fail(reading, yield->failure);
        return;
    }
    Error err;
    if (!check_result_fits(reading->runtime, yield->output_size, &err)) {
        buffer_deinit(&yield->outputs[0]);
        buffer_deinit(&yield->dead_letters);
        fail(reading, &err);
        return;
    }
    if (!reading->has_yielded)
        reading->first_output_size = yield->output_size;
    reading->has_yielded = true;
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
    reading->queue_size = QUEUE_SIZE;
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
    bool was_paused = reading->rows.length >= reading->queue_size;
    reading->taken_size = reading->rows.length;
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

void reading_hold_compaction(const Reading *reading)
{
    list_each (input, &reading->inputs) {
        const Source *source = input->source;
        if (source == NULL || source->topic == NULL ||
            source->topic->topic->compaction == COMPACT_NOTHING)
            continue;
        if (source->partitions.count == 0)
            open_topic_hold(source->topic, -1, 0);
        for (size_t i = 0; i < source->partitions.count; i++)
            open_topic_hold(source->topic, (int)i, source->partitions.items[i].position);
    }
}
