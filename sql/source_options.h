/* The source properties: where a scan starts and ends, its time, and what a bad record does.
 * Thread: any. */
#pragma once

#include "base/properties.h"

typedef enum StartingPosition {
    START_EARLIEST,
    START_LATEST,
    START_TIMESTAMP,
    START_OFFSET,
} StartingPosition;

typedef enum ErrorHandling {
    ON_ERROR_TERMINATE,
    ON_ERROR_IGNORE,
    ON_ERROR_IGNORE_AND_LOG,
} ErrorHandling;

typedef struct SourceOptions {
    StartingPosition start;
    int64_t start_at; /* Microseconds, or an offset. */
    bool bounded;     /* 'ending.position' = 'latest'. */
    int64_t allowed_latency_us;
    int64_t idle_timeout_us;
    bool idle_advance;
    ErrorHandling on_error;
    bool ignores_loss;                /* Of records that a remote store no longer has. */
    int64_t cache_ttl_us, cache_size; /* For a remote table that is looked up. */
} SourceOptions;

/* Those that say where and by which column to read, and those that ALTER QUERY may also set. */
extern const PropertySpec source_position_properties[];
extern const PropertySpec source_tuning_properties[];
/* Those of a remote table. */
extern const PropertySpec lookup_properties[];
/* That of a materialized view. */
extern const PropertySpec view_retention_properties[];

SourceOptions source_options_default(void);
/* Overrides what the checked properties name. Fails if they contradict each other. */
MUST_CHECK bool source_options_apply(SourceOptions *options, const Properties *properties,
                                     Error *err);

/* Overrides *ttl_us if the properties, which need not have been checked, name a TTL for state. */
MUST_CHECK bool source_options_ttl(const Properties *properties, int64_t *ttl_us, Error *err);
bool source_options_is_ttl(const char *name);
/* 0 if they name none. */
MUST_CHECK bool source_options_retention(const Properties *properties, int64_t *retention_us,
                                         Error *err);
