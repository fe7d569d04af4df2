#include "commands/definition.h"

#include "commands/relations.h"
#include "commands/with.h"
#include "formats/format.h"

#include <strings.h>

#define MAX_TOPIC_NAME_LENGTH 1024

static bool choose_store(const PlanContext *context, const Statement *create,
                         const char *default_store, Definition *out, Error *err)
{
    const char *name = properties_text(&create->properties, "store", default_store);
    out->topic.store = resolve_store(context->snapshot, name, err);
    if (out->topic.store == NULL)
        return false;
    out->class = create->select != NULL ? writable_class(out->topic.store, err)
                                        : store_class_find(out->topic.store->type, err);
    out->topic.name = properties_text(&create->properties, "topic", create->name.name);
    size_t length = strlen(out->topic.name);
    if (length == 0 || length > MAX_TOPIC_NAME_LENGTH)
        return error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                         "a topic's name must have 1 to %d bytes", MAX_TOPIC_NAME_LENGTH);
    return out->class != NULL;
}

/* Deals the WITH list out to the relation, its topic and its query. */
static bool read_properties(const Statement *create, Arena *arena, Definition *out, Error *err)
{
    static const PropertySpec none[] = {{0}};
    bool is_view = out->class == NULL;
    const PropertySpec *of_topic = is_view ? none : out->class->topic_properties;
    const PropertySpec *of_query = create->select == NULL ? none : query_name_properties;
    const PropertySpec *const *tables = PROPERTY_TABLES(
        is_view ? view_properties : record_properties, is_view ? none : source_position_properties,
        source_tuning_properties, of_topic, of_query, foreign_properties);
    Properties kept = {0};
    if (!with_accept(&create->properties, tables, arena, &kept, &out->ignored, err))
        return false;
    for (size_t i = 0; i < kept.count; i++) {
        const char *name = kept.items[i].name;
        Properties *owner =
            property_spec_find(PROPERTY_TABLES(of_topic), name)   ? &out->topic.properties
            : property_spec_find(PROPERTY_TABLES(of_query), name) ? &out->query_properties
                                                                  : &out->relation.properties;
        list_push_in(arena, owner, kept.items[i]);
    }
    SourceOptions options = source_options_default();
    return source_options_apply(&options, &out->relation.properties, err);
}

static bool read_columns(const Statement *create, Column *columns, Error *err)
{
    for (size_t i = 0; i < create->columns.count; i++) {
        columns[i] = create->columns.items[i].column;
        for (size_t earlier = 0; earlier < i; earlier++) {
            if (strcmp(columns[earlier].name, columns[i].name) == 0) {
                error_set(err, SQLSTATE_DUPLICATE_COLUMN, "column \"%s\" specified more than once",
                          columns[i].name);
                return error_at(err, create->columns.items[i].position);
            }
        }
    }
    return true;
}

static bool check_shape(const Statement *create, Error *err)
{
    bool is_changelog = create->object == OBJECT_CHANGELOG;
    if (create->columns.count == 0) {
        error_set(err, SQLSTATE_INVALID_TABLE_DEFINITION, "%s \"%s\" needs a list of columns",
                  object_kind_name(create->object), create->name.name);
        return error_at(err, create->name.position);
    }
    if (create->columns.count > MAX_COLUMNS)
        return error_set(err, SQLSTATE_TOO_MANY_COLUMNS, "a relation can have at most %d columns",
                         MAX_COLUMNS);
    if (is_changelog && create->key.count == 0) {
        error_set(err, SQLSTATE_INVALID_TABLE_DEFINITION, "changelog \"%s\" needs a primary key",
                  create->name.name);
        error_hint(err, "add PRIMARY KEY (...) after the columns, or use CREATE STREAM");
        return error_at(err, create->name.position);
    }
    if (!is_changelog && create->key.count > 0) {
        error_set(err, SQLSTATE_INVALID_TABLE_DEFINITION, "a stream cannot have a primary key");
        error_hint(err, "use CREATE CHANGELOG to keep the latest row for each key");
        return error_at(err, create->key.items[0].position);
    }
    return true;
}

static bool read_declared(const Statement *create, Arena *arena, Relation *relation,
                          int *time_column, Error *err)
{
    if (!check_shape(create, err))
        return false;
    Column *columns = ARENA_ARRAY(arena, Column, create->columns.count);
    relation->columns = columns;
    relation->column_count = (int)create->columns.count;
    relation->keyed = create->object == OBJECT_CHANGELOG;
    relation->append_only = !relation->keyed;
    relation->kind = relation->keyed ? RELATION_CHANGELOG : RELATION_STREAM;
    if (!read_columns(create, columns, err) ||
        (relation->keyed && !resolve_columns(relation, &create->key, arena, &relation->key_columns,
                                             &relation->key_count, err)))
        return false;
    for (int i = 0; i < relation->key_count; i++)
        columns[relation->key_columns[i]].not_null = true;
    const char *time = properties_text(&relation->properties, "timestamp", NULL);
    return time == NULL ||
           resolve_time_column(columns, relation->column_count, time, time_column, err);
}

static bool read_selected(const PlanContext *context, const Statement *create, Definition *out,
                          int *time_column, Error *err)
{
    bool discards = out->class != NULL && out->class->discards;
    out->plan = plan_create_as(context, create, discards, &out->relation, time_column, err);
    if (out->plan == NULL)
        return false;
    Scans scans = plan_scans(out->plan, context->arena);
    out->source = scans.count > 0 ? scans.items[0]->relation : NULL;
    return out->class == NULL || plan_check_deletes(out->plan, out->topic.store, err);
}

/* Writes the defaults down, so that later changes to them leave this relation as it is. */
static bool complete_properties(Definition *out, Arena *arena, Error *err)
{
    Properties *properties = &out->relation.properties;
    const char *inherited = out->source == NULL
                                ? "json"
                                : properties_text(&out->source->properties, "value.format", "json");
    const Format *format = format_find(properties_text(properties, "value.format", inherited), err);
    if (format == NULL)
        return false;
    bool is_sql = strcasecmp(properties_text(properties, "timestamp.format", "sql"), "sql") == 0;
    properties_set(properties, arena, "store", out->topic.store->name);
    properties_set(properties, arena, "topic", out->topic.name);
    properties_set(properties, arena, "value.format", format->name);
    properties_set(properties, arena, "timestamp.format", is_sql ? "sql" : "iso8601");
    return true;
}

bool definition_read(const PlanContext *context, const Statement *create, const char *default_store,
                     Definition *out, Error *err)
{
    Arena *arena = context->arena;
    Relation *relation = &out->relation;
    *out = (Definition){.relation = {.name = create->name.name}};
    relation->sql = arena_text(arena, create->text);
    relation->schema = resolve_schema_of(context, &create->name, err);
    bool is_view = create->object == OBJECT_MATERIALIZED_VIEW;
    int time_column = -1;
    if (relation->schema == NULL ||
        (!is_view && !choose_store(context, create, default_store, out, err)) ||
        !read_properties(create, arena, out, err) ||
        !(create->select != NULL ? read_selected(context, create, out, &time_column, err)
                                 : read_declared(create, arena, relation, &time_column, err)))
        return false;
    if (time_column >= 0)
        properties_set(&relation->properties, arena, "timestamp",
                       relation->columns[time_column].name);
    return is_view || complete_properties(out, arena, err);
}
