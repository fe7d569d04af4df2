#include "runtime/processors/supervisor.h"

#include "runtime/processors/program.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/wait.h>

#define MOST_FUTILE_STARTS 5
#define RESTART_PAUSE_US (10 * US_PER_MS) /* Doubled for each futile start. */
#define STARVED_PAUSE_US US_PER_SECOND
/* A process that has been idle for this long has shown that the program can start. */
#define PROVEN_IDLE_US (10 * US_PER_SECOND)
/* For one to end by itself, once its input has. */
#define GRACE_US US_PER_SECOND
/* In the whole server. Past this no pool grows, though each may have its first. */
#define MOST_PROCESSES 512
/* The second is there when the first has been answered. */
#define PORTIONS_PER_INSTANCE 2

void supervisor_init(Supervisor *self, Runtime *runtime, const char *name,
                     const ProcessorOptions *options, const char *query_id, Slice state)
{
    *self = (Supervisor){runtime, .remarks = {runtime->catalog, name}};
    snprintf(self->remarks.query_id, sizeof self->remarks.query_id, "%s", query_id ?: "");
    dispatcher_init(&self->dispatcher, options, runtime->config.memory_limit, state);
    scaler_init(&self->scaler, options);
}

static void give_up(Supervisor *self, const Error *err)
{
    if (self->has_failed)
        return;
    self->has_failed = true;
    self->fault = *err;
    error_prefix(&self->fault, "processor \"%s\"", self->remarks.processor);
    /* A query that restarted would only seem to recover, until the next pool gave up. */
    if (error_is_transient(err))
        memcpy(self->fault.sqlstate, SQLSTATE_WRONG_STATE, sizeof self->fault.sqlstate);
}

static void start_instance(Supervisor *self)
{
    const char *program = self->dispatcher.options.program;
    Error err;
    Child child;
    char *path = program_find(self->runtime, program, &err);
    if (path != NULL &&
        child_start(&child, path, self->runtime->config.processors_dir, program, &err)) {
        Instance *instance = NEW(Instance);
        self->dispatcher.now_us = clock_steady_us();
        *instance = (Instance){child, .heard_us = self->dispatcher.now_us};
        list_push(&self->instances, instance);
        self->runtime->process_count++;
        dispatcher_greet(&self->dispatcher, instance);
    } else if (path != NULL && error_is_transient(&err)) {
        remarks_add(&self->remarks, slice_of(err.message), true);
        self->next_start_us = self->dispatcher.now_us + STARVED_PAUSE_US;
    } else {
        give_up(self, &err);
    }
    free(path);
}

static void remove_instance(Supervisor *self, size_t index)
{
    instance_destroy(self->instances.items[index]);
    list_remove(&self->instances, index);
    self->runtime->process_count--;
}

static void describe_exit(int status, Error *err)
{
    if (WIFSIGNALED(status))
        error_set(err, SQLSTATE_PROTOCOL_VIOLATION, "the program was ended by signal %d",
                  WTERMSIG(status));
    else
        error_set(err, SQLSTATE_PROTOCOL_VIOLATION, "the program exited with status %d",
                  WEXITSTATUS(status));
}

/* `cause` is NULL if its output has ended. */
static void end_instance(Supervisor *self, size_t index, const Error *cause)
{
    Instance *instance = self->instances.items[index];
    int64_t now_us = self->dispatcher.now_us;
    int status = instance_end(instance, &self->remarks);
    if (instance->kill_at_us != 0) {
        remove_instance(self, index);
        return;
    }
    Error err;
    if (cause != NULL)
        err = *cause;
    else
        describe_exit(status, &err);
    remarks_add(&self->remarks, slice_of(err.message), true);
    if (instance->last_words.length > 0) {
        Error bare = err;
        error_set(&err, bare.sqlstate, "%s; its standard error ends: %s", bare.message,
                  buffer_text(&instance->last_words));
    }
    bool was_resting = instance->request_count == 0 && now_us - instance->heard_us > PROVEN_IDLE_US;
    bool is_excused = dispatcher_recall(&self->dispatcher, instance, err.message) ||
                      instance->proven || was_resting;
    remove_instance(self, index);
    self->futile_count = is_excused ? 0 : MIN(self->futile_count + 1, MOST_FUTILE_STARTS);
    self->next_start_us = now_us + (RESTART_PAUSE_US << self->futile_count);
    if (self->futile_count == MOST_FUTILE_STARTS) {
        error_prefix(&err, "%d processes in a row have failed", MOST_FUTILE_STARTS);
        give_up(self, &err);
    }
}

static int64_t deadline_of(const Supervisor *self, const Instance *instance)
{
    if (instance->kill_at_us != 0)
        return instance->kill_at_us;
    return instance->request_count == 0 ? INT64_MAX
                                        : instance->heard_us + self->dispatcher.options.timeout_us;
}

static void end_if_overdue(Supervisor *self, size_t index)
{
    static const char *const requests[] = {[REQUEST_ROWS] = "a record",
                                           [REQUEST_SAVE] = "\"save\"",
                                           [REQUEST_RESTORE] = "\"restore\""};
    const Instance *instance = self->instances.items[index];
    if (self->dispatcher.now_us < deadline_of(self, instance))
        return;
    Error err;
    error_set(&err, SQLSTATE_PROTOCOL_VIOLATION,
              "the program did not answer %s with a flushed line within %" PRId64 " ms",
              requests[instance->requests[0].kind],
              self->dispatcher.options.timeout_us / US_PER_MS);
    end_instance(self, index, &err);
}

static void dismiss(Supervisor *self, Instance *instance)
{
    if (instance->kill_at_us != 0)
        return;
    instance->kill_at_us = self->dispatcher.now_us + (instance->request_count > 0 ? 0 : GRACE_US);
    instance->request_count = 0;
    descriptor_close(&instance->child.input);
}

static int count_serving(const Supervisor *self)
{
    int count = 0;
    list_each (instance, &self->instances)
        count += (*instance)->kill_at_us == 0;
    return count;
}

static int wanted_size(const Supervisor *self)
{
    const Dispatcher *dispatcher = &self->dispatcher;
    return scaler_size(&self->scaler, dispatcher->now_us, dispatcher->backlog.unsettled_rows > 0);
}

static bool may_grow(const Supervisor *self)
{
    int count = count_serving(self);
    return !self->has_failed && count < wanted_size(self) &&
           (int)self->instances.count < self->dispatcher.options.max_instances &&
           (count == 0 || self->runtime->process_count < MOST_PROCESSES);
}

/* The oldest processes stay. Those beyond the wanted size get no more work, and leave when idle. */
static void deal_work(Supervisor *self)
{
    int size = wanted_size(self);
    for (int depth = 1; depth <= PORTIONS_PER_INSTANCE; depth++) {
        int place = 0;
        list_each (listed, &self->instances) {
            Instance *instance = *listed;
            if (instance->kill_at_us == 0 && place++ < size)
                dispatcher_feed(&self->dispatcher, instance, depth);
            else if (instance->request_count == 0)
                dismiss(self, instance);
        }
    }
}

/* Returns when it is next due. */
static int64_t tend_scaler(Supervisor *self)
{
    const Dispatcher *dispatcher = &self->dispatcher;
    ScalerSample sample = {dispatcher->load.acknowledged + dispatcher->load.dropped,
                           dispatcher->backlog.unsettled_rows, dispatcher_row_us(dispatcher)};
    if (dispatcher->now_us >= self->next_tick_us) {
        scaler_tick(&self->scaler, dispatcher->now_us, sample);
        self->next_tick_us = dispatcher->now_us + SCALER_TICK_US;
    }
    bool rests = sample.queued_rows == 0 && self->scaler.needed == 0 &&
                 (int)self->instances.count == dispatcher->options.min_instances;
    return rests ? INT64_MAX : self->next_tick_us;
}

static int64_t earliest_deadline(const Supervisor *self, int64_t deadline_us)
{
    list_each (instance, &self->instances)
        deadline_us = MIN(deadline_us, deadline_of(self, *instance));
    return deadline_us;
}

static int64_t dismiss_all(Supervisor *self)
{
    list_each (instance, &self->instances)
        dismiss(self, *instance);
    return earliest_deadline(self, INT64_MAX);
}

int64_t supervisor_act(Supervisor *self)
{
    self->dispatcher.now_us = clock_steady_us();
    int64_t due_us = tend_scaler(self);
    /* One at a time, so that the others are served in between. */
    if (may_grow(self) && self->dispatcher.now_us >= self->next_start_us)
        start_instance(self);
    if (self->has_failed)
        due_us = dismiss_all(self);
    else
        deal_work(self);
    if (may_grow(self))
        due_us = MIN(due_us, self->next_start_us);
    int64_t remarks_due_us = remarks_tend(&self->remarks, self->dispatcher.now_us);
    return earliest_deadline(self, MIN(due_us, remarks_due_us));
}

static void serve(Supervisor *self, size_t index, const struct pollfd *streams)
{
    Instance *instance = self->instances.items[index];
    if (streams[INSTANCE_ERRORS].revents != 0)
        instance_read_errors(instance, &self->remarks);
    if (streams[INSTANCE_INPUT].revents != 0)
        instance_write(instance);
    if (streams[INSTANCE_OUTPUT].revents != 0 && !instance_read(instance)) {
        end_instance(self, index, NULL);
        return;
    }
    Error err;
    Verdict verdict = VERDICT_GOOD;
    if (instance->kill_at_us != 0)
        instance->taken = instance->searched = instance->output.length;
    else if (streams[INSTANCE_OUTPUT].revents != 0)
        verdict = dispatcher_take_answers(&self->dispatcher, instance, &err);
    if (verdict == VERDICT_FATAL)
        give_up(self, &err);
    else if (verdict == VERDICT_RESTART)
        end_instance(self, index, &err);
    else
        end_if_overdue(self, index);
}

bool supervisor_wait(Supervisor *self, int doorbell, int64_t deadline_us)
{
    self->watched.count = 0;
    list_push(&self->watched, ((struct pollfd){doorbell, POLLIN}));
    list_each (instance, &self->instances) {
        struct pollfd streams[INSTANCE_STREAM_COUNT];
        instance_watch(*instance, streams);
        for (int i = 0; i < INSTANCE_STREAM_COUNT; i++)
            list_push(&self->watched, streams[i]);
    }
    int64_t wait_us = MAX(MIN(deadline_us - clock_steady_us(), US_PER_HOUR), 0);
    poll(self->watched.items, self->watched.count, (int)howmany(wait_us, US_PER_MS));
    self->dispatcher.now_us = clock_steady_us();
    for (size_t i = self->instances.count; i-- > 0;)
        serve(self, i, &self->watched.items[1 + i * INSTANCE_STREAM_COUNT]);
    return self->watched.items[0].revents != 0;
}

OperatorLoad supervisor_load(const Supervisor *self)
{
    OperatorLoad load = self->dispatcher.load;
    load.queue_length = self->dispatcher.backlog.waiting_rows;
    load.instances = count_serving(self);
    load.needed_instances = self->scaler.needed;
    return load;
}

void supervisor_deinit(Supervisor *self)
{
    self->dispatcher.now_us = clock_steady_us();
    while (self->instances.count > 0)
        supervisor_wait(self, -1, dismiss_all(self));
    remarks_deinit(&self->remarks);
    scaler_deinit(&self->scaler);
    dispatcher_deinit(&self->dispatcher);
    list_deinit(&self->instances);
    list_deinit(&self->watched);
}
