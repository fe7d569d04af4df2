/* Reads a schema's JSON. Like Java's parser by default, it lets a default that is not valid pass;
 * and it takes any text for a name, as some writers do. */
#include "formats/avro/schema.h"
#include "formats/format.h"

#define MAX_TYPES 100000
#define MAX_ALIASES 64
#define DEFAULTS_BUDGET (4 << 20)

typedef struct Parser {
    Arena *arena;
    json_t *places; /* From a full name to its place in `named`. */
    List(const AvroType *) named;
    size_t first_own; /* Those before it come from references, which may repeat each other. */
    int depth, type_count;
    int64_t defaults_budget;
    Error *err;
} Parser;

#define refuse(parser, ...) error_set((parser)->err, SQLSTATE_INVALID_DEFINITION, __VA_ARGS__)

static const AvroType *parse_type(Parser *parser, const json_t *json, const char *space);

static const char *text_at(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static const char *without_namespace(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot != NULL ? dot + 1 : name;
}

static const char *full_name(Parser *parser, const char *name, const char *space)
{
    if (*space == '\0' || strchr(name, '.') != NULL)
        return name + (*name == '.');
    return arena_printf(parser->arena, "%s.%s", space, name);
}

static bool parse_aliases(Parser *parser, const json_t *json, AvroNames *out)
{
    const json_t *aliases = json_object_get(json, "aliases");
    if (json_array_size(aliases) > MAX_ALIASES)
        return refuse(parser, "a name has more than %d aliases", MAX_ALIASES);
    for (size_t i = 0; i < json_array_size(aliases); i++) {
        const char *alias = json_string_value(json_array_get(aliases, i));
        if (alias == NULL)
            return refuse(parser, "an alias is not a string");
        list_push_in(parser->arena, out, arena_strdup(parser->arena, without_namespace(alias)));
    }
    return true;
}

/* Makes the type known, and sets *space to the namespace of what it holds. */
static bool define(Parser *parser, AvroType *type, const json_t *json, const char **space)
{
    const char *name = text_at(json, "name"), *own_space = text_at(json, "namespace");
    if (name == NULL || *without_namespace(name) == '\0')
        return refuse(parser, "a type of kind %s has no name", type->name);
    name = full_name(parser, name, own_space != NULL ? own_space : *space);
    const json_t *place = json_object_get(parser->places, name);
    if (place != NULL && (size_t)json_integer_value(place) >= parser->first_own)
        return refuse(parser, "type \"%s\" is defined twice", name);
    json_object_set_new(parser->places, name, json_integer((json_int_t)parser->named.count));
    list_push(&parser->named, type);
    const char *own_name = without_namespace(name);
    type->name = arena_strdup(parser->arena, own_name);
    *space = arena_text(parser->arena, (Slice){name, (size_t)MAX(own_name - name - 1, 0)});
    return parse_aliases(parser, json, &type->aliases);
}

static Slice parse_default(Parser *parser, const AvroType *type, const json_t *json)
{
    Buffer buffer = {0};
    Slice encoded = {0};
    if (json != NULL && avro_default_encode(type, json, &parser->defaults_budget, &buffer)) {
        memset(buffer_reserve(&buffer, RECORD_PADDING), 0, RECORD_PADDING);
        encoded.data = arena_copy(parser->arena, buffer.data, buffer.length + RECORD_PADDING);
        encoded.length = buffer.length;
    }
    buffer_deinit(&buffer);
    return encoded;
}

static bool parse_field(Parser *parser, AvroType *record, const json_t *json, const char *space,
                        json_t *seen)
{
    AvroField field = {.name = arena_strdup(parser->arena, text_at(json, "name"))};
    if (field.name == NULL || *field.name == '\0')
        return refuse(parser, "a field of record \"%s\" has no name", record->name);
    if (json_object_get(seen, field.name) != NULL)
        return refuse(parser, "record \"%s\" has two fields \"%s\"", record->name, field.name);
    json_object_set_new(seen, field.name, json_true());
    if (json_object_get(json, "type") == NULL)
        return refuse(parser, "field \"%s\" has no type", field.name);
    field.type = parse_type(parser, json_object_get(json, "type"), space);
    if (field.type == NULL || !parse_aliases(parser, json, &field.aliases))
        return false;
    field.default_value = parse_default(parser, field.type, json_object_get(json, "default"));
    list_push_in(parser->arena, &record->fields, field);
    return true;
}

static bool parse_record(Parser *parser, AvroType *record, const json_t *json, const char *space)
{
    const json_t *fields = json_object_get(json, "fields");
    if (!json_is_array(fields))
        return refuse(parser, "record \"%s\" has no list of fields", record->name);
    json_t *seen = json_object();
    bool valid = true;
    for (size_t i = 0; valid && i < json_array_size(fields); i++)
        valid = parse_field(parser, record, json_array_get(fields, i), space, seen);
    json_decref(seen);
    return valid;
}

static bool parse_enum(Parser *parser, AvroType *type, const json_t *json)
{
    const json_t *symbols = json_object_get(json, "symbols");
    if (!json_is_array(symbols))
        return refuse(parser, "enum \"%s\" has no list of symbols", type->name);
    for (size_t i = 0; i < json_array_size(symbols); i++) {
        const char *symbol = json_string_value(json_array_get(symbols, i));
        if (symbol == NULL)
            return refuse(parser, "a symbol of enum \"%s\" is not a string", type->name);
        list_push_in(parser->arena, &type->symbols, arena_strdup(parser->arena, symbol));
    }
    type->default_symbol = arena_strdup(parser->arena, text_at(json, "default"));
    return true;
}

static bool parse_fixed(Parser *parser, AvroType *type, const json_t *json)
{
    const json_t *size = json_object_get(json, "size");
    type->size = (size_t)json_integer_value(size);
    return (json_is_integer(size) && type->size <= MAX_RECORD_SIZE) ||
           refuse(parser, "fixed \"%s\" needs a size from 0 to %zu", type->name, MAX_RECORD_SIZE);
}

static bool parse_collection(Parser *parser, AvroType *type, const json_t *json, const char *space)
{
    const char *key = type->kind == AVRO_ARRAY ? "items" : "values";
    if (json_object_get(json, key) == NULL)
        return refuse(parser, "a type of kind %s has no \"%s\"", type->name, key);
    type->item = parse_type(parser, json_object_get(json, key), space);
    return type->item != NULL;
}

static bool parse_union(Parser *parser, AvroType *type, const json_t *json, const char *space)
{
    unsigned kinds = 0;
    for (size_t i = 0; i < json_array_size(json); i++) {
        const AvroType *branch = parse_type(parser, json_array_get(json, i), space);
        if (branch == NULL)
            return false;
        if (branch->kind == AVRO_UNION)
            return refuse(parser, "a union holds another union");
        bool is_named = branch->kind >= AVRO_RECORD && branch->kind <= AVRO_FIXED;
        if (!is_named && (kinds >> branch->kind & 1))
            return refuse(parser, "a union holds type %s twice", branch->name);
        kinds |= 1U << branch->kind;
        list_push_in(parser->arena, &type->branches, branch);
    }
    return true;
}

static const AvroType *create(Parser *parser, AvroKind kind, const json_t *json, const char *space)
{
    AvroType *type = ARENA_NEW(parser->arena, AvroType);
    *type = (AvroType){.kind = kind, .name = avro_kind_names[kind]};
    bool valid = true;
    if (kind == AVRO_RECORD)
        valid = define(parser, type, json, &space) && parse_record(parser, type, json, space);
    else if (kind == AVRO_ENUM)
        valid = define(parser, type, json, &space) && parse_enum(parser, type, json);
    else if (kind == AVRO_FIXED)
        valid = define(parser, type, json, &space) && parse_fixed(parser, type, json);
    else if (kind == AVRO_ARRAY || kind == AVRO_MAP)
        valid = parse_collection(parser, type, json, space);
    else if (kind == AVRO_UNION)
        valid = parse_union(parser, type, json, space);
    if (!valid)
        return NULL;
    type->meaning = avro_meaning_parse(type, json);
    type->is_complete = true;
    return type;
}

static const AvroType *look_up(Parser *parser, const char *name, const char *space)
{
    const json_t *place = json_object_get(parser->places, full_name(parser, name, space));
    if (place == NULL)
        place = json_object_get(parser->places, name);
    if (place != NULL)
        return list_at(&parser->named, json_integer_value(place));
    refuse(parser, "type \"%s\" is not defined", name);
    return NULL;
}

static const AvroType *parse_any(Parser *parser, const json_t *json, const char *space)
{
    if (json_is_array(json))
        return create(parser, AVRO_UNION, json, space);
    const json_t *inner = json_object_get(json, "type");
    if (json_is_object(inner) || json_is_array(inner))
        return parse_type(parser, inner, space);
    const char *name = json_string_value(inner != NULL ? inner : json);
    if (name == NULL) {
        refuse(parser, "a type must be a name, a list, or an object with a \"type\"");
        return NULL;
    }
    if (inner != NULL && strcmp(name, "error") == 0)
        return create(parser, AVRO_RECORD, json, space);
    for (AvroKind kind = AVRO_NULL; kind <= (inner != NULL ? AVRO_MAP : AVRO_STRING); kind++)
        if (strcmp(name, avro_kind_names[kind]) == 0)
            return create(parser, kind, json, space);
    return look_up(parser, name, space);
}

static const AvroType *parse_type(Parser *parser, const json_t *json, const char *space)
{
    if (parser->depth == AVRO_MAX_DEPTH || ++parser->type_count > MAX_TYPES) {
        error_set(parser->err, SQLSTATE_TOO_COMPLEX, "it has more than %d levels or %d types",
                  AVRO_MAX_DEPTH, MAX_TYPES);
        return NULL;
    }
    parser->depth++;
    const AvroType *type = parse_any(parser, json, space);
    parser->depth--;
    return type;
}

static const AvroType *parse_text(Parser *parser, Slice text)
{
    json_error_t fault;
    json_t *json = json_loadb(text.data, text.length, JSON_DECODE_ANY | JSON_ALLOW_NUL, &fault);
    if (json == NULL) {
        refuse(parser, "it is not JSON at line %d, column %d", fault.line, fault.column);
        return NULL;
    }
    parser->first_own = parser->named.count;
    const AvroType *type = parse_type(parser, json, "");
    json_decref(json);
    return type;
}

const AvroType *avro_schema_parse(const RegisteredSchema *schema, Arena *arena, Error *err)
{
    Parser parser = {arena, json_object(), .defaults_budget = DEFAULTS_BUDGET, .err = err};
    bool valid = schema->language == SCHEMA_AVRO || refuse(&parser, "it is in another language");
    list_each (reference, &schema->references)
        valid = valid && parse_text(&parser, *reference) != NULL;
    const AvroType *type = valid ? parse_text(&parser, schema->text) : NULL;
    json_decref(parser.places);
    list_deinit(&parser.named);
    if (type == NULL) {
        error_prefix(err, "invalid Avro schema");
    } else if (type->kind == AVRO_BYTES && schema->id != NO_SCHEMA_ID) {
        AvroType *bare = arena_copy(arena, type, sizeof *type);
        bare->is_unprefixed = true;
        return bare;
    }
    return type;
}
