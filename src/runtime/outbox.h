/* What a query has for one topic, from the step that made it until the topic has it. A query has
 * one for its dead letters, and one for each topic that any of its versions has written. */
#pragma once

#include "runtime/topics.h"

typedef struct Consignment {
    Buffer records;       /* Packed. */
    int64_t watermark_us; /* That follows them; NO_TIME for none. */
} Consignment;

typedef struct Outbox {
    /* A checkpoint records these four, and `saved`. */
    int64_t topic_id;
    int64_t watermark_us;                 /* Of all that has been put in. */
    int64_t last_output, previous_output; /* Checkpoints with records for it; see Append. */
    Consignment unsaved, saved;

    char writer[WRITER_ID_SIZE]; /* What its markers bear; see outboxes_follow(). */

    bool exists;   /* The topic has not been dropped. */
    bool is_sink;  /* The query's present version writes it. */
    bool is_local; /* Only of a sink, as are the next two. */
    bool passes_watermark;
    Guarantee guarantee;
    OpenTopic *topic;             /* A local sink's, to know whether it has readers. */
    int64_t offered_watermark_us; /* The highest handed to the topic. */
    Buffer spare;                 /* On a backlog: a delivered buffer, as fresh memory is slow. */
} Outbox;

/* Each keeps its address. */
typedef List(Outbox *) Outboxes;

static inline bool consignment_is_empty(const Consignment *consignment)
{
    return consignment->records.length == 0 && consignment->watermark_us == NO_WATERMARK;
}

/* Adds one if the topic has none. */
Outbox *outboxes_for(Outboxes *outboxes, int64_t topic_id);
/* NULL unless the topic is a sink. */
const Outbox *outboxes_find_sink(const Outboxes *outboxes, int64_t topic_id);
bool outboxes_have_sink(const Outboxes *outboxes);
size_t outboxes_unsaved_size(const Outboxes *outboxes);
/* Learns which topics the query writes now, and which are gone. Their markers bear the id of its
 * first version. For an application or a pipeline that ends in the topic's id instead, as two of
 * its topics may be one table or file, whose store would take one's output for the other's. */
void outboxes_follow(Outboxes *outboxes, const CatalogSnapshot *snapshot, const QueryEntry *entry);
/* What is unsaved becomes that of this checkpoint. Nothing saved is left undelivered. */
void outboxes_save(Outboxes *outboxes, int64_t checkpoint);
void outboxes_deinit(Outboxes *outboxes);
