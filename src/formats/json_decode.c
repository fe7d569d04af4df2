/* Decodes a few dozen records at a time, while they are in the cache, in two passes. The first
 * checks each record's syntax and notes a token for each column; it guesses every key from the one
 * before (json_fields.h). The second converts the wanted columns, each in a loop of its own. */
#include "formats/excerpt.h"
#include "formats/json.h"
#include "formats/json_convert.h"
#include "formats/json_fields.h"

#define CHUNK_ROWS 64

typedef struct Decoding Decoding;
typedef void (*ChunkScan)(Decoding *decoding, uint32_t first, uint32_t count);

struct Decoder {
    ChunkScan scan_chunk;
    Scanner scanner;
    Token *tokens; /* For each row of a chunk, one for each column and one for all other fields. */
    size_t stride;
    FieldTable fields;
    bool is_key[MAX_COLUMNS];
};

typedef enum RowState {
    ROW_VALUE,
    ROW_TOMBSTONE,
    ROW_DROPPED,
} RowState;

/* One call's work. Until the end, row n is record n. */
struct Decoding {
    Decoder *decoder;
    const RecordLayout *layout;
    const Record *records;
    uint32_t count;
    Arena *arena;
    Decoded *out;
    bool has_deletes;
    uint8_t states[BATCH_ROWS];
};

static void reject(Decoding *decoding, uint32_t row, BadRecord bad)
{
    bad.index = row;
    list_push_in(decoding->arena, &decoding->out->bad, bad);
    decoding->states[row] = ROW_DROPPED;
}

static const char *describe_malformed(const Scanner *scanner, Slice text, Arena *arena)
{
    size_t offset = (size_t)(scanner->fault_at - text.data);
    if (text.length == 0)
        return "invalid JSON: the record is empty";
    if (offset == text.length)
        return arena_printf(arena, "invalid JSON: %s: %s", scanner->fault, excerpt_of(text).text);
    return arena_printf(arena, "invalid JSON at byte %zu: %s: %s", offset + 1, scanner->fault,
                        excerpt_of((Slice){scanner->fault_at, text.length - offset}).text);
}

/* Rejects text that is malformed, or else holds none of the columns. */
static void reject_text(Decoding *decoding, uint32_t row, Slice text)
{
    Scanner *scanner = &decoding->decoder->scanner;
    Arena *arena = decoding->arena;
    bool is_key = decoding->states[row] == ROW_TOMBSTONE;
    const char *cause;
    if (scanner->fault != NULL)
        cause = describe_malformed(scanner, text, arena);
    else if ((is_key ? decoding->layout->key_count : decoding->layout->column_count) > 0)
        cause = arena_printf(arena, "no field matches a column: %s", excerpt_of(text).text);
    else
        return;
    scanner->fault = NULL;
    if (is_key)
        cause = arena_printf(arena, "key of a tombstone: %s", cause);
    reject(decoding, row, (BadRecord){.sqlstate = SQLSTATE_INVALID_TEXT, .cause = cause});
}

/* Returns whether the tombstone's key is to be read. */
static bool begin_tombstone(Decoding *decoding, uint32_t row)
{
    if (!decoding->layout->keyed) {
        decoding->states[row] = ROW_DROPPED;
        decoding->out->skipped_tombstones++;
        return false;
    }
    if (decoding->records[row].key.data == NULL) {
        reject(decoding, row,
               (BadRecord){.sqlstate = SQLSTATE_INVALID_TEXT, .cause = "a tombstone has no key"});
        return false;
    }
    decoding->states[row] = ROW_TOMBSTONE;
    decoding->has_deletes = true;
    return true;
}

/* Plain strings and whole numbers, inline. Returns the value's length, or zero for any other. */
static ALWAYS_INLINE size_t scan_usual_value(const char *at, const char *end, TokenKind *kind,
                                             PlainRun plain_run, DigitRun digit_run)
{
    size_t room = (size_t)(end - at), length, run;
    if (*at == '"') {
        length = 1;
        do {
            run = plain_run(at + length, true);
            length += run;
            if (UNLIKELY(length >= room))
                return 0;
        } while (run == STRING_STRIDE);
        *kind = TOKEN_ASCII_STRING;
        return LIKELY(at[length] == '"') ? length + 1 : 0;
    }
    length = digit_run(at);
    *kind = TOKEN_INTEGER;
    if (UNLIKELY(length >= MIN(room, DIGIT_STRIDE)) || UNLIKELY((*at == '0') & (length > 1)))
        return 0;
    return LIKELY((at[length] == ',') | (at[length] == '}')) ? length : 0;
}

/* Fills in the tokens of one record. False if it is malformed or holds no column. */
static ALWAYS_INLINE bool scan_record(Decoder *decoder, Slice text, Token *tokens,
                                      PlainRun plain_run, DigitRun digit_run, EqualRun equal_run)
{
    const char *at = text.data, *end = at + text.length;
    Scanner *scanner = &decoder->scanner;
    scanner->end = end;
    unsigned matches = MATCH_NONE;
    for (Field *field = &decoder->fields.start;;) {
        if (LIKELY(field_is_at(field->followers[0], at, end, equal_run)))
            field = field->followers[0];
        else if (field_is_at(field->followers[1], at, end, equal_run))
            field = field->followers[1];
        else if ((field = field_table_read(&decoder->fields, field, scanner, at)) == NULL)
            return scanner->fault == NULL && matches != MATCH_NONE;
        at += field->length;

        TokenKind kind;
        size_t length = scan_usual_value(at, end, &kind, plain_run, digit_run);
        if (UNLIKELY(length == 0)) {
            TokenKind other_kind; /* Its address escapes, so `kind` could not be a register. */
            const char *after = json_scan_value(scanner, at, &other_kind);
            if (after == NULL)
                return false;
            length = (size_t)(after - at);
            kind = other_kind;
        }
        matches |= field->match;
        Token *token = &tokens[field->column];
        if (LIKELY(field->match >= token->match))
            *token = (Token){at, (uint32_t)length, (uint16_t)kind, field->match};
        at += length;
        if (at + 1 == end && LIKELY(*at == '}'))
            return matches != MATCH_NONE;
    }
}

static ALWAYS_INLINE void scan_chunk(Decoding *decoding, uint32_t first, uint32_t count,
                                     PlainRun plain_run, DigitRun digit_run, EqualRun equal_run)
{
    Decoder *decoder = decoding->decoder;
    Token *tokens = decoder->tokens;
    for (uint32_t row = first; row < first + count; row++, tokens += decoder->stride) {
        Slice text = decoding->records[row].value;
        if (UNLIKELY(text.data == NULL)) {
            if (!begin_tombstone(decoding, row))
                continue;
            text = decoding->records[row].key;
        }
        if (UNLIKELY(!scan_record(decoder, text, tokens, plain_run, digit_run, equal_run)))
            reject_text(decoding, row, text);
    }
}

static void scan_chunk_portable(Decoding *decoding, uint32_t first, uint32_t count)
{
    scan_chunk(decoding, first, count, plain_run_portable, digit_run_portable, equal_run_portable);
}

#ifdef __x86_64__
TARGET_AVX2 static void scan_chunk_avx2(Decoding *decoding, uint32_t first, uint32_t count)
{
    scan_chunk(decoding, first, count, plain_run_avx2, digit_run_avx2, equal_run_avx2);
}

TARGET_AVX512 static void scan_chunk_avx512(Decoding *decoding, uint32_t first, uint32_t count)
{
    scan_chunk(decoding, first, count, plain_run_avx512, digit_run_avx2, equal_run_avx2);
}
#endif

static const struct {
    ChunkScan scan_chunk;
    Scanner scanner;
} instruction_sets[] = {
    [INSTRUCTIONS_PORTABLE] = {scan_chunk_portable, {plain_run_portable, digit_run_portable}},
#ifdef __x86_64__
    [INSTRUCTIONS_AVX2] = {scan_chunk_avx2, {plain_run_avx2, digit_run_avx2}},
    [INSTRUCTIONS_AVX512] = {scan_chunk_avx512, {plain_run_avx512, digit_run_avx2}},
#endif
};

InstructionSet json_best_instructions(void)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2"))
        return __builtin_cpu_supports("avx512bw") ? INSTRUCTIONS_AVX512 : INSTRUCTIONS_AVX2;
#endif
    return INSTRUCTIONS_PORTABLE;
}

Decoder *json_decoder_create_with(const RecordLayout *layout, InstructionSet instructions)
{
    Decoder *decoder = NEW(Decoder);
    decoder->scan_chunk = instruction_sets[instructions].scan_chunk;
    decoder->scanner = instruction_sets[instructions].scanner;
    decoder->stride = (size_t)layout->column_count + 1;
    decoder->tokens = NEW_ARRAY(Token, CHUNK_ROWS * decoder->stride);
    for (int i = 0; i < layout->key_count; i++)
        decoder->is_key[layout->key_columns[i]] = true;
    field_table_init(&decoder->fields, layout);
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
    field_table_deinit(&decoder->fields);
    free(decoder->tokens);
    free(decoder);
}

/* Only key columns count in a tombstone's key. */
static void trim_tombstones(Decoding *decoding, uint32_t first, uint32_t count)
{
    Decoder *decoder = decoding->decoder;
    Token *tokens = decoder->tokens;
    for (uint32_t row = first; row < first + count; row++, tokens += decoder->stride) {
        if (decoding->states[row] != ROW_TOMBSTONE)
            continue;
        bool found = false;
        for (int i = 0; i < decoding->layout->column_count; i++) {
            if (!decoder->is_key[i])
                tokens[i].kind = TOKEN_ABSENT;
            found |= tokens[i].kind != TOKEN_ABSENT;
        }
        if (!found)
            reject_text(decoding, row, decoding->records[row].key);
    }
}

static void convert_column(Decoding *decoding, int index, uint32_t first, uint32_t count,
                           Vector *vector)
{
    const Column *column = &decoding->layout->columns[index];
    TokenColumn source = {decoding->decoder->tokens + index, decoding->decoder->stride, first,
                          count};
    uint64_t others = json_convert_usual(column->type, source, vector->values);
    for (; others != 0; others &= others - 1) {
        uint32_t place = (uint32_t)__builtin_ctzll(others), row = first + place;
        RowState state = decoding->states[row];
        Value value;
        BadRecord bad;
        if (state == ROW_DROPPED)
            continue;
        if (state == ROW_TOMBSTONE && !decoding->decoder->is_key[index])
            vector_set_null(vector, row, decoding->count, decoding->arena);
        else if (json_convert(column, &source.tokens[place * source.stride], decoding->arena,
                              &value, &bad))
            vector_set(vector, row, &value, decoding->count, decoding->arena);
        else
            reject(decoding, row, bad);
    }
}

static int compare_bad_records(const void *left, const void *right)
{
    return (int)((const BadRecord *)left)->index - (int)((const BadRecord *)right)->index;
}

/* Weighs the rows, and closes the gaps that dropped records left. */
static void finish_batch(Decoding *decoding, Vector *vectors)
{
    Decoded *out = decoding->out;
    uint16_t *rows = arena_alloc(decoding->arena, decoding->count * sizeof *rows);
    uint32_t kept = 0;
    for (uint32_t row = 0; row < decoding->count; row++) {
        rows[kept] = (uint16_t)row;
        kept += decoding->states[row] != ROW_DROPPED;
    }
    out->batch = (Batch){kept, decoding->layout->column_count, vectors, .origin_rows = rows};
    for (int i = 0; kept < decoding->count && i < out->batch.column_count; i++)
        vectors[i] = vector_gather(&vectors[i], rows, kept, decoding->arena);
    if (decoding->has_deletes) {
        int64_t *weights = ARENA_ARRAY(decoding->arena, int64_t, kept);
        for (uint32_t i = 0; i < kept; i++)
            weights[i] = decoding->states[rows[i]] == ROW_TOMBSTONE ? -1 : 1;
        out->batch.weights = weights;
    }
    if (out->bad.count > 1)
        qsort(out->bad.items, out->bad.count, sizeof(BadRecord), compare_bad_records);
}

void json_decode(Decoder *decoder, const Record *records, uint32_t count, const bool *wanted,
                 Arena *arena, Decoded *out)
{
    INVARIANT(count <= BATCH_ROWS);
    const RecordLayout *layout = decoder->fields.layout;
    *out = (Decoded){0};
    Decoding decoding = {decoder, layout, records, count, arena, out};
    Vector *vectors = ARENA_ARRAY(arena, Vector, layout->column_count);
    for (int i = 0; i < layout->column_count; i++) {
        TypeId type = layout->columns[i].type.id;
        vectors[i] = wanted[i] ? vector_create(type, count, arena) : (Vector){.type = type};
    }
    for (uint32_t first = 0; first < count; first += CHUNK_ROWS) {
        uint32_t rows = MIN(count - first, CHUNK_ROWS);
        field_table_make_room(&decoder->fields);
        memset(decoder->tokens, 0, rows * decoder->stride * sizeof(Token));
        decoder->scan_chunk(&decoding, first, rows);
        if (decoding.has_deletes)
            trim_tombstones(&decoding, first, rows);
        for (int i = 0; i < layout->column_count; i++)
            if (wanted[i])
                convert_column(&decoding, i, first, rows, &vectors[i]);
    }
    finish_batch(&decoding, vectors);
}
