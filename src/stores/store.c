/* The list of store types. */
#include "stores/classes.h"

#include "base/suggest.h"

#include <strings.h>

const StoreClass *const store_classes[] = {&local_store_class,
                                           &file_store_class,
                                           &datagen_store_class,
                                           &blackhole_store_class,
                                           &kafka_store_class,
                                           &postgres_store_class,
                                           NULL};

const PropertySpec no_store_properties[] = {{0}};

static const char *const foreign_types[] = {
    "KINESIS", "SNOWFLAKE", "DATABRICKS", "CLICKHOUSE", "S3", "ICEBERG_GLUE", "ICEBERG_REST",
};

const StoreClass *store_class_find(const char *name, Error *err)
{
    if (strcasecmp(name, "CONFLUENT_KAFKA") == 0)
        return &kafka_store_class;
    Suggestion suggestion = {.typed = name};
    for (const StoreClass *const *entry = store_classes; *entry != NULL; entry++) {
        if (strcasecmp((*entry)->name, name) == 0)
            return *entry;
        suggestion_consider(&suggestion, (*entry)->name);
    }
    for (size_t i = 0; i < LENGTH_OF(foreign_types); i++) {
        if (strcasecmp(foreign_types[i], name) == 0) {
            error_set(err, SQLSTATE_NOT_SUPPORTED, "store type %s is not supported",
                      foreign_types[i]);
            return NULL;
        }
    }
    error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE, "unknown store type \"%s\"", name);
    suggestion_hint(&suggestion, err);
    return NULL;
}

const char *const guarantee_names[] = {"exactly_once", "at_least_once", "none", NULL};

Guarantee guarantee_of(const Properties *properties, Guarantee fallback)
{
    int choice = properties_choice(properties, GUARANTEE_PROPERTY, guarantee_names, -1);
    return choice < 0 ? fallback : choice == 0 ? GUARANTEE_EXACTLY_ONCE : GUARANTEE_AT_LEAST_ONCE;
}
