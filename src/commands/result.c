#include "commands/result.h"

#include "commands/session_state.h"
#include "commands/staleness.h"
#include "commands/tables.h"
#include "runtime/point_read.h"

struct Result {
    Execution *execution;
    Mailbox *loop;
    ReadingRequest request;
    Arena arena;
    Scans scans;
    List(Overlay *) overlays;
    Reading *reading; /* NULL while the rows of schema sys are being made, or if it is answered. */
    bool answered;    /* At once, with these rows. */
    Buffer rows;
    uint64_t row_count;
    atomic_bool wake_posted;
};

static void deliver_wake(void *context)
{
    Result *result = context;
    result->wake_posted = false;
    session_wake(result->execution->session);
}

static void on_wake(void *context)
{
    Result *result = context;
    if (!atomic_exchange(&result->wake_posted, true))
        mailbox_post(result->loop, deliver_wake, result);
}

/* Once the reading has ended, so that the transaction's next write need not copy them. */
static void release_overlays(Result *result)
{
    while (result->overlays.count > 0)
        overlay_release(result->overlays.items[--result->overlays.count]);
}

static void destroy(void *context)
{
    Result *result = context;
    Session *session = result->execution->session;
    release_overlays(result);
    buffer_deinit(&result->rows);
    arena_deinit(&result->arena);
    execution_release(result->execution);
    session_end_work(session);
    free(result);
}

/* Going through the mailbox puts the end after any wake that is still in it. */
static void on_closed(void *context)
{
    Result *result = context;
    if (thread_role() == THREAD_LOOP && !result->wake_posted)
        destroy(result);
    else
        mailbox_post(result->loop, destroy, result);
}

static Result *create(Execution *execution)
{
    Result *result = NEW(Result);
    result->execution = execution;
    result->loop = execution->session->services->loop;
    result->request.wake = (Callback){on_wake, result};
    result->request.closed = (Callback){on_closed, result};
    execution->references++;
    session_begin_work(execution->session);
    return result;
}

static Progress start(Result *result, Error *err)
{
    Progress progress =
        tables_read_scanned(result->execution, &result->scans, &result->request.bindings, err);
    if (progress != PROGRESS_DONE)
        return progress;
    Runtime *runtime = result->execution->session->services->runtime;
    result->answered = point_read_try(runtime, &result->request, &result->rows, &result->row_count);
    if (!result->answered)
        result->reading = reading_start(runtime, &result->request);
    return PROGRESS_DONE;
}

/* Lets a snapshot see what its transaction has written to tables. */
static void add_lenses(Result *result, const ResultRequest *given)
{
    Writes *writes = result->execution->session->transaction.pending;
    List(ViewLens) lenses = {0};
    for (size_t i = 0; i < result->scans.count; i++) {
        const Relation *table = result->scans.items[i]->relation;
        if (table->kind != RELATION_TABLE)
            continue;
        Overlay *overlay = writes_overlay(writes, table->id);
        ViewLens lens = {table->id, overlay == NULL ? NULL : &overlay->rows, given->only_keys,
                         given->only_key_count};
        list_push_in(&result->arena, &result->overlays, overlay);
        list_push_in(&result->arena, &lenses, lens);
    }
    result->request.bindings.lenses = lenses.items;
    result->request.bindings.lens_count = lenses.count;
}

Result *result_open_requested(Execution *execution, const ResultRequest *given)
{
    Session *session = execution->session;
    const Analysis *analysis = execution->analysis;
    const Plan *plan = given->plan;
    Result *result = create(execution);
    result->scans = plan == analysis->plan ? analysis->scans : plan_scans(plan, &result->arena);
    ReadingRequest *request = &result->request;
    request->plan = plan;
    request->bindings.parameters = execution->parameters;
    request->context = execution_function_context(execution);
    request->strict =
        given->strict || settings_is(&session->settings, SETTING_READ_CONSISTENCY, "strict");
    request->encoder = given->encoder;
    if (!plan->continuous)
        add_lenses(result, given);
    staleness_warn(session, &result->scans, request->strict && !plan->continuous);
    Error repeated_by_next;
    start(result, &repeated_by_next);
    return result;
}

Result *result_open(Execution *execution, RowEncoder encoder)
{
    return result_open_requested(execution, &(ResultRequest){execution->analysis->plan, encoder});
}

Progress result_collect(Execution *execution, const ResultRequest *request, const Relation *written,
                        Buffer *rows, uint64_t *count, Error *err)
{
    if (execution->result == NULL)
        execution->result = result_open_requested(execution, request);
    Progress progress;
    do {
        Buffer taken = {0};
        Output out = {.bytes = &taken};
        progress = result_next(execution->result, &out, err);
        buffer_append_take(rows, &taken);
        buffer_deinit(&taken);
        *count += out.count;
        if (!transaction_has_room(execution->session, written, rows->length, err))
            return PROGRESS_FAILED;
    } while (progress == PROGRESS_ROWS);
    if (progress == PROGRESS_DONE)
        execution_close_result(execution);
    return progress;
}

Result *result_open_flush(Execution *execution)
{
    Result *result = create(execution);
    result->reading = reading_start_flush(execution->session->services->runtime,
                                          result->request.wake, result->request.closed);
    return result;
}

static Progress take_answer(Result *result, Output *out)
{
    if (result->row_count == 0)
        return PROGRESS_DONE;
    buffer_append_take(out->bytes, &result->rows);
    out->count = result->row_count;
    result->row_count = 0;
    return PROGRESS_ROWS;
}

Progress result_next(Result *result, Output *out, Error *err)
{
    static const Progress progress_in[] = {
        [READING_WAITING] = PROGRESS_WAITING,
        [READING_ROWS] = PROGRESS_ROWS,
        [READING_DONE] = PROGRESS_DONE,
        [READING_FAILED] = PROGRESS_FAILED,
    };
    bool started = result->reading != NULL || result->answered;
    Progress progress = started ? PROGRESS_DONE : start(result, err);
    if (progress != PROGRESS_DONE)
        return progress;
    progress = result->answered
                   ? take_answer(result, out)
                   : progress_in[reading_take(result->reading, out->bytes, &out->count, err)];
    if (progress == PROGRESS_DONE)
        release_overlays(result);
    return progress;
}

void result_close(Result *result)
{
    if (result == NULL)
        return;
    if (result->reading != NULL)
        reading_close(result->reading);
    else
        destroy(result);
}
