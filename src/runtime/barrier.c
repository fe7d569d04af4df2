#include "runtime/barrier.h"

#include "runtime/commit.h"
#include "runtime/delivery.h"

/* How long FLUSH bears with a query that keeps failing to reach its store. */
#define FLUSH_PATIENCE_US (10 * US_PER_SECOND)

typedef enum Purpose {
    FOR_FLUSH,
    FOR_VIEW,
    FOR_TOPIC,
} Purpose;

typedef enum Leg {
    LEG_FIX,
    LEG_READ,
    LEG_DELIVER,
    LEG_DONE,
} Leg;

typedef struct Waypoint {
    Query *query;
    List(size_t) feeders; /* Earlier waypoints. */
    Leg leg;
    bool was_active;
    int64_t *goals; /* For each partition. */
    size_t goal_count;
    uint64_t progress; /* When the goals were fixed; then, what must be delivered. */
} Waypoint;

struct Barrier {
    Runtime *runtime;
    Purpose purpose;
    int64_t started_us;
    Arena arena;
    List(Waypoint) waypoints;
};

static Barrier *barrier_create(Runtime *runtime, Purpose purpose)
{
    Barrier *barrier = NEW(Barrier);
    *barrier = (Barrier){runtime, purpose, clock_steady_us()};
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
    return topic_id != 0 && query->sink_topic_id == topic_id &&
           (query->sink_is_local || barrier->purpose == FOR_FLUSH);
}

/* Adds the query after those that feed it, and returns its place. The catalog holds no cycle. */
static size_t add_waypoint(Barrier *barrier, Query *query)
{
    for (size_t i = 0; i < barrier->waypoints.count; i++)
        if (barrier->waypoints.items[i].query == query)
            return i;
    Waypoint waypoint = {query_retain(query), .was_active = query_state_is_active(query->state)};
    const Runtime *runtime = barrier->runtime;
    for (size_t i = 0; query->state != QUERY_TERMINATED && i < runtime->queries.count; i++) {
        Query *other = runtime->queries.items[i];
        if (other == query->upstream || writes(barrier, other, query->source_topic_id)) {
            size_t feeder = add_waypoint(barrier, other);
            list_push_in(&barrier->arena, &waypoint.feeders, feeder);
        }
    }
    if (barrier->purpose == FOR_FLUSH)
        query->retry_at_us = 0; /* Whoever flushes may just have mended the fault. */
    list_push_in(&barrier->arena, &barrier->waypoints, waypoint);
    return barrier->waypoints.count - 1;
}

Barrier *barrier_for_flush(Runtime *runtime)
{
    Barrier *barrier = barrier_create(runtime, FOR_FLUSH);
    for (size_t i = 0; i < runtime->queries.count; i++) {
        Query *query = runtime->queries.items[i];
        if (query_state_is_active(query->state) || query->delivered_progress < query->progress)
            add_waypoint(barrier, query);
    }
    return barrier;
}

Barrier *barrier_for_view(Query *query)
{
    Barrier *barrier = barrier_create(query->runtime, FOR_VIEW);
    add_waypoint(barrier, query);
    return barrier;
}

Barrier *barrier_for_topic(Runtime *runtime, int64_t topic_id)
{
    Barrier *barrier = barrier_create(runtime, FOR_TOPIC);
    for (size_t i = 0; i < runtime->queries.count; i++)
        if (writes(barrier, runtime->queries.items[i], topic_id))
            add_waypoint(barrier, runtime->queries.items[i]);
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

bool view_check_maintained(const Query *query, Error *err)
{
    for (; query != NULL; query = query->upstream)
        if (keeps_view_stale(query))
            return refuse_stale(query, err);
    return true;
}

/* A strict read waits for local writes only. */
static bool counts_source(const Barrier *barrier, const Source *source)
{
    return source != NULL && source->topic != NULL &&
           (barrier->purpose == FOR_FLUSH || source->topic->topic->store->class->owns_topics);
}

static bool fix_goals(Barrier *barrier, Waypoint *waypoint)
{
    Query *query = waypoint->query;
    Source *source = query->source;
    bool fresh = query_refresh(query, counts_source(barrier, source));
    if (!fresh && barrier->purpose != FOR_FLUSH && query->restored) {
        Error ignored; /* It is backing off, which matters only if it holds up a write. */
        fresh = !counts_source(barrier, source) || source_refresh(source, true, &ignored);
    }
    if (!fresh)
        return false;

    waypoint->progress = query->progress;
    waypoint->goal_count = counts_source(barrier, source) ? source->partitions.count : 0;
    waypoint->goals = ARENA_ARRAY(&barrier->arena, int64_t, waypoint->goal_count);
    for (size_t i = 0; i < waypoint->goal_count; i++)
        waypoint->goals[i] = source_partition_goal(&source->partitions.items[i]);
    return true;
}

static bool has_reached_goals(const Barrier *barrier, const Waypoint *waypoint)
{
    Query *query = waypoint->query;
    Job *job = query->job;
    for (size_t i = 0; i < waypoint->goal_count; i++)
        if (query->source->partitions.items[i].position < waypoint->goals[i])
            return false;
    if (job->finished)
        return true;
    if (query->source != NULL && !counts_source(barrier, query->source))
        return job->started || query->faults != 0;
    /* A watermark, or a view's changes, may be left to take in; any later step does that. */
    return query->progress > waypoint->progress || !job_has_work(job);
}

static void begin_delivering(const Barrier *barrier, Waypoint *waypoint)
{
    Query *query = waypoint->query;
    delivery_tend(query);
    waypoint->leg = LEG_DELIVER;
    waypoint->progress = barrier->purpose == FOR_FLUSH ? query->progress
                         : query->sink_is_local        ? query->output_progress
                                                       : 0;
    query->wanted_progress = MAX(query->wanted_progress, waypoint->progress);
}

static bool has_delivered(const Barrier *barrier, const Waypoint *waypoint)
{
    const Query *query = waypoint->query;
    bool active = query_state_is_active(query->state);
    if (query->delivered_progress < waypoint->progress)
        return !active && (query->faults & (FAULT_OF_COMMIT | FAULT_OF_DELIVERY)) != 0;
    /* After FLUSH, a query that has reached its end shows as COMPLETED. */
    return barrier->purpose != FOR_FLUSH || !active || !query_has_finished(query);
}

static void advance_waypoint(Barrier *barrier, Waypoint *waypoint)
{
    Query *query = waypoint->query;
    if (waypoint->leg < LEG_DELIVER && !query_state_is_active(query->state))
        begin_delivering(barrier, waypoint);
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

static bool check_waypoint(Barrier *barrier, const Waypoint *waypoint, Error *err)
{
    const Query *query = waypoint->query;
    bool waits = waypoint->leg != LEG_DONE;
    if (barrier->purpose == FOR_FLUSH)
        return check_for_flush(barrier, waypoint, waits, err);

    bool halted = barrier->purpose == FOR_VIEW
                      ? keeps_view_stale(query)
                      : waypoint->was_active && query->state == QUERY_ERRORED;
    bool holds_up = waits && query->faults != 0 && (waypoint->leg != LEG_FIX || !query->restored);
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
    for (size_t i = 0; i < barrier->waypoints.count; i++) {
        Waypoint *waypoint = &barrier->waypoints.items[i];
        advance_waypoint(barrier, waypoint);
        if (!check_waypoint(barrier, waypoint, err))
            return BARRIER_FAILED;
        passed = passed && waypoint->leg == LEG_DONE;
    }
    return passed ? BARRIER_PASSED : BARRIER_WAITING;
}
