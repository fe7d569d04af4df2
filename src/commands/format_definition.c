#include "commands/format_definition.h"

#include "commands/relations.h"
#include "commands/schema_objects.h"
#include "commands/topic_rules.h"
#include "commands/with.h"
#include "formats/csv/csv.h"
#include "formats/debezium/debezium.h"
#include "formats/json.h"
#include "formats/primitive.h"
#include "runtime/topics.h"
#include "sql/keys.h"

#define VALUE_FORMAT_PROPERTY "value.format"

const PropertySpec *format_properties(Arena *arena)
{
    List(PropertySpec) specs = {0};
    for (const Format *const *format = formats; *format != NULL; format++)
        for (const PropertySpec *spec = (*format)->properties; spec != NULL && spec->name; spec++)
            list_push_in(arena, &specs, *spec);
    list_push_in(arena, &specs, (PropertySpec){0});
    return specs.items;
}

static const char *property(const Relation *relation, const char *name)
{
    return properties_text(&relation->properties, name, NULL);
}

/* NULL if it is unknown, which a stored relation's is not. */
static const Format *format_of(const Relation *relation)
{
    return format_find(property(relation, VALUE_FORMAT_PROPERTY) ?: "json", &(Error){0});
}

static bool takes_option(const Format *format, const char *name)
{
    return (format->properties != NULL &&
            property_spec_find(PROPERTY_TABLES(format->properties), name) != NULL) ||
           (format->enveloped != NULL && takes_option(format->enveloped, name));
}

static void inherit(Relation *relation, const Relation *from, const char *name, Arena *arena)
{
    if (property(relation, name) == NULL && property(from, name) != NULL)
        properties_set(&relation->properties, arena, name, property(from, name));
}

void format_keep_replaced(const PlanContext *context, const Statement *create,
                          Definition *definition)
{
    Relation *next = &definition->relation;
    const Relation *old =
        create->or_replace ? snapshot_relation(context->snapshot, next->schema, next->name) : NULL;
    if (old == NULL || old->topic == NULL || create->object == OBJECT_TABLE ||
        !relation_is(old, create->object))
        return;
    inherit(next, old, "topic", context->arena);
    definition->topic.name = property(next, "topic");
    inherit(next, old, VALUE_FORMAT_PROPERTY, context->arena);
    if (format_of(next) != format_of(old))
        return;
    inherit(next, old, VALUE_DESCRIPTOR_PROPERTY, context->arena);
    inherit(next, old, REGISTRY_PROPERTY, context->arena);
    list_each (option, &old->properties)
        if (takes_option(format_of(old), option->name))
            inherit(next, old, option->name, context->arena);
}

bool format_states_schema(const Properties *properties, bool of_key)
{
    return properties_text(properties, of_key ? "key.avro.schema" : "value.avro.schema", NULL) !=
           NULL;
}

/* Whether a half that has no registry can know its schema. Bare records do not name theirs, so one
 * made from the columns would misread what other programs write, and often without an error. */
static bool knows_schema(const Definition *definition, const Format *format, bool of_key)
{
    const Relation *relation = &definition->relation;
    const StoreClass *class = definition->class;
    bool is_avro = format->language == SCHEMA_AVRO;
    if (is_avro ? class->holds_files || format_states_schema(&relation->properties, of_key)
                : property(relation,
                           of_key ? KEY_DESCRIPTOR_PROPERTY : VALUE_DESCRIPTOR_PROPERTY) != NULL)
        return true;
    return !(class->is_remote || class->holds_files) ||
           properties_boolean(&relation->properties, SCHEMA_FROM_COLUMNS_PROPERTY, false);
}

/* The source's format without its envelope. JSON stands in where nothing would keep the schema, or
 * where the format is for one column. */
static const Format *inherited_format(const Definition *definition)
{
    const Relation *source = definition->source, *relation = &definition->relation;
    if (source == NULL || definition->class->discards)
        return &json_format;
    const Format *format = format_carrier(format_of(source));
    bool stays = source->topic != NULL && source->topic->store->id == definition->topic.store->id;
    bool keeps_schemas =
        ((definition->class->holds_files || stays) && knows_schema(definition, format, false)) ||
        registry_name_for(&relation->properties, definition->topic.store) != NULL;
    if (format->has_schema && !keeps_schemas)
        return &json_format;
    if (format == &primitive_format &&
        (relation->column_count > 1 || relation->columns[0].type.id != source->columns[0].type.id))
        return &json_format;
    return format;
}

bool format_choose(Definition *definition, Arena *arena, Error *err)
{
    Relation *relation = &definition->relation;
    const char *stated = property(relation, VALUE_FORMAT_PROPERTY);
    const Format *format = stated != NULL ? format_find(stated, err) : inherited_format(definition);
    if (format == NULL)
        return false;
    properties_set(&relation->properties, arena, VALUE_FORMAT_PROPERTY, format->name);
    if (format != &csv_format)
        return true;
    static const char *const dialect[] = {"csv.delimiter", "csv.quote", "csv.null"};
    for (size_t i = 0; stated == NULL && i < LENGTH_OF(dialect); i++)
        inherit(relation, definition->source, dialect[i], arena);
    /* Other programs' files have such rows by accident. A query's results have them on purpose. */
    if (definition->class->holds_files && definition->plan == NULL &&
        property(relation, CSV_SKIP_EMPTY_PROPERTY) == NULL)
        properties_set(&relation->properties, arena, CSV_SKIP_EMPTY_PROPERTY, "true");
    return true;
}

static bool check_options(const Relation *relation, Arena *arena, Error *err)
{
    const PropertySpec *all = format_properties(arena);
    const Format *value = format_of(relation);
    const Format *key = format_find(property(relation, KEY_FORMAT_PROPERTY) ?: "json", err);
    if (key == NULL)
        return false;
    list_each (option, &relation->properties)
        if (property_spec_find(PROPERTY_TABLES(all), option->name) != NULL &&
            !takes_option(value, option->name) && !takes_option(key, option->name))
            return error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                             "property \"%s\" does not apply to format %s", option->name,
                             value->name);
    return true;
}

static bool check_envelope(const Relation *relation, Error *err)
{
    const Format *format = format_of(relation);
    if (format->enveloped == NULL)
        return true;
    if (relation->kind != RELATION_CHANGELOG) {
        error_set(err, SQLSTATE_INVALID_TABLE_DEFINITION, "format %s needs a changelog",
                  format->name);
        return error_hint(err, "use CREATE CHANGELOG, or read the events themselves in format %s",
                          format->enveloped->name);
    }
    return property(relation, KEY_ONLY_PROPERTY) == NULL ||
           error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                     "property \"%s\" does not apply to format %s", KEY_ONLY_PROPERTY,
                     format->name);
}

/* The relations on one topic share its files' records, and so how those are cut. */
static bool settle_framing(const PlanContext *context, Definition *definition, Error *err)
{
    TopicEntry *topic = &definition->topic;
    const Format *format = format_carrier(format_of(&definition->relation));
    if (format->framing != NULL)
        properties_set(&topic->properties, context->arena, FRAMING_PROPERTY, format->name);
    const TopicEntry *existing = snapshot_topic(context->snapshot, topic->store, topic->name);
    if (existing != NULL && topic_user(context->snapshot, existing) == NULL)
        existing = NULL;
    bool same =
        existing == NULL || with_agree(&existing->properties, &topic->properties, FRAMING_PROPERTY);
    const char *const *name = format->framing != NULL ? format->framing->options : NULL;
    for (; name != NULL && *name != NULL; name++) {
        const char *value = property(&definition->relation, *name);
        if (value != NULL)
            properties_set(&topic->properties, context->arena, *name, value);
        same = same &&
               (existing == NULL || with_agree(&existing->properties, &topic->properties, *name));
    }
    if (same)
        return true;
    error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE,
              "the files of topic \"%s\" are already read in another format, or with other options",
              topic->name);
    return error_hint(err, "repeat those of the other relations on the topic, or drop them");
}

const char *format_registry_name(const Relation *relation)
{
    return relation_has_schemas(relation) ? property(relation, REGISTRY_PROPERTY) : NULL;
}

static bool add_half(const PlanContext *context, const Relation *relation, Layout layout,
                     DefinedHalves *out, Error *err)
{
    const char *name = layout.is_key ? KEY_DESCRIPTOR_PROPERTY : VALUE_DESCRIPTOR_PROPERTY;
    const Format *format = layout.encoding.format;
    Descriptor descriptor;
    if (property(relation, name) != NULL) {
        if (!format->has_schema || format->language != SCHEMA_PROTOBUF)
            return error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE,
                             "property \"%s\" does not apply to format %s", name, format->name);
        if (!resolve_descriptor(context->snapshot, property(relation, name), &descriptor, err))
            return false;
        layout.encoding.descriptors = descriptor.source->bytes;
        layout.encoding.message = descriptor.message;
    }
    DefinedHalf half = {layout.is_key ? "key" : "value", layout, layout};
    if (format->enveloped != NULL) {
        half.read.encoding.format = format->enveloped;
        half.read.within = "after";
        if (layout.column_count > 0 && !envelope_layout(&half.written, context->arena, err))
            return false;
    }
    list_push_in(context->arena, out, half);
    return true;
}

bool format_halves(const PlanContext *context, const Definition *definition, DefinedHalves *out,
                   Error *err)
{
    Relation relation = definition->relation;
    relation.fixed_schemas = (Properties){0};
    Arena *arena = context->arena;
    RecordKey key = {0};
    RecordLayout layout;
    *out = (DefinedHalves){0};
    return (relation.column_count == 0 || keys_resolve(&relation, NULL, arena, &key, err)) &&
           topics_layout(NULL, &relation, &key, arena, &layout, err) &&
           add_half(context, &relation, layout_of_value(&layout, arena, NULL), out, err) &&
           (key.field_count == 0 || definition->class->holds_files ||
            add_half(context, &relation, layout_of_key(&layout), out, err));
}

bool format_check_readable(const DefinedHalf *half, const RegisteredSchema *schema, Error *err)
{
    Layout layout = half->read;
    const Format *format = layout.encoding.format;
    layout.encoding.schema = schema;
    WriterSchema writer = {schema};
    void *decoder = format->create_decoder(&layout, &writer, err);
    if (decoder != NULL)
        format->destroy_decoder(decoder);
    return decoder != NULL;
}

static bool refuse_without_schema(const Layout *layout, const char *half, Error *err)
{
    const Format *format = layout->encoding.format;
    error_set(err, SQLSTATE_INVALID_DEFINITION, "format %s needs a schema in this store",
              format->name);
    return error_hint(err,
                      "give the store a schema registry, or the relation '%s.%s'; or, if only this "
                      "relation writes the topic, set '" SCHEMA_FROM_COLUMNS_PROPERTY "' = TRUE",
                      half, format->language == SCHEMA_AVRO ? "avro.schema" : "descriptor.name");
}

/* Without a registry or a descriptor, the schema is the one that the columns spell. */
static bool fix_half(Definition *definition, DefinedHalf *half, Arena *arena, Error *err)
{
    Relation *relation = &definition->relation;
    Encoding *encoding = &half->written.encoding;
    const Format *format = encoding->format;
    RegisteredSchema derived = {NO_SCHEMA_ID, format->language};
    if (format->has_schema && encoding->message == NULL) {
        if (format_registry_name(relation) != NULL)
            return true;
        if (!knows_schema(definition, format, half->written.is_key))
            return refuse_without_schema(&half->written, half->name, err);
        if (!format->schema_of_columns(&half->written, relation->name, arena, &derived.text, err))
            return false;
        encoding->schema = &derived;
    }
    if (format->has_schema)
        properties_set(&relation->fixed_schemas, arena, half->name, encoding_save(encoding, arena));
    bool ok = definition->plan != NULL ? format->create_encoder(&half->written, arena, err) != NULL
                                       : format_check_readable(half, encoding->schema, err);
    encoding->schema = NULL;
    return ok;
}

bool format_definition_complete(const PlanContext *context, Definition *definition, Error *err)
{
    Relation *relation = &definition->relation;
    DefinedHalves halves;
    if (!check_options(relation, context->arena, err) || !check_envelope(relation, err) ||
        (definition->class->holds_files && !settle_framing(context, definition, err)) ||
        !format_halves(context, definition, &halves, err))
        return false;
    list_each (half, &halves)
        if (!fix_half(definition, half, context->arena, err))
            return half->written.is_key && error_prefix(err, "key");
    return true;
}

bool format_take_schemas(Relation *relation, Properties fixed, Error *err)
{
    if (format_registry_name(relation) == NULL)
        return true;
    relation->fixed_schemas = fixed;
    return properties_text(&fixed, REGISTRY_PROPERTY, NULL) != NULL ||
           error_set(err, SQLSTATE_WRONG_STATE,
                     "the catalog changed while \"%s\" was being created; try again",
                     relation->name);
}

bool format_awaits_schemas(const Relation *relation)
{
    return properties_text(&relation->fixed_schemas, SCHEMAS_AWAITED, NULL) != NULL;
}

bool format_check_replaceable(const Relation *next, const Relation *old, Error *err)
{
    const Format *format = format_carrier(format_of(old));
    list_each (option, &next->properties)
        if (format == &csv_format && takes_option(format, option->name) &&
            !with_agree(&next->properties, &old->properties, option->name))
            return error_set(err, SQLSTATE_INVALID_PARAMETER_VALUE, "cannot change '%s' of \"%s\"",
                             option->name, old->name);
    /* Protobuf made from columns numbers its fields by position. */
    bool is_bare = format->has_schema && property(old, VALUE_DESCRIPTOR_PROPERTY) == NULL &&
                   (format_registry_name(old) == NULL || format_registry_name(next) == NULL);
    if (is_bare ? with_agree(&next->fixed_schemas, &old->fixed_schemas, "value")
                : format != &csv_format || next->column_count == old->column_count)
        return true;
    error_set(err, SQLSTATE_INVALID_TABLE_DEFINITION,
              "cannot change the columns of \"%s\", whose %s records do not name their own",
              old->name, format->name);
    return error_hint(err, "drop it, and create it again on another topic");
}
