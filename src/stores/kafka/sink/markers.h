/* The record that goes with every transaction, in the first partition of a compacted topic, under
 * the transactional id as its key. The last one says who wrote last, and what. One thread at a
 * time. */
#pragma once

#include "stores/kafka/sink/ledger.h"
#include "stores/kafka/sink/producer.h"

typedef struct Marker {
    SinkId run; /* Of the server that wrote it; none if there is no marker. */
    /* The transaction that holds it. A claim is alone in its own, and names instead the last one
     * that had committed. */
    SinkId transaction;
    bool is_claim;
    int64_t offset; /* Set by reading. */
} Marker;

/* Where a store's markers are. */
typedef struct MarkerPlace {
    char *topic, *key;
} MarkerPlace;

/* Creates the topic if it is missing. */
MUST_CHECK Outlet *markers_open_outlet(const SinkContext *context, Producer *producer,
                                       const MarkerPlace *place, Error *err);
/* `text` holds the record, and must last until the producer has been flushed. */
MUST_CHECK bool marker_send(Outlet *outlet, const MarkerPlace *place, const Marker *marker,
                            Buffer *text, Error *err);

/* Sees every marker, be it committed, aborted or still open. So it never has to wait for a
 * transaction to end, such as the one that a killed server left. */
typedef struct MarkerReader MarkerReader;

MUST_CHECK MarkerReader *marker_reader_create(const SinkContext *context, const MarkerPlace *place,
                                              Error *err);
/* Accepts NULL. */
void marker_reader_destroy(MarkerReader *reader);
/* The last marker as of now. A second call reads only what is new. */
MUST_CHECK bool marker_read_last(MarkerReader *reader, Marker *out, Error *err);

/* For a marker whose transaction has ended. In a shared topic, others' open ones hold it up. */
MUST_CHECK bool marker_was_committed(const SinkContext *context, const MarkerPlace *place,
                                     const Marker *marker, bool *out, Error *err);
