/* CSV records and files, and COPY's text, CSV and binary formats. The first part is the options:
 * "name=value" with spaces between. */
#include "formats/copy.h"
#include "formats/csv/csv.h"
#include "server/wire.h"
#include "tests/fuzz/records.h"
#include "types/binary.h"

enum {
    AS_COPY = 64,
    TWO_COLUMNS = 128, /* With which few mutations make a line too short. */
};

#define FIRST_OF_TWO 9 /* They are texts. */

static Properties parse_options(Slice text, Arena *arena)
{
    Properties options = {0};
    for (char *rest = arena_text(arena, text), *value; (value = strsep(&rest, " ")) != NULL;) {
        const char *name = strsep(&value, "=");
        if (value != NULL)
            properties_set(&options, arena, name, value);
    }
    return options;
}

static Sample columns_for(uint8_t options)
{
    Sample chosen = *sample();
    if (options & TWO_COLUMNS) {
        chosen.columns += FIRST_OF_TWO;
        chosen.rows.columns += FIRST_OF_TWO;
        chosen.column_count = chosen.rows.column_count = 2;
    }
    return chosen;
}

static void write_binary_row(const Batch *rows, uint32_t row, Buffer *out)
{
    wire_put_u16(out, (uint16_t)rows->column_count);
    for (int i = 0; i < rows->column_count; i++) {
        Value value = vector_get(&rows->columns[i], row);
        wire_put_u32(out, WIRE_NULL_LENGTH);
        size_t start = out->length;
        if (value.is_null)
            continue;
        value_to_binary(rows->columns[i].type, &value, out);
        wire_store_u32(out->data + start - sizeof(uint32_t), (uint32_t)(out->length - start));
    }
}

static void sow_copy(Seeds *seeds, uint8_t options, Slice text)
{
    Properties properties = parse_options(text, &seeds->arena);
    Sample chosen = columns_for(options);
    CopyFormat format;
    Buffer out = {0};
    Error err;
    MUST(copy_format_from_options(&properties, &format, &err));
    if (format.binary)
        buffer_append_slice(&out, COPY_BINARY_HEADER);
    if (format.header)
        copy_write_header(&format, chosen.columns, chosen.column_count, &out);
    for (uint32_t row = 0; row < chosen.rows.count; row++) {
        if (format.binary)
            write_binary_row(&chosen.rows, row, &out);
        else
            copy_write_row(&format, &chosen.rows, row, NULL, &out);
    }
    if (format.binary)
        wire_put_u16(&out, UINT16_MAX);
    seed_begin(seeds, options);
    seed_add(seeds, text);
    seed_add(seeds, buffer_slice(&out));
    buffer_deinit(&out);
}

static void set_up(Seeds *seeds)
{
    static const char *const copies[] = {
        "format=text",
        "header=true delimiter=| null=-",
        "format=csv empty_rows=keep",
        "format=csv header=match delimiter=; quote=' escape=\\ null=NULL",
        "format=csv header=true empty_rows=skip",
        "format=binary",
    };
    static const char *const dialects[] = {"csv.header=true",
                                           "csv.header=false csv.delimiter=; csv.null=-"};
    static const uint8_t choices[] = {0, SOME_COLUMNS, KEYED, IN_FILE, IN_FILE | SOME_COLUMNS};
    for (size_t i = 0; i < LENGTH_OF(copies); i++) {
        sow_copy(seeds, AS_COPY, slice_of(copies[i]));
        sow_copy(seeds, AS_COPY | TWO_COLUMNS, slice_of(copies[i]));
    }
    for (size_t i = 0; i < LENGTH_OF(dialects) * LENGTH_OF(choices); i++) {
        Slice dialect = slice_of(dialects[i % LENGTH_OF(dialects)]);
        uint8_t options = choices[i / LENGTH_OF(dialects)];
        seed_begin(seeds, options);
        seed_add(seeds, dialect);
        records_sow(seeds, options, (Encoding){&csv_format, parse_options(dialect, &seeds->arena)});
    }
}

typedef struct Copied {
    Arena *arena;
    Slice rows;
    bool ok;
} Copied;

static bool note_rows(void *context, const Batch *batch, Error *err UNUSED)
{
    Copied *copied = context;
    copied->rows = arena_join(copied->arena, copied->rows, check_batch(batch, copied->arena));
    return true;
}

static Copied copy_in(const CopyFormat *format, Sample chosen, Slice bytes, size_t step,
                      Arena *arena)
{
    Copied copied = {arena, .ok = true};
    Error err;
    CopyReader *reader =
        copy_reader_create(format, chosen.columns, chosen.column_count, NULL, note_rows, &copied);
    for (size_t at = 0; copied.ok && at < bytes.length; at += step)
        copied.ok =
            copy_reader_feed(reader, (Slice){bytes.data + at, MIN(step, bytes.length - at)}, &err);
    copied.ok = copied.ok && copy_reader_finish(reader, &err);
    copy_reader_destroy(reader);
    return copied;
}

static bool run_copy(FuzzInput input, const Properties *options, Arena *arena)
{
    CopyFormat format;
    if (!copy_format_from_options(options, &format, &(Error){0}))
        return false;
    Slice bytes = input_take(&input);
    Sample chosen = columns_for(input.options);
    Copied whole = copy_in(&format, chosen, bytes, bytes.length, arena);
    Copied cut = copy_in(&format, chosen, bytes, 1 + input.options % AS_COPY, arena);
    if (whole.ok != cut.ok || (whole.ok && !slice_equals(whole.rows, cut.rows)))
        fuzz_fail("what COPY reads depends on where its input is cut");
    return whole.ok;
}

static bool run(FuzzInput input, Arena *arena)
{
    Properties options = parse_options(input_take(&input), arena);
    Error err;
    if (input.options & AS_COPY)
        return run_copy(input, &options, arena);
    return properties_check(&options, (const PropertySpec *const[]){csv_format.properties, NULL},
                            &err) &&
           csv_dialect(&options, &(CopyFormat){0}, &err) &&
           records_read(input, (Encoding){&csv_format, options}, arena);
}

const FuzzTarget csv_target = {"csv", set_up, run, .is_text = true};
