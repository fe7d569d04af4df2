#include "formats/avro/program.h"
#include "types/text.h"

/* Few enough that their bytes stay in the first-level cache. */
#define CHUNK_ROWS 32

_Static_assert(1 + sizeof(Block) <= RECORD_PADDING, "a load may start just past a payload's end");

/* The records that are still good, each where its next field begins. */
typedef struct Chunk {
    AvroInput *inputs;
    size_t count;
    bool has_losses; /* The step at hand has rejected some. */
} Chunk;

/* These may move *at and still return false. */

static ALWAYS_INLINE bool take_fixed(const char **at, const char *end, size_t size)
{
    if (UNLIKELY(size > (size_t)(end - *at)))
        return false;
    *at += size;
    return true;
}

static ALWAYS_INLINE bool take_sized(const char **at, const char *end, Slice *out)
{
    /* A length of one or two bytes, which is not negative. */
    size_t first = (uint8_t)(*at)[0], has_second = first >> 7;
    size_t bits = (first & 0x7f) | ((uint8_t)(*at)[1] & -has_second) << 7;
    if (UNLIKELY(bits & (1 << 14 | 1)))
        return false;
    *out = (Slice){*at + 1 + has_second, bits >> 1};
    return take_fixed(at, end, 1 + has_second + out->length);
}

static ALWAYS_INLINE bool take_integer(const Step *step, const char **at, const char *end,
                                       int64_t *out)
{
    int64_t number;
    if (UNLIKELY(!avro_read_usual_long(at, end, &number) || number < step->min ||
                 number > step->max))
        return false;
    *out = number * step->factor;
    return true;
}

static ALWAYS_INLINE bool take_text(const Step *step, const char **at, const char *end, Slice *out)
{
    Slice text;
    Error ignored;
    if (UNLIKELY(!take_sized(at, end, &text) || text.length > (size_t)step->max))
        return false;
    *out = text;
    return LIKELY(is_plain_ascii(text)) || text_check_encoding(text, &ignored);
}

static ALWAYS_INLINE bool take_decimal(const Step *step, const char **at, const char *end,
                                       Decimal *out)
{
    Slice bytes;
    if (UNLIKELY(!take_sized(at, end, &bytes) || bytes.length - 1 >= sizeof(int64_t)))
        return false;
    int64_t number = (int64_t)__builtin_bswap64(load_word(bytes.data)) >> (64 - 8 * bytes.length);
    *out = (Decimal){number, step->scale};
    return number >= step->min && number <= step->max;
}

static ALWAYS_INLINE bool take(QuickWay way, const Step *step, const char **at, const char *end,
                               void *values, size_t row)
{
    size_t float_size = way == QUICK_FLOAT ? sizeof(float) : sizeof(double);
    int64_t number;
    Slice bytes;
    switch (way) {
    case QUICK_BOOLEAN:
        return (((uint8_t *)values)[row] = (uint8_t)(*at)[0]) <= 1 && take_fixed(at, end, 1);
    case QUICK_INTEGER:
        return take_integer(step, at, end, (int64_t *)values + row);
    case QUICK_FLOAT:
    case QUICK_DOUBLE:
        ((double *)values)[row] = avro_load_float(*at, float_size);
        return take_fixed(at, end, float_size);
    case QUICK_TEXT:
        return take_text(step, at, end, (Slice *)values + row);
    case QUICK_BINARY:
        return take_sized(at, end, (Slice *)values + row) &&
               ((Slice *)values)[row].length <= (size_t)step->max;
    case QUICK_DECIMAL:
        return take_decimal(step, at, end, (Decimal *)values + row);
    case QUICK_SKIP_NUMBER:
        return avro_read_usual_long(at, end, &number);
    case QUICK_SKIP_SIZED:
        return take_sized(at, end, &bytes);
    case QUICK_SKIP_FIXED:
        return take_fixed(at, end, step->size);
    default:
        return false;
    }
}

static bool is_wanted(const Step *step, const RowBuilder *rows)
{
    return step->field.slot >= 0 && rows->wanted[step->field.slot];
}

static __attribute__((noinline)) bool take_slowly(const Step *step, AvroInput *in, RowBuilder *rows)
{
    Error err;
    Value value;
    if (!is_wanted(step, rows))
        return avro_skip(in, step->field.written, &err) ||
               builder_reject(rows, in->row, step->name, &err);
    return avro_read(in, step->field.reading, rows, &value, &err)
               ? builder_set(rows, step->field.slot, in->row, value)
               : builder_reject(rows, in->row, step->name, &err);
}

static ALWAYS_INLINE bool take_null(const Step *step, Vector *vector, uint32_t row,
                                    const RowBuilder *rows)
{
    if (vector == NULL)
        return true;
    if (rows->columns[step->field.slot].not_null)
        return false;
    vector_set_null(vector, row, rows->count, rows->arena);
    return true;
}

static ALWAYS_INLINE void take_each(QuickWay way, const Step *shared, Chunk *chunk,
                                    RowBuilder *rows)
{
    const Step step = *shared; /* So that the compiler sees that no store changes it. */
    Vector *vector = is_wanted(shared, rows) ? &rows->vectors[step.field.slot] : NULL;
    void *values = vector != NULL ? vector->values : NULL;
    INVARIANT(values != NULL || way == QUICK_NONE || way >= QUICK_SKIP_NUMBER);
    for (AvroInput *in = chunk->inputs, *last = in + chunk->count; in < last; in++) {
        const char *at = in->at;
        bool taken;
        if (step.is_optional && (at == in->end || *at++ != step.value_tag))
            taken =
                at > in->at && *in->at == step.null_tag && take_null(shared, vector, in->row, rows);
        else
            taken = take(way, &step, &at, in->end, values, in->row);
        if (LIKELY(taken))
            in->at = at;
        else if (!take_slowly(shared, in, rows))
            chunk->has_losses = true;
    }
}

static void run_field(const Step *step, Chunk *chunk, RowBuilder *rows)
{
#define WAY(way)                           \
    case way:                              \
        take_each(way, step, chunk, rows); \
        break
    switch (is_wanted(step, rows) ? step->read : step->skip) {
        WAY(QUICK_NONE);
        WAY(QUICK_BOOLEAN);
        WAY(QUICK_INTEGER);
        WAY(QUICK_FLOAT);
        WAY(QUICK_DOUBLE);
        WAY(QUICK_TEXT);
        WAY(QUICK_BINARY);
        WAY(QUICK_DECIMAL);
        WAY(QUICK_SKIP_NUMBER);
        WAY(QUICK_SKIP_SIZED);
        WAY(QUICK_SKIP_FIXED);
    }
#undef WAY
}

static void run_absent(const Step *step, Chunk *chunk, RowBuilder *rows)
{
    if (!is_wanted(step, rows))
        return;
    Error err;
    Value value;
    bool has_default = step->field.reading != NULL;
    bool is_valid = !has_default || avro_read_default(&step->field, rows, &value, &err);
    for (size_t i = 0; i < chunk->count; i++) {
        uint32_t row = chunk->inputs[i].row;
        chunk->has_losses |= !(!is_valid     ? builder_reject(rows, row, step->name, &err)
                               : has_default ? builder_set(rows, step->field.slot, row, value)
                                             : builder_set_missing(rows, step->field.slot, row));
    }
}

static void run_refused(const Step *step, Chunk *chunk, RowBuilder *rows)
{
    for (size_t i = 0; i < chunk->count; i++)
        builder_reject_as(rows, chunk->inputs[i].row, NULL, SQLSTATE_DATATYPE_MISMATCH, "%s",
                          step->refusal);
    chunk->count = 0;
}

static void run(const Program *program, Chunk *chunk, RowBuilder *rows);

static void run_branches(const Step *step, Chunk *chunk, RowBuilder *rows)
{
    AvroInput waiting[CHUNK_ROWS];
    size_t branches[CHUNK_ROWS], count = 0;
    for (size_t i = 0; i < chunk->count; i++) {
        Error err;
        waiting[count] = chunk->inputs[i];
        if (avro_read_index(&waiting[count], step->field.written, &branches[count], &err))
            count++;
        else
            builder_reject(rows, chunk->inputs[i].row, NULL, &err);
    }
    for (chunk->count = 0; count > 0;) {
        Chunk alike = {chunk->inputs + chunk->count};
        size_t branch = branches[0], others = 0;
        for (size_t i = 0; i < count; i++) {
            if (branches[i] == branch) {
                alike.inputs[alike.count++] = waiting[i];
            } else {
                waiting[others] = waiting[i];
                branches[others++] = branches[i];
            }
        }
        run(&step->branches.items[branch], &alike, rows);
        chunk->count += alike.count;
        count = others;
    }
}

static void drop_rejected(Chunk *chunk, const RowBuilder *rows)
{
    size_t kept = 0;
    for (size_t i = 0; i < chunk->count; i++)
        if (!rows->rejected[chunk->inputs[i].row])
            chunk->inputs[kept++] = chunk->inputs[i];
    *chunk = (Chunk){chunk->inputs, kept};
}

static void run(const Program *program, Chunk *chunk, RowBuilder *rows)
{
    static void (*const runners[])(const Step *, Chunk *, RowBuilder *) = {
        [STEP_FIELD] = run_field,
        [STEP_ABSENT] = run_absent,
        [STEP_BRANCH] = run_branches,
        [STEP_REFUSED] = run_refused,
    };
    for (size_t i = 0; i < program->count && chunk->count > 0; i++) {
        runners[program->items[i].kind](&program->items[i], chunk, rows);
        if (UNLIKELY(chunk->has_losses))
            drop_rejected(chunk, rows);
    }
}

void avro_run(const Program *program, const Slice *payloads, uint32_t from, uint32_t to,
              RowBuilder *rows)
{
    AvroInput inputs[CHUNK_ROWS];
    for (uint32_t row = from; row < to;) {
        Chunk chunk = {inputs};
        for (; row < to && chunk.count < CHUNK_ROWS; row++) {
            if (row + CHUNK_ROWS < to)
                payload_prefetch(payloads[row + CHUNK_ROWS]);
            if (LIKELY(payloads[row].data != NULL)) {
                inputs[chunk.count] = avro_input(payloads[row]);
                inputs[chunk.count++].row = row;
            }
        }
        run(program, &chunk, rows);
        for (const AvroInput *in = inputs; in < inputs + chunk.count; in++)
            if (UNLIKELY(in->at != in->end))
                builder_reject_as(rows, in->row, NULL, SQLSTATE_INVALID_BINARY,
                                  "invalid Avro: %zu bytes follow the value, so another schema "
                                  "may have written it",
                                  avro_left(in));
    }
}
