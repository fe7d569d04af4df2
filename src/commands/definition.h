/* What a CREATE of a relation asks for, checked and completed but not yet stored. Thread: any. */
#pragma once

#include "sql/planner.h"
#include "stores/store.h"

#define PARTITIONS_PROPERTY "topic.partitions"

typedef struct Definition {
    Relation relation;       /* Without its id, owner and topic. */
    TopicEntry topic;        /* With the stated properties. A view's has no store. */
    const StoreClass *class; /* Of that store. */
    const Plan *plan;        /* For AS SELECT, as are the next two. */
    const Relation *source;  /* The leftmost; may be NULL. */
    Properties query_properties;
    Properties ignored;
    Dependencies uses; /* Of that plan. */
} Definition;

/* `default_store` is the session's. All that it makes lives in the context's arena. */
MUST_CHECK bool definition_read(const PlanContext *context, const Statement *create,
                                const char *default_store, Definition *out, Error *err);
/* The same, but only as far as its topic and its properties: it gets no columns. */
MUST_CHECK bool definition_read_place(const PlanContext *context, const Statement *create,
                                      const char *default_store, Definition *out, Error *err);
/* Refuses a topic that exists if it lacks a property that the definition states. */
MUST_CHECK bool definition_check_topic(const Definition *definition, const TopicEntry *existing,
                                       Error *err);
