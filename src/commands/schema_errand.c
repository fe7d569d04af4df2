#include "commands/schema_errand.h"

#include "commands/entities/remote_table.h"
#include "commands/format_definition.h"
#include "commands/relations.h"
#include "commands/schema_objects.h"
#include "formats/framing.h"
#include "runtime/stores.h"
#include "sql/keys.h"
#include "sql/relational/remote_table.h"

/* The newest schema of one half of a topic's records. */
typedef struct Subject {
    SchemaRegistry *registry;
    const char *name;
    const RegisteredSchema *latest; /* NULL if there is none. */
} Subject;

static bool look_up(Task *errand, const Definition *definition, const Layout *layout, Subject *out,
                    Error *err)
{
    const Format *format = layout->encoding.format;
    *out = (Subject){
        stores_registry(errand->runtime, format_registry_name(&definition->relation), err),
        arena_printf(&errand->arena, "%s-%s", definition->topic.name,
                     layout->is_key ? "key" : "value"),
    };
    return out->registry != NULL &&
           schema_registry_latest(out->registry, out->name, &out->latest, err) &&
           (out->latest == NULL || out->latest->language == format->language ||
            error_set(err, SQLSTATE_DATATYPE_MISMATCH,
                      "the schema of subject \"%s\" is not one for %s", out->name, format->name));
}

/* Leaves *out empty if no file has a record. */
static bool read_first_header(Topic *topic, Arena *arena, Slice *out, Error *err)
{
    const StoreClass *class = topic->store->class;
    Extent extent;
    if (!class->extent(topic, arena, &extent, err))
        return false;
    for (int i = 0; i < extent.count && out->length == 0; i++) {
        int64_t end = extent.partitions[i].end + extent.partitions[i].pending;
        Chunk chunk;
        ChunkRecords read = {0};
        if (end > 0 && !(class->chunk(topic, i, 0, end, 1, &chunk, err) &&
                         class->read(topic, &chunk, arena, &read, err)))
            return false;
        *out = read.file_header;
    }
    return true;
}

static bool find_file_header(Task *errand, const Definition *definition, const Format *format,
                             Slice *out, Error *err)
{
    OpenStore *open = stores_acquire(errand->runtime, definition->topic.store, err);
    if (open == NULL)
        return false;
    Properties properties = {0};
    properties_set(&properties, &errand->arena, FRAMING_PROPERTY, format->name);
    TopicSpec spec = {.name = definition->topic.name, .properties = &properties};
    Topic *topic = definition->class->open_topic(open->store, &spec, err);
    bool ok = topic != NULL && read_first_header(topic, &errand->arena, out, err);
    if (topic != NULL)
        definition->class->close_topic(topic);
    stores_release(open);
    return ok;
}

static bool find_columns(Task *errand, const Definition *definition, Layout layout, ColumnList *out,
                         Error *err)
{
    const Format *format = layout.encoding.format;
    Subject subject = {0};
    Slice header = {0};
    if (definition->class->holds_files && format->framing->measure_header != NULL &&
        !find_file_header(errand, definition, format, &header, err))
        return false;
    if (format_registry_name(&definition->relation) != NULL && layout.encoding.message == NULL &&
        !look_up(errand, definition, &layout, &subject, err))
        return false;
    layout.encoding.schema = subject.latest;
    if (format->columns_of_schema(&layout, header, &errand->arena, out, err))
        return true;
    if (error_is(err, SQLSTATE_INVALID_DEFINITION) && subject.name != NULL &&
        subject.latest == NULL) {
        error_set(err, SQLSTATE_UNDEFINED_OBJECT, "the schema registry has no subject \"%s\"",
                  subject.name);
        return error_hint(err, "check the topic's name, or list the columns and the primary key");
    }
    return error_prefix(err, "could not take columns from a schema");
}

static bool find_primary_key(Task *errand, const Definition *definition, const Layout *value,
                             Statement *create, Error *err)
{
    const char *name =
        properties_text(&definition->relation.properties, KEY_FORMAT_PROPERTY,
                        value->within != NULL ? value->encoding.format->name : "json");
    Layout key = {.is_key = true, .encoding = {format_find(name, err), value->encoding.options}};
    ColumnList fields = {0};
    if (key.encoding.format == NULL)
        return false;
    if (!key.encoding.format->has_schema || format_registry_name(&definition->relation) == NULL)
        return true;
    if (!find_columns(errand, definition, key, &fields, err))
        return false;
    list_each (field, &fields)
        list_push_in(&errand->arena, &create->key, ((Name){.name = field->name}));
    return true;
}

bool statement_lacks_columns(const Statement *statement)
{
    return statement->kind == STATEMENT_CREATE_RELATION && statement->select == NULL &&
           statement->columns.count == 0 &&
           (statement->object != OBJECT_TABLE || statement_creates_remote_table(statement));
}

bool schema_errand_columns(Task *errand, const char *default_store, const Statement **create,
                           Error *err)
{
    Definition definition;
    DefinedHalves halves;
    if (!definition_read_place(&errand->context, *create, default_store, &definition, err))
        return false;
    if (definition.class->tables != NULL)
        return remote_table_take_columns(errand, &definition, create, err);
    if (!format_halves(&errand->context, &definition, &halves, err))
        return false;
    const Layout *value = &list_at(&halves, 0).read;
    ColumnList columns = {0};
    if (!value->encoding.format->has_schema)
        return true;
    if (!find_columns(errand, &definition, *value, &columns, err))
        return false;
    Statement *copy = arena_copy(&errand->arena, *create, sizeof *copy);
    *create = copy;
    list_each (column, &columns)
        list_push_in(&errand->arena, &copy->columns, ((ColumnDefinition){*column}));
    return copy->object != OBJECT_CHANGELOG || copy->key.count > 0 ||
           find_primary_key(errand, &definition, value, copy, err);
}

static bool can_write(Layout layout, const RegisteredSchema *schema, Arena *arena, Error *err)
{
    layout.encoding.schema = schema;
    return layout.encoding.format->create_encoder(&layout, arena, err) != NULL;
}

static const RegisteredSchema *register_own(Task *errand, const Definition *definition,
                                            const Layout *layout, const Subject *subject,
                                            Error *err)
{
    const Format *format = layout->encoding.format;
    const char *name = definition->relation.name;
    Arena *arena = &errand->arena;
    RegisteredSchema *own = ARENA_NEW(arena, RegisteredSchema);
    own->language = format->language;
    if (!format->schema_of_columns(layout, name, arena, &own->text, err) ||
        !can_write(*layout, own, arena, err) ||
        (format->source_of_columns != NULL &&
         !format->source_of_columns(layout, name, arena, &own->text, err)) ||
        !task_check_wanted(errand, err))
        return NULL;
    return schema_registry_register(subject->registry, subject->name, own->language, own->text,
                                    err);
}

/* Only a relation with a query owns its topic, and so may add a version to a subject. *out is NULL
 * if the choice is left to the first write. */
static bool choose_schema(Task *errand, const Definition *definition, const DefinedHalf *half,
                          bool writes, const RegisteredSchema **out, Error *err)
{
    const Layout *layout = &half->written;
    bool is_stated = format_states_schema(&layout->encoding.options, layout->is_key);
    Subject subject;
    if (!look_up(errand, definition, layout, &subject, err))
        return false;
    *out = subject.latest;
    if (!writes)
        return layout->is_key || (*out == NULL && !is_stated) ||
               format_check_readable(half, *out, err);
    if (*out != NULL && definition->plan == NULL)
        return can_write(*layout, *out, &errand->arena, err);
    if (*out == NULL || is_stated || !can_write(*layout, *out, &errand->arena, err))
        *out = register_own(errand, definition, layout, &subject, err);
    return *out != NULL;
}

/* Chooses for each half that has no schema yet. */
static bool fix_schemas(Task *errand, const Definition *definition, bool writes, Properties *out,
                        Error *err)
{
    Arena *arena = &errand->arena;
    DefinedHalves halves;
    if (!format_halves(&errand->context, definition, &halves, err))
        return false;
    properties_set(out, arena, REGISTRY_PROPERTY, format_registry_name(&definition->relation));
    list_each (half, &halves) {
        Encoding encoding = half->written.encoding;
        const char *fixed = properties_text(&definition->relation.fixed_schemas, half->name, NULL);
        if (fixed != NULL)
            properties_set(out, arena, half->name, fixed);
        if (fixed != NULL || !encoding.format->has_schema)
            continue;
        if (!choose_schema(errand, definition, half, writes, &encoding.schema, err))
            return half->written.is_key && error_prefix(err, "key");
        if (encoding.schema == NULL)
            properties_set(out, arena, SCHEMAS_AWAITED, "true");
        else
            properties_set(out, arena, half->name, encoding_save(&encoding, arena));
    }
    return true;
}

bool schema_errand_fix(Task *errand, const Definition *definition, Properties *out, Error *err)
{
    return format_registry_name(&definition->relation) == NULL ||
           fix_schemas(errand, definition, definition->plan != NULL, out, err);
}

bool schema_errand_complete(Task *errand, const Relation *relation, Properties *out, Error *err)
{
    Definition definition = {*relation, *relation->topic, store_class_of(relation->topic->store)};
    return fix_schemas(errand, &definition, true, out, err);
}
