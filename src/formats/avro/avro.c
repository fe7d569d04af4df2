#include "formats/avro/avro.h"

#include "formats/avro/codec.h"
#include "formats/avro/columns.h"
#include "formats/avro/container.h"
#include "formats/avro/program.h"
#include "formats/avro/writing.h"

#define VALUE_SCHEMA_PROPERTY "value.avro.schema"
#define KEY_SCHEMA_PROPERTY "key.avro.schema"

typedef struct AvroDecoder {
    Arena arena;
    Program program;
} AvroDecoder;

static const PropertySpec properties[] = {
    {VALUE_SCHEMA_PROPERTY, PROPERTY_TEXT, .summary = "The Avro schema of values, as JSON."},
    {KEY_SCHEMA_PROPERTY, PROPERTY_TEXT, .summary = "The Avro schema of keys, as JSON."},
    {AVRO_CODEC_PROPERTY, PROPERTY_CHOICE, .choices = avro_codec_names,
     .summary = "How the Avro files that are written are compressed."},
    SCHEMA_FROM_COLUMNS_SPEC,
    {0},
};

/* The one in the relation's properties, in *room; else NULL. */
static const RegisteredSchema *declared_schema(const Layout *layout, RegisteredSchema *room)
{
    const char *text =
        properties_text(&layout->encoding.options,
                        layout->is_key ? KEY_SCHEMA_PROPERTY : VALUE_SCHEMA_PROPERTY, NULL);
    if (text == NULL)
        return NULL;
    *room = (RegisteredSchema){NO_SCHEMA_ID, SCHEMA_AVRO, slice_of(text)};
    return room;
}

/* The one that the relation reads as; may be NULL. */
static const RegisteredSchema *own_schema(const Layout *layout, RegisteredSchema *room)
{
    const RegisteredSchema *declared = declared_schema(layout, room);
    return declared != NULL ? declared : layout->encoding.schema;
}

static const AvroType *parse_needed(const RegisteredSchema *schema, const Layout *layout,
                                    Arena *arena, Error *err)
{
    if (schema != NULL)
        return avro_schema_parse(schema, arena, err);
    error_set(err, SQLSTATE_INVALID_DEFINITION, "Avro needs a schema");
    error_hint(err, "give the store a schema registry, or the relation the property '%s'",
               layout->is_key ? KEY_SCHEMA_PROPERTY : VALUE_SCHEMA_PROPERTY);
    return NULL;
}

static void destroy_decoder(void *self)
{
    AvroDecoder *decoder = self;
    arena_deinit(&decoder->arena);
    free(decoder);
}

static bool compile(AvroDecoder *decoder, const Layout *layout, const WriterSchema *writer,
                    Error *err)
{
    Arena *arena = &decoder->arena;
    RegisteredSchema room;
    const RegisteredSchema *own = own_schema(layout, &room);
    const AvroType *written =
        writer->file_header.length > 0
            ? avro_container_schema(writer->file_header, arena, err)
            : parse_needed(writer->schema != NULL ? writer->schema : own, layout, arena, err);
    const AvroType *reader = NULL;
    return written != NULL &&
           (own == NULL || (reader = avro_schema_parse(own, arena, err)) != NULL) &&
           avro_compile(written, reader, layout, arena, &decoder->program, err);
}

static void *create_decoder(const Layout *layout, const WriterSchema *writer, Error *err)
{
    AvroDecoder *decoder = NEW(AvroDecoder);
    if (compile(decoder, layout, writer, err))
        return decoder;
    destroy_decoder(decoder);
    return NULL;
}

static void decode(void *decoder, const Slice *payloads, uint32_t from, uint32_t to,
                   RowBuilder *rows)
{
    avro_run(&((AvroDecoder *)decoder)->program, payloads, from, to, rows);
}

static const void *create_encoder(const Layout *layout, Arena *arena, Error *err)
{
    RegisteredSchema room;
    const RegisteredSchema *stored = layout->encoding.schema;
    const AvroType *type =
        parse_needed(stored != NULL ? stored : declared_schema(layout, &room), layout, arena, err);
    Writing *writing = ARENA_NEW(arena, Writing);
    return type != NULL && avro_plan_writing(type, layout, arena, writing, err) ? writing : NULL;
}

static bool encode(const void *encoder, const Vector *columns, uint32_t row, Buffer *out,
                   Error *err)
{
    return avro_write_row(encoder, columns, row, out, err);
}

static bool columns_of_schema(const Layout *layout, Slice file_header, Arena *arena,
                              ColumnList *out, Error *err)
{
    RegisteredSchema room;
    const RegisteredSchema *own = own_schema(layout, &room);
    const AvroType *type = own == NULL && file_header.length > 0
                               ? avro_container_schema(file_header, arena, err)
                               : parse_needed(own, layout, arena, err);
    return type != NULL && avro_columns_of_type(type, layout, arena, out, err);
}

static bool schema_of_columns(const Layout *layout, const char *name, Arena *arena, Slice *out,
                              Error *err)
{
    RegisteredSchema declared;
    if (declared_schema(layout, &declared) == NULL)
        return avro_record_of_columns(layout, name, arena, out, err);
    *out = arena_slice(arena, declared.text);
    return avro_schema_parse(&declared, arena, err) != NULL;
}

const Format avro_format = {
    .name = "AVRO",
    .properties = properties,
    .has_schema = true,
    .language = SCHEMA_AVRO,
    .framing = &avro_framing,
    .create_decoder = create_decoder,
    .destroy_decoder = destroy_decoder,
    .decode = decode,
    .create_encoder = create_encoder,
    .encode = encode,
    .columns_of_schema = columns_of_schema,
    .schema_of_columns = schema_of_columns,
};
