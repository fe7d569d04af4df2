#include "stores/kafka/sink/courier.h"

#include "base/log.h"
#include "stores/kafka/sink/sink.h"
#include "stores/kafka/sink/transactor.h"

/* Appends share a transaction up to this size, so that it ends well before its time-out. */
#define MOST_SHARED_SIZE (64 * MIB)
/* How long a query goes by a topic's number of partitions before it asks again. */
#define DESCRIPTION_LIFE_US (10 * US_PER_SECOND)
#define IDLE_TICK_US US_PER_SECOND
#define RECONNECT_US (5 * US_PER_SECOND)

typedef List(Append *) AppendList;

/* Appends that go together. They are reordered and dropped in place. */
typedef struct Load {
    Append **appends;
    size_t count;
} Load;

struct Courier {
    const SinkContext *context;
    pthread_t thread;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    AppendList waiting;

    Transactor *transactor; /* NULL for at-least-once. */
    Producer *producer;     /* NULL while it is not connected. */
    /* A transaction that was left open holds up the topics' readers, so it is ended by connecting
     * at this time even if nothing is waiting. INT64_MAX if there is no need. */
    int64_t connect_at_us;
    int64_t round_began_us;
    bool is_cut_off; /* For the rest of the round, for this reason: */
    Error failure;
};

static void finish_all(Load load, const Error *err)
{
    for (size_t i = 0; i < load.count; i++)
        load.appends[i]->done(load.appends[i], err);
}

static void disconnect(Courier *courier)
{
    producer_destroy(courier->producer);
    courier->producer = NULL;
    if (courier->transactor != NULL)
        courier->connect_at_us = 0;
}

static void cut_off(Courier *courier, const Error *err)
{
    disconnect(courier);
    courier->is_cut_off = true;
    courier->failure = *err;
    courier->connect_at_us = courier->transactor != NULL && error_is_transient(err)
                                 ? clock_steady_us() + RECONNECT_US
                                 : INT64_MAX;
}

static bool connect_producer(Courier *courier)
{
    if (courier->producer != NULL && producer_is_outdated(courier->producer))
        disconnect(courier);
    if (courier->producer != NULL || courier->is_cut_off)
        return !courier->is_cut_off;
    Error err;
    courier->connect_at_us = INT64_MAX;
    courier->producer = courier->transactor == NULL ? producer_create(courier->context, NULL, &err)
                                                    : transactor_connect(courier->transactor, &err);
    if (courier->producer == NULL)
        cut_off(courier, &err);
    return courier->producer != NULL;
}

/* A client may just have changed the topic, so for its write the broker is always asked. */
static bool open_outlets(Courier *courier, const Append *append, Error *err)
{
    int64_t since_us =
        courier->round_began_us - (append->writer[0] == '\0' ? 0 : DESCRIPTION_LIFE_US);
    for (int i = 0; i < append->part_count; i++) {
        const KafkaTopic *topic = (const KafkaTopic *)append->parts[i].topic;
        OutletSpec spec = {topic->base.name, topic->compression, since_us};
        if (producer_open_outlet(courier->producer, spec, err) == NULL) {
            if (producer_is_cut_off(courier->producer))
                cut_off(courier, err);
            return false;
        }
    }
    return true;
}

/* Finishes the appends that need not or cannot be sent, and returns the rest. */
static Load screen(Courier *courier, Load load)
{
    size_t kept = 0;
    for (size_t i = 0; i < load.count; i++) {
        Append *append = load.appends[i];
        bool is_delivered = false;
        Error err;
        if (!courier->is_cut_off && courier->transactor != NULL &&
            !transactor_screen(courier->transactor, append, &is_delivered, &err))
            append->done(append, &err);
        else if (is_delivered)
            append->done(append, NULL);
        else if (courier->is_cut_off || open_outlets(courier, append, &err))
            load.appends[kept++] = append;
        else
            append->done(append, &err);
    }
    return (Load){load.appends, kept};
}

/* A query sends its output again in any case. A client has to be told. */
static void fail_in_doubt(Load load, const char *doubt, const Error *cause)
{
    Error err;
    error_set(&err, SQLSTATE_OUTCOME_UNKNOWN, "%s: %s", doubt, cause->message);
    error_detail(&err, "%s", cause->detail);
    error_hint(&err, "look for the rows in the topic before you write them again");
    for (size_t i = 0; i < load.count; i++)
        load.appends[i]->done(load.appends[i], load.appends[i]->writer[0] == '\0' ? &err : cause);
}

static bool is_suspect(const Courier *courier, const Append *append)
{
    /* Without a transaction, whatever has not arrived is lost with the producer. */
    bool must_arrive = courier->transactor == NULL || producer_has_stalled(courier->producer);
    for (int i = 0; i < append->part_count; i++) {
        const Outlet *outlet =
            producer_find_outlet(courier->producer, append->parts[i].topic->name);
        if (outlet->was_refused || (must_arrive && outlet->unacknowledged > 0))
            return true;
    }
    return false;
}

/* Leaves in `load` those whose topics gave no trouble, and returns the others. */
static Load take_suspects(const Courier *courier, Load *load)
{
    size_t count = load->count;
    for (size_t i = count; i-- > 0;) {
        Append *append = load->appends[i];
        if (is_suspect(courier, append)) {
            load->appends[i] = load->appends[--load->count];
            load->appends[load->count] = append;
        }
    }
    return (Load){load->appends + load->count, count - load->count};
}

static void carry(Courier *courier, Load load, bool may_retry);

/* A lasting failure is narrowed down by halves. One that passes, such as being fenced by a
 * time-out, is worth one more try at once, unless it has already cost a long wait. */
static void deal_with_suspects(Courier *courier, Load load, bool may_retry, const Error *err)
{
    size_t half = load.count / 2;
    if (!error_is_transient(err) && half > 0) {
        carry(courier, (Load){load.appends, half}, may_retry);
        carry(courier, (Load){load.appends + half, load.count - half}, may_retry);
    } else if (error_is_transient(err) && may_retry) {
        carry(courier, load, false);
    } else {
        finish_all(load, err);
    }
}

static void carry_in_transaction(Courier *courier, Load load, bool may_retry)
{
    SinkId doubted = {0};
    Error err;
    if (transactor_write(courier->transactor, courier->producer, load.appends, load.count, &doubted,
                         &err)) {
        finish_all(load, NULL);
        return;
    }
    Load suspects = take_suspects(courier, &load);
    bool has_stalled = producer_has_stalled(courier->producer);
    disconnect(courier);
    if (!sink_id_is_none(doubted) && !connect_producer(courier)) {
        fail_in_doubt(load, "it is unknown whether the rows were committed", &courier->failure);
    } else if (!sink_id_is_none(doubted) &&
               transactor_has_committed(courier->transactor, doubted)) {
        finish_all(load, NULL);
    } else if (suspects.count == 0) {
        deal_with_suspects(courier, load, may_retry && !has_stalled, &err);
    } else {
        if (has_stalled) /* First, so that they need not wait for the others. */
            finish_all(suspects, &err);
        carry(courier, load, may_retry);
        if (!has_stalled)
            deal_with_suspects(courier, suspects, may_retry, &err);
    }
}

static void carry_plainly(Courier *courier, Load load)
{
    Error err;
    size_t sent = 0;
    while (sent < load.count && producer_send(courier->producer, load.appends[sent], &err))
        sent++;
    if (sent == load.count && producer_flush(courier->producer, &err)) {
        finish_all(load, NULL);
        return;
    }
    Load arrived = {load.appends, sent};
    take_suspects(courier, &arrived);
    finish_all(arrived, NULL);
    Load rest = {load.appends + arrived.count, load.count - arrived.count};
    disconnect(courier);
    if (error_is_transient(&err) || rest.count == 1)
        fail_in_doubt(rest, "some of the rows may have been written", &err);
    else
        deal_with_suspects(courier, rest, false, &err);
}

static void carry(Courier *courier, Load load, bool may_retry)
{
    if (load.count > 0 && connect_producer(courier))
        load = screen(courier, load);
    if (courier->is_cut_off)
        finish_all(load, &courier->failure);
    else if (load.count > 0 && courier->transactor != NULL)
        carry_in_transaction(courier, load, may_retry);
    else if (load.count > 0)
        carry_plainly(courier, load);
}

static size_t size_of(const Append *append)
{
    size_t size = 0;
    for (int i = 0; i < append->part_count; i++)
        size += append->parts[i].records.length;
    return size;
}

static void carry_all(Courier *courier, const AppendList *appends)
{
    for (size_t first = 0, next = 0; first < appends->count; first = next) {
        for (size_t size = 0; next < appends->count && size < MOST_SHARED_SIZE; next++)
            size += size_of(appends->items[next]);
        carry(courier, (Load){appends->items + first, next - first}, true);
    }
}

static void idle(Courier *courier)
{
    if (courier->producer != NULL && producer_is_outdated(courier->producer)) {
        producer_destroy(courier->producer); /* Or it would go on using the old login. */
        courier->producer = NULL;
    }
    if (courier->producer != NULL)
        producer_tend(courier->producer);
    else if (courier->connect_at_us <= clock_steady_us() && !connect_producer(courier) &&
             !error_is_transient(&courier->failure))
        log_warning("%s", courier->failure.message);
}

static void run_courier(void *context)
{
    Courier *courier = context;
    while (!courier->context->is_closing) {
        pthread_mutex_lock(&courier->lock);
        if (courier->waiting.count == 0 && !courier->context->is_closing)
            thread_wait_until(&courier->changed, &courier->lock,
                              MIN(courier->connect_at_us, clock_steady_us() + IDLE_TICK_US));
        AppendList appends = courier->waiting;
        courier->waiting = (AppendList){0};
        pthread_mutex_unlock(&courier->lock);

        courier->round_began_us = clock_steady_us();
        courier->is_cut_off = false;
        if (appends.count == 0)
            idle(courier);
        carry_all(courier, &appends);
        list_deinit(&appends);
    }
    producer_destroy(courier->producer);
    transactor_destroy(courier->transactor);
}

Courier *courier_start(const SinkContext *context, bool is_transactional, bool claims)
{
    Courier *courier = NEW(Courier);
    *courier = (Courier){context, .connect_at_us = claims ? 0 : INT64_MAX,
                         .transactor = is_transactional ? transactor_create(context) : NULL};
    pthread_mutex_init(&courier->lock, NULL);
    pthread_cond_init(&courier->changed, NULL);
    courier->thread = thread_start("kafka writer", THREAD_OTHER, run_courier, courier);
    return courier;
}

void courier_stop(Courier *courier)
{
    if (courier == NULL)
        return;
    pthread_mutex_lock(&courier->lock);
    pthread_cond_signal(&courier->changed);
    pthread_mutex_unlock(&courier->lock);
    pthread_join(courier->thread, NULL);
    pthread_cond_destroy(&courier->changed);
    pthread_mutex_destroy(&courier->lock);
    free(courier);
}

void courier_submit(Courier *courier, Append *append)
{
    pthread_mutex_lock(&courier->lock);
    list_push(&courier->waiting, append);
    pthread_cond_signal(&courier->changed);
    pthread_mutex_unlock(&courier->lock);
}
