#include "formats/protobuf/protobuf.h"

#include "formats/protobuf/binding.h"
#include "formats/protobuf/columns.h"
#include "formats/protobuf/decode.h"
#include "formats/protobuf/delimited.h"
#include "formats/protobuf/encode.h"

bool protobuf_list_messages(Slice descriptor_set, Arena *arena, ProtobufNames *out, Error *err)
{
    ProtoSchema schema = {0};
    if (!proto_schema_add_set(&schema, descriptor_set, arena, err) ||
        !proto_schema_link(&schema, arena, err))
        return false;
    *out = (ProtobufNames){0};
    list_each (message, &schema.messages)
        if ((*message)->file == NULL && (*message)->meaning != MEANING_MAP_ENTRY)
            list_push_in(arena, out, (*message)->name);
    return true;
}

static const ProtoMessage *described_message(const Encoding *encoding, Arena *arena, Error *err)
{
    ProtoSchema schema = {0};
    if (encoding->descriptors.length == 0 || encoding->message == NULL) {
        error_set(err, SQLSTATE_INVALID_DEFINITION, "there is no schema for this Protobuf data");
        (void)error_hint(err, "name a message of a descriptor source with "
                              "'value.descriptor.name' or 'key.descriptor.name'");
        return NULL;
    }
    return proto_schema_add_set(&schema, encoding->descriptors, arena, err) &&
                   proto_schema_link(&schema, arena, err)
               ? proto_schema_find(&schema, encoding->message, err)
               : NULL;
}

static bool load_registered(const RegisteredSchema *registered, Arena *arena, ProtoSchema *out,
                            Error *err)
{
    if (registered->language != SCHEMA_PROTOBUF)
        return error_set(err, SQLSTATE_DATATYPE_MISMATCH, "schema %d is not a Protobuf schema",
                         registered->id);
    list_each (reference, &registered->references)
        if (!proto_schema_add_file(out, *reference, arena, err))
            return false;
    return proto_schema_add_file(out, registered->text, arena, err) &&
           proto_schema_link(out, arena, err);
}

static const ProtoMessage *follow_path(const ProtoSchema *schema, const WriterSchema *writer,
                                       Error *err)
{
    const ProtoMessages *choices = &schema->roots;
    const ProtoMessage *message = NULL;
    for (int i = 0; i < MAX(writer->path_length, 1); i++) {
        int32_t index = writer->path_length == 0 ? 0 : writer->path[i];
        if (index < 0 || (size_t)index >= choices->count) {
            error_set(err, SQLSTATE_INVALID_BINARY, "schema %d has no message at index %d",
                      writer->schema->id, index);
            return NULL;
        }
        message = choices->items[index];
        choices = &message->nested;
    }
    return message;
}

/* The one that a frame names, else the one that the relation names, else the schema's first. */
static const ProtoMessage *find_message(const Encoding *encoding, const WriterSchema *writer,
                                        Arena *arena, Error *err)
{
    if (writer->schema == NULL)
        return described_message(encoding, arena, err);
    ProtoSchema schema = {0};
    if (!load_registered(writer->schema, arena, &schema, err))
        return NULL;
    return writer->path_length == 0 && encoding->message != NULL
               ? proto_schema_find(&schema, encoding->message, err)
               : follow_path(&schema, writer, err);
}

static const ProtoMessage *own_message(const Layout *layout, Arena *arena, Error *err)
{
    return find_message(&layout->encoding, &(WriterSchema){layout->encoding.schema}, arena, err);
}

/* A topic may mix messages. One that shares nothing with the relation is not a row of NULLs. */
static bool check_related(const Layout *layout, const ProtoMessage *message, Error *err)
{
    for (int i = 0; i < layout->column_count; i++)
        if (proto_message_field(message, slice_of(layout->columns[i].name)) != NULL)
            return true;
    return layout->column_count == 0 ||
           error_set(err, SQLSTATE_DATATYPE_MISMATCH,
                     "no field of Protobuf message \"%s\" matches a column", message->name);
}

static bool check_types(const Layout *layout, const ProtoMessage *message, Error *err)
{
    Arena arena = {0};
    bool fit = binding_of_columns(&(Binder){.arena = &arena, err}, message, layout->columns,
                                  layout->column_count, NULL, &(Binding){0});
    arena_deinit(&arena);
    return fit;
}

/* The relation's own message must suit every column. One that a frame names, which may be an old
 * version, need only suit those that are wanted. */
static void *create_decoder(const Layout *layout, const WriterSchema *writer, Error *err)
{
    Arena arena = {0};
    const ProtoMessage *message = find_message(&layout->encoding, writer, &arena, err);
    if (message != NULL && check_related(layout, message, err) &&
        (writer->path_length > 0 || check_types(layout, message, err)))
        return proto_decoder_create_take(message, &arena);
    arena_deinit(&arena);
    return NULL;
}

static const void *create_encoder(const Layout *layout, Arena *arena, Error *err)
{
    const RegisteredSchema *schema = layout->encoding.schema;
    const ProtoMessage *message = own_message(layout, arena, err);
    bool framed = schema != NULL && schema->id != NO_SCHEMA_ID;
    return message == NULL ? NULL : proto_encoder_create(layout, message, framed, arena, err);
}

bool protobuf_columns_of_writer(const Layout *layout, const WriterSchema *writer, Arena *arena,
                                ColumnList *out, Error *err)
{
    const ProtoMessage *message = find_message(&layout->encoding, writer, arena, err);
    return message != NULL && proto_columns_of_message(message, arena, out, err);
}

static bool columns_of_schema(const Layout *layout, Slice file_header UNUSED, Arena *arena,
                              ColumnList *out, Error *err)
{
    return protobuf_columns_of_writer(layout, &(WriterSchema){layout->encoding.schema}, arena, out,
                                      err);
}

static const PropertySpec properties[] = {SCHEMA_FROM_COLUMNS_SPEC, {0}};

const Format protobuf_format = {
    .name = "PROTOBUF",
    .properties = properties,
    .has_schema = true,
    .language = SCHEMA_PROTOBUF,
    .framing = &proto_delimited_framing,
    .create_decoder = create_decoder,
    .destroy_decoder = proto_decoder_destroy,
    .decode = proto_decode,
    .create_encoder = create_encoder,
    .encode = proto_encode,
    .columns_of_schema = columns_of_schema,
    .schema_of_columns = proto_descriptor_of_columns,
    .source_of_columns = proto_file_of_columns,
};
