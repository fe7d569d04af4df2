#include "stores/kafka/source/offsets.h"

/* Closing the store waits for a request. With no broker there is no slow answer to wait for. */
#define ANSWER_TIMEOUT_MS 2000
#define CONNECTION_TIMEOUT_MS 200

bool asker_connect(Asker *asker, KafkaStore *store, Error *err)
{
    for (int sight = 0; sight < SIGHT_COUNT; sight++) {
        if (asker->clients[sight] != NULL)
            continue;
        const char *level = sight == SIGHT_COMMITTED ? "read_committed" : "read_uncommitted";
        const char *const fixed[] = {"isolation.level", level, NULL};
        rd_kafka_conf_t *conf = kafka_configure(store, RD_KAFKA_CONSUMER, NULL, fixed);
        rd_kafka_conf_set_events(conf, RD_KAFKA_EVENT_ERROR);
        asker->clients[sight] = kafka_connect_take(store, RD_KAFKA_CONSUMER, conf, err);
        if (asker->clients[sight] == NULL)
            return false;
    }
    return true;
}

void asker_poll(Asker *asker)
{
    for (int sight = 0; sight < SIGHT_COUNT; sight++) {
        rd_kafka_queue_t *queue = rd_kafka_queue_get_main(asker->clients[sight]);
        for (rd_kafka_event_t *event; (event = rd_kafka_queue_poll(queue, 0)) != NULL;) {
            if (rd_kafka_event_error(event) == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN)
                asker->has_broker = false;
            rd_kafka_event_destroy(event);
        }
        rd_kafka_queue_destroy(queue);
    }
}

void asker_disconnect(Asker *asker)
{
    for (int sight = 0; sight < SIGHT_COUNT; sight++)
        if (asker->clients[sight] != NULL)
            rd_kafka_destroy(asker->clients[sight]);
    *asker = (Asker){0};
}

static bool is_open(const Question *question)
{
    return question->code == RD_KAFKA_RESP_ERR_NO_ERROR;
}

static size_t count_open(const Questions *questions)
{
    size_t count = 0;
    list_each (question, questions)
        count += is_open(*question);
    return count;
}

static void fail_open(const Questions *questions, rd_kafka_resp_err_t code)
{
    list_each (question, questions)
        if (is_open(*question))
            (*question)->code = code;
}

static rd_kafka_resp_err_t read_metadata(const rd_kafka_metadata_t *metadata, Question *question)
{
    for (int i = 0; i < metadata->topic_cnt; i++) {
        const rd_kafka_metadata_topic_t *topic = &metadata->topics[i];
        if (strcmp(topic->topic, question->name) != 0)
            continue;
        if (topic->err != RD_KAFKA_RESP_ERR_NO_ERROR)
            return topic->err;
        bool is_led = topic->partition_cnt > 0;
        for (int j = 0; j < topic->partition_cnt; j++)
            is_led = is_led && topic->partitions[j].leader >= 0;
        /* Of two clients' counts, only the lower is known to both. */
        if (question->partition_count == 0 || topic->partition_cnt < question->partition_count)
            question->partition_count = topic->partition_cnt;
        return is_led ? RD_KAFKA_RESP_ERR_NO_ERROR : RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE;
    }
    return RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE;
}

void ask_partitions(Asker *asker, Sight sight, const Questions *questions)
{
    if (count_open(questions) == 0)
        return;
    const rd_kafka_metadata_t *metadata;
    int timeout_ms = asker->has_broker ? ANSWER_TIMEOUT_MS : CONNECTION_TIMEOUT_MS;
    rd_kafka_resp_err_t code =
        rd_kafka_metadata(asker->clients[sight], 0, NULL, &metadata, timeout_ms);
    asker->has_broker = code != RD_KAFKA_RESP_ERR__TRANSPORT;
    if (code != RD_KAFKA_RESP_ERR_NO_ERROR) {
        fail_open(questions, code);
        return;
    }
    list_each (question, questions)
        if (is_open(*question))
            (*question)->code = read_metadata(metadata, *question);
    rd_kafka_metadata_destroy(metadata);
}

static rd_kafka_resp_err_t ask_together(rd_kafka_t *client, const Questions *questions,
                                        int64_t when, Arena *arena)
{
    rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new(1);
    list_each (question, questions)
        for (int i = 0; is_open(*question) && i < (*question)->partition_count; i++)
            rd_kafka_topic_partition_list_add(list, (*question)->name, i)->offset = when;
    rd_kafka_resp_err_t code = list->cnt == 0
                                   ? RD_KAFKA_RESP_ERR_NO_ERROR
                                   : rd_kafka_offsets_for_times(client, list, ANSWER_TIMEOUT_MS);
    const rd_kafka_topic_partition_t *answer = list->elems;
    list_each (item, questions) {
        Question *question = *item;
        question->offsets = ARENA_ARRAY(arena, int64_t, question->partition_count);
        for (int i = 0; is_open(question) && i < question->partition_count; i++, answer++) {
            question->offsets[i] = answer->offset;
            if (code == RD_KAFKA_RESP_ERR_NO_ERROR)
                code = when < 0 && answer->offset < 0 && answer->err == RD_KAFKA_RESP_ERR_NO_ERROR
                           ? RD_KAFKA_RESP_ERR_OFFSET_NOT_AVAILABLE
                           : answer->err;
        }
    }
    rd_kafka_topic_partition_list_destroy(list);
    return code;
}

void ask_offsets(Asker *asker, Sight sight, const Questions *questions, int64_t when, Arena *arena)
{
    rd_kafka_resp_err_t code = ask_together(asker->clients[sight], questions, when, arena);
    if (code <= RD_KAFKA_RESP_ERR_NO_ERROR || count_open(questions) == 1) {
        fail_open(questions, code);
        return;
    }
    list_each (question, questions) /* A broker has refused one of them. */
        ask_offsets(asker, sight, &(Questions){question, 1}, when, arena);
}
