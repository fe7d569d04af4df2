#include "stores/kafka/source/receiver.h"

#include "types/datetime.h"

#include <inttypes.h>

void intake_fail_feed(Intake *intake, int index, Feed *feed, const Error *err)
{
    SourceTopic *topic = intake->topic;
    pthread_mutex_lock(&topic->source->lock);
    PartitionState *partition = &topic->partitions.items[index];
    free(partition->fault);
    partition->fault = memcpy(NEW(Error), err, sizeof *err);
    partition->fault_position = feed->next;
    partition->fault_us = clock_steady_us();
    source_topic_reschedule(topic);
    pthread_mutex_unlock(&topic->source->lock);
    feed->is_on = false;
    source_notify(topic->source);
}

/* Puts the records at hand in the cache, as all that there is from the feed's place up to `to`. */
static void publish(Receiver *self, int64_t to)
{
    INVARIANT(self->feed != NULL);
    Block *block = self->block;
    if (block->size < block->capacity / 2)
        block = block_move_out(block);
    else
        self->block = block_create(BLOCK_SIZE);
    block->from = self->feed->next;
    block->to = self->feed->next = to;
    self->feed->fetched += block->size;
    self->has_news = true;

    SourceTopic *topic = self->intake->topic;
    pthread_mutex_lock(&topic->source->lock);
    PartitionState *partition = &topic->partitions.items[self->partition];
    if (self->intake->doubts == topic->doubts) {
        if (partition->fault_position == block->from) {
            free(partition->fault);
            partition->fault = NULL;
        }
        topic->news.number += to > partition->end;
        partition->end = MAX(partition->end, to);
        cache_add_take(&partition->cache, block);
    } else {
        free(block);
    }
    source_topic_reschedule(topic);
    pthread_mutex_unlock(&topic->source->lock);
}

static void end_run(Receiver *self)
{
    const Block *block = self->block;
    if (block->count > 0)
        publish(self, block->records[block->count - 1].offset + 1);
}

static void begin_run(Receiver *self, Intake *intake, int partition)
{
    end_run(self);
    bool known = intake != NULL && (size_t)partition < intake->partitions.count;
    self->intake = intake;
    self->partition = partition;
    self->feed = known ? &intake->partitions.items[partition].of[self->consumer] : NULL;
}

/* Returns whether the message is of a feed that is on. */
static bool find_feed(Receiver *self, const rd_kafka_message_t *message)
{
    if (UNLIKELY(self->intake == NULL || self->intake->handles[self->consumer] != message->rkt ||
                 self->partition != message->partition)) {
        Intake *found = NULL;
        list_each (intake, self->intakes)
            if (intake->handles[self->consumer] == message->rkt)
                found = intake;
        begin_run(self, found, message->partition);
    }
    return self->feed != NULL && self->feed->is_on;
}

static void pass_gap(Receiver *self, int64_t to)
{
    INVARIANT(self->feed != NULL);
    end_run(self);
    if (to > self->feed->next)
        publish(self, to);
}

static void take_fault(Receiver *self, rd_kafka_resp_err_t code)
{
    SourceTopic *topic = self->intake->topic;
    end_run(self);
    if (code == RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET || code == RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC ||
        code == RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION ||
        code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART) {
        self->feed->is_on = false; /* A survey will show what has become of the partition. */
        pthread_mutex_lock(&topic->source->lock);
        source_topic_doubt(topic);
        pthread_mutex_unlock(&topic->source->lock);
        return;
    }
    Error err;
    char *what = memory_printf("could not read partition \"%d\" of topic \"%s\" at offset %" PRId64,
                               self->partition, topic->name, self->feed->next);
    kafka_fail(topic->source->store, code, what, &err);
    free(what);
    intake_fail_feed(self->intake, self->partition, self->feed, &err);
}

static void refuse_large(Receiver *self, const Record *record)
{
    Error err;
    error_set(&err, SQLSTATE_LIMIT_EXCEEDED,
              "the record at offset %" PRId64 " in partition \"%d\" of topic \"%s\" is larger "
              "than %zu MB",
              record->offset, self->partition, self->intake->topic->name, MAX_RECORD_SIZE / MIB);
    pass_gap(self, record->offset);
    intake_fail_feed(self->intake, self->partition, self->feed, &err);
}

static Slice pack_headers(Receiver *self, const rd_kafka_message_t *message)
{
    rd_kafka_headers_t *headers;
    if (!self->intake->keeps_headers ||
        rd_kafka_message_headers(message, &headers) != RD_KAFKA_RESP_ERR_NO_ERROR)
        return (Slice){0};
    self->headers.length = 0;
    const char *name;
    const void *value;
    size_t length;
    for (size_t i = 0; !rd_kafka_header_get_all(headers, i, &name, &value, &length); i++)
        record_header_pack((RecordHeader){slice_of(name), {value, length}}, &self->headers);
    return buffer_slice(&self->headers);
}

static void take_record(Receiver *self, const rd_kafka_message_t *message)
{
    Record record = {{message->key, message->key_len},
                     {message->payload, message->len},
                     pack_headers(self, message),
                     .offset = message->offset};
    rd_kafka_timestamp_type_t type;
    int64_t stamp_ms = rd_kafka_message_timestamp(message, &type);
    if (UNLIKELY(stamp_ms < 0 || !timestamp_from_epoch(stamp_ms, &record.timestamp_us)))
        record.timestamp_us = 0;
    bool stamped_by_store = type == RD_KAFKA_TIMESTAMP_LOG_APPEND_TIME;

    size_t cost = block_cost_of(&record);
    if (UNLIKELY(cost > sizeof record + MAX_RECORD_SIZE)) {
        refuse_large(self, &record);
        return;
    }
    if (cost > self->block->capacity - self->block->size ||
        stamped_by_store != self->block->stamped_by_store)
        end_run(self);
    if (UNLIKELY(cost > self->block->capacity)) {
        free(self->block);
        self->block = block_create(cost);
    }
    self->block->stamped_by_store = stamped_by_store;
    block_add(self->block, &record);
}

static void take_message(rd_kafka_message_t *message, void *context)
{
    Receiver *self = context;
    if (UNLIKELY(!find_feed(self, message)))
        return;
    const Block *block = self->block;
    int64_t next =
        block->count > 0 ? block->records[block->count - 1].offset + 1 : self->feed->next;
    if (message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF)
        pass_gap(self, message->offset);
    else if (message->err != RD_KAFKA_RESP_ERR_NO_ERROR)
        take_fault(self, message->err);
    else if (message->offset >= next)
        take_record(self, message);
}

/* A transaction's marker shows only in the consumer's position, until a fetch has come back empty.
 * Before a feed's first record, that position may be left from an earlier feed. */
static void pass_markers(Receiver *self, rd_kafka_t *client, Intake *intake)
{
    rd_kafka_topic_partition_list_t *list = NULL;
    for (size_t i = 0; i < intake->partitions.count; i++) {
        const Feeds *feeds = &intake->partitions.items[i];
        const Feed *feed = &feeds->of[self->consumer];
        if (!feed->is_on || feed->fetched == 0 || feed->next >= feeds->end)
            continue;
        list = list != NULL ? list : rd_kafka_topic_partition_list_new(1);
        rd_kafka_topic_partition_list_add(list, intake->topic->name, (int32_t)i);
    }
    if (list == NULL)
        return;
    bool ok = rd_kafka_position(client, list) == RD_KAFKA_RESP_ERR_NO_ERROR;
    for (int i = 0; ok && i < list->cnt; i++) {
        begin_run(self, intake, list->elems[i].partition);
        pass_gap(self, list->elems[i].offset);
    }
    rd_kafka_topic_partition_list_destroy(list);
}

bool receiver_drain(Receiver *self, int consumer, rd_kafka_t *client, rd_kafka_queue_t *queue)
{
    if (self->block == NULL)
        self->block = block_create(BLOCK_SIZE);
    self->consumer = consumer;
    self->has_news = false;
    rd_kafka_consume_callback_queue(queue, 0, take_message, self);
    end_run(self);
    list_each (intake, self->intakes)
        if (consumer == LIVE_CONSUMER)
            pass_markers(self, client, intake);
    begin_run(self, NULL, 0);
    return self->has_news;
}

void receiver_deinit(Receiver *self)
{
    free(self->block);
    buffer_deinit(&self->headers);
}
