/* Within a record, each step must wait for the one before to say where it starts. So records are
 * scanned side by side instead: the first field of them all, then the second, as long as they have
 * the same fields as a leader. Those steps are independent, and the processor overlaps them.
 * Records that differ leave the others, and follow a leader of their own from where they stand; a
 * few are finished alone. The objects in a STRUCT column are scanned in the same way, as records.
 */
#include "formats/json_scan.h"

#include "formats/copy_advice.h"
#include "formats/framing.h"
#include "formats/schema_frame.h"
#include "types/excerpt.h"
#include "types/scan.h"

/* With fewer records than this, preparing a sweep costs more than it saves. */
#define FEWEST_LANES 4
/* Records that have strayed from this many leaders have little in common. A leader that most of
 * them leave counts double. */
#define MOST_LEADERS 3
/* Each takes a kilobyte of tokens. */
#define MOST_INNER_FIELDS 256

/* A record being scanned. */
typedef struct Lane {
    const char *at, *end;
    size_t row;
} Lane;

/* Records that have had the same fields so far. */
typedef struct Convoy {
    Field *last;
    bool has_column;
    Lane *lanes;
    size_t count;
    uintptr_t span; /* From the first record to the end of the last. */
    int former_leaders;
} Convoy;

typedef void (*ScanConvoy)(ChunkScanner *chunk, Convoy *convoy);
typedef void (*FinishLane)(ChunkScanner *chunk, const Convoy *convoy, Lane lane);

/* Passed as a constant to always-inline code, so that each instruction set gets its own copy. */
typedef struct Kernels {
    PlainRun plain_run;
    DigitRun digit_run;
    EqualRun equal_run;
    FinishLane finish_lane;
    ScanConvoy scan_convoy;
} Kernels;

/* What a sweep expects. All but the last are scanned inline. */
typedef enum Shape {
    SHAPE_DIGITS,
    SHAPE_FRACTION,
    SHAPE_WORD,
    SHAPE_SHORT_STRING,
    SHAPE_LONG_STRING,
    SHAPE_OTHER,
} Shape;

/* These four return the length of the value at `at`, or zero if it does not have their shape. */
static ALWAYS_INLINE size_t measure_digits(const char *at, const char *end, Kernels kernels)
{
    size_t length = kernels.digit_run(at);
    if (UNLIKELY(length == DIGIT_STRIDE) || UNLIKELY(at + length >= end) ||
        UNLIKELY((at[length] | 0x20) == 'e') || UNLIKELY(at[length] == '.'))
        return 0;
    return UNLIKELY(length * (*at == '0') > 1) ? 0 : length;
}

static ALWAYS_INLINE size_t measure_fraction(const char *at, const char *end, Kernels kernels)
{
    const char *whole = at + (*at == '-');
    size_t before = kernels.digit_run(whole);
    const char *point = whole + before;
    if (UNLIKELY(before == 0) || UNLIKELY(point >= end) || UNLIKELY(*point != '.') ||
        UNLIKELY(before * (*whole == '0') > 1))
        return 0;
    size_t after = kernels.digit_run(point + 1);
    const char *next = point + 1 + after;
    if (UNLIKELY(after % DIGIT_STRIDE == 0) || UNLIKELY(next >= end) ||
        UNLIKELY((*next | 0x20) == 'e'))
        return 0;
    return (size_t)(next - at);
}

static ALWAYS_INLINE size_t measure_word(const char *at, const char *end)
{
    size_t length = 4 * (size_t)((memcmp(at, "null", 4) == 0) | (memcmp(at, "true", 4) == 0)) +
                    5 * (size_t)(memcmp(at, "false", 5) == 0);
    return LIKELY(at + length < end) ? length : 0;
}

static ALWAYS_INLINE size_t measure_ascii_string(const char *at, const char *end, bool is_long,
                                                 Kernels kernels)
{
    if (UNLIKELY(*at != '"'))
        return 0;
    size_t run = kernels.plain_run(at + 1, true);
    const char *next = at + 1 + run;
    if (is_long) {
        /* Cheaper than guessing whether it is needed. If not, it stops at once. */
        run = kernels.plain_run(MIN(next, end), true);
        next = MIN(next, end) + run;
    }
    while (UNLIKELY(run == STRING_STRIDE) && next < end) {
        run = kernels.plain_run(next, true);
        next += run;
    }
    return LIKELY(next < end) && LIKELY(*next == '"') ? (size_t)(next + 1 - at) : 0;
}

/* Fills in all but the token's `match`, or leaves it alone if the value does not have the shape. */
static ALWAYS_INLINE bool scan_shaped(const char *at, const char *end, Shape shape, Kernels kernels,
                                      Token *token)
{
    size_t length = shape == SHAPE_DIGITS     ? measure_digits(at, end, kernels)
                    : shape == SHAPE_FRACTION ? measure_fraction(at, end, kernels)
                    : shape == SHAPE_WORD
                        ? measure_word(at, end)
                        : measure_ascii_string(at, end, shape == SHAPE_LONG_STRING, kernels);
    if (UNLIKELY(length == 0))
        return false;
    token->start = at;
    token->length = (uint32_t)length;
    token->kind = shape == SHAPE_DIGITS     ? TOKEN_INTEGER
                  : shape == SHAPE_FRACTION ? TOKEN_NUMBER
                  : shape != SHAPE_WORD     ? TOKEN_ASCII_STRING
                  : *at == 'n'              ? TOKEN_NULL
                                            : TOKEN_BOOLEAN;
    return true;
}

static bool scan_any(ChunkScanner *chunk, const char *at, const char *end, Token *token)
{
    TokenKind kind;
    chunk->scanner.end = end;
    const char *after = json_scan_value(&chunk->scanner, at, &kind);
    if (after == NULL)
        return false;
    token->start = at;
    token->length = (uint32_t)(after - at);
    token->kind = (uint16_t)kind;
    return true;
}

static ALWAYS_INLINE bool is_at_close(const ChunkScanner *chunk, Lane lane)
{
    return (lane.at + 1 == lane.end || (chunk->closes != NULL && lane.at < lane.end)) &&
           *lane.at == '}';
}

/* NULL at the record's end, or on a fault. */
static ALWAYS_INLINE Field *next_field(ChunkScanner *chunk, Field *last, Lane lane, Kernels kernels)
{
    Field *guess = *field_table_guess(&chunk->fields, last, lane.at, lane.end, kernels.plain_run);
    if (LIKELY(field_is_at(guess, lane.at, lane.end, kernels.equal_run)))
        return guess;
    for (size_t i = 0; i < LENGTH_OF(last->followers); i++)
        if (field_is_at(last->followers[i], lane.at, lane.end, kernels.equal_run))
            return last->followers[i];
    if (is_at_close(chunk, lane) && last != &chunk->fields.start)
        return NULL;
    chunk->scanner.end = lane.end;
    return field_table_read(&chunk->fields, last, &chunk->scanner, lane.at);
}

/* Where a field's tokens go: aside, if the row already has a better match for its column. */
static ALWAYS_INLINE Token *tokens_for(ChunkScanner *chunk, const Field *field, size_t row)
{
    bool wins = field->match >= chunk->tokens[field->column][row].match;
    return chunk->tokens[LIKELY(wins) ? field->column : chunk->column_count];
}

static ALWAYS_INLINE void finish_lane(ChunkScanner *chunk, const Convoy *convoy, Lane lane,
                                      Kernels kernels)
{
    bool has_column = convoy->has_column;
    chunk->scanner.fault.cause = NULL;
    for (Field *field = convoy->last; (field = next_field(chunk, field, lane, kernels)) != NULL;) {
        const char *at = lane.at + field->length;
        Token *token = &tokens_for(chunk, field, lane.row)[lane.row];
        bool usual = *at == '"' ? scan_shaped(at, lane.end, SHAPE_SHORT_STRING, kernels, token)
                                : scan_shaped(at, lane.end, SHAPE_DIGITS, kernels, token);
        if (!usual && !scan_any(chunk, at, lane.end, token))
            break;
        token->match = field->match;
        has_column |= field->match != MATCH_NONE;
        lane.at = at + token->length;
    }
    if (chunk->closes != NULL)
        chunk->closes[lane.row] = lane.at;
    if (chunk->scanner.fault.cause != NULL || !has_column) {
        chunk->failed |= UINT64_C(1) << lane.row;
        chunk->faults[lane.row] = chunk->scanner.fault;
    }
}

static bool take_scanned(const InnerScanner *inner, const char *at, size_t row, Token *token)
{
    if (inner == NULL || (inner->scanned >> row & 1) == 0 || inner->starts[row] != at)
        return false;
    *token = (Token){at, (uint32_t)(inner->closes[row] + 1 - at), TOKEN_NESTED};
    return true;
}

/* Takes a lane over a field with a value of any shape. False if it does not go on with that field.
 */
static __attribute__((noinline)) bool step_lane(ChunkScanner *chunk, const Field *field, Lane *lane,
                                                Token *tokens)
{
    if (!field_is_at(field, lane->at, lane->end, equal_run_portable))
        return false;
    Token *token = &tokens[lane->row];
    const char *at = lane->at + field->length;
    if (!take_scanned(chunk->inner[field->column], at, lane->row, token) &&
        !scan_any(chunk, at, lane->end, token))
        return false;
    token->match = field->match;
    lane->at = token->start + token->length;
    return true;
}

/* Sweeps jump about too much for the processor to fetch ahead. But records mostly lie end to end,
 * so the next chunk is one span further on; and a wrong guess does no harm. */
static ALWAYS_INLINE void prefetch_next_chunk(const char *at, uintptr_t span, Shape shape)
{
    __builtin_prefetch((const void *)((uintptr_t)at + span));
    if (shape == SHAPE_LONG_STRING)
        __builtin_prefetch((const void *)((uintptr_t)at + span + STRING_STRIDE));
}

/* Takes every lane over one field. Those that do not have it are left behind the convoy's end. */
static ALWAYS_INLINE void sweep(ChunkScanner *chunk, Convoy *convoy, const Field *field,
                                Shape shape, Kernels kernels)
{
    Token *tokens = tokens_for(chunk, field, convoy->lanes[0].row);
    const Field expected = *field; /* A copy stays in registers. */
    uintptr_t span = convoy->span;
    Lane *lane = convoy->lanes, *last = lane + convoy->count;
    while (lane < last) {
        for (; shape != SHAPE_OTHER && lane < last; lane++) {
            prefetch_next_chunk(lane->at, span, shape);
            Token token = {.match = expected.match};
            const char *at = lane->at + expected.length;
            if (UNLIKELY(at >= lane->end) ||
                UNLIKELY(kernels.equal_run(lane->at, expected.prefix) < expected.length) ||
                UNLIKELY(!scan_shaped(at, lane->end, shape, kernels, &token)))
                break;
            tokens[lane->row] = token;
            lane->at = at + token.length;
        }
        if (lane == last)
            break;
        if (step_lane(chunk, field, lane, tokens)) {
            lane++;
        } else {
            Lane stray = *lane;
            *lane = *--last;
            *last = stray;
        }
    }
    convoy->count = (size_t)(last - convoy->lanes);
}

static ALWAYS_INLINE Shape guess_shape(const Field *field, Lane leader, Kernels kernels)
{
    const char *at = leader.at + field->length;
    if (field->length > PREFIX_STRIDE || *at == '{' || *at == '[')
        return SHAPE_OTHER;
    if (*at != '"')
        return *at >= 'a'                                      ? SHAPE_WORD
               : measure_fraction(at, leader.end, kernels) > 0 ? SHAPE_FRACTION
                                                               : SHAPE_DIGITS;
    return kernels.plain_run(at + 1, true) < STRING_STRIDE / 2 ? SHAPE_SHORT_STRING
                                                               : SHAPE_LONG_STRING;
}

static void clear_tokens(ChunkScanner *chunk)
{
    int column_count = chunk->column_count;
    chunk->failed = 0;
    memset(chunk->tokens, 0, (size_t)column_count * sizeof(ColumnTokens));
    field_table_make_room(&chunk->fields);
    for (int i = 0; i < column_count; i++) {
        if (chunk->inner[i] != NULL) {
            chunk->inner[i]->scanned = 0;
            chunk->inner[i]->is_cleared = false;
        }
    }
}

static InnerScanner *open_inner(ChunkScanner *chunk, int column)
{
    InnerScanner *inner = chunk->inner[column];
    if (inner == NULL) {
        const NestedType *type = nested_type(chunk->fields.layout->columns[column].type.id);
        inner = chunk->inner[column] = NEW(InnerScanner);
        inner->layout = (Layout){type->parts, type->part_count};
        chunk_scanner_init(&inner->chunk, &inner->layout, chunk->instructions);
        inner->chunk.closes = inner->closes;
    }
    if (!inner->is_cleared)
        clear_tokens(&inner->chunk);
    inner->is_cleared = true;
    return inner;
}

/* A field that comes twice in a record is scanned so only the first time. */
static bool opens_struct(const ChunkScanner *chunk, const Field *field, size_t row)
{
    if (field->match == MATCH_NONE || chunk->tokens[field->column][row].match != MATCH_NONE)
        return false;
    TypeId type = chunk->fields.layout->columns[field->column].type.id;
    return nested_kind(type) == NESTED_STRUCT && nested_type(type)->part_count <= MOST_INNER_FIELDS;
}

/* Scans the objects that lanes have in this field, and moves no lane. */
static ALWAYS_INLINE void scan_objects(ChunkScanner *chunk, const Convoy *convoy,
                                       const Field *field, Kernels kernels)
{
    Lane lanes[CHUNK_ROWS];
    size_t count = 0;
    for (const Lane *lane = convoy->lanes; lane < convoy->lanes + convoy->count; lane++)
        if (field_is_at(field, lane->at, lane->end, kernels.equal_run) &&
            lane->at[field->length] == '{')
            lanes[count++] = (Lane){lane->at + field->length, lane->end, lane->row};
    if (count == 0)
        return;
    InnerScanner *inner = open_inner(chunk, field->column);
    for (size_t i = 0; i < count; i++)
        inner->starts[lanes[i].row] = lanes[i].at;
    kernels.scan_convoy(&inner->chunk,
                        &(Convoy){&inner->chunk.fields.start, .lanes = lanes, count, convoy->span});
    for (size_t i = 0; i < count; i++) {
        size_t row = lanes[i].row;
        if ((inner->chunk.failed >> row & 1) == 0 && *inner->closes[row] == '}')
            inner->scanned |= UINT64_C(1) << row;
    }
}

/* Each call of sweep() is compiled for its shape. */
static ALWAYS_INLINE void sweep_as_leader(ChunkScanner *chunk, Convoy *convoy, const Field *field,
                                          Kernels kernels)
{
    Shape shape = guess_shape(field, convoy->lanes[0], kernels);
    if (shape == SHAPE_DIGITS)
        sweep(chunk, convoy, field, SHAPE_DIGITS, kernels);
    else if (shape == SHAPE_SHORT_STRING)
        sweep(chunk, convoy, field, SHAPE_SHORT_STRING, kernels);
    else if (shape == SHAPE_LONG_STRING)
        sweep(chunk, convoy, field, SHAPE_LONG_STRING, kernels);
    else if (shape == SHAPE_FRACTION)
        sweep(chunk, convoy, field, SHAPE_FRACTION, kernels);
    else if (shape == SHAPE_WORD)
        sweep(chunk, convoy, field, SHAPE_WORD, kernels);
    else
        sweep(chunk, convoy, field, SHAPE_OTHER, kernels);
}

/* Takes the lanes that are at their end out of the convoy. */
static ALWAYS_INLINE void drop_closed(ChunkScanner *chunk, Convoy *convoy)
{
    size_t kept = 0;
    for (size_t i = 0; i < convoy->count; i++) {
        Lane lane = convoy->lanes[i];
        if (UNLIKELY(!convoy->has_column || !is_at_close(chunk, lane)))
            convoy->lanes[kept++] = lane;
        else if (chunk->closes != NULL)
            chunk->closes[lane.row] = lane.at;
    }
    convoy->count = kept;
}

static ALWAYS_INLINE void scan_convoy(ChunkScanner *chunk, Convoy *convoy, Kernels kernels)
{
    while (convoy->count >= FEWEST_LANES && convoy->former_leaders < MOST_LEADERS) {
        Convoy strays = *convoy;
        Field *field = next_field(chunk, convoy->last, convoy->lanes[0], kernels);
        if (field == NULL)
            drop_closed(chunk, convoy);
        if (field == NULL && convoy->count < strays.count)
            continue;
        if (field == NULL || field == &chunk->fields.passing)
            break;
        if (opens_struct(chunk, field, convoy->lanes[0].row))
            scan_objects(chunk, convoy, field, kernels);
        sweep_as_leader(chunk, convoy, field, kernels);
        convoy->last = field;
        convoy->has_column |= field->match != MATCH_NONE;

        strays.lanes += convoy->count;
        strays.count -= convoy->count;
        if (convoy->count == 0) { /* Even the leader has failed. */
            *convoy = strays;
            break;
        }
        strays.former_leaders += convoy->count < strays.count ? 2 : 1;
        if (strays.count > 0)
            kernels.scan_convoy(chunk, &strays);
    }
    for (size_t i = 0; i < convoy->count; i++)
        kernels.finish_lane(chunk, convoy, convoy->lanes[i]);
}

#define KERNELS(set)                                                                            \
    (Kernels)                                                                                   \
    {                                                                                           \
        plain_run_##set, digit_run_##set, equal_run_##set, finish_lane_##set, scan_convoy_##set \
    }

static void scan_convoy_portable(ChunkScanner *chunk, Convoy *convoy);

static void finish_lane_portable(ChunkScanner *chunk, const Convoy *convoy, Lane lane)
{
    finish_lane(chunk, convoy, lane, KERNELS(portable));
}

static void scan_convoy_portable(ChunkScanner *chunk, Convoy *convoy)
{
    scan_convoy(chunk, convoy, KERNELS(portable));
}

#ifdef __x86_64__
TARGET_AVX2 static void scan_convoy_avx2(ChunkScanner *chunk, Convoy *convoy);

TARGET_AVX2 static void finish_lane_avx2(ChunkScanner *chunk, const Convoy *convoy, Lane lane)
{
    finish_lane(chunk, convoy, lane, KERNELS(avx2));
}

TARGET_AVX2 static void scan_convoy_avx2(ChunkScanner *chunk, Convoy *convoy)
{
    scan_convoy(chunk, convoy, KERNELS(avx2));
}
#endif

static const struct {
    ScanConvoy scan_convoy;
    Scanner scanner;
} instruction_sets[] = {
    [INSTRUCTIONS_PORTABLE] = {scan_convoy_portable, {plain_run_portable, digit_run_portable}},
#ifdef __x86_64__
    [INSTRUCTIONS_AVX2] = {scan_convoy_avx2, {plain_run_avx2, digit_run_avx2}},
#endif
};

InstructionSet json_best_instructions(void)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
        __builtin_cpu_supports("bmi2"))
        return INSTRUCTIONS_AVX2;
#endif
    return INSTRUCTIONS_PORTABLE;
}

void chunk_scanner_init(ChunkScanner *chunk, const Layout *layout, InstructionSet instructions)
{
    chunk->instructions = instructions;
    chunk->column_count = layout->column_count;
    chunk->scanner = instruction_sets[instructions].scanner;
    chunk->tokens = NEW_ARRAY(ColumnTokens, (size_t)layout->column_count + 1);
    chunk->inner = NEW_ARRAY(InnerScanner *, (size_t)layout->column_count + 1);
    field_table_init(&chunk->fields, layout);
}

void chunk_scanner_deinit(ChunkScanner *chunk)
{
    for (int i = 0; i < chunk->column_count; i++) {
        if (chunk->inner[i] == NULL)
            continue;
        chunk_scanner_deinit(&chunk->inner[i]->chunk);
        arena_deinit(&chunk->inner[i]->scratch);
        free(chunk->inner[i]);
    }
    free((void *)chunk->inner);
    field_table_deinit(&chunk->fields);
    free(chunk->tokens);
}

/* For the ways in which JSON files are often saved. NULL for any other fault. */
static const char *advise(Slice text)
{
    if (looks_like_utf16(text))
        return "the text looks like UTF-16; save it as UTF-8";
    text = slice_trim(without_byte_order_mark(text));
    if (slice_equals(text, slice_of("{")))
        return "each object must be on one line; jq -c . writes them so";
    if (memmem(text.data, text.length, "}\r{", 3) != NULL)
        return "lines must end with LF or CRLF, not CR alone";
    if (scan_char(&text, '[') && (text.length == 0 || *slice_trim(text).data == '{'))
        return "a record is one object, not an array; jq -c '.[]' writes one on each line";
    return NULL;
}

/* Rejects text that is malformed, or else holds none of the columns that it should. */
static void reject_text(RowBuilder *rows, uint32_t row, Slice text, SyntaxFault fault)
{
    const char *state = SQLSTATE_INVALID_TEXT;
    size_t offset = fault.cause == NULL ? 0 : (size_t)(fault.at - text.data);
    if (fault.cause == NULL)
        builder_reject_as(rows, row, NULL, state, "no field matches a column: %s",
                          excerpt_of(text).text);
    else if (advise(text) != NULL)
        builder_reject_as(rows, row, NULL, state, "invalid JSON: %s", advise(text));
    else if (text.length == 0)
        builder_reject_as(rows, row, NULL, state, "invalid JSON: the record is empty");
    else if (offset == text.length)
        builder_reject_as(rows, row, NULL, state, "invalid JSON: %s: %s", fault.cause,
                          excerpt_of(text).text);
    else
        builder_reject_as(rows, row, NULL, state, "invalid JSON at byte %zu: %s: %s", offset + 1,
                          fault.cause, excerpt_of((Slice){fault.at, text.length - offset}).text);
}

uint64_t chunk_scanner_read(ChunkScanner *chunk, const Slice *texts, uint32_t count,
                            RowBuilder *rows, uint32_t first_row)
{
    INVARIANT(count > 0 && count <= CHUNK_ROWS);
    Lane lanes[CHUNK_ROWS];
    size_t lane_count = 0;
    uint64_t passed = 0;
    for (size_t row = 0; row < count; row++) {
        Slice text = texts[row];
        if (UNLIKELY(text.data == NULL)) {
            passed |= UINT64_C(1) << row;
            continue;
        }
        lanes[lane_count] = (Lane){text.data, text.data + text.length, row};
        if (UNLIKELY(*text.data == 0) && schema_frame_begins(text))
            lanes[lane_count].at += SCHEMA_FRAME_SIZE;
        lane_count++;
    }
    clear_tokens(chunk);
    Convoy convoy = {&chunk->fields.start, .lanes = lanes, .count = lane_count};
    if (lane_count > 0)
        convoy.span = (uintptr_t)lanes[lane_count - 1].end - (uintptr_t)lanes[0].at;
    instruction_sets[chunk->instructions].scan_convoy(chunk, &convoy);
    for (uint32_t i = 0; chunk->failed != 0 && i < count; i++)
        if ((chunk->failed >> i & 1) && (chunk->faults[i].cause != NULL || chunk->column_count > 0))
            reject_text(rows, first_row + i, texts[i], chunk->faults[i]);
    return ~(passed | chunk->failed) & UINT64_MAX >> (64 - count);
}
