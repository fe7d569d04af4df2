/* Reads FileDescriptorProto and FileDescriptorSet into a schema. Services, extensions and comments
 * are passed over. */
#include "formats/protobuf/descriptor.h"

#include "formats/protobuf/schema.h"
#include "types/excerpt.h"

/* Editions name these, and each scope inherits them. proto2 and proto3 are two fixed choices. */
typedef struct Features {
    uint64_t presence, repeated, message;
} Features;

typedef struct Scope {
    const char *name;
    Features features;
    ProtoMessage *message; /* NULL in a file. */
    int depth;
} Scope;

/* The first fault is kept, and ends every walk. */
typedef struct Parser {
    ProtoSchema *schema;
    Arena *arena;
    Error *err;
    bool failed;
} Parser;

static void fail(Parser *parser, const char *cause, Slice subject)
{
    if (!parser->failed)
        error_format(parser->err, SQLSTATE_INVALID_BINARY, "invalid Protobuf descriptor: %s \"%s\"",
                     cause, excerpt_of(subject).text);
    parser->failed = true;
}

/* Takes fields off `*rest`, up to the next with this number and type. */
static bool next_field(Parser *parser, Slice *rest, uint32_t number, WireType type, WireField *out)
{
    while (rest->length > 0 && !parser->failed) {
        const char *end = rest->data + rest->length;
        const char *after = wire_read_field(rest->data, end, out);
        if (after == NULL) {
            /* It may be any file at all, so none of it is quoted. */
            parser->failed = !error_set(parser->err, SQLSTATE_INVALID_BINARY,
                                        "invalid Protobuf descriptor: malformed or cut short");
            break;
        }
        *rest = (Slice){after, (size_t)(end - after)};
        if (out->number == number && out->type == type)
            return true;
    }
    return false;
}

static bool next_part(Parser *parser, Slice *rest, uint32_t number, Slice *out)
{
    WireField field;
    if (!next_field(parser, rest, number, WIRE_SIZED, &field))
        return false;
    *out = wire_bytes(&field);
    return true;
}

/* `data` is NULL if there is none. */
static Slice get_part(Parser *parser, Slice message, uint32_t number)
{
    Slice part = {0};
    while (next_part(parser, &message, number, &part))
        continue;
    return part;
}

static uint64_t get_number(Parser *parser, Slice message, uint32_t number, uint64_t fallback)
{
    for (WireField field; next_field(parser, &message, number, WIRE_VARINT, &field);)
        fallback = field.bits;
    return fallback;
}

static const char *get_text(Parser *parser, Slice message, uint32_t number)
{
    Slice text = get_part(parser, message, number);
    return text.data == NULL ? NULL : arena_text(parser->arena, text);
}

/* Identifiers and dots, or "". */
static const char *get_path(Parser *parser, Slice message, uint32_t number)
{
    Slice path = arena_slice(parser->arena, get_part(parser, message, number));
    bool valid = path.length <= PROTO_MAX_NAME_LENGTH;
    for (size_t i = 0; valid && i < path.length; i++)
        valid = path.data[i] == '.' || proto_is_identifier((Slice){(char[]){'_', path.data[i]}, 2});
    if (!valid)
        fail(parser, "invalid name", path);
    return arena_text(parser->arena, path);
}

static const char *get_name(Parser *parser, Slice message, const char *scope)
{
    Slice name = arena_slice(parser->arena, get_part(parser, message, ANY_NAME));
    if (!proto_is_identifier(name) || strlen(scope) + name.length > PROTO_MAX_NAME_LENGTH)
        fail(parser, "invalid name", name);
    return arena_printf(parser->arena, "%s%s%.*s", scope, *scope ? "." : "", SLICE_PRINTF(name));
}

static Features get_features(Parser *parser, Slice options, uint32_t number, Features outer)
{
    for (Slice set; next_part(parser, &options, number, &set);)
        outer = (Features){get_number(parser, set, FEATURE_PRESENCE, outer.presence),
                           get_number(parser, set, FEATURE_REPEATED, outer.repeated),
                           get_number(parser, set, FEATURE_MESSAGE, outer.message)};
    return outer;
}

static void parse_enum(Parser *parser, Slice bytes, const Scope *scope)
{
    ProtoEnum *enumeration = ARENA_NEW(parser->arena, ProtoEnum);
    enumeration->name = get_name(parser, bytes, scope->name);
    for (Slice part; next_part(parser, &bytes, ENUM_VALUE, &part);) {
        ProtoEnumValue value = {get_name(parser, part, ""),
                                (int32_t)get_number(parser, part, VALUE_NUMBER, 0)};
        list_push_in(parser->arena, &enumeration->values, value);
    }
    if (enumeration->values.count == 0)
        fail(parser, "no values in enum", slice_of(enumeration->name));
    list_push_in(parser->arena, &parser->schema->enums, enumeration);
}

static void parse_field(Parser *parser, Slice bytes, const Scope *scope)
{
    Slice options = get_part(parser, bytes, FIELD_OPTIONS);
    Features features = get_features(parser, options, FIELD_FEATURES, scope->features);
    uint64_t number = get_number(parser, bytes, FIELD_NUMBER, 0);
    uint64_t label = get_number(parser, bytes, FIELD_LABEL, 0);
    uint64_t type = get_number(parser, bytes, FIELD_TYPE, PROTO_NAMED);
    uint64_t oneof = get_number(parser, bytes, FIELD_ONEOF, UINT64_MAX) + 1;
    bool repeated = label == LABEL_REPEATED;
    bool optional = get_number(parser, bytes, FIELD_OPTIONAL, false);
    ProtoField field = {
        .name = get_name(parser, bytes, ""),
        .number = (uint32_t)number,
        .type = (ProtoType)type,
        .repeated = repeated,
        .required =
            !repeated && (label == LABEL_REQUIRED || features.presence == PRESENCE_REQUIRED),
        .packed = get_number(parser, options, OPTION_PACKED, features.repeated == REPEATED_PACKED),
        .has_presence = features.presence != PRESENCE_IMPLICIT || oneof != 0 || optional,
        .delimited = features.message == MESSAGE_DELIMITED,
        /* proto3's `optional` is declared as a oneof of its own. */
        .oneof = optional ? 0 : (int)oneof,
        .type_name = get_path(parser, bytes, FIELD_TYPE_NAME),
        .default_text = get_text(parser, bytes, FIELD_DEFAULT),
    };
    if (number - 1 >= WIRE_MAX_FIELD_NUMBER || type >= PROTO_TYPE_COUNT ||
        oneof > (uint64_t)scope->message->oneof_count || (oneof != 0 && repeated))
        fail(parser, "invalid number, type or oneof of field", slice_of(field.name));
    list_push_in(parser->arena, &scope->message->fields, field);
}

static void parse_message(Parser *parser, Slice bytes, const Scope *outer)
{
    ProtoMessages *siblings = outer->message ? &outer->message->nested : &parser->schema->roots;
    ProtoMessage *message = ARENA_NEW(parser->arena, ProtoMessage);
    message->name = get_name(parser, bytes, outer->name);
    message->parent = outer->message;
    message->index = (uint32_t)siblings->count;
    list_push_in(parser->arena, siblings, message);
    list_push_in(parser->arena, &parser->schema->messages, message);
    if (outer->depth == WIRE_MAX_DEPTH)
        fail(parser, "too deeply nested message", slice_of(message->name));

    Slice options = get_part(parser, bytes, MESSAGE_OPTIONS), part;
    Scope scope = {message->name, get_features(parser, options, MESSAGE_FEATURES, outer->features),
                   message, outer->depth + 1};
    if (get_number(parser, options, OPTION_MAP_ENTRY, false))
        message->meaning = MEANING_MAP_ENTRY;
    for (Slice rest = bytes; next_part(parser, &rest, MESSAGE_ONEOF, &part);)
        message->oneof_count++;
    for (Slice rest = bytes; next_part(parser, &rest, MESSAGE_FIELD, &part);)
        parse_field(parser, part, &scope);
    for (Slice rest = bytes; next_part(parser, &rest, MESSAGE_NESTED, &part);)
        parse_message(parser, part, &scope);
    for (Slice rest = bytes; next_part(parser, &rest, MESSAGE_ENUM, &part);)
        parse_enum(parser, part, &scope);
}

static Features syntax_features(Parser *parser, Slice syntax)
{
    if (slice_equals(syntax, slice_of("proto3")))
        return (Features){PRESENCE_IMPLICIT, REPEATED_PACKED};
    if (slice_equals(syntax, slice_of("editions")))
        return (Features){PRESENCE_EXPLICIT, REPEATED_PACKED};
    if (syntax.length > 0 && !slice_equals(syntax, slice_of("proto2")))
        fail(parser, "unknown syntax", syntax);
    return (Features){PRESENCE_EXPLICIT, REPEATED_EXPANDED};
}

static void parse_file(Parser *parser, Slice bytes)
{
    Features features = syntax_features(parser, get_part(parser, bytes, FILE_SYNTAX));
    Slice options = get_part(parser, bytes, FILE_OPTIONS), part;
    Scope scope = {get_path(parser, bytes, FILE_PACKAGE),
                   get_features(parser, options, FILE_FEATURES, features)};
    parser->schema->roots = (ProtoMessages){0};
    for (Slice rest = bytes; next_part(parser, &rest, FILE_MESSAGE, &part);)
        parse_message(parser, part, &scope);
    for (Slice rest = bytes; next_part(parser, &rest, FILE_ENUM, &part);)
        parse_enum(parser, part, &scope);
}

static bool check_size(Slice bytes, Error *err)
{
    return bytes.length <= PROTO_MAX_SCHEMA_SIZE ||
           error_set(err, SQLSTATE_LIMIT_EXCEEDED,
                     "a Protobuf descriptor of %zu bytes is over the limit of %zu MiB",
                     bytes.length, PROTO_MAX_SCHEMA_SIZE / MIB);
}

bool proto_schema_add_file(ProtoSchema *schema, Slice file_descriptor, Arena *arena, Error *err)
{
    Parser parser = {schema, arena, err, .failed = !check_size(file_descriptor, err)};
    parse_file(&parser, file_descriptor);
    return !parser.failed;
}

bool proto_schema_add_set(ProtoSchema *schema, Slice descriptor_set, Arena *arena, Error *err)
{
    Parser parser = {schema, arena, err, .failed = !check_size(descriptor_set, err)};
    for (Slice file; next_part(&parser, &descriptor_set, SET_FILE, &file);)
        parse_file(&parser, file);
    if (!parser.failed && schema->messages.count == 0)
        parser.failed = !error_set(err, SQLSTATE_INVALID_BINARY,
                                   "the Protobuf descriptor set holds no messages");
    return !parser.failed || error_hint(err, "make a descriptor set with: protoc --include_imports "
                                             "--descriptor_set_out=FILE.desc FILE.proto");
}
