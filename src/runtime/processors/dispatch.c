#include "runtime/processors/dispatch.h"

#include "base/clock.h"
#include "formats/framing.h"
#include "sql/process/plan.h"
#include "types/excerpt.h"
#include "types/json_syntax.h"

/* Long enough to pay for its hand-over, and short enough to spread a queue over new processes. */
#define PORTION_US (20 * US_PER_MS)
#define PACE_MEMORY 0.9
#define SHORTEST_SAVE_REST_US (100 * US_PER_MS)
#define SAVE_REST_FACTOR 9

#define SAVE_LINE "{\"" CONTROL_FIELD "\":\"save\"}\n"
#define RESTORE_START "{\"" CONTROL_FIELD "\":\"restore\",\"state\":"

static void keep_state(Dispatcher *self, Slice state)
{
    self->restore.length = 0;
    buffer_append_text(&self->restore, RESTORE_START);
    buffer_append_slice(&self->restore, state);
    buffer_append_text(&self->restore, "}\n");
}

void dispatcher_init(Dispatcher *self, const ProcessorOptions *options, size_t memory_limit,
                     Slice state)
{
    *self = (Dispatcher){*options, memory_limit, .backlog.needs_state = options->stateful,
                         .save_rest_us = SHORTEST_SAVE_REST_US};
    if (state.length > 0)
        keep_state(self, state);
}

void dispatcher_deinit(Dispatcher *self)
{
    backlog_deinit(&self->backlog);
    list_deinit(&self->unsaved);
    buffer_deinit(&self->restore);
}

double dispatcher_row_us(const Dispatcher *self)
{
    return self->recent_rows == 0 ? 0 : self->recent_us / self->recent_rows;
}

void dispatcher_greet(Dispatcher *self, Instance *instance)
{
    self->save_due_us = 0; /* So that a program which never lives long still gets on. */
    if (self->restore.length > 0)
        instance_send(instance, (Request){REQUEST_RESTORE, buffer_slice(&self->restore),
                                          .sent_us = self->now_us});
}

/* Output waits for a save where a parcel closes. The others only shorten a replay. */
static void consider_saving(Dispatcher *self, Instance *instance, const Portion *sent)
{
    bool closes = sent->parcel->closes && portion_ends_parcel(sent);
    if (self->now_us < self->save_due_us &&
        !(closes && (self->backlog.waiting_rows == 0 || self->now_us >= self->closing_save_due_us)))
        return;
    self->save_due_us = self->now_us + self->save_rest_us;
    if (closes)
        self->closing_save_due_us = self->save_due_us;
    instance_send(instance,
                  (Request){REQUEST_SAVE, slice_of(SAVE_LINE),
                            .closed = closes ? sent->parcel : NULL, .sent_us = self->now_us});
}

static bool has_room(const Instance *instance, int depth)
{
    for (int i = 0; i < instance->request_count; i++) {
        const Portion *portion = instance->requests[i].portion;
        if (portion != NULL && (portion->alone || !instance->warm || --depth == 0))
            return false;
    }
    return true;
}

static uint32_t portion_rows(const Dispatcher *self)
{
    double row_us = dispatcher_row_us(self);
    return row_us == 0 ? 1 : (uint32_t)MAX(MIN(PORTION_US / row_us, BATCH_ROWS), 1);
}

void dispatcher_feed(Dispatcher *self, Instance *instance, int depth)
{
    while (has_room(instance, depth)) {
        Portion *portion = backlog_peek(&self->backlog, portion_rows(self));
        if (portion == NULL || (portion->alone && instance->request_count > 0))
            return;
        backlog_pop(&self->backlog);
        if (portion->failure != NULL) /* It only keeps its place among a stateful program's. */
            list_push(&self->unsaved, portion);
        else
            instance_send(instance, (Request){REQUEST_ROWS, portion->lines, portion,
                                              .sent_us = self->now_us});
        if (self->options.stateful)
            consider_saving(self, instance, portion);
    }
}

static void settle(Dispatcher *self, const Portion *portion)
{
    *(portion->failure != NULL ? &self->load.dropped : &self->load.acknowledged) += portion->count;
    size_t ready = self->backlog.ready;
    backlog_settle(&self->backlog, portion);
    if (self->backlog.ready > ready)
        self->held_size = 0;
}

static void measure(Dispatcher *self, const Instance *instance, const Request *request)
{
    int64_t count = request->portion->count;
    int64_t busy_us = MAX(self->now_us - instance->busy_since_us, 1);
    self->load.queue_us +=
        count * MAX(request->sent_us - request->portion->parcel->submitted_us, 0);
    self->load.round_trip_us += count * (self->now_us - request->sent_us);
    self->load.processing_us += busy_us;
    if (!instance->warm && self->recent_rows > 0)
        return;
    double memory = self->pace_is_rough ? 0 : PACE_MEMORY;
    self->recent_us = memory * self->recent_us + (double)busy_us;
    self->recent_rows = memory * self->recent_rows + (double)count;
    self->pace_is_rough = !instance->warm;
}

static void finish_rows(Dispatcher *self, Instance *instance)
{
    Portion *portion = instance->requests[0].portion;
    measure(self, instance, &instance->requests[0]);
    instance->proven |= !self->options.stateful;
    if (self->options.stateful)
        list_push(&self->unsaved, portion);
    else
        settle(self, portion);
}

static void finish_save(Dispatcher *self, Instance *instance, Slice state)
{
    keep_state(self, state);
    if (instance->requests[0].closed != NULL)
        buffer_append_slice(&instance->requests[0].closed->state, state);
    list_each (portion, &self->unsaved)
        settle(self, *portion);
    self->unsaved.count = 0;
    self->save_rest_us =
        MAX(SAVE_REST_FACTOR * (self->now_us - instance->busy_since_us), SHORTEST_SAVE_REST_US);
    instance->proven = true;
}

/* An answer to the wrong row cannot be told from a right one, so trying again is no cure. */
static Verdict refuse_surplus(Slice line, Error *err)
{
    error_set(err, SQLSTATE_PROTOCOL_VIOLATION, "the program wrote more lines than it has read: %s",
              excerpt_of(line).text);
    error_hint(err, "answer each line with one line, and write anything else to standard error");
    return VERDICT_FATAL;
}

static Verdict refuse_garbled(Slice line, const char *expected, Error *err)
{
    error_set(err, SQLSTATE_PROTOCOL_VIOLATION, "the program wrote a line that is not %s: \"%s\"",
              expected, excerpt_of(line).text);
    return VERDICT_RESTART;
}

static Verdict take_answer(Dispatcher *self, Instance *instance, Slice line, Error *err)
{
    line = without_byte_order_mark(line);
    const Request *request = instance->requests;
    Portion *portion = instance->request_count > 0 ? request->portion : NULL;
    Token value;
    if (portion != NULL && !portion_add_answer(portion, line))
        return refuse_garbled(line, "a JSON object, an array of objects or null", err);
    if (portion == NULL && !json_parse(line, &value, err))
        return refuse_garbled(line, "JSON", err);
    if (instance->request_count == 0)
        return refuse_surplus(line, err);
    self->held_size += portion != NULL ? line.length : 0;
    if (portion != NULL && portion->answered < portion->count)
        return VERDICT_GOOD;
    if (request->written < request->text.length)
        return refuse_surplus(line, err);
    if (portion != NULL)
        finish_rows(self, instance);
    else if (request->kind == REQUEST_SAVE)
        finish_save(self, instance, token_text(&value));
    instance_finish_request(instance, self->now_us);
    return VERDICT_GOOD;
}

Verdict dispatcher_take_answers(Dispatcher *self, Instance *instance, Error *err)
{
    for (Slice line; instance_next_line(instance, &line); instance->heard_us = self->now_us) {
        Verdict verdict = take_answer(self, instance, line, err);
        if (verdict != VERDICT_GOOD)
            return verdict;
    }
    if (self->held_size > self->memory_limit) {
        error_set(err, SQLSTATE_OUT_OF_MEMORY,
                  "the processor's answers do not fit in the memory limit of %zu MB",
                  self->memory_limit / MIB);
        error_hint(err, "write its input in smaller transactions, or raise --memory-limit");
        return VERDICT_FATAL;
    }
    if (instance_pending_size(instance) <= LONGEST_ANSWER)
        return VERDICT_GOOD;
    error_set(err, SQLSTATE_LIMIT_EXCEEDED, "the program wrote a line of more than %zu MB",
              LONGEST_ANSWER / MIB);
    return VERDICT_RESTART;
}

/* Adds to `again` what is left of the portion that the process was working on. */
static void recall_oldest(Dispatcher *self, Instance *instance, const char *cause, bool is_suspect,
                          Portions *again)
{
    Portion *portion = instance->requests[0].portion;
    if (portion->answered > 0) {
        Portion *answered = portion;
        portion = portion_split(answered);
        finish_rows(self, instance);
    }
    if (is_suspect && portion->alone && ++portion->strikes > self->options.max_retries)
        portion->failure = memory_strdup(cause);
    if (portion->failure != NULL && !self->options.stateful) {
        settle(self, portion);
        return;
    }
    const Portion *end = portion->next;
    if (is_suspect)
        portion_scatter(portion);
    for (; portion != end; portion = portion->next)
        list_push(again, portion);
}

bool dispatcher_recall(Dispatcher *self, Instance *instance, const char *cause)
{
    bool is_suspect = instance->request_count > 0 && instance->requests[0].kind == REQUEST_ROWS &&
                      instance_has_begun(instance);
    Portions again = {0};
    for (int i = 0; i < instance->request_count; i++) {
        if (instance->requests[i].kind != REQUEST_ROWS)
            continue;
        if (i == 0)
            recall_oldest(self, instance, cause, is_suspect, &again);
        else
            list_push(&again, instance->requests[i].portion);
    }
    backlog_put_back(&self->backlog, &again);
    backlog_put_back(&self->backlog, &self->unsaved);
    self->unsaved.count = 0;
    list_deinit(&again);
    return is_suspect;
}
