/* Protobuf's descriptors, records and delimited files. The first part is a descriptor set, whose
 * message is t.M. */
#include "formats/protobuf/protobuf.h"
#include "tests/formats/protobuf/assemble.h"
#include "tests/formats/protobuf/samples.h"
#include "tests/fuzz/records.h"

enum {
    REGISTERED = 64, /* It is one file's descriptor, and frames name its messages. */
};

#define SCHEMA_ID 7

static Encoding encoding_of(uint8_t options, Slice descriptor, Arena *arena)
{
    if (!(options & REGISTERED))
        return (Encoding){&protobuf_format, .descriptors = descriptor, .message = "t.M"};
    RegisteredSchema *schema = ARENA_NEW(arena, RegisteredSchema);
    *schema = (RegisteredSchema){SCHEMA_ID, SCHEMA_PROTOBUF, descriptor};
    return (Encoding){&protobuf_format, .schema = schema};
}

static void set_up(Seeds *seeds)
{
    static const uint8_t choices[] = {0, SOME_COLUMNS, KEYED, PRINTED, IN_FILE, OWN_COLUMNS};
    Arena *arena = &seeds->arena;
    Slice derived = records_schema(&protobuf_format, arena);
    for (size_t i = 0; i < LENGTH_OF(choices); i++) {
        uint8_t options = REGISTERED | choices[i];
        seed_begin(seeds, options);
        seed_add(seeds, derived);
        records_sow(seeds, options, encoding_of(options, derived, arena));
    }
    for (int options = OWN_COLUMNS; options <= (OWN_COLUMNS | SOME_COLUMNS); options++) {
        for (size_t i = 0; i < LENGTH_OF(sample_records); i++) {
            seed_begin(seeds, options);
            seed_add(seeds, assemble(sample_descriptors, arena));
            seed_add(seeds, assemble(sample_records[i], arena));
        }
    }
}

static bool run(FuzzInput input, Arena *arena)
{
    Slice descriptor = input_take(&input);
    ProtobufNames names;
    return ((input.options & REGISTERED) ||
            protobuf_list_messages(descriptor, arena, &names, &(Error){0})) &&
           records_read(input, encoding_of(input.options, descriptor, arena), arena);
}

const FuzzTarget protobuf_target = {"protobuf", set_up, run};
