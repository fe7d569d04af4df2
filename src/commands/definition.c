#include "commands/definition.h"

#include "commands/entities/remote_table.h"
#include "commands/format_definition.h"
#include "commands/key_definition.h"
#include "commands/relations.h"
#include "commands/schema_objects.h"
#include "commands/topic_rules.h"
#include "commands/with.h"
#include "sql/event_properties.h"
#include "sql/keys.h"
#include "sql/link/domains.h"
#include "sql/relational/remote_table.h"
#include "sql/search_path.h"
#include "types/nested.h"

#include <strings.h>

#define HIDDEN_KEY_NAME "$row"

static bool choose_store(const PlanContext *context, const Statement *create,
                         const char *default_store, Definition *out, Error *err)
{
    bool is_table = create->object == OBJECT_TABLE;
    const char *name =
        properties_text(&create->properties, "store", is_table ? LOCAL_STORE_NAME : default_store);
    out->topic.store = resolve_store(context->snapshot, name, err);
    if (out->topic.store == NULL)
        return false;
    out->class = create->select != NULL ? writable_class(out->topic.store, err)
                                        : store_class_find(out->topic.store->type, err);
    out->topic.name = properties_text(&create->properties, "topic", create->name.name);
    return out->class != NULL && remote_table_place(create, context->arena, out, err) &&
           topic_check_name(out->topic.name, err);
}

static const PropertySpec *own_properties(ObjectKind object)
{
    switch (object) {
    case OBJECT_VIEW:
        return no_properties;
    case OBJECT_MATERIALIZED_VIEW:
        return view_properties;
    case OBJECT_TABLE:
        return table_properties;
    default:
        return record_properties;
    }
}

/* Deals the WITH list out to the relation, its topic and its query. */
static bool read_properties(const Statement *create, Arena *arena, Definition *out, Error *err)
{
    bool is_remote = statement_creates_remote_table(create);
    const PropertySpec *own = is_remote ? remote_table_properties : own_properties(create->object);
    bool names_topic = own == record_properties;
    bool is_tuned = names_topic || own == view_properties;
    const PropertySpec *of_topic = names_topic ? out->class->topic_properties : no_properties;
    const PropertySpec *of_query =
        create->select == NULL || own == no_properties ? no_properties : query_name_properties;
    const PropertySpec *const *tables = PROPERTY_TABLES(
        own, names_topic ? source_position_properties : no_properties,
        names_topic ? key_properties : no_properties,
        names_topic ? event_properties : no_properties,
        names_topic ? format_properties(arena) : no_properties,
        is_tuned ? source_tuning_properties : no_properties,
        own == view_properties ? view_retention_properties : no_properties, of_topic, of_query,
        is_remote ? lookup_properties : no_properties,
        writing_properties_of(names_topic ? out->topic.store : NULL), foreign_properties);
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

static bool read_columns(const PlanContext *context, const Statement *create, Column *columns,
                         Error *err)
{
    for (size_t i = 0; i < create->columns.count; i++) {
        if (!domain_declare_column(context, &create->columns.items[i], &columns[i], err))
            return false;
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
        error_hint(err, "only Avro and Protobuf can take them from a schema");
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
    if (create->object == OBJECT_STREAM && create->key.count > 0) {
        error_set(err, SQLSTATE_INVALID_TABLE_DEFINITION, "a stream cannot have a primary key");
        error_hint(err, "use CREATE CHANGELOG to keep the latest row for each key");
        return error_at(err, create->key.items[0].position);
    }
    return true;
}

static bool read_defaults(const PlanContext *context, const Statement *create, Relation *relation,
                          Error *err)
{
    const char **texts = ARENA_ARRAY(context->arena, const char *, create->columns.count + 1);
    for (size_t i = 0; i < create->columns.count; i++)
        if ((texts[i] = create->columns.items[i].default_sql) != NULL)
            relation->defaults = texts;
    PlanContext noting = *context;
    noting.uses = &relation->uses;
    return relation->defaults == NULL || plan_check_defaults(&noting, create, err);
}

static bool add_hidden_key(Relation *table, Arena *arena, Error *err)
{
    int count = table->column_count;
    Column *columns = ARENA_ARRAY(arena, Column, count + 1);
    for (int i = 0; i < count; i++) {
        columns[i] = table->columns[i];
        if (strcmp(columns[i].name, HIDDEN_KEY_NAME) == 0)
            return error_set(err, SQLSTATE_DUPLICATE_COLUMN, "column name \"%s\" is reserved",
                             HIDDEN_KEY_NAME);
    }
    columns[count] = (Column){HIDDEN_KEY_NAME, {TYPE_UUID}};
    table->columns = columns;
    table->column_count++;
    table->keyed = true;
    table->key_columns = arena_copy(arena, &count, sizeof count);
    table->key_count = table->hidden_count = 1;
    return true;
}

static bool read_declared(const PlanContext *context, const Statement *create, Relation *relation,
                          int *time_column, Error *err)
{
    Arena *arena = context->arena;
    if (!check_shape(create, err))
        return false;
    Column *columns = ARENA_ARRAY(arena, Column, create->columns.count);
    relation->columns = columns;
    relation->column_count = (int)create->columns.count;
    relation->keyed = create->key.count > 0;
    relation->append_only = create->object == OBJECT_STREAM;
    relation->kind = create->object == OBJECT_TABLE ? RELATION_TABLE
                     : relation->keyed              ? RELATION_CHANGELOG
                                                    : RELATION_STREAM;
    if (!read_columns(context, create, columns, err) ||
        !read_defaults(context, create, relation, err) ||
        (relation->keyed && !resolve_columns(relation, &create->key, arena, &relation->key_columns,
                                             &relation->key_count, err)) ||
        !relation_check_ordered(relation, relation->key_columns, relation->key_count, err))
        return false;
    for (int i = 0; i < relation->key_count; i++)
        columns[relation->key_columns[i]].not_null = true;
    const char *time = properties_text(&relation->properties, "timestamp", NULL);
    return time == NULL ||
           resolve_time_column(columns, relation->column_count, time, time_column, err);
}

/* As in PostgreSQL, a table made from a snapshot gets the rows, and no constraints with them. */
static void loosen_table(Relation *table, int *time_column, Arena *arena)
{
    Column *columns = arena_copy(arena, table->columns, sizeof(Column) * table->column_count);
    for (int i = 0; i < table->column_count; i++)
        columns[i].not_null = false;
    table->columns = columns;
    table->keyed = false;
    if (properties_text(&table->properties, "timestamp", NULL) == NULL)
        *time_column = -1;
}

static bool read_selected(const PlanContext *context, const Statement *create, Definition *out,
                          int *time_column, Error *err)
{
    bool discards = out->class != NULL && out->class->discards;
    Relation *relation = &out->relation;
    PlanContext noting = *context;
    noting.uses = create->object == OBJECT_VIEW ? &relation->uses : &out->uses;
    noting.qualifiers = &(Qualifiers){0};
    out->plan = plan_create_as(&noting, create, discards, relation, time_column, err);
    if (out->plan == NULL)
        return false;
    if (relation->column_count == 0)
        return error_set(err, SQLSTATE_INVALID_DEFINITION,
                         "relation \"%s\" needs at least one column", relation->name);
    relation->sql = search_path_qualify(create, noting.qualifiers, context->arena);
    if (relation->kind == RELATION_VIEW)
        *time_column = -1;
    if (relation->kind == RELATION_TABLE && !out->plan->continuous)
        loosen_table(relation, time_column, context->arena);
    Scans scans = plan_scans(out->plan, context->arena);
    out->source = scans.count > 0 ? scans.items[0]->relation : NULL;
    return out->class == NULL || plan_check_deletes(out->plan, relation, out->topic.store, err);
}

/* Writes the defaults down, so that later changes to them leave this relation as it is. */
static bool complete_properties(Definition *out, Arena *arena, Error *err)
{
    Properties *properties = &out->relation.properties;
    bool is_sql = strcasecmp(properties_text(properties, "timestamp.format", "sql"), "sql") == 0;
    properties_set(properties, arena, "store", out->topic.store->name);
    properties_set(properties, arena, "topic", out->topic.name);
    properties_set(properties, arena, "timestamp.format", is_sql ? "sql" : "iso8601");
    return format_choose(out, arena, err);
}

/* Names its registry and descriptors for good, whatever becomes of its store's and its topic's. */
static bool complete_schema_names(const PlanContext *context, Definition *out, Error *err)
{
    Properties *properties = &out->relation.properties;
    const CatalogSnapshot *snapshot = context->snapshot;
    const char *registry = registry_name_for(properties, out->topic.store);
    if (registry != NULL && out->class->holds_files)
        return error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                         "a schema registry does not apply to files");
    if (registry != NULL && resolve_registry(snapshot, registry, err) == NULL)
        return false;
    if (registry != NULL && relation_has_schemas(&out->relation))
        properties_set(properties, context->arena, REGISTRY_PROPERTY, registry);
    const TopicEntry *entity = snapshot_topic(snapshot, out->topic.store, out->topic.name);
    if (entity != NULL)
        descriptors_inherit(properties, &entity->properties, context->arena);
    return descriptors_complete(snapshot, properties, context->arena, err);
}

static bool is_view(const Statement *create)
{
    return create->object == OBJECT_MATERIALIZED_VIEW || create->object == OBJECT_VIEW;
}

static bool begin(const PlanContext *context, const Statement *create, const char *default_store,
                  Definition *out, Error *err)
{
    Relation *relation = &out->relation;
    *out = (Definition){.relation = {.name = create->name.name,
                                     .made_in_database = context->database,
                                     .made_in_schema = context->schema}};
    relation->sql = arena_text(context->arena, create->text);
    relation->schema = resolve_schema_of(context, &create->name, err);
    if (relation->schema == NULL ||
        (!is_view(create) && !choose_store(context, create, default_store, out, err)) ||
        !read_properties(create, context->arena, out, err))
        return false;
    format_keep_replaced(context, create, out);
    return true;
}

bool definition_read_place(const PlanContext *context, const Statement *create,
                           const char *default_store, Definition *out, Error *err)
{
    return begin(context, create, default_store, out, err) &&
           complete_properties(out, context->arena, err) &&
           complete_schema_names(context, out, err);
}

static bool check_storable(const Relation *relation, Error *err)
{
    for (int i = 0; relation->kind != RELATION_VIEW && i < relation->column_count; i++) {
        const Column *column = &relation->columns[i];
        if (!type_is_for_catalog(column->type.id))
            continue;
        error_set(err, SQLSTATE_NOT_SUPPORTED, "column \"%s\" of type %s cannot be stored",
                  column->name, type_infos[column->type.id].postgres_name);
        return error_hint(err, "use BIGINT or VARCHAR");
    }
    return true;
}

bool definition_read(const PlanContext *context, const Statement *create, const char *default_store,
                     Definition *out, Error *err)
{
    Arena *arena = context->arena;
    Relation *relation = &out->relation;
    int time_column = -1;
    if (!begin(context, create, default_store, out, err) ||
        !(create->select != NULL ? read_selected(context, create, out, &time_column, err)
                                 : read_declared(context, create, relation, &time_column, err)) ||
        !check_storable(relation, err) || !event_subtype_column(relation, &(int){0}, err))
        return false;
    if (statement_creates_remote_table(create)) {
        remote_table_complete(out, arena);
        return true;
    }
    if (time_column >= 0)
        properties_set(&relation->properties, arena, "timestamp",
                       relation->columns[time_column].name);
    if (relation->kind == RELATION_TABLE)
        return relation->keyed || add_hidden_key(relation, arena, err);
    return is_view(create) ||
           (complete_properties(out, arena, err) && complete_schema_names(context, out, err) &&
            key_definition_complete(out, create, arena, err) &&
            format_definition_complete(context, out, err));
}

/* A remote store keeps these itself, and has been asked about them. */
static bool is_kept_by_store(const Definition *definition, const char *name)
{
    static const PropertySpec shape[] = {
        {"topic."}, {"kafka.topic."}, {"kafka.partitions"}, {"kafka.replicas"}, {0}};
    return definition->class->is_remote && property_spec_find(PROPERTY_TABLES(shape), name) != NULL;
}

bool definition_check_topic(const Definition *definition, const TopicEntry *existing, Error *err)
{
    const Properties *stated = &definition->topic.properties;
    for (size_t i = 0; i < stated->count; i++) {
        const Property *property = &stated->items[i];
        const char *value = properties_text(&existing->properties, property->name, NULL);
        if ((value != NULL && strcmp(value, property->value) == 0) ||
            is_kept_by_store(definition, property->name))
            continue;
        if (value == NULL)
            error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                      "topic \"%s\" already exists, without property \"%s\"", existing->name,
                      property->name);
        else
            error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                      "topic \"%s\" already exists, with '%s' = %s", existing->name, property->name,
                      value);
        return error_hint(err, "leave the property out to share the topic, or name another with "
                               "'topic' = '...'");
    }
    return true;
}
