/* Each record is gathered into cells (gather.h), and then each wanted column takes a step from its
 * cell to its vector. A step has a shortcut for the usual case of a usual type. Whenever that does
 * not apply, read.h does the work, so a shortcut never has to name a fault. */
#include "formats/protobuf/decode.h"

#include "formats/protobuf/read.h"
#include "types/blocks.h"
#include "types/datetime.h"

typedef enum Shortcut {
    SHORTCUT_NONE,
    SHORTCUT_BITS, /* 64 of them, as they are. */
    SHORTCUT_INT32,
    SHORTCUT_UNSIGNED,
    SHORTCUT_ZIGZAG,
    SHORTCUT_BOOLEAN,
    SHORTCUT_BYTES,
    SHORTCUT_ASCII,
    SHORTCUT_EPOCH_MS,
    SHORTCUT_TIMESTAMP,
} Shortcut;

typedef struct Step {
    uint32_t number;
    WireType wire;
    Shortcut shortcut;
    int column;
    uint64_t most; /* UNSIGNED: the largest value. TIMESTAMP: the column's unit, in nanoseconds. */
    const Cell *cell;
    void *values;
} Step;

typedef struct ProtoDecoder {
    const ProtoMessage *message;
    Arena schema_arena;
    Reading reading;

    /* The rest is compiled for these columns, again whenever others are wanted. */
    bool *wanted;
    Arena arena;
    bool compiled;
    Error fault; /* If not. */
    Binding root;
    Cell *cells;
    List(Step) steps;
} ProtoDecoder;

void *proto_decoder_create_take(const ProtoMessage *message, Arena *arena)
{
    ProtoDecoder *decoder = NEW(ProtoDecoder);
    decoder->message = message;
    decoder->schema_arena = *arena;
    *arena = (Arena){0};
    return decoder;
}

void proto_decoder_destroy(void *opaque)
{
    ProtoDecoder *decoder = opaque;
    arena_deinit(&decoder->schema_arena);
    arena_deinit(&decoder->reading.scratch);
    arena_deinit(&decoder->arena);
    free(decoder);
}

static Shortcut time_shortcut(const Binding *part, Step *step)
{
    static const uint32_t units_ns[] = {1000000000, 100000000, 10000000, 1000000, 100000, 10000};
    Type type = part->type;
    bool rounds = type.modified && type.precision < (int32_t)LENGTH_OF(units_ns);
    step->most = rounds ? units_ns[type.precision] : 1;
    if (proto_field_means(part->field, MEANING_TIMESTAMP))
        return SHORTCUT_TIMESTAMP;
    return part->field->type == PROTO_INT64 && step->most <= 1000000 ? SHORTCUT_EPOCH_MS
                                                                     : SHORTCUT_NONE;
}

static Shortcut choose_shortcut(const Binding *part, Step *step)
{
    static const Shortcut unconverted[PROTO_TYPE_COUNT] = {
        [PROTO_INT64] = SHORTCUT_BITS,     [PROTO_SFIXED64] = SHORTCUT_BITS,
        [PROTO_DOUBLE] = SHORTCUT_BITS,    [PROTO_INT32] = SHORTCUT_INT32,
        [PROTO_SFIXED32] = SHORTCUT_INT32, [PROTO_SINT64] = SHORTCUT_ZIGZAG,
        [PROTO_BOOL] = SHORTCUT_BOOLEAN,   [PROTO_BYTES] = SHORTCUT_BYTES,
        [PROTO_STRING] = SHORTCUT_ASCII,
    };
    ProtoType from = part->field->type;
    TypeId to = part->type.id;
    if (to == TYPE_TIMESTAMP || to == TYPE_TIMESTAMPTZ)
        return time_shortcut(part, step);
    bool narrow = from == PROTO_UINT32 || from == PROTO_FIXED32;
    if ((narrow || from == PROTO_UINT64 || from == PROTO_FIXED64) && to == TYPE_BIGINT) {
        step->most = narrow ? UINT32_MAX : INT64_MAX;
        return SHORTCUT_UNSIGNED;
    }
    return part->converts ? SHORTCUT_NONE : unconverted[from];
}

static void add_step(ProtoDecoder *decoder, int column)
{
    const Binding *part = &decoder->root.parts[column];
    Step step = {.column = column, .cell = decoder->cells};
    if (part->kind == BINDING_LEAF) {
        step.number = part->field->number;
        step.wire = proto_field_wire(part->field);
        step.cell += cell_plan_slot(decoder->root.cells, step.number).cell;
        step.shortcut = choose_shortcut(part, &step);
    }
    list_push_in(&decoder->arena, &decoder->steps, step);
}

static void compile(ProtoDecoder *decoder, const RowBuilder *rows)
{
    arena_reset(&decoder->arena);
    memset(&decoder->steps, 0, sizeof decoder->steps);
    decoder->wanted = arena_copy(&decoder->arena, rows->wanted, (size_t)rows->column_count);
    Binder binder = {.arena = &decoder->arena, .err = &decoder->fault};
    decoder->compiled = binding_of_columns(&binder, decoder->message, rows->columns,
                                           rows->column_count, rows->wanted, &decoder->root);
    if (!decoder->compiled)
        return;
    decoder->cells = ARENA_ARRAY(&decoder->arena, Cell, decoder->root.cells->blank.count);
    for (int i = 0; i < rows->column_count; i++)
        if (rows->wanted[i])
            add_step(decoder, i);
}

/* Without NUL. Reads up to a block past the end. */
static ALWAYS_INLINE bool is_ascii(Slice text)
{
    static const Block places = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    Block others = {0};
    size_t done = 0;
    for (; done + sizeof(Block) < text.length; done += sizeof(Block))
        others |= (Block)(load_block(text.data + done) - 1 >= 0x7f);
    if (LIKELY(text.length > 0))
        others |= (Block)(load_block(text.data + done) - 1 >= 0x7f) &
                  (Block)(places < (uint8_t)(text.length - done));
    return block_first_set(others) == sizeof(Block);
}

/* Seconds and then nanoseconds, if there are any, in whole units. */
static ALWAYS_INLINE bool read_usual_timestamp(Slice bytes, uint32_t unit_ns, int64_t *us)
{
    const char *at = bytes.data, *end = at + bytes.length;
    uint64_t seconds = 0, nanos = 0;
    if (at < end && *at == (1 << 3 | WIRE_VARINT))
        at = wire_read_varint(at + 1, end, &seconds);
    if (at != NULL && at < end && *at == (2 << 3 | WIRE_VARINT))
        at = wire_read_varint(at + 1, end, &nanos);
    if (at != end || seconds > TIMESTAMP_MAX / US_PER_SECOND || nanos >= 1000000000 ||
        (unit_ns > 1 && (uint32_t)nanos % unit_ns != 0))
        return false;
    *us = (int64_t)(seconds * US_PER_SECOND + nanos / 1000);
    return true;
}

static ALWAYS_INLINE bool take_shortcut(const Step *step, uint32_t row)
{
    const WireField *field = &step->cell->field;
    if (UNLIKELY(field->number != step->number || field->type != step->wire))
        return false;
    int64_t *numbers = step->values;
    switch (step->shortcut) {
    case SHORTCUT_BITS:
        memcpy(&numbers[row], &field->bits, sizeof field->bits);
        return true;
    case SHORTCUT_INT32:
        numbers[row] = (int32_t)field->bits;
        return true;
    case SHORTCUT_UNSIGNED:
        numbers[row] = (int64_t)field->bits;
        return field->bits <= step->most;
    case SHORTCUT_ZIGZAG:
        numbers[row] = wire_unzigzag(field->bits);
        return true;
    case SHORTCUT_BOOLEAN:
        ((uint8_t *)step->values)[row] = field->bits != 0;
        return true;
    case SHORTCUT_BYTES:
    case SHORTCUT_ASCII:
        ((Slice *)step->values)[row] = wire_bytes(field);
        return step->shortcut == SHORTCUT_BYTES || is_ascii(wire_bytes(field));
    case SHORTCUT_EPOCH_MS:
        return timestamp_from_epoch((int64_t)field->bits, &numbers[row]);
    case SHORTCUT_TIMESTAMP:
        return step->cell->next == NULL &&
               read_usual_timestamp(wire_bytes(field), (uint32_t)step->most, &numbers[row]);
    default:
        return false;
    }
}

static bool read_column(ProtoDecoder *decoder, int column, uint32_t row, RowBuilder *rows)
{
    const Binding *part = &decoder->root.parts[column];
    Value value;
    if (!proto_read_part(&decoder->reading, rows, part, decoder->root.cells, decoder->cells,
                         &value))
        return builder_reject(rows, row, part->name, &decoder->reading.err);
    return value.is_null ? builder_set_missing(rows, column, row)
                         : builder_set(rows, column, row, value);
}

static void decode_record(ProtoDecoder *decoder, Slice payload, uint32_t row, RowBuilder *rows)
{
    const CellPlan *plan = decoder->root.cells;
    Reading *reading = &decoder->reading;
    reading->depth = 0;
    if (reading->scratch.size > 0)
        arena_reset(&reading->scratch);
    memcpy(decoder->cells, plan->blank.items, plan->blank.count * sizeof(Cell));
    if (UNLIKELY(!gather_bytes(reading, plan, payload, decoder->cells))) {
        builder_reject(rows, row, NULL, &reading->err);
        return;
    }
    const Step *step = decoder->steps.items;
    for (size_t left = decoder->steps.count; left > 0; left--, step++)
        if (UNLIKELY(!take_shortcut(step, row)) && !read_column(decoder, step->column, row, rows))
            return;
}

void proto_decode(void *opaque, const Slice *payloads, uint32_t from, uint32_t to, RowBuilder *rows)
{
    ProtoDecoder *decoder = opaque;
    if (decoder->wanted == NULL ||
        memcmp(decoder->wanted, rows->wanted, (size_t)rows->column_count) != 0)
        compile(decoder, rows);
    decoder->reading.arena = rows->arena;
    list_each (step, &decoder->steps)
        step->values = rows->vectors[step->column].values;
    for (uint32_t row = from; row < to; row++) {
        if (payloads[row].data == NULL)
            continue;
        if (LIKELY(decoder->compiled))
            decode_record(decoder, payloads[row], row, rows);
        else
            builder_reject(rows, row, NULL, &decoder->fault);
        /* What one huge record needed is not kept. */
        if (UNLIKELY(decoder->reading.scratch.size > MIB))
            arena_deinit(&decoder->reading.scratch);
    }
}
