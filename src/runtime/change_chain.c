/* A basis is the chain, sized, and then a field for each column, packed as a record's headers are.
 * It names its fields, since operators may keep it in their state. */
#include "runtime/change_chain.h"

#include "formats/record.h"
#include "types/json_value.h"
#include "types/text.h"

#include <inttypes.h>

/* Larger values are left out, lest a few steps make a record too large for its store. */
#define MAX_TRACED_VALUE_SIZE KIB
#define MAX_STEP_DIGITS 9

static const JsonStyle style = {.iso8601 = true};

typedef struct Field {
    RecordHeader packed; /* Its value has no `data` if it was not read. */
    bool stays;
} Field;

typedef List(Field) Fields;

typedef struct Extension {
    ChainStep step;
    int64_t number;
    bool is_first;
    Buffer *out;
} Extension;

Slice change_chain_read(Slice header)
{
    Token token;
    Error ignored; /* Anyone may have written the header. */
    bool is_chain = header.data != NULL && text_check_encoding(header, &ignored) &&
                    json_parse(header, &token, &ignored) && token_is_array(&token);
    return is_chain ? token_text(&token) : slice_of("[]");
}

static Slice json_of(ChainRow row, int column, Buffer *json)
{
    Value value = vector_get(&row.columns[column], row.row);
    json->length = 0;
    value_to_json(row.layout->columns[column].type.id, &value, &style, json);
    return buffer_slice(json);
}

void change_chain_pack_basis(Slice chain, ChainRow row, const bool *is_read, Buffer *out)
{
    Buffer json = {0};
    buffer_append_u32(out, (uint32_t)chain.length);
    buffer_append_slice(out, chain);
    for (int i = 0; i < row.layout->column_count; i++)
        record_header_pack((RecordHeader){slice_of(row.layout->columns[i].name),
                                          is_read[i] ? json_of(row, i, &json) : (Slice){0}},
                           out);
    buffer_deinit(&json);
}

/* Appends the chain without its closing bracket, and numbers the step that follows its last. */
static Extension reopen(Slice chain, ChainStep step, Buffer *out)
{
    Token array = json_token(chain), last = {0};
    for (JsonWalk walk = json_walk(&array); json_next(&walk);)
        last = walk.value;
    Extension extension = {step, 1, last.kind == TOKEN_ABSENT, out};
    for (JsonWalk walk = json_walk(&last); token_is_object(&last) && json_next(&walk);)
        if (slice_equals(token_text(&walk.key), slice_of("\"step\"")) &&
            walk.value.kind == TOKEN_INTEGER && walk.value.length <= MAX_STEP_DIGITS)
            extension.number = strtoll(walk.value.start, NULL, 10) + 1;
    buffer_append(out, chain.data, chain.length - 1);
    return extension;
}

static void add_change(Extension *self, Slice field, const char *change, Slice value)
{
    Buffer *out = self->out;
    buffer_append_text(out, self->is_first ? "{\"query\":" : ",{\"query\":");
    self->is_first = false;
    json_write_string(slice_of(self->step.query), out);
    buffer_printf(out, ",\"step\":%" PRId64 ",\"field\":", self->number);
    json_write_string(field, out);
    buffer_printf(out, ",\"change\":\"%s\",\"value\":", change);
    if (value.length <= MAX_TRACED_VALUE_SIZE)
        buffer_append_slice(out, value);
    else
        buffer_printf(out, "null,\"omitted_bytes\":%zu", value.length);
    buffer_append_text(out, ",\"at\":");
    value_to_json(TYPE_TIMESTAMPTZ, &(Value){.i64 = self->step.at_us}, &style, out);
    buffer_append_byte(out, '}');
}

/* Looks from *next on, where the field is if the query kept their order. */
static Field *find_field(const Fields *fields, Slice name, size_t *next)
{
    for (size_t i = 0; i < fields->count; i++) {
        size_t at = (*next + i) % fields->count;
        if (slice_equals(fields->items[at].packed.name, name)) {
            *next = at + 1;
            return &fields->items[at];
        }
    }
    return NULL;
}

void change_chain_extend(Slice basis, ChainRow row, ChainStep step, Buffer *out)
{
    Cursor cursor = {basis};
    Slice chain = basis.length == 0 ? slice_of("[]") : cursor_slice(&cursor, cursor_u32(&cursor));
    Extension extension = reopen(chain, step, out);
    Fields before = {0};
    for (Field field = {0}; record_header_unpack(&cursor, &field.packed);)
        list_push(&before, field);

    Buffer json = {0};
    size_t next = 0;
    for (int i = 0; i < row.layout->column_count; i++) {
        Slice name = slice_of(row.layout->columns[i].name), value = json_of(row, i, &json);
        Field *field = find_field(&before, name, &next);
        if (field == NULL || !slice_equals(field->packed.value, value))
            add_change(&extension, name, field == NULL ? "add" : "replace", value);
        if (field != NULL)
            field->stays = true;
    }
    /* What a query leaves out must not reach its readers by way of the trace. */
    list_each (field, &before)
        if (!field->stays)
            add_change(&extension, field->packed.name, "remove", slice_of("null"));
    buffer_append_byte(out, ']');
    buffer_deinit(&json);
    list_deinit(&before);
}
