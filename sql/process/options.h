/* The WITH list of CREATE PROCESSOR. Thread: any. */
#pragma once

#include "base/properties.h"
#include "types/type.h"

typedef struct ProcessorOptions {
    const char *program; /* Relative to the processors folder. Borrowed from the properties. */
    bool stateful;
    int min_instances, max_instances;
    int max_retries;
    int64_t timeout_us, scale_down_delay_us;
} ProcessorOptions;

MUST_CHECK bool processor_options_check(const Properties *properties, Error *err);
/* Of properties that have been checked. */
ProcessorOptions processor_options(const Properties *properties);
