#include "stores/kafka/sink/transactor.h"

#include "base/log.h"
#include "stores/kafka/sink/sink.h"

#include <inttypes.h>

struct Transactor {
    const SinkContext *context;
    Ledger *ledger; /* NULL until it could be opened. */
    MarkerPlace place;
    SinkId run;
    bool has_claimed;
    SinkId abandoned; /* A transaction that was never asked to commit. */
    SinkId forsaken;  /* The operator's word that this run or transaction is to be disregarded. */
    Buffer marker_text;
};

/* What the last marker means for this server. */
typedef enum Verdict {
    VERDICT_SETTLED,   /* The settled transaction is the last that committed. */
    VERDICT_COMMITTED, /* The pending one is. */
    VERDICT_IN_DOUBT,  /* It is the pending one's own marker. */
    VERDICT_FOREIGN,   /* Another copy of the data folder wrote it. */
    VERDICT_MISSING,
} Verdict;

Transactor *transactor_create(const SinkContext *context)
{
    const KafkaStore *store = context->store;
    Transactor *transactor = NEW(Transactor);
    transactor->context = context;
    transactor->run = sink_id_random();
    transactor->place.key =
        memory_printf("millrace-%s-%" PRId64, store->environment->folder_id, store->id);
    return transactor;
}

void transactor_destroy(Transactor *transactor)
{
    if (transactor == NULL)
        return;
    ledger_close(transactor->ledger);
    buffer_deinit(&transactor->marker_text);
    free(transactor->place.topic);
    free(transactor->place.key);
    free(transactor);
}

static Verdict judge(const Transactor *transactor, const Marker *marker)
{
    SinkId settled = ledger_settled(transactor->ledger);
    SinkId pending = ledger_pending(transactor->ledger);
    if (sink_id_is_none(marker->run))
        return sink_id_is_none(settled) ? VERDICT_SETTLED : VERDICT_MISSING;
    /* A server that starts may take over from a claim. One that has been taken over gives way. */
    if (transactor->has_claimed && !sink_id_equals(marker->run, transactor->run))
        return VERDICT_FOREIGN;
    if (sink_id_equals(marker->transaction, settled))
        return VERDICT_SETTLED;
    if (sink_id_is_none(pending) || !sink_id_equals(marker->transaction, pending))
        return VERDICT_FOREIGN;
    if (marker->is_claim)
        return VERDICT_COMMITTED;
    return sink_id_equals(pending, transactor->abandoned) ? VERDICT_SETTLED : VERDICT_IN_DOUBT;
}

static bool name_way_past(const Transactor *transactor, SinkId obstacle, Error *err)
{
    return error_hint(err,
                      "to go on from this data folder, at the risk of writing some results twice, "
                      "stop any other server that has a copy of it, run UPDATE STORE \"%s\" WITH "
                      "('" TAKEOVER_PROPERTY "' = '%s'), and then RESTART QUERY",
                      transactor->context->store->name, obstacle.text);
}

static bool check_right_to_write(const Transactor *transactor, const Marker *marker, Error *err)
{
    Verdict verdict = judge(transactor, marker);
    SinkId obstacle = verdict == VERDICT_MISSING ? ledger_settled(transactor->ledger) : marker->run;
    if (verdict < VERDICT_FOREIGN || sink_id_equals(obstacle, transactor->forsaken))
        return true;
    const char *cause =
        verdict == VERDICT_MISSING
            ? "the marker of its last transaction is gone, so this may be another cluster"
        : transactor->has_claimed && !sink_id_equals(marker->run, transactor->run)
            ? "another server has taken over, with a copy of this data folder"
            : "this data folder is a stale copy, as Kafka's last transaction is not one of its own";
    error_set(err, SQLSTATE_WRONG_STATE, "cannot write to store \"%s\": %s",
              transactor->context->store->name, cause);
    error_detail(err, "Its markers are in topic \"%s\", with the key \"%s\".",
                 transactor->place.topic, transactor->place.key);
    return name_way_past(transactor, obstacle, err);
}

/* These calls go on where they left off when they are repeated. */
static bool persist(Transactor *transactor, Producer *producer,
                    rd_kafka_error_t *(*call)(rd_kafka_t *client, int timeout_ms), int64_t limit_us,
                    const char *what, Error *err)
{
    Patience patience = patience_begin(transactor->context, limit_us);
    for (;;) {
        int wait_ms = patience_slice_ms(&patience);
        rd_kafka_error_t *outcome = call(producer_client(producer), MAX(wait_ms, 1));
        if (outcome == NULL || wait_ms == 0 || !rd_kafka_error_is_retriable(outcome))
            return producer_check_take(producer, outcome, what, err);
        rd_kafka_error_destroy(outcome);
    }
}

static bool begin(Transactor *transactor, Producer *producer, const Marker *marker, Error *err)
{
    Outlet *outlet = markers_open_outlet(transactor->context, producer, &transactor->place, err);
    return outlet != NULL &&
           producer_check_take(producer, rd_kafka_begin_transaction(producer_client(producer)),
                               "could not begin a Kafka transaction", err) &&
           marker_send(outlet, &transactor->place, marker, &transactor->marker_text, err);
}

static bool commit(Transactor *transactor, Producer *producer, Error *err)
{
    return persist(transactor, producer, rd_kafka_commit_transaction, PATIENCE_TO_PROGRESS_US,
                   "could not commit a Kafka transaction", err);
}

/* Steps 1 to 3. */
static bool fence(Transactor *transactor, Producer *producer, Marker *last, Error *err)
{
    MarkerReader *reader = marker_reader_create(transactor->context, &transactor->place, err);
    bool ok = reader != NULL && marker_read_last(reader, last, err) &&
              check_right_to_write(transactor, last, err) &&
              persist(transactor, producer, rd_kafka_init_transactions, PATIENCE_TO_FENCE_US,
                      "could not begin a Kafka transaction", err) &&
              marker_read_last(reader, last, err) && check_right_to_write(transactor, last, err);
    marker_reader_destroy(reader);
    return ok;
}

/* The ledger forgets an aborted transaction only once a claim has buried its marker. */
static bool claim(Transactor *transactor, Producer *producer, const Marker *last, Error *err)
{
    Verdict verdict = judge(transactor, last);
    bool committed = verdict == VERDICT_COMMITTED;
    if (verdict == VERDICT_IN_DOUBT &&
        !marker_was_committed(transactor->context, &transactor->place, last, &committed, err))
        return false;
    if (verdict >= VERDICT_FOREIGN) {
        log_warning("store \"%s\": taking over, as its property \"" TAKEOVER_PROPERTY "\" says",
                    transactor->context->store->name);
        transactor->run = sink_id_random(); /* The other server may have leave to ignore the old. */
    }
    Ledger *ledger = transactor->ledger;
    Marker marker = {transactor->run, committed ? ledger_pending(ledger) : ledger_settled(ledger),
                     .is_claim = true};
    if (!begin(transactor, producer, &marker, err) || !producer_flush(producer, err) ||
        !commit(transactor, producer, err))
        return false;
    transactor->has_claimed = true;
    ledger_settle(ledger, committed);
    return true;
}

static bool prepare(Transactor *transactor, Error *err)
{
    KafkaStore *store = transactor->context->store;
    char *forsaken = kafka_setting(store, TAKEOVER_PROPERTY);
    transactor->forsaken = sink_id_of(forsaken);
    free(forsaken);
    free(transactor->place.topic);
    /* In a topic of its own, no other server's open transaction can hold up reading them. */
    transactor->place.topic =
        kafka_setting(store, MARKER_TOPIC_PROPERTY) ?: memory_printf("_%s", transactor->place.key);
    if (transactor->ledger == NULL)
        transactor->ledger = ledger_open(store->environment->data_dir, store->id, err);
    return transactor->ledger != NULL;
}

Producer *transactor_connect(Transactor *transactor, Error *err)
{
    Producer *producer = producer_create(transactor->context, transactor->place.key, err);
    Marker last;
    if (producer != NULL && prepare(transactor, err) &&
        markers_open_outlet(transactor->context, producer, &transactor->place, err) != NULL &&
        fence(transactor, producer, &last, err) && claim(transactor, producer, &last, err))
        return producer;
    producer_destroy(producer);
    return NULL;
}

bool transactor_screen(Transactor *transactor, const Append *append, bool *is_delivered, Error *err)
{
    *is_delivered = append->writer[0] != '\0';
    for (int i = 0; append->writer[0] != '\0' && i < append->part_count; i++) {
        const Topic *topic = append->parts[i].topic;
        SinkId by;
        Standing standing = ledger_standing(transactor->ledger, append, topic, &by);
        *is_delivered = *is_delivered && standing == STANDING_DELIVERED;
        if (standing == STANDING_OVERTAKEN && !sink_id_equals(by, transactor->forsaken)) {
            error_set(err, SQLSTATE_WRONG_STATE,
                      "cannot write to topic \"%s\": it has later results than the query's "
                      "checkpoint, which is a stale copy",
                      topic->name);
            return name_way_past(transactor, by, err);
        }
    }
    return true;
}

bool transactor_write(Transactor *transactor, Producer *producer, Append *const *appends,
                      size_t count, SinkId *doubted, Error *err)
{
    Ledger *ledger = transactor->ledger;
    if (!ledger_intend(ledger, transactor->run, appends, count, err))
        return false;
    bool ok = begin(transactor, producer, &(Marker){transactor->run, ledger_pending(ledger)}, err);
    for (size_t i = 0; ok && i < count; i++)
        ok = producer_send(producer, appends[i], err);
    if (!ok || !producer_flush(producer, err)) {
        transactor->abandoned = ledger_pending(ledger);
        return false;
    }
    if (!commit(transactor, producer, err)) {
        *doubted = ledger_pending(ledger);
        return false;
    }
    ledger_settle(ledger, true);
    return true;
}

bool transactor_has_committed(const Transactor *transactor, SinkId transaction)
{
    return sink_id_equals(ledger_settled(transactor->ledger), transaction);
}
