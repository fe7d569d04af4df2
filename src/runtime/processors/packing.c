#include "runtime/processors/packing.h"

#include "formats/json.h"
#include "state/row.h"
#include "types/excerpt.h"

/* A parcel ends with the row that takes it past this. */
#define PARCEL_SIZE MIB

/* Answers on their way into a batch. */
typedef struct Gathering {
    ProcessOperator *owner;
    Lane *lane;
    const Parcel *parcel;
    uint32_t count;
    Slice objects[BATCH_ROWS];
    uint32_t rows[BATCH_ROWS];
} Gathering;

static int carried_count(const ProcessOperator *self)
{
    return self->base.node->column_count - self->plan->returned_count;
}

static void pack_carried(const Slice *rows, uint32_t count, Buffer *out)
{
    uint32_t place = 0;
    for (uint32_t row = 0; row < count; place += (uint32_t)rows[row++].length)
        buffer_append_u32(out, place);
    for (uint32_t row = 0; row < count; row++)
        buffer_append_slice(out, rows[row]);
}

static Parcel *make_parcel(Buffer stored)
{
    ParcelHeader header = parcel_header(stored.data);
    Parcel *parcel = NEW(Parcel);
    *parcel = (Parcel){
        stored, {stored.data + sizeof header, header.lines_size}, header.count, header.closes};
    return parcel;
}

/* Adds rows from *row on, until the parcel is full. */
static bool pack_lines(const ProcessOperator *self, const Batch *batch, uint32_t *row, Buffer *out,
                       Error *err)
{
    for (; *row < batch->count && out->length < PARCEL_SIZE; ++*row) {
        if (UNLIKELY(batch_weight(batch, *row) != 1))
            return error_set(err, SQLSTATE_WRONG_STATE, "a row that it has taken was deleted");
        if (!json_encode(self->encoder, batch->columns, *row, out, err))
            return false;
        buffer_append_byte(out, '\n');
    }
    return out->length < GIB || error_set(err, SQLSTATE_LIMIT_EXCEEDED, "a row is too big for it");
}

bool packing_pack(ProcessOperator *self, Lane *lane, const Batch *batch, Error *err)
{
    ProcessLane *own = &self->lanes[lane->index];
    const Slice *carried = carried_count(self) == 0
                               ? NULL
                               : rows_encode(batch->columns + self->plan->sent_count,
                                             carried_count(self), batch->count, lane->scratch);
    for (uint32_t row = 0; row < batch->count;) {
        uint32_t first = row;
        Buffer out = {0};
        buffer_reserve(&out, MIN(own->row_size * (batch->count - row), PARCEL_SIZE));
        buffer_extend(&out, sizeof(ParcelHeader));
        if (!pack_lines(self, batch, &row, &out, err)) {
            buffer_deinit(&out);
            return error_prefix(err, "processor \"%s\"", self->plan->processor->name);
        }
        ParcelHeader header = {self->base.inputs[0]->watermark_before_us,
                               out.length - sizeof header, row - first};
        memcpy(out.data, &header, sizeof header);
        if (carried != NULL)
            pack_carried(carried + first, row - first, &out);
        own->row_size = out.length / MAX(header.count, 1) * 9 / 8;
        list_push(&own->packed, make_parcel(out));
    }
    return true;
}

Parcel *packing_load(Slice stored)
{
    Buffer copy = {0};
    memcpy(buffer_extend(&copy, stored.length), stored.data, stored.length);
    return make_parcel(copy);
}

void packing_close(Parcel *parcel)
{
    ((ParcelHeader *)parcel->stored.data)->closes = parcel->closes = true;
}

static bool reject_text(const Gathering *gathering, Slice json, Rejection reason, Error *err)
{
    ProcessOperator *owner = gathering->owner;
    Vector column = {TYPE_JSON, .values = &json};
    error_prefix(err, "processor \"%s\"", owner->plan->processor->name);
    return operator_reject(&owner->base, gathering->lane, &(Batch){1, 1, &column}, 0, reason, err);
}

static bool reject_unfit(const Gathering *gathering, const BadRecords *unfit, Error *err)
{
    list_each (bad, unfit) {
        error_set(err, bad->sqlstate, "%s", bad->cause);
        if (bad->field != NULL)
            error_prefix(err, "field \"%s\"", bad->field);
        error_prefix(err, "bad answer");
        if (!reject_text(gathering, gathering->objects[bad->index], REJECT_UNDECODABLE, err))
            return false;
    }
    return true;
}

static void add_carried(const Gathering *gathering, const Batch *answers, Vector *columns)
{
    const PlanNode *node = gathering->owner->base.node;
    const Parcel *parcel = gathering->parcel;
    const char *places = parcel->lines.data + parcel->lines.length;
    const char *cursors[BATCH_ROWS];
    for (uint32_t row = 0; row < answers->count; row++) {
        uint32_t place, source = answers->origin_rows == NULL ? row : answers->origin_rows[row];
        memcpy(&place, places + gathering->rows[source] * sizeof place, sizeof place);
        cursors[row] = places + parcel->count * sizeof place + place;
    }
    for (int i = answers->column_count; i < node->column_count; i++)
        columns[i] = rows_decode_column(cursors, answers->count, node->columns[i].type.id,
                                        gathering->lane->scratch);
}

static bool emit_gathered(Gathering *gathering, Error *err)
{
    ProcessOperator *self = gathering->owner;
    Lane *lane = gathering->lane;
    void **decoder = &self->lanes[lane->index].decoder;
    if (gathering->count == 0)
        return true;
    if (*decoder == NULL)
        *decoder = json_decoder_create_with(&self->answer_layout, json_best_instructions());

    ArenaMark mark = arena_mark(lane->scratch);
    RowBuilder rows = builder_for_all(self->plan->returned, self->plan->returned_count,
                                      gathering->count, lane->scratch);
    json_format.decode(*decoder, gathering->objects, 0, gathering->count, &rows);
    Batch answers = builder_finish(&rows);
    int width = self->base.node->column_count;
    Vector *columns = ARENA_ARRAY(lane->scratch, Vector, width);
    memcpy(columns, answers.columns, (size_t)answers.column_count * sizeof *columns);
    if (carried_count(self) > 0)
        add_carried(gathering, &answers, columns);
    bool ok = reject_unfit(gathering, &rows.bad, err) &&
              operator_emit(&self->base, lane, &(Batch){answers.count, width, columns}, err);
    arena_rewind(lane->scratch, mark);
    gathering->count = 0;
    return ok;
}

static bool gather(Gathering *gathering, const Portion *portion, Error *err)
{
    if (portion->failure != NULL) {
        Slice line = {portion->lines.data, portion->lines.length - 1};
        if (!emit_gathered(gathering, err))
            return false;
        error_set(err, SQLSTATE_DATA_EXCEPTION, "record %s keeps failing: %s",
                  excerpt_of(line).text, portion->failure);
        return reject_text(gathering, line, REJECT_UNEVALUABLE, err);
    }
    uint32_t batch_rows = gathering->owner->base.flow->setup.batch_rows;
    list_each (answer, &portion->answers) {
        gathering->objects[gathering->count] =
            (Slice){portion->text.data + answer->at, answer->length};
        gathering->rows[gathering->count++] = answer->row;
        if (gathering->count == batch_rows && !emit_gathered(gathering, err))
            return false;
    }
    return true;
}

bool packing_emit(ProcessOperator *self, Lane *lane, const Parcel *parcel, Error *err)
{
    Gathering gathering;
    gathering.owner = self;
    gathering.lane = lane;
    gathering.parcel = parcel;
    gathering.count = 0;
    for (const Portion *portion = parcel->first; portion != NULL; portion = portion->next)
        if (!gather(&gathering, portion, err))
            return false;
    return emit_gathered(&gathering, err);
}
