/* Avro's schemas, records and container files. Records come after their writer's schema. */
#include "formats/avro/avro.h"
#include "formats/avro/codec.h"
#include "formats/avro/container.h"
#include "formats/debezium/debezium.h"
#include "tests/formats/avro/generate.h"
#include "tests/fuzz/records.h"

enum {
    RESOLVED = 64, /* The reader's schema comes first. */
    FRAMED = 128,  /* Records begin with a registry's id. */
};

#define SCHEMA_ID 7
#define RANDOM_SCHEMAS 60

static Encoding encoding_of(uint8_t options, Slice text, Arena *arena)
{
    RegisteredSchema *schema = ARENA_NEW(arena, RegisteredSchema);
    *schema = (RegisteredSchema){options & FRAMED ? SCHEMA_ID : NO_SCHEMA_ID, SCHEMA_AVRO, text};
    return (Encoding){&avro_format, .schema = schema};
}

static void sow_sample(Seeds *seeds, uint8_t options, const char *codec)
{
    Arena *arena = &seeds->arena;
    Slice schema = records_schema(&avro_format, arena);
    if (options & CHANGES)
        schema = records_schema(&debezium_avro_format, arena);
    Encoding encoding = encoding_of(options, schema, arena);
    properties_set(&encoding.options, arena, AVRO_CODEC_PROPERTY, codec);
    seed_begin(seeds, options);
    if (options & RESOLVED)
        seed_add(seeds, schema);
    if (!(options & IN_FILE))
        seed_add(seeds, schema);
    records_sow(seeds, options, encoding);
}

static void sow_random(Seeds *seeds, uint8_t options, uint64_t *random)
{
    char *text = arena_strdup(&seeds->arena, random_schema(random, &seeds->arena));
    for (char *quote = text; (quote = strchr(quote, '\'')) != NULL;)
        *quote = '"';
    Error err;
    const AvroType *type = avro_schema_parse(encoding_of(0, slice_of(text), &seeds->arena).schema,
                                             &seeds->arena, &err);
    MUST(type != NULL);
    seed_begin(seeds, options);
    for (int left = options & RESOLVED ? 2 : 1; left > 0; left--)
        seed_add(seeds, slice_of(text));
    for (int i = 0; i < 2; i++) {
        Buffer datum = {0};
        random_datum(random, type, &datum);
        seed_add(seeds, buffer_slice(&datum));
        buffer_deinit(&datum);
    }
}

static void set_up(Seeds *seeds)
{
    static const uint8_t choices[] = {0,       SOME_COLUMNS,      KEYED,       CHANGES,
                                      FRAMED,  RESOLVED,          OWN_COLUMNS, PRINTED | FRAMED,
                                      IN_FILE, IN_FILE | RESOLVED};
    for (size_t i = 0; i < LENGTH_OF(choices); i++)
        sow_sample(seeds, choices[i], "null");
    for (const char *const *codec = avro_codec_names; *codec != NULL; codec++)
        sow_sample(seeds, IN_FILE | OWN_COLUMNS, *codec);
    uint64_t random = UINT64_C(0x9e3779b97f4a7c15);
    for (int i = 0; i < RANDOM_SCHEMAS; i++)
        sow_random(seeds, OWN_COLUMNS | (i % 2 ? RESOLVED : 0) | (i % 5 ? 0 : SOME_COLUMNS),
                   &random);
}

static bool run(FuzzInput input, Arena *arena)
{
    const char *own = input.options & RESOLVED ? arena_text(arena, input_take(&input)) : NULL;
    Encoding encoding = {&avro_format};
    if (!(input.options & IN_FILE))
        encoding = encoding_of(input.options, input_take(&input), arena);
    if (own != NULL)
        properties_set(&encoding.options, arena, "value.avro.schema", own);
    return records_read(input, encoding, arena);
}

const FuzzTarget avro_target = {"avro", set_up, run, .is_text = true};
