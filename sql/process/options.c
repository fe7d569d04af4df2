#include "sql/process/options.h"

#include "base/clock.h"

#define MAX_INSTANCES 128
#define DAY_MS (US_PER_DAY / US_PER_MS)

static const char *const kinds[] = {"STATELESS", "STATEFUL", NULL};

static const PropertySpec specs[] = {
    {"program", PROPERTY_TEXT, .summary = "An executable file under --processors-dir."},
    {"kind", PROPERTY_CHOICE, .choices = kinds, .summary = "Whether it remembers earlier records."},
    {"min.instances", PROPERTY_INTEGER, 0, MAX_INSTANCES, .summary = "Processes kept when idle."},
    {"max.instances", PROPERTY_INTEGER, 1, MAX_INSTANCES, .summary = "Processes at most."},
    {"max.retries", PROPERTY_INTEGER, 0, 100, .summary = "For a record that fails by itself."},
    {"timeout.millis", PROPERTY_INTEGER, 1, DAY_MS, .summary = "The longest wait for an answer."},
    {"scale.down.delay.millis", PROPERTY_INTEGER, 0, DAY_MS,
     .summary = "How long a process outlasts the need for it."},
    {0},
};

ProcessorOptions processor_options(const Properties *properties)
{
    bool stateful = properties_choice(properties, "kind", kinds, 0) == 1;
    int least = (int)properties_integer(properties, "min.instances", stateful);
    return (ProcessorOptions){
        .program = properties_text(properties, "program", ""),
        .stateful = stateful,
        .min_instances = least,
        .max_instances =
            (int)properties_integer(properties, "max.instances", stateful ? 1 : MAX(least, 4)),
        .max_retries = (int)properties_integer(properties, "max.retries", 2),
        .timeout_us = properties_integer(properties, "timeout.millis", 30000) * US_PER_MS,
        .scale_down_delay_us =
            properties_integer(properties, "scale.down.delay.millis", 10000) * US_PER_MS,
    };
}

bool processor_options_check(const Properties *properties, Error *err)
{
    static const PropertySpec *const tables[] = {specs, NULL};
    if (!properties_check(properties, tables, err))
        return false;
    ProcessorOptions options = processor_options(properties);
    if (options.program[0] == '\0')
        return error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                         "a processor needs the property 'program'");
    if (options.stateful && (options.min_instances != 1 || options.max_instances != 1))
        return error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                         "a STATEFUL processor has exactly one instance");
    return options.min_instances <= options.max_instances ||
           error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                     "'min.instances' is %d, which is more than 'max.instances'",
                     options.min_instances);
}
