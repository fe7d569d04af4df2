/* Decodes a chunk of records at a time, while they are in the cache, in two passes. The first finds
 * each column's values (json_scan.h). The second converts the wanted columns, each in a loop of its
 * own (json_convert.h). */
#include "formats/json_convert.h"
#include "formats/json_scan.h"
#include "types/excerpt.h"

struct Decoder {
    const RecordLayout *layout;
    ChunkScanner chunk;
    uint16_t all_rows[BATCH_ROWS]; /* 0, 1, 2... */
};

typedef enum RowState {
    ROW_VALUE,
    ROW_TOMBSTONE,
    ROW_DROPPED,
} RowState;

/* One call's work. Until the end, row n is record n. */
typedef struct Decoding {
    Decoder *decoder;
    const Record *records;
    uint32_t count;
    Arena *arena;
    Decoded *out;
    bool has_deletes;
    uint8_t states[BATCH_ROWS];
} Decoding;

Decoder *json_decoder_create_with(const RecordLayout *layout, InstructionSet instructions)
{
    Decoder *decoder = NEW(Decoder);
    decoder->layout = layout;
    chunk_scanner_init(&decoder->chunk, layout, instructions);
    for (uint16_t row = 0; row < BATCH_ROWS; row++)
        decoder->all_rows[row] = row;
    return decoder;
}

Decoder *json_decoder_create(const RecordLayout *layout)
{
    return json_decoder_create_with(layout, json_best_instructions());
}

void json_decoder_destroy(Decoder *decoder)
{
    if (decoder == NULL)
        return;
    chunk_scanner_deinit(&decoder->chunk);
    free(decoder);
}

static void reject(Decoding *decoding, uint32_t row, BadRecord bad)
{
    bad.index = row;
    list_push_in(decoding->arena, &decoding->out->bad, bad);
    decoding->states[row] = ROW_DROPPED;
}

static const char *describe_malformed(SyntaxFault fault, Slice text, Arena *arena)
{
    size_t offset = (size_t)(fault.at - text.data);
    if (text.length == 0)
        return "invalid JSON: the record is empty";
    if (offset == text.length)
        return arena_printf(arena, "invalid JSON: %s: %s", fault.cause, excerpt_of(text).text);
    return arena_printf(arena, "invalid JSON at byte %zu: %s: %s", offset + 1, fault.cause,
                        excerpt_of((Slice){fault.at, text.length - offset}).text);
}

/* Rejects text that is malformed, or else holds none of the columns that it should. */
static void reject_text(Decoding *decoding, uint32_t row, Slice text, SyntaxFault fault)
{
    Arena *arena = decoding->arena;
    const char *cause;
    if (fault.cause != NULL)
        cause = describe_malformed(fault, text, arena);
    else if (decoding->decoder->layout->column_count > 0)
        cause = arena_printf(arena, "no field matches a column: %s", excerpt_of(text).text);
    else
        return;
    reject(decoding, row, (BadRecord){.sqlstate = SQLSTATE_INVALID_TEXT, .cause = cause});
}

static void note_tombstone(Decoding *decoding, uint32_t row)
{
    bool deletes = decoding->decoder->layout->keyed;
    decoding->states[row] = deletes ? ROW_TOMBSTONE : ROW_DROPPED;
    decoding->has_deletes |= deletes;
    decoding->out->skipped_tombstones += !deletes;
}

static void scan_chunk(Decoding *decoding, uint32_t first, uint32_t count)
{
    ChunkScanner *chunk = &decoding->decoder->chunk;
    Slice texts[CHUNK_ROWS];
    for (uint32_t i = 0; i < count; i++) {
        texts[i] = decoding->records[first + i].value;
        if (UNLIKELY(texts[i].data == NULL))
            note_tombstone(decoding, first + i);
    }
    chunk_scanner_scan(chunk, texts, count);
    for (uint32_t i = 0; chunk->failed != 0 && i < count; i++)
        if (chunk->failed >> i & 1)
            reject_text(decoding, first + i, texts[i], chunk->faults[i]);
}

static void convert_column(Decoding *decoding, int index, uint32_t first, uint32_t count,
                           Vector *vector)
{
    const Column *column = &decoding->decoder->layout->columns[index];
    TokenColumn source = {decoding->decoder->chunk.tokens[index], first, count};
    uint64_t others = json_convert_usual(column->type, source, vector->values);
    for (; others != 0; others &= others - 1) {
        uint32_t place = (uint32_t)__builtin_ctzll(others), row = first + place;
        RowState state = decoding->states[row];
        Value value;
        BadRecord bad;
        if (state == ROW_DROPPED)
            continue;
        if (state == ROW_TOMBSTONE)
            vector_set_null(vector, row, decoding->count, decoding->arena);
        else if (json_convert(column, &source.tokens[place], decoding->arena, &value, &bad))
            vector_set(vector, row, &value, decoding->count, decoding->arena);
        else
            reject(decoding, row, bad);
    }
}

/* Weighs the rows, and closes the gaps that dropped records left. */
static void finish_batch(Decoding *decoding, Vector *vectors)
{
    Decoded *out = decoding->out;
    uint32_t kept = decoding->count;
    uint16_t *rows = arena_copy(decoding->arena, decoding->decoder->all_rows, kept * sizeof *rows);
    if (out->bad.count > 0 || out->skipped_tombstones > 0) {
        kept = 0;
        for (uint32_t row = 0; row < decoding->count; row++)
            if (decoding->states[row] != ROW_DROPPED)
                rows[kept++] = (uint16_t)row;
    }
    out->batch =
        (Batch){kept, decoding->decoder->layout->column_count, vectors, .origin_rows = rows};
    for (int i = 0; kept < decoding->count && i < out->batch.column_count; i++)
        vectors[i] = vector_gather(&vectors[i], rows, kept, decoding->arena);
    if (decoding->has_deletes) {
        int64_t *weights = ARENA_ARRAY(decoding->arena, int64_t, kept);
        for (uint32_t i = 0; i < kept; i++)
            weights[i] = decoding->states[rows[i]] == ROW_TOMBSTONE ? -1 : 1;
        out->batch.weights = weights;
    }
    decoded_sort_bad(out);
}

void json_decode(Decoder *decoder, const Record *records, uint32_t count, const bool *wanted,
                 Arena *arena, Decoded *out)
{
    INVARIANT(count <= BATCH_ROWS);
    const RecordLayout *layout = decoder->layout;
    *out = (Decoded){0};
    Decoding decoding = {decoder, records, count, arena, out};
    Vector *vectors = ARENA_ARRAY(arena, Vector, layout->column_count);
    for (int i = 0; i < layout->column_count; i++) {
        TypeId type = layout->columns[i].type.id;
        vectors[i] = wanted[i] ? vector_create(type, count, arena) : (Vector){.type = type};
    }
    for (uint32_t first = 0; first < count; first += CHUNK_ROWS) {
        uint32_t rows = MIN(count - first, CHUNK_ROWS);
        scan_chunk(&decoding, first, rows);
        for (int i = 0; i < layout->column_count; i++)
            if (wanted[i])
                convert_column(&decoding, i, first, rows, &vectors[i]);
    }
    finish_batch(&decoding, vectors);
}
