#include "runtime/processors/parcel.h"

#include "formats/record.h"
#include "types/json_syntax.h"

void parcel_destroy(Parcel *parcel)
{
    for (Portion *portion = parcel->first, *next; portion != NULL; portion = next) {
        next = portion->next;
        portion_forget_answers(portion);
        free(portion->failure);
        free(portion);
    }
    buffer_deinit(&parcel->state);
    buffer_deinit(&parcel->stored);
    free(parcel);
}

void parcels_deinit(Parcels *parcels)
{
    list_each (parcel, parcels)
        parcel_destroy(*parcel);
    list_deinit(parcels);
}

static size_t size_of_lines(Slice text, uint32_t count)
{
    const char *at = text.data;
    for (; count > 0; count--)
        at = (const char *)rawmemchr(at, '\n') + 1;
    return (size_t)(at - text.data);
}

static Portion *add_portion(Parcel *parcel, Portion *after, uint32_t count, Slice lines)
{
    Portion *portion = NEW(Portion);
    Portion **link = after == NULL ? &parcel->first : &after->next;
    uint32_t first_row = after == NULL ? 0 : after->first_row + after->count;
    *portion = (Portion){*link, parcel, first_row, count, lines};
    *link = portion;
    if (parcel->last == after)
        parcel->last = portion;
    return portion;
}

Portion *parcel_cut(Parcel *parcel, uint32_t most_rows)
{
    Portion *last = parcel->last;
    const char *start = last == NULL ? parcel->lines.data : last->lines.data + last->lines.length;
    Slice rest = {start, (size_t)(parcel->lines.data + parcel->lines.length - start)};
    uint32_t left = parcel->count - (last == NULL ? 0 : last->first_row + last->count);
    if (most_rows < left)
        rest.length = size_of_lines(rest, most_rows);
    return add_portion(parcel, last, MIN(most_rows, left), rest);
}

static void add_object(Portion *portion, const Token *object)
{
    list_push(&portion->answers, ((Answer){portion->text.length, object->length,
                                           portion->first_row + portion->answered}));
    buffer_append_slice(&portion->text, token_text(object));
    memset(buffer_reserve(&portion->text, RECORD_PADDING), 0, RECORD_PADDING);
}

static bool add_objects(Portion *portion, const Token *array)
{
    size_t earlier_count = portion->answers.count;
    for (JsonWalk walk = json_walk(array); json_next(&walk); add_object(portion, &walk.value)) {
        if (!token_is_object(&walk.value)) {
            portion->answers.count = earlier_count;
            return false;
        }
    }
    return true;
}

bool portion_add_answer(Portion *portion, Slice line)
{
    Token token;
    Error ignored;
    if (!json_parse(line, &token, &ignored))
        return false;
    if (portion->text.data == NULL) /* A guess that spares most of its growing. */
        buffer_reserve(&portion->text, portion->lines.length + RECORD_PADDING);
    if (token_is_object(&token))
        add_object(portion, &token);
    else if (token_is_array(&token) ? !add_objects(portion, &token) : token.kind != TOKEN_NULL)
        return false;
    portion->answered++;
    return true;
}

size_t portion_answered_size(const Portion *portion)
{
    return size_of_lines(portion->lines, portion->answered);
}

void portion_forget_answers(Portion *portion)
{
    portion->answered = 0;
    buffer_deinit(&portion->text);
    list_deinit(&portion->answers);
}

static Portion *split_at(Portion *portion, uint32_t kept)
{
    size_t size = size_of_lines(portion->lines, kept);
    Slice rest = {portion->lines.data + size, portion->lines.length - size};
    uint32_t left = portion->count - kept;
    portion->count = kept;
    portion->lines.length = size;
    return add_portion(portion->parcel, portion, left, rest);
}

Portion *portion_split(Portion *portion)
{
    return split_at(portion, portion->answered);
}

void portion_scatter(Portion *portion)
{
    for (; portion->count > 1; portion = split_at(portion, 1))
        portion->alone = true;
    portion->alone = true;
}
