#include "formats/half_reader.h"

#include "formats/schema_frame.h"

#define MAX_KNOWN_WRITERS 32
/* Frames are the first bytes of each record to be touched, so their loop would wait on memory. */
#define PREFETCH_ROWS 24
#define PREFETCHED_LINES 3

typedef struct KnownWriter {
    Buffer name; /* Its frame, or its file's header. */
    bool in_file;
    WriterSchema writer;
    void *decoder; /* NULL if there is a `fault`. */
    Error fault;
} KnownWriter;

static void forget(HalfReader *reader, size_t index)
{
    KnownWriter *known = reader->writers.items[index];
    if (known->decoder != NULL)
        reader->layout.encoding.format->destroy_decoder(known->decoder);
    buffer_deinit(&known->name);
    free(known);
    list_remove(&reader->writers, index);
}

void half_reader_deinit(HalfReader *reader)
{
    while (reader->writers.count > 0)
        forget(reader, reader->writers.count - 1);
    list_deinit(&reader->writers);
}

/* A schema that could not be had is not noted, as it may be there next time. */
static KnownWriter *meet(HalfReader *reader, Slice name, bool in_file, Error *err)
{
    WriterSchema writer;
    if (!schema_frame_resolve(&reader->layout, in_file ? (Slice){0} : name, &writer, err))
        return NULL;
    if (reader->writers.count == MAX_KNOWN_WRITERS)
        forget(reader, 0);
    KnownWriter *known = NEW(KnownWriter);
    *known = (KnownWriter){.in_file = in_file, .writer = writer};
    buffer_append_slice(&known->name, name);
    if (in_file)
        known->writer.file_header = buffer_slice(&known->name);
    known->decoder = reader->layout.encoding.format->create_decoder(&reader->layout, &known->writer,
                                                                    &known->fault);
    list_push(&reader->writers, known);
    return known;
}

static KnownWriter *find(HalfReader *reader, Slice name, bool in_file, Error *err)
{
    for (size_t i = reader->writers.count; i-- > 0;) {
        KnownWriter *known = reader->writers.items[i];
        if (known->in_file == in_file && slice_equals(buffer_slice(&known->name), name)) {
            list_remove(&reader->writers, i);
            list_push(&reader->writers, known);
            return known;
        }
    }
    return meet(reader, name, in_file, err);
}

/* Rows that one schema wrote. */
typedef struct Stretch {
    Slice name;
    bool in_file;
    uint32_t from, to;
} Stretch;

static bool decode_stretch(HalfReader *reader, Stretch stretch, const Slice *payloads,
                           RowBuilder *rows, Error *err)
{
    while (stretch.from < stretch.to && payloads[stretch.from].data == NULL)
        stretch.from++;
    if (stretch.from == stretch.to)
        return true;
    const KnownWriter *known = find(reader, stretch.name, stretch.in_file, err);
    if (known != NULL && known->decoder != NULL) {
        reader->layout.encoding.format->decode(known->decoder, payloads, stretch.from, stretch.to,
                                               rows);
        return true;
    }
    if (known == NULL && (error_is(err, SQLSTATE_PENDING) || error_is_transient(err)))
        return false;
    for (uint32_t row = stretch.from; row < stretch.to; row++)
        if (payloads[row].data != NULL)
            builder_reject(rows, row, NULL, known != NULL ? &known->fault : err);
    return true;
}

/* Takes the frame off each payload, for as long as it is this one, of at most a word. */
static uint32_t strip_same(RecordRun run, uint32_t row, Slice name, Slice *payloads)
{
    INVARIANT(name.length >= SCHEMA_FRAME_SIZE);
    uint64_t wanted = 0, mask = UINT64_MAX >> (64 - 8 * name.length);
    memcpy(&wanted, name.data, name.length);
    for (; row < run.count && !record_has_named_headers(&run.records[row]); row++) {
        Slice bytes = payloads[row];
        uint64_t word;
        for (size_t line = 0; line < PREFETCHED_LINES && row + PREFETCH_ROWS < run.count; line++)
            __builtin_prefetch(
                (const void *)((uintptr_t)payloads[row + PREFETCH_ROWS].data + 64 * line));
        if (bytes.length < name.length)
            break;
        memcpy(&word, bytes.data, sizeof word);
        if ((word & mask) != wanted)
            break;
        payloads[row] = (Slice){bytes.data + name.length, bytes.length - name.length};
    }
    return row;
}

/* Follows a record without a frame. A loop this small has many cache misses under way at once. */
static uint32_t pass_unframed(RecordRun run, uint32_t row, const Slice *payloads)
{
    while (row < run.count && !record_has_named_headers(&run.records[row]) &&
           !schema_frame_begins(payloads[row]))
        row++;
    return row;
}

/* Has the registry fetch all that the rest of the run will need, rather than one at each try. */
static bool ask_ahead(const Layout *layout, RecordRun run, uint32_t row, const Slice *payloads)
{
    for (; row < run.count; row++) {
        SchemaFrame frame;
        WriterSchema writer;
        Error ignored;
        if (payloads[row].data != NULL &&
            schema_frame_read(layout, &run.records[row], payloads[row], &frame, &ignored) &&
            !schema_frame_resolve(layout, frame.name, &writer, &ignored) &&
            error_is_transient(&ignored) && !error_is(&ignored, SQLSTATE_PENDING))
            break;
    }
    return false;
}

static bool decode_framed(HalfReader *reader, RecordRun run, Slice *payloads, RowBuilder *rows,
                          Error *err)
{
    Stretch stretch = {0};
    for (uint32_t row = 0; row < run.count; row++) {
        Slice bytes = payloads[row];
        SchemaFrame frame;
        if (bytes.data == NULL)
            continue;
        if (!schema_frame_read(&reader->layout, &run.records[row], bytes, &frame, err)) {
            builder_reject(rows, row, NULL, err);
            payloads[row] = (Slice){0};
            continue;
        }
        if (!slice_equals(frame.name, stretch.name)) {
            stretch.to = row;
            if (!decode_stretch(reader, stretch, payloads, rows, err))
                return ask_ahead(&reader->layout, run, row, payloads);
            stretch = (Stretch){frame.name, .from = row};
        }
        payloads[row] = frame.payload;
        if (frame.payload.data != bytes.data && frame.name.length <= sizeof(uint64_t))
            row = strip_same(run, row + 1, frame.name, payloads) - 1;
        else if (frame.name.length == 0)
            row = pass_unframed(run, row + 1, payloads) - 1;
    }
    stretch.to = run.count;
    return decode_stretch(reader, stretch, payloads, rows, err);
}

bool half_reader_decode(HalfReader *reader, RecordRun run, Slice *payloads, RowBuilder *rows,
                        Error *err)
{
    bool in_file = run.file_header.length > 0;
    if (reader->layout.encoding.format->has_schema && !in_file)
        return decode_framed(reader, run, payloads, rows, err);
    return decode_stretch(reader, (Stretch){run.file_header, in_file, 0, run.count}, payloads, rows,
                          err);
}
