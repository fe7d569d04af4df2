/* Where a new query starts. That is fixed on the catalog thread, inside the statement that creates
 * it, from what remote stores have told the statement's errand. */
#include "runtime/query.h"

#include <inttypes.h>

static const char *bounds_text(InputList *inputs, bool ok, Arena *arena)
{
    json_t *bounds = ok ? inputs_save(inputs) : NULL;
    char *text = ok ? json_dumps(bounds, JSON_COMPACT) : NULL;
    const char *kept = arena_strdup(arena, text);
    free(text);
    json_decref(bounds);
    inputs_deinit(inputs);
    return kept;
}

/* A remote store is not asked where such a scan starts: the query finds out when it runs. */
static bool starts_unasked(const SourceOptions *options)
{
    return options->start == START_EARLIEST && !options->bounded;
}

/* The extents of local topics are all of one instant. */
static bool fetch_extents(Topic *const *topics, size_t count, Arena *arena, Extent *out, Error *err)
{
    bool ok = true;
    Store *local = NULL;
    for (int frozen = 0; frozen < 2; frozen++) {
        for (size_t i = 0; ok && i < count; i++) {
            Store *store = topics[i] == NULL ? NULL : topics[i]->store;
            if (store == NULL || (store->class->freeze != NULL) != frozen)
                continue;
            if (frozen && local == NULL)
                (local = store)->class->freeze(store);
            ok = store->class->extent(topics[i], arena, &out[i], err);
        }
    }
    if (local != NULL)
        local->class->thaw(local);
    return ok;
}

/* To fix a new scan's bounds, or to check those of one from the catalog, which has no plan. */
static bool needs_remote_extent(const Input *input)
{
    return input->scan == NULL
               ? input->source->unseen.count > 0
               : input->source == NULL && !starts_unasked(&input->scan->scan.options);
}

typedef bool (*ExtentUser)(Input *input, Topic *topic, const Extent *extent, Error *err);

static bool visit_topics(Runtime *runtime, InputList *inputs, ExtentUser use, Arena *arena,
                         Error *err)
{
    OpenTopic **topics = ARENA_ARRAY(arena, OpenTopic *, inputs->count);
    Extent *extents = ARENA_ARRAY(arena, Extent, inputs->count);
    Topic **asked = ARENA_ARRAY(arena, Topic *, inputs->count);
    bool ok = true;
    for (size_t i = 0; ok && i < inputs->count; i++) {
        const Input *input = &inputs->items[i];
        bool is_fixed = input->scan != NULL && input->source != NULL;
        ok = input->topic_id == 0 || is_fixed ||
             (topics[i] = topics_acquire_id(runtime->topics, input->topic_id, err)) != NULL;
        if (topics[i] != NULL &&
            (open_topic_remote(topics[i]) == NULL || needs_remote_extent(input)))
            asked[i] = topics[i]->topic;
    }
    ok = ok && fetch_extents(asked, inputs->count, arena, extents, err);
    for (size_t i = 0; i < inputs->count; i++) {
        ok =
            ok && (topics[i] == NULL || use(&inputs->items[i], topics[i]->topic, &extents[i], err));
        topics_release(topics[i]);
    }
    return ok;
}

static bool fix_input(Input *input, Topic *topic, const Extent *extent, Error *err)
{
    json_t *bounds = source_fix_bounds(topic, extent, &input->scan->scan.options, err);
    input->source = bounds == NULL ? NULL : source_create(bounds);
    json_decref(bounds);
    return input->source != NULL;
}

static void inherit_starts(InputList *inputs, const QueryEntry *replaced)
{
    InputList earlier = inputs_of_entry(replaced);
    list_each (input, inputs) {
        list_each (twin, &earlier) {
            if (input->source == NULL && !input->scan->scan.options.bounded &&
                input_reads_the_same(input, twin)) {
                input->source = twin->source;
                twin->source = NULL;
            }
        }
    }
    inputs_deinit(&earlier);
}

/* Whether the statement that makes the query makes this topic too, so that it is not open yet. */
static bool is_unborn(Runtime *runtime, const Input *input)
{
    const CatalogSnapshot *snapshot = catalog_snapshot(runtime->catalog);
    bool unborn = input->topic_id != 0 && snapshot_topic_by_id(snapshot, input->topic_id) == NULL;
    snapshot_release(snapshot);
    return unborn;
}

static bool refuse_unborn(const Input *input, Error *err)
{
    error_set(err, SQLSTATE_NOT_SUPPORTED,
              "a starting or ending position on \"%s\", which the same statement creates, is not "
              "supported",
              input->scan->scan.relation->name);
    return error_hint(err, "create it before the application");
}

const char *runtime_fix_bounds(Runtime *runtime, const Plan *plan, const QueryEntry *replaced,
                               Arena *arena, Error *err)
{
    InputList inputs = inputs_of_plan(plan);
    if (replaced != NULL)
        inherit_starts(&inputs, replaced);
    bool ok = true;
    list_each (input, &inputs)
        if (ok && is_unborn(runtime, input))
            ok = starts_unasked(&input->scan->scan.options)
                     ? fix_input(input, NULL, &(Extent){0}, err)
                     : refuse_unborn(input, err);
    ok = ok && visit_topics(runtime, &inputs, fix_input, arena, err);
    return bounds_text(&inputs, ok, arena);
}

static bool await_input(Runtime *runtime, const Input *input, int64_t since_us,
                        const atomic_bool *cancelled, Error *err)
{
    OpenTopic *open = topics_acquire_id(runtime->topics, input->topic_id, err);
    bool ok = open != NULL;
    while (ok && open_topic_remote(open) != NULL &&
           !source_learn_bounds(open->topic, &input->scan->scan.options, since_us)) {
        ok = !*cancelled || error_set(err, SQLSTATE_CANCELED, "the statement was cancelled");
        clock_sleep_us(US_PER_MS);
    }
    topics_release(open);
    return ok;
}

bool runtime_await_bounds(Runtime *runtime, const Plan *plan, const atomic_bool *cancelled,
                          Error *err)
{
    int64_t since_us = clock_steady_us();
    InputList inputs = inputs_of_plan(plan);
    bool ok = true;
    list_each (input, &inputs)
        if (ok && input->topic_id != 0 && needs_remote_extent(input))
            ok = is_unborn(runtime, input) ? refuse_unborn(input, err)
                                           : await_input(runtime, input, since_us, cancelled, err);
    inputs_deinit(&inputs);
    return ok;
}

static bool check_start_is_kept(Input *input, Topic *topic, const Extent *extent, Error *err)
{
    const SourcePartitionList *saved = &input->source->unseen;
    for (size_t i = 0; i < saved->count; i++)
        for (int j = 0; j < extent->count; j++)
            if (strcmp(saved->items[i].name, extent->partitions[j].name) == 0 &&
                saved->items[i].position < extent->partitions[j].start)
                return error_set(err, SQLSTATE_WRONG_STATE,
                                 "topic \"%s\" no longer holds its records from offset %" PRId64,
                                 topic->name, saved->items[i].position);
    return true;
}

bool runtime_check_replayable(Runtime *runtime, const QueryEntry *query, Arena *arena, Error *err)
{
    InputList inputs = inputs_of_entry(query);
    bool ok = visit_topics(runtime, &inputs, check_start_is_kept, arena, err);
    inputs_deinit(&inputs);
    return ok;
}

typedef struct Inquiry {
    Runtime *runtime;
    const char *id;
    bool settled;
    json_t *inputs;
} Inquiry;

static void inquire(void *context)
{
    Inquiry *inquiry = context;
    for (size_t i = 0; i < inquiry->runtime->queries.count; i++) {
        const Query *query = inquiry->runtime->queries.items[i];
        if (strcmp(query->id, inquiry->id) != 0)
            continue;
        inquiry->settled = query->delivered_progress == query->progress;
        inquiry->inputs = inquiry->settled ? inputs_save(&query->inputs) : NULL;
        return;
    }
    inquiry->settled = true;
}

const char *runtime_resume_bounds(Runtime *runtime, const Plan *plan, const QueryEntry *terminated,
                                  Arena *arena, Error *err)
{
    Inquiry inquiry = {runtime, terminated->id};
    int64_t deadline_us = clock_steady_us() + 10 * US_PER_SECOND;
    for (mailbox_call(runtime->mailbox, inquire, &inquiry); !inquiry.settled;
         mailbox_call(runtime->mailbox, inquire, &inquiry)) {
        if (clock_steady_us() > deadline_us) {
            error_set(err, SQLSTATE_WRONG_STATE, "query \"%s\" has yet to deliver its last output",
                      terminated->name);
            return NULL;
        }
        clock_sleep_us(US_PER_MS);
    }

    InputList ended = inputs_load(inquiry.inputs);
    InputList inputs = inputs_of_plan(plan);
    json_decref(inquiry.inputs);
    bool ok = true;
    list_each (input, &inputs) {
        for (size_t i = 0; input->source == NULL && i < ended.count; i++) {
            if (input->topic_id != 0 && ended.items[i].topic_id == input->topic_id) {
                input->source = ended.items[i].source;
                ended.items[i].source = NULL;
            }
        }
        for (size_t i = 0; input->source != NULL && i < input->source->unseen.count; i++)
            input->source->unseen.items[i].limit = INT64_MAX;
        ok = ok &&
             ((input->source != NULL && !input->scan->scan.options.bounded) ||
              error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                        "cannot resume \"%s\" from query \"%s\": both must follow the same topic",
                        input->scan->scan.relation->name, terminated->name));
    }
    inputs_deinit(&ended);
    return bounds_text(&inputs, ok, arena);
}
