#include "formats/registry/rest.h"

#include "types/bytes.h"

#include <uuid/uuid.h>

#define MAX_REFERENCES 256

static const char *const language_names[] = {
    [SCHEMA_AVRO] = "AVRO", [SCHEMA_PROTOBUF] = "PROTOBUF", [SCHEMA_JSON] = "JSON"};

typedef struct Fetching {
    Conversation *conversation;
    Arena *arena;
    RegisteredSchema *out;
    List(const char *) visited; /* The paths of references. */
    size_t size;
} Fetching;

static bool refuse_answer(const char *lack, Error *err)
{
    return error_set(err, SQLSTATE_PROTOCOL_VIOLATION, "the schema registry's answer lacks %s",
                     lack);
}

static bool read_id(const json_t *answer, int32_t *id, Error *err)
{
    json_int_t number = json_integer_value(json_object_get(answer, "id"));
    *id = (int32_t)number;
    return (number > 0 && number <= INT32_MAX) || refuse_answer("a schema id", err);
}

static bool read_language(const json_t *answer, SchemaLanguage *out, Error *err)
{
    const char *name = json_string_value(json_object_get(answer, "schemaType"));
    for (*out = SCHEMA_AVRO; *out < LENGTH_OF(language_names); (*out)++)
        if (name == NULL || strcmp(name, language_names[*out]) == 0)
            return true;
    return refuse_answer("a known schema type", err);
}

/* Only for Protobuf: some registries refuse to be asked for a format of any other schema. */
static bool ask_serialized(Fetching *fetching, const char *path, const json_t **answer, Error *err)
{
    return conversation_ask(fetching->conversation,
                            arena_printf(fetching->arena, "%s?format=serialized", path), NULL,
                            answer, err);
}

static bool read_text(Fetching *fetching, const json_t *answer, Slice *out, Error *err)
{
    const char *text = json_string_value(json_object_get(answer, "schema"));
    if (text == NULL)
        return refuse_answer("a schema", err);
    fetching->size += strlen(text);
    if (fetching->size > MAX_RESPONSE_SIZE)
        return error_set(err, SQLSTATE_LIMIT_EXCEEDED,
                         "a schema and its references take more than %zu MB",
                         MAX_RESPONSE_SIZE / MIB);
    if (fetching->out->language == SCHEMA_PROTOBUF)
        return base64_parse(slice_of(text), fetching->arena, out) ||
               refuse_answer("the serialized form of a Protobuf schema", err);
    *out = arena_slice(fetching->arena, slice_of(text));
    return true;
}

static bool fetch_references(Fetching *fetching, const json_t *referrer, Error *err);

static bool fetch_reference(Fetching *fetching, const json_t *reference, Error *err)
{
    const char *subject = json_string_value(json_object_get(reference, "subject"));
    json_int_t version = json_integer_value(json_object_get(reference, "version"));
    if (subject == NULL)
        return refuse_answer("a reference's subject", err);
    const char *path = arena_printf(fetching->arena, "/subjects/%s/versions/%" JSON_INTEGER_FORMAT,
                                    conversation_escape(subject, fetching->arena), version);
    list_each (visited, &fetching->visited)
        if (strcmp(*visited, path) == 0)
            return true;
    if (fetching->visited.count == MAX_REFERENCES)
        return error_set(err, SQLSTATE_LIMIT_EXCEEDED, "a schema has more than %d references",
                         MAX_REFERENCES);
    list_push_in(fetching->arena, &fetching->visited, path);

    const json_t *answer;
    if (!(fetching->out->language == SCHEMA_PROTOBUF
              ? ask_serialized(fetching, path, &answer, err)
              : conversation_ask(fetching->conversation, path, NULL, &answer, err)))
        return false;
    if (answer == NULL)
        return error_set(err, SQLSTATE_INVALID_DEFINITION,
                         "a schema refers to version %" JSON_INTEGER_FORMAT
                         " of subject \"%s\", which the schema registry does not have",
                         version, subject);
    Slice text;
    if (!read_text(fetching, answer, &text, err) || !fetch_references(fetching, answer, err))
        return false;
    list_push_in(fetching->arena, &fetching->out->references, text);
    return true;
}

static bool fetch_references(Fetching *fetching, const json_t *referrer, Error *err)
{
    const json_t *references = json_object_get(referrer, "references");
    for (size_t i = 0; i < json_array_size(references); i++)
        if (!fetch_reference(fetching, json_array_get(references, i), err))
            return false;
    return true;
}

static const char *print_id(const SchemaId *id, char text[UUID_STR_LEN])
{
    if (id->is_guid)
        uuid_unparse_lower(id->guid, text);
    else
        snprintf(text, UUID_STR_LEN, "%d", id->number);
    return text;
}

bool schema_id_unknown(const SchemaId *id, Error *err)
{
    char text[UUID_STR_LEN];
    return error_set(err, SQLSTATE_UNDEFINED_OBJECT, "the schema registry has no schema with id %s",
                     print_id(id, text));
}

bool rest_fetch(Conversation *conversation, const SchemaId *id, Arena *arena, RegisteredSchema *out,
                Error *err)
{
    *out = (RegisteredSchema){.id = id->number};
    Fetching fetching = {conversation, arena, out};
    char text[UUID_STR_LEN];
    const char *path =
        arena_printf(arena, "/schemas/%s/%s", id->is_guid ? "guids" : "ids", print_id(id, text));
    const json_t *answer;
    if (!conversation_ask(conversation, path, NULL, &answer, err))
        return false;
    if (answer == NULL)
        return schema_id_unknown(id, err);
    return read_language(answer, &out->language, err) &&
           (out->language != SCHEMA_PROTOBUF || ask_serialized(&fetching, path, &answer, err)) &&
           read_text(&fetching, answer, &out->text, err) &&
           fetch_references(&fetching, answer, err);
}

bool rest_check(Conversation *conversation, Error *err)
{
    /* Unlike the list of subjects, this answer is small, and every user may ask for it. */
    const json_t *answer;
    return conversation_ask(conversation, "/schemas/types", NULL, &answer, err) &&
           (json_is_array(answer) || refuse_answer("a list of schema types", err));
}

bool rest_latest_id(Conversation *conversation, const char *subject, Arena *arena, int32_t *id,
                    Error *err)
{
    const char *path =
        arena_printf(arena, "/subjects/%s/versions/latest", conversation_escape(subject, arena));
    const json_t *answer;
    *id = 0;
    return conversation_ask(conversation, path, NULL, &answer, err) &&
           (answer == NULL || read_id(answer, id, err));
}

bool rest_register(Conversation *conversation, const char *subject, SchemaLanguage language,
                   Slice text, Arena *arena, int32_t *id, Error *err)
{
    json_t *body = json_pack("{ss%}", "schema", text.data, text.length);
    if (body == NULL)
        return error_set(err, SQLSTATE_INVALID_ENCODING, "a schema must be UTF-8 text");
    if (language != SCHEMA_AVRO)
        json_object_set_new(body, "schemaType", json_string(language_names[language]));
    const char *path = arena_printf(arena, "/subjects/%s", conversation_escape(subject, arena));
    const json_t *answer;
    bool answered =
        conversation_ask(conversation, path, body, &answer, err) &&
        (answer != NULL || conversation_ask(conversation, arena_printf(arena, "%s/versions", path),
                                            body, &answer, err));
    json_decref(body);
    return (answered && read_id(answer, id, err)) ||
           error_prefix(err, "could not register a schema under subject \"%s\"", subject);
}
