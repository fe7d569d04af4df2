/* Times each record format on the bids in a file of JSON lines, and checks that every value comes
 * back as it was. A batch is decoded just after its bytes are copied, as a store's reader has it.
 * Each figure is the thread's CPU time in the best of several passes. */
#include "base/file.h"
#include "formats/debezium/debezium.h"
#include "formats/reader.h"
#include "formats/writer.h"

#include <err.h>
#include <math.h>
#include <stdio.h>
#include <time.h>

#define PASSES 7
#define ROWS (BATCH_ROWS / 2) /* What every format's reader can take. */

static const Column columns[] = {
    {"auction", {TYPE_BIGINT}},  {"bidder", {TYPE_BIGINT}}, {"price", {TYPE_BIGINT}},
    {"channel", {TYPE_VARCHAR}}, {"url", {TYPE_VARCHAR}},   {"dateTime", {TYPE_TIMESTAMP, true, 3}},
    {"extra", {TYPE_VARCHAR}},
};

#define WIDTH ((int)LENGTH_OF(columns))

static const bool wide[WIDTH + 1] = {true, true, true, true, true, true, true};
static const bool narrow[WIDTH + 1] = {[0] = true, [2] = true};

typedef List(Batch) Batches;

static Error fault;

static void require(bool ok)
{
    if (!ok)
        errx(1, "%s", fault.message);
}

static double cpu_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static Batch decode(RecordReader *reader, RecordRun run, const bool *wanted, Arena *arena)
{
    Decoded decoded;
    require(record_reader_decode(reader, run, wanted, arena, &decoded, &fault));
    if (decoded.bad.count > 0)
        errx(1, "%s", decoded.bad.items[0].cause);
    return decoded.batch;
}

/* Only whole batches. */
static Batches load_bids(Slice text, Arena *arena)
{
    RecordLayout layout = {columns, WIDTH};
    RecordReader *reader = record_reader_create(&layout);
    Batches bids = {0};
    static Record records[ROWS];
    uint32_t count = 0;
    for (const char *at = text.data, *end;
         (end = memchr(at, '\n', (size_t)(text.data + text.length - at))) != NULL; at = end + 1) {
        records[count++].value = (Slice){at, (size_t)(end - at)};
        if (count == ROWS)
            list_push_in(arena, &bids, decode(reader, (RecordRun){records, ROWS}, wide, arena));
        count %= ROWS;
    }
    record_reader_destroy(reader);
    return bids;
}

/* A format that has a schema gets a registry's frame too. */
static RecordLayout layout_for(const Format *format, Arena *arena)
{
    static const int key_column = 0;
    RecordLayout layout = {columns, WIDTH, .value_encoding = {format}};
    Layout written = layout_of_value(&layout, arena, NULL);
    if (format->enveloped != NULL) {
        layout.key = (RecordKey){KEY_PRIMITIVE, columns, 1, &key_column, .type = columns[0].type};
        layout.keyed = true;
        require(envelope_layout(&written, arena, &fault));
    }
    const Format *carrier = format_carrier(format);
    if (carrier->has_schema) {
        RegisteredSchema *schema = ARENA_NEW(arena, RegisteredSchema);
        *schema = (RegisteredSchema){1, carrier->language};
        require(carrier->schema_of_columns(&written, "bid", arena, &schema->text, &fault));
        layout.value_encoding.schema = schema;
    }
    return layout;
}

static void check_same(const Batch *found, const Batch *given, const bool *wanted)
{
    if (found->count != given->count)
        errx(1, "%u rows came back of %u", found->count, given->count);
    for (int i = 0; i < WIDTH; i++) {
        for (uint32_t row = 0; wanted[i] && row < given->count; row++) {
            Value left = vector_get(&found->columns[i], row);
            Value right = vector_get(&given->columns[i], row);
            if (value_compare(columns[i].type.id, &left, &right) != 0)
                errx(1, "column %s came back changed", columns[i].name);
        }
    }
}

static double time_decoding(RecordReader *reader, Slice packed, const Batch *given,
                            const bool *wanted, Arena *scratch)
{
    static Record records[ROWS];
    arena_reset(scratch);
    char *copy =
        memcpy(arena_zeroed(scratch, packed.length + RECORD_PADDING), packed.data, packed.length);
    Cursor cursor = {{copy, packed.length}};
    uint32_t count = 0;
    while (count < ROWS && record_unpack(&cursor, &records[count]))
        count++;
    double start = cpu_ns();
    Batch found = decode(reader, (RecordRun){records, count}, wanted, scratch);
    double spent = cpu_ns() - start;
    check_same(&found, given, wanted);
    return spent;
}

/* Totals, over all the bids. */
typedef struct Costs {
    double bytes, encode_ns, wide_ns, narrow_ns;
} Costs;

static Costs run_pass(const RecordLayout *layout, const Batches *bids)
{
    static const int64_t stamps_us[ROWS];
    Arena arena = {0}, scratch = {0};
    Buffer packed = {0};
    const RecordWriter *writer = record_writer_create(layout, &arena, &fault);
    RecordReader *reader = record_reader_create(layout);
    require(writer != NULL);
    Costs costs = {0};
    list_each (batch, bids) {
        uint32_t failed_row;
        packed.length = 0;
        double start = cpu_ns();
        require(record_writer_encode(writer, batch, stamps_us, &packed, &failed_row, &fault));
        costs.encode_ns += cpu_ns() - start;
        costs.wide_ns += time_decoding(reader, buffer_slice(&packed), batch, wide, &scratch);
        costs.narrow_ns += time_decoding(reader, buffer_slice(&packed), batch, narrow, &scratch);
        Cursor cursor = {buffer_slice(&packed)};
        for (Record record; record_unpack(&cursor, &record);)
            costs.bytes += (double)record.value.length;
    }
    record_reader_destroy(reader);
    buffer_deinit(&packed);
    arena_deinit(&scratch);
    arena_deinit(&arena);
    return costs;
}

int main(int argc, char **argv)
{
    static const char *const names[] = {"JSON", "AVRO",          "PROTOBUF",
                                        "CSV",  "DEBEZIUM-JSON", "DEBEZIUM-AVRO"};
    if (argc != 2)
        errx(2, "usage: measure BIDS_FILE");
    Arena arena = {0};
    Buffer text = {0};
    require(file_load(argv[1], &text, &fault));
    memset(buffer_reserve(&text, RECORD_PADDING), 0, RECORD_PADDING);
    Batches bids = load_bids(buffer_slice(&text), &arena);
    if (bids.count == 0)
        errx(1, "the file has fewer than %d bids", ROWS);

    Costs best[LENGTH_OF(names)];
    for (int pass = 0; pass < PASSES; pass++) { /* In turn, so that noise falls on all alike. */
        for (size_t i = 0; i < LENGTH_OF(names); i++) {
            RecordLayout layout = layout_for(format_find(names[i], &fault), &arena);
            Costs costs = run_pass(&layout, &bids), before = pass == 0 ? costs : best[i];
            best[i] = (Costs){costs.bytes, fmin(costs.encode_ns, before.encode_ns),
                              fmin(costs.wide_ns, before.wide_ns),
                              fmin(costs.narrow_ns, before.narrow_ns)};
        }
    }
    size_t bid_count = bids.count * ROWS;
    double count = (double)bid_count;
    printf("%zu bids; nanoseconds for each\n\n", bid_count);
    puts(
        "| Format | Bytes | Decode 7 columns | Decode 2 columns | Encode |\n|---|--:|--:|--:|--:|");
    for (size_t i = 0; i < LENGTH_OF(names); i++)
        printf("| %s | %.0f | %.1f | %.1f | %.1f |\n", names[i], best[i].bytes / count,
               best[i].wide_ns / count, best[i].narrow_ns / count, best[i].encode_ns / count);
    buffer_deinit(&text);
    arena_deinit(&arena);
    return 0;
}
