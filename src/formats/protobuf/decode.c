/* A message is compiled, for the columns that are wanted, to a table with an entry for each tag.
 * One pass over a record follows it: a field with a shortcut (shortcut.h) goes straight to its
 * vector, and the others are gathered into cells (gather.h) and read from there (read.h). If a
 * shortcut gives up, the whole record is gathered. */
#include "formats/protobuf/decode.h"

#include "formats/protobuf/read.h"
#include "formats/protobuf/shortcut.h"

#define PREFETCH_DISTANCE 8 /* In records. */
#define MAX_TAG_COUNT 2048
#define MAX_DIRECT_COLUMNS 64 /* A word holds a set of them. */

/* A column with a shortcut. */
typedef struct Direct {
    int column;
    Shortcut *shortcut;
    size_t zero_size; /* If not 0, a missing field gives that many zero bytes. */
} Direct;

typedef struct Compiled {
    bool *wanted;
    Binding root;
    Cell *cells;
    Shortcut *by_tag;
    uint32_t tag_count;
    List(Direct) direct;
    uint64_t all_direct;
    bool is_direct[MAX_TAG_COUNT >> 3]; /* By field number. */
    List(int) gathered;                 /* The other wanted columns. */
} Compiled;

typedef struct ProtoDecoder {
    const ProtoMessage *message;
    Arena schema_arena;
    Reading reading;
    Arena arena; /* Of what is compiled, which is done again whenever other columns are wanted. */
    Compiled compiled;
    bool usable;
    Error fault; /* If not. */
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

static void add_skips(Compiled *compiled)
{
    for (uint32_t number = 1; number < compiled->tag_count >> 3; number++) {
        if (cell_plan_slot(compiled->root.cells, number).cell != 0)
            continue;
        compiled->by_tag[number << 3 | WIRE_VARINT].kind = SHORTCUT_SKIP_VARINT;
        compiled->by_tag[number << 3 | WIRE_SIZED].kind = SHORTCUT_SKIP_SIZED;
    }
}

static bool shares_field(const Binding *root, int column)
{
    for (int i = 0; i < root->part_count; i++)
        if (i != column && root->parts[i].field == root->parts[column].field)
            return true;
    return false;
}

static void add_column(Compiled *compiled, int column, Arena *arena)
{
    const Binding *part = &compiled->root.parts[column];
    Shortcut shortcut = shortcut_choose(part);
    if (shortcut.kind == SHORTCUT_NONE || part->field->number >= compiled->tag_count >> 3 ||
        compiled->direct.count == MAX_DIRECT_COLUMNS || shares_field(&compiled->root, column)) {
        list_push_in(arena, &compiled->gathered, column);
        return;
    }
    shortcut.bit = UINT64_C(1) << compiled->direct.count;
    compiled->all_direct |= shortcut.bit;
    compiled->is_direct[part->field->number] = true;
    Direct direct = {column,
                     &compiled->by_tag[part->field->number << 3 | proto_field_wire(part->field)],
                     part->field->has_presence ? 0 : type_width(part->type.id)};
    *direct.shortcut = shortcut;
    list_push_in(arena, &compiled->direct, direct);
}

static void compile(ProtoDecoder *decoder, const RowBuilder *rows)
{
    Compiled *compiled = &decoder->compiled;
    Arena *arena = &decoder->arena;
    arena_reset(arena);
    *compiled = (Compiled){arena_copy(arena, rows->wanted, (size_t)rows->column_count)};
    decoder->usable =
        binding_of_columns(&(Binder){.arena = arena, &decoder->fault}, decoder->message,
                           rows->columns, rows->column_count, rows->wanted, &compiled->root);
    if (!decoder->usable)
        return;
    compiled->cells = ARENA_ARRAY(arena, Cell, compiled->root.cells->blank.count);
    compiled->tag_count = MIN(compiled->root.cells->dense_count, MAX_TAG_COUNT >> 3) << 3;
    compiled->by_tag = ARENA_ARRAY(arena, Shortcut, compiled->tag_count);
    add_skips(compiled);
    for (int i = 0; i < rows->column_count; i++)
        if (rows->wanted[i])
            add_column(compiled, i, arena);
}

static void clear_cells(ProtoDecoder *decoder)
{
    const CellPlan *plan = decoder->compiled.root.cells;
    memcpy(decoder->compiled.cells, plan->blank.items, plan->blank.count * sizeof(Cell));
    decoder->reading.depth = 0;
    arena_reset(&decoder->reading.scratch);
}

static bool read_column(ProtoDecoder *decoder, const Cell *cells, int column, uint32_t row,
                        RowBuilder *rows)
{
    const Binding *root = &decoder->compiled.root, *part = &root->parts[column];
    Value value;
    if (!proto_read_part(&decoder->reading, rows, part, root->cells, cells, &value))
        return builder_reject(rows, row, part->name, &decoder->reading.err);
    return value.is_null ? builder_set_missing(rows, column, row)
                         : builder_set(rows, column, row, value);
}

static void decode_gathered(ProtoDecoder *decoder, Slice payload, uint32_t row, RowBuilder *rows)
{
    const Compiled *compiled = &decoder->compiled;
    clear_cells(decoder);
    bool good = gather_bytes(&decoder->reading, compiled->root.cells, payload, compiled->cells) ||
                builder_reject(rows, row, NULL, &decoder->reading.err);
    for (int i = 0; good && i < rows->column_count; i++)
        good = !rows->wanted[i] || read_column(decoder, compiled->cells, i, row, rows);
}

/* Gathers a field without a shortcut. Gives up on a direct column's that has another wire type. */
static const char *gather_other(ProtoDecoder *decoder, const char *at, const char *end)
{
    const Compiled *compiled = &decoder->compiled;
    WireField field;
    at = wire_read_field(at, end, &field);
    if (at == NULL)
        return NULL;
    if (field.number < compiled->tag_count >> 3 && compiled->is_direct[field.number])
        return NULL;
    return gather_field(&decoder->reading, compiled->root.cells, field, compiled->cells) ? at
                                                                                         : NULL;
}

/* Sets *missing to the direct columns that it did not meet. False if it gave up. */
static ALWAYS_INLINE bool scan(ProtoDecoder *decoder, Slice payload, uint32_t row,
                               uint64_t *missing)
{
    const Shortcut *by_tag = decoder->compiled.by_tag;
    uint32_t tag_count = decoder->compiled.tag_count;
    const char *at = payload.data, *end = at + payload.length;
    uint64_t seen = 0, repeats = 0;
    while (at < end) {
        /* A tag of more than two bytes comes out too large for the table. */
        uint32_t tag = (uint8_t)at[0];
        const char *after_tag = at + 1;
        if (UNLIKELY(tag >= 0x80))
            tag = (tag & 0x7f) | (uint32_t)(uint8_t)*after_tag++ << 7;
        if (LIKELY(tag < tag_count && by_tag[tag].kind != SHORTCUT_NONE)) {
            repeats |= seen & by_tag[tag].bit;
            seen |= by_tag[tag].bit;
            at = shortcut_take(&by_tag[tag], after_tag, end, row, &decoder->reading.err);
        } else {
            at = gather_other(decoder, at, end);
        }
        if (UNLIKELY(at == NULL))
            return false;
    }
    *missing = decoder->compiled.all_direct & ~seen;
    return at == end && repeats == 0;
}

static bool fill_missing(ProtoDecoder *decoder, uint64_t missing, uint32_t row, RowBuilder *rows)
{
    const Compiled *compiled = &decoder->compiled;
    for (; missing != 0; missing &= missing - 1) {
        const Direct *direct = &compiled->direct.items[__builtin_ctzll(missing)];
        void *values = direct->shortcut->values;
        if (direct->zero_size == sizeof(Slice))
            ((Slice *)values)[row] = (Slice){"", 0};
        else if (direct->zero_size == sizeof(int64_t))
            memset((int64_t *)values + row, 0, sizeof(int64_t));
        else if (direct->zero_size == sizeof(uint8_t))
            ((uint8_t *)values)[row] = 0;
        else if (!read_column(decoder, compiled->root.cells->blank.items, direct->column, row,
                              rows))
            return false;
    }
    return true;
}

static ALWAYS_INLINE void decode_record(ProtoDecoder *decoder, Slice payload, uint32_t row,
                                        RowBuilder *rows)
{
    const Compiled *compiled = &decoder->compiled;
    uint64_t missing;
    if (compiled->gathered.count > 0)
        clear_cells(decoder);
    if (UNLIKELY(!scan(decoder, payload, row, &missing))) {
        decode_gathered(decoder, payload, row, rows);
        return;
    }
    bool good = missing == 0 || fill_missing(decoder, missing, row, rows);
    for (size_t i = 0; good && i < compiled->gathered.count; i++)
        good = read_column(decoder, compiled->cells, compiled->gathered.items[i], row, rows);
}

void proto_decode(void *opaque, const Slice *payloads, uint32_t from, uint32_t to, RowBuilder *rows)
{
    ProtoDecoder *decoder = opaque;
    const bool *wanted = decoder->compiled.wanted;
    if (wanted == NULL || memcmp(wanted, rows->wanted, (size_t)rows->column_count) != 0)
        compile(decoder, rows);
    decoder->reading.arena = rows->arena;
    list_each (direct, &decoder->compiled.direct)
        direct->shortcut->values = rows->vectors[direct->column].values;
    for (uint32_t row = from; row < to; row++) {
        if (row + PREFETCH_DISTANCE < to)
            payload_prefetch(payloads[row + PREFETCH_DISTANCE]);
        if (payloads[row].data == NULL)
            continue;
        if (LIKELY(decoder->usable))
            decode_record(decoder, payloads[row], row, rows);
        else
            builder_reject(rows, row, NULL, &decoder->fault);
    }
    /* One huge record must not leave its memory behind. */
    arena_deinit(&decoder->reading.scratch);
}
