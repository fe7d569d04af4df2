/* The reading half of the KAFKA store, as the rest of it sees it. */
#pragma once

#include "stores/kafka/kafka.h"
#include "stores/remote.h"

/* Its threads and clients are made when a topic is first read. */
KafkaSource *kafka_source_create(KafkaStore *store);
/* Its topics are closed. Accepts NULL. */
void kafka_source_destroy(KafkaSource *source);
struct SourceTopic *kafka_source_open_topic(KafkaSource *source, const char *name);
void kafka_source_close_topic(struct SourceTopic *topic);
/* A broker has told a consumer that it does not have a partition. librdkafka would try again and go
 * on, even in a new topic of that name, and says so only in this line of its debug log. */
void kafka_source_note_refusal(KafkaSource *source, const char *line);

/* For StoreClass. */
extern const RemoteClass kafka_remote_class;
bool kafka_extent(Topic *topic, Arena *arena, Extent *out, Error *err);
bool kafka_seek(Topic *topic, int partition, int64_t timestamp_us, int64_t *out, Error *err);
bool kafka_chunk(Topic *topic, int partition, int64_t from, int64_t until, size_t size, Chunk *out,
                 Error *err);
bool kafka_read(Topic *topic, const Chunk *chunk, Arena *arena, ChunkRecords *out, Error *err);
