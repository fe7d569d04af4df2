#include "commands/with.h"

#include "base/secrecy.h"
#include "commands/relations.h"
#include "commands/schema_objects.h"
#include "sql/event_properties.h"
#include "sql/keys.h"
#include "stores/store.h"

static const char *const timestamp_formats[] = {"sql", "iso8601", NULL};

const PropertySpec record_properties[] = {
    {"store", PROPERTY_TEXT, .summary = "The store that holds the topic."},
    {"topic", PROPERTY_TEXT, .summary = "The topic that holds the records."},
    {"value.format", PROPERTY_TEXT, .summary = "The format of the records."},
    {"timestamp.format", PROPERTY_CHOICE, .choices = timestamp_formats,
     .summary = "The form in which timestamps are written."},
    {UPSERT_MODE_PROPERTY, PROPERTY_BOOLEAN, .summary = "Deletes are written, as they always are."},
    {REGISTRY_PROPERTY, PROPERTY_TEXT, .summary = "The schema registry, in place of the store's."},
    {KEY_DESCRIPTOR_PROPERTY, PROPERTY_TEXT, .summary = "The Protobuf message of the keys."},
    {VALUE_DESCRIPTOR_PROPERTY, PROPERTY_TEXT, .summary = "The Protobuf message of the values."},
    {0},
};

const PropertySpec view_properties[] = {
    {"timestamp", PROPERTY_TEXT, .summary = "The event-time column."},
    {0},
};

const PropertySpec no_properties[] = {{0}};

const PropertySpec table_properties[] = {
    {"store", PROPERTY_TEXT, .summary = "The local store, unless it names a database."},
    {"timestamp", PROPERTY_TEXT, .summary = "The event-time column."},
    {0},
};

const PropertySpec query_name_properties[] = {
    {"query.name", PROPERTY_TEXT, .summary = "The query's name, in place of its sink's."},
    {0},
};

const PropertySpec foreign_properties[] = {
    {"topic.partitions", PROPERTY_IGNORED, .summary = "This store decides on partitions itself."},
    {"topic.replicas", PROPERTY_IGNORED, .summary = "This store keeps one copy."},
    {"kafka.", PROPERTY_IGNORED, .summary = "Applies only to Kafka."},
    {"kinesis.", PROPERTY_IGNORED, .summary = "Applies only to Kinesis."},
    {"delivery.guarantee", PROPERTY_IGNORED, .summary = "Delivery is always exactly once."},
    {UPSERT_MODE_PROPERTY, PROPERTY_IGNORED,
     .summary = "A changelog always writes its keys and its deletes."},
    {"access_region", PROPERTY_IGNORED, .summary = "Applies only to DeltaStream's cloud."},
    {"compute_pool.", PROPERTY_IGNORED, .summary = "Applies only to DeltaStream's cloud."},
    {0},
};

static const PropertySpec unsupported_properties[] = {
    {"postgresql.slot.name"},
    {"query.version"},
    {"snowflake."},
    {0},
};

const PropertySpec *writing_properties_of(const StoreEntry *store)
{
    const StoreClass *class = store == NULL ? NULL : store_class_of(store);
    return class == NULL || class->writing_properties == NULL ? no_properties
                                                              : class->writing_properties;
}

const PropertySpec *writing_properties_into(const Relation *sink)
{
    return writing_properties_of(sink == NULL || sink->topic == NULL ? NULL : sink->topic->store);
}

const PropertySpec *tracing_properties_into(const Relation *sink)
{
    bool has_headers = sink->topic != NULL && sink->kind != RELATION_TABLE &&
                       !store_class_of(sink->topic->store)->holds_files;
    return has_headers ? trace_properties : no_properties;
}

/* For a property that the statement does not take, but that is no misspelling. */
static bool check_not_misplaced(const Property *property, Error *err)
{
    if (property_spec_find(PROPERTY_TABLES(unsupported_properties), property->name) != NULL)
        error_set(err, SQLSTATE_NOT_SUPPORTED, "property \"%s\" is not supported", property->name);
    else if (property_spec_find(PROPERTY_TABLES(key_properties, event_properties),
                                property->name) != NULL)
        error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                  "property \"%s\" belongs in CREATE STREAM or CREATE CHANGELOG", property->name);
    else if (strcmp(property->name, TRACE_PROPERTY) == 0)
        error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                  "property \"%s\" belongs in the QUERY WITH of a query that writes a stream or "
                  "changelog, in a store whose records have headers",
                  property->name);
    else
        return true;
    return error_at(err, property->position);
}

/* The statement's text is stored and shown as it is. */
static bool check_no_secret(const Property *property, Error *err)
{
    if (!name_suggests_secret(property->name) && !text_has_uri_password(slice_of(property->value)))
        return true;
    error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE,
              "property \"%s\" may hold a secret, which only a store can keep", property->name);
    return error_hint(err, "set it with CREATE STORE or UPDATE STORE");
}

bool with_accept(const Properties *given, const PropertySpec *const *tables, Arena *arena,
                 Properties *kept, Properties *ignored, Error *err)
{
    list_each (property, given)
        if ((property_spec_find(tables, property->name) == NULL &&
             !check_not_misplaced(property, err)) ||
            !check_no_secret(property, err))
            return false;
    return with_sort(given, tables, arena, kept, ignored, err);
}

bool with_sort(const Properties *given, const PropertySpec *const *tables, Arena *arena,
               Properties *kept, Properties *ignored, Error *err)
{
    if (!properties_check(given, tables, err))
        return false;
    for (size_t i = 0; i < given->count; i++) {
        const Property *property = &given->items[i];
        const PropertySpec *spec = property_spec_find(tables, property->name);
        if (spec->kind == PROPERTY_IGNORED)
            list_push_in(arena, ignored, ((Property){property->name, spec->summary}));
        else
            properties_set(kept, arena, property->name, property->value);
    }
    return true;
}

bool with_check_one_off(const Properties *given, Error *err)
{
    if (given->count == 0)
        return true;
    error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE,
              "property \"%s\" applies only to a statement that starts a continuous query",
              given->items[0].name);
    return error_at(err, given->items[0].position);
}

bool with_agree(const Properties *left, const Properties *right, const char *name)
{
    return strcmp(properties_text(left, name, ""), properties_text(right, name, "")) == 0;
}

void with_report_ignored(Task *task, const Properties *ignored)
{
    for (size_t i = 0; i < ignored->count; i++) {
        Error *notice = task_notice(task);
        error_format(notice, SQLSTATE_SUCCESS, "property \"%s\" is ignored",
                     ignored->items[i].name);
        if (ignored->items[i].value != NULL)
            error_format_detail(notice, "%s", ignored->items[i].value);
    }
}
