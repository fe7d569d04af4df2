#include "runtime/barrier.h"

#include "runtime/commit.h"
#include "runtime/common_cut.h"
#include "runtime/delivery.h"
#include "runtime/processors/processing.h"

/* How long FLUSH bears with a query that keeps failing to reach its store. */
#define FLUSH_PATIENCE_US (10 * US_PER_SECOND)

typedef enum Leg {
    LEG_FIX,
    LEG_READ,
    LEG_DELIVER,
    LEG_DONE,
} Leg;

typedef struct Goals {
    const int64_t *positions;
    size_t count;
} Goals;

typedef struct Waypoint {
    Query *query;
    List(size_t) feeders; /* Earlier waypoints. */
    Leg leg;
    bool was_active;
    bool feeds_view;  /* A view that is being read depends on it. */
    int64_t asked_us; /* When new extents of its topics were wanted; 0 until then. */
    Goals *goals;     /* For each input. */
    ProcessingMark processed;
    int64_t definition;
    uint64_t progress; /* When the goals were fixed; then, what must be delivered. */
} Waypoint;

struct Barrier {
    Runtime *runtime;
    bool flushes;
    bool is_gate;         /* It waits even for a query that has been halted, and never fails. */
    const Query *blocker; /* Such a query, if it is waiting for one. */
    int64_t started_us;
    Arena arena;
    List(Waypoint) waypoints;
};

static Barrier *barrier_create(Runtime *runtime, bool flushes)
{
    Barrier *barrier = NEW(Barrier);
    *barrier = (Barrier){runtime, flushes, .started_us = clock_steady_us()};
    return barrier;
}

void barrier_destroy(Barrier *barrier)
{
    if (barrier == NULL)
        return;
    for (size_t i = 0; i < barrier->waypoints.count; i++)
        query_release(barrier->waypoints.items[i].query);
    arena_deinit(&barrier->arena);
    free(barrier);
}

static bool writes(const Barrier *barrier, const Query *query, int64_t topic_id)
{
    const Outbox *outbox = outboxes_find_sink(&query->outboxes, topic_id);
    return outbox != NULL && (outbox->is_local || barrier->flushes);
}

static bool feeds(const Barrier *barrier, const Query *feeder, const Query *query)
{
    for (size_t i = 0; query->state != QUERY_TERMINATED && i < query->inputs.count; i++)
        if (query->inputs.items[i].upstream == feeder ||
            writes(barrier, feeder, query->inputs.items[i].topic_id))
            return true;
    return false;
}

static size_t push_waypoint(Barrier *barrier, Waypoint waypoint)
{
    query_retain(waypoint.query);
    list_push_in(&barrier->arena, &barrier->waypoints, waypoint);
    return barrier->waypoints.count - 1;
}

/* Adds the query after those that feed it, and returns its place. The catalog holds no cycle, but
 * an application may read topics that it writes: for each of those it is passed once more. */
static size_t add_waypoint(Barrier *barrier, Query *query, bool feeds_view)
{
    for (size_t i = barrier->waypoints.count; i-- > 0;)
        if (barrier->waypoints.items[i].query == query)
            return i;
    const Waypoint blank = {query, .was_active = query_state_is_active(query->state),
                            .feeds_view = feeds_view};
    Waypoint waypoint = blank;
    list_each (other, &barrier->runtime->queries) {
        if (*other != query && feeds(barrier, *other, query)) {
            size_t feeder = add_waypoint(barrier, *other, feeds_view);
            list_push_in(&barrier->arena, &waypoint.feeders, feeder);
        }
    }
    if (barrier->flushes)
        query->retry_at_us = 0; /* Whoever flushes may just have mended the fault. */
    size_t place = push_waypoint(barrier, waypoint);
    list_each (input, &query->inputs) {
        if (writes(barrier, query, input->topic_id)) {
            waypoint = blank;
            list_push_in(&barrier->arena, &waypoint.feeders, place);
            place = push_waypoint(barrier, waypoint);
        }
    }
    return place;
}

Barrier *barrier_for_flush(Runtime *runtime)
{
    Barrier *barrier = barrier_create(runtime, true);
    for (size_t i = 0; i < runtime->queries.count; i++) {
        Query *query = runtime->queries.items[i];
        if (query_state_is_active(query->state) || query->delivered_progress < query->progress)
            add_waypoint(barrier, query, false);
    }
    return barrier;
}

static void add_writers(Barrier *barrier, int64_t topic_id)
{
    const Runtime *runtime = barrier->runtime;
    for (size_t i = 0; i < runtime->queries.count; i++)
        if (writes(barrier, runtime->queries.items[i], topic_id))
            add_waypoint(barrier, runtime->queries.items[i], false);
}

Barrier *barrier_for_read(Runtime *runtime, const InputList *inputs)
{
    Barrier *barrier = barrier_create(runtime, false);
    for (size_t i = 0; i < inputs->count; i++)
        if (inputs->items[i].upstream != NULL)
            add_waypoint(barrier, inputs->items[i].upstream, true);
    for (size_t i = 0; i < inputs->count; i++)
        if (inputs->items[i].scan->scan.options.bounded)
            add_writers(barrier, inputs->items[i].topic_id);
    return barrier;
}

Barrier *barrier_for_lookups(Runtime *runtime, const Input *inputs, size_t count)
{
    Barrier *barrier = barrier_create(runtime, false);
    barrier->is_gate = true;
    for (size_t i = 0; i < count; i++)
        if (inputs[i].is_looked_up)
            add_writers(barrier, inputs[i].topic_id);
    return barrier;
}

static bool refuse_query(const Query *query, const char *consequence, Error *err)
{
    error_set(err, SQLSTATE_WRONG_STATE, "%s: query \"%s\" is %s%s%s", consequence, query->name,
              query_state_name(query->state), query->error == NULL ? "" : ": ",
              query->error == NULL ? "" : query->error);
    return error_detail(err, "The query's id is %s.", query->id);
}

static bool refuse_stale(const Query *query, Error *err)
{
    refuse_query(query, "the result would not be current", err);
    const char *remedy = query->state == QUERY_STOPPED   ? "START QUERY, or "
                         : query->state == QUERY_ERRORED ? "RESTART QUERY, or "
                                                         : "";
    return error_hint(err, "%sSET read_consistency = available to read it as it stands", remedy);
}

static bool keeps_view_stale(const Query *query)
{
    return query->state == QUERY_STOPPED || query->state == QUERY_ERRORED ||
           (query->state == QUERY_TERMINATED && query->view_id != 0 && !query_has_finished(query));
}

static bool check_below(Query *query, Error *err)
{
    if (query == NULL || !query_first_visit(query))
        return true;
    if (keeps_view_stale(query))
        return refuse_stale(query, err);
    list_each (input, &query->inputs)
        if (!check_below(input->upstream, err))
            return false;
    return true;
}

bool view_check_maintained(Query *query, Error *err)
{
    query->runtime->last_visit++;
    return check_below(query, err);
}

/* A strict read waits for local writes only. */
static bool counts_source(const Barrier *barrier, const Source *source)
{
    return source != NULL && source->topic != NULL && (barrier->flushes || source_is_local(source));
}

/* A local topic's extent is new in each round, and so holds all that the stepper has heard of.
 * Other stores must be asked. */
static void ask_for_extents(const Barrier *barrier, Waypoint *waypoint)
{
    const InputList *inputs = &waypoint->query->inputs;
    waypoint->asked_us = clock_steady_us();
    for (size_t i = 0; i < inputs->count; i++)
        if (counts_source(barrier, inputs->items[i].source) &&
            !source_is_local(inputs->items[i].source))
            open_topic_want_extent(inputs->items[i].source->topic);
}

static bool fix_goals(Barrier *barrier, Waypoint *waypoint)
{
    Query *query = waypoint->query;
    if (waypoint->asked_us == 0)
        ask_for_extents(barrier, waypoint);
    /* One that is backing off matters to a strict read only if it holds up a write. */
    if ((!query_refresh(query) && barrier->flushes) || query->job == NULL || query->replay != NULL)
        return false;
    for (size_t i = 0; !query->job->finished && i < query->inputs.count; i++) {
        const Source *source = query->inputs.items[i].source;
        if (counts_source(barrier, source) &&
            (!source_is_current(source) || !open_topic_knows(source->topic, waypoint->asked_us)))
            return false;
    }

    waypoint->progress = query->progress;
    waypoint->processed = (ProcessingMark){0};
    waypoint->definition = query->facts.definition;
    waypoint->goals = ARENA_ARRAY(&barrier->arena, Goals, query->inputs.count);
    for (size_t i = 0; i < query->inputs.count; i++) {
        const Source *source = query->inputs.items[i].source;
        if (counts_source(barrier, source))
            waypoint->goals[i] =
                (Goals){source_goals(source, &barrier->arena), source->partitions.count};
    }
    return true;
}

static bool has_reached_goals(const Barrier *barrier, Waypoint *waypoint)
{
    const Query *query = waypoint->query;
    Job *job = query->job;
    if (job->finished)
        return true;
    bool counts_all = true, counts_any = query->inputs.count == 0;
    for (size_t i = 0; i < query->inputs.count; i++) {
        const Input *input = &query->inputs.items[i];
        Goals goals = waypoint->goals[i];
        if (input->source == NULL
                ? input->version != input->view->version
                : !source_has_reached(input->source, goals.positions, goals.count))
            return false;
        /* The rows that a temporal join has read wait for this one. */
        if (input->is_looked_up && counts_source(barrier, input->source) &&
            source_lag(input->source) > 0)
            return false;
        bool counts = input->source == NULL || counts_source(barrier, input->source);
        counts_all = counts_all && counts;
        counts_any = counts_any || counts;
    }
    if (!job->started || job->holds)
        return !counts_all && !job->holds && query->faults != 0;
    /* A watermark or a timer may be left to take in; any later step does that. */
    return (!counts_all || query->progress > waypoint->progress || !job_has_work(job)) &&
           (!counts_any || processing_has_passed(job, &waypoint->processed));
}

static void begin_delivering(const Barrier *barrier, Waypoint *waypoint)
{
    Query *query = waypoint->query;
    delivery_tend(query);
    waypoint->leg = LEG_DELIVER;
    waypoint->progress = barrier->flushes ? query->progress : query->output_progress;
    query->wanted_progress = MAX(query->wanted_progress, waypoint->progress);
}

static bool has_delivered(const Barrier *barrier, const Waypoint *waypoint)
{
    const Query *query = waypoint->query;
    bool active = query_state_is_active(query->state);
    if (query->delivered_progress < waypoint->progress)
        return !active &&
               (!query->restored || (query->faults & (FAULT_OF_COMMIT | FAULT_OF_DELIVERY)) != 0);
    /* After FLUSH, a query that has reached its end shows as COMPLETED. */
    return !barrier->flushes || !active || !query_has_finished(query);
}

static bool is_behind(const Query *query)
{
    if (query->job == NULL || query->job->finished)
        return false;
    list_each (input, &query->inputs)
        if (input->view != NULL && input->version != input->view->version)
            return true;
    return job_lag(query->job) > 0 || processing_has_rows(query->job);
}

static void advance_waypoint(Barrier *barrier, Waypoint *waypoint)
{
    Query *query = waypoint->query;
    if (waypoint->leg < LEG_DELIVER && !query_state_is_active(query->state)) {
        if (barrier->is_gate && is_behind(query)) {
            barrier->blocker = query;
            return;
        }
        begin_delivering(barrier, waypoint);
    }
    if (waypoint->leg == LEG_READ &&
        (query->job == NULL || query->facts.definition != waypoint->definition))
        waypoint->leg = LEG_FIX; /* It has been replaced. */
    for (size_t i = 0; waypoint->leg == LEG_FIX && i < waypoint->feeders.count; i++)
        if (barrier->waypoints.items[waypoint->feeders.items[i]].leg != LEG_DONE)
            return;

    if (waypoint->leg == LEG_FIX && fix_goals(barrier, waypoint)) {
        waypoint->leg = LEG_READ;
        if (!has_reached_goals(barrier, waypoint))
            runtime_wake_by(barrier->runtime, barrier->runtime->now_us);
    }
    if (waypoint->leg == LEG_READ && has_reached_goals(barrier, waypoint))
        begin_delivering(barrier, waypoint);
    if (waypoint->leg == LEG_DELIVER && has_delivered(barrier, waypoint))
        waypoint->leg = LEG_DONE;
}

static bool check_for_flush(Barrier *barrier, const Waypoint *waypoint, bool waits, Error *err)
{
    const Query *query = waypoint->query;
    bool failed = waypoint->was_active && query->state == QUERY_ERRORED;
    bool stuck = waits && (query->faults != 0 || commit_failure(barrier->runtime) != NULL) &&
                 runtime_is_due(barrier->runtime, MAX(barrier->started_us, query->faulty_since_us) +
                                                      FLUSH_PATIENCE_US);
    return (!failed && !stuck) || refuse_query(query, "could not flush", err);
}

/* A query that the job is waiting for, and that will not go on by itself; else NULL. */
static const Query *halted_blocker(const Job *job)
{
    const Query *blocker = job->gate == NULL ? NULL : job->gate->blocker;
    if (blocker == NULL && (!job->holds || inputs_commonality(job->inputs, job->input_count, false,
                                                              &blocker) != CUT_IS_BLOCKED))
        return NULL;
    return query_state_is_active(blocker->state) ? NULL : blocker;
}

static bool check_waypoint(Barrier *barrier, const Waypoint *waypoint, Error *err)
{
    const Query *query = waypoint->query;
    bool waits = waypoint->leg != LEG_DONE;
    if (barrier->is_gate)
        return true;
    const Query *blocker = waypoint->leg == LEG_READ ? halted_blocker(query->job) : NULL;
    if (blocker != NULL) {
        refuse_stale(blocker, err);
        return error_detail(err, "Query \"%s\" cannot go on without it.", query->name);
    }
    if (barrier->flushes)
        return check_for_flush(barrier, waypoint, waits, err);

    bool halted = waypoint->feeds_view ? keeps_view_stale(query)
                                       : waypoint->was_active && query->state == QUERY_ERRORED;
    bool holds_up = waits && query->faults != 0 &&
                    (waypoint->leg != LEG_FIX || !query->restored || query->job == NULL);
    if (halted || holds_up)
        return refuse_stale(query, err);
    const Error *failure = commit_failure(barrier->runtime);
    if (waypoint->leg != LEG_DELIVER || failure == NULL)
        return true;
    *err = *failure;
    return error_prefix(err, "query \"%s\" cannot pass on its output", query->name);
}

BarrierState barrier_advance(Barrier *barrier, Error *err)
{
    bool passed = true;
    barrier->blocker = NULL;
    for (size_t i = 0; i < barrier->waypoints.count; i++) {
        Waypoint *waypoint = &barrier->waypoints.items[i];
        advance_waypoint(barrier, waypoint);
        if (!check_waypoint(barrier, waypoint, err))
            return BARRIER_FAILED;
        passed = passed && waypoint->leg == LEG_DONE;
    }
    return passed ? BARRIER_PASSED : BARRIER_WAITING;
}

static bool acquire_local_topics(const Barrier *barrier, const Query *query, OpenTopicList *topics)
{
    Error dropped;
    list_each (input, &query->inputs) {
        if (!counts_source(barrier, input->source))
            continue;
        OpenTopic *open = topics_acquire_id(barrier->runtime->topics, input->topic_id, &dropped);
        if (open == NULL)
            return false;
        list_push(topics, open);
    }
    return true;
}

bool view_is_fresh(Query *query, OpenTopicList *topics)
{
    Barrier *barrier = barrier_create(query->runtime, false);
    add_waypoint(barrier, query, true);
    Error ignored;
    bool fresh = barrier_advance(barrier, &ignored) == BARRIER_PASSED;
    list_each (waypoint, &barrier->waypoints)
        fresh = fresh && waypoint->query->faults == 0 &&
                acquire_local_topics(barrier, waypoint->query, topics);
    barrier_destroy(barrier);
    return fresh;
}
