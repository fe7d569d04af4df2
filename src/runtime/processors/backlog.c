#include "runtime/processors/backlog.h"

void backlog_deinit(Backlog *backlog)
{
    list_deinit(&backlog->stack);
}

void backlog_add(Backlog *backlog, Parcel *parcel)
{
    *(backlog->oldest == NULL ? &backlog->oldest : &backlog->newest->next) = parcel;
    backlog->newest = parcel;
    if (backlog->uncut == NULL)
        backlog->uncut = parcel;
    backlog->unsettled_rows += parcel->count;
    backlog->waiting_rows += parcel->count;
}

Portion *backlog_peek(Backlog *backlog, uint32_t most_rows)
{
    if (backlog->stack.count > 0)
        return backlog->stack.items[backlog->stack.count - 1];
    if (backlog->uncut == NULL)
        return NULL;
    Portion *portion = parcel_cut(backlog->uncut, most_rows);
    if (portion_ends_parcel(portion))
        backlog->uncut = backlog->uncut->next;
    list_push(&backlog->stack, portion);
    return portion;
}

void backlog_pop(Backlog *backlog)
{
    backlog->waiting_rows -= backlog->stack.items[--backlog->stack.count]->count;
}

void backlog_put_back(Backlog *backlog, const Portions *portions)
{
    for (size_t i = portions->count; i-- > 0;) {
        Portion *portion = portions->items[i];
        portion_forget_answers(portion);
        backlog->waiting_rows += portion->count;
        list_push(&backlog->stack, portion);
    }
}

void backlog_settle(Backlog *backlog, const Portion *portion)
{
    portion->parcel->settled += portion->count;
    backlog->unsettled_rows -= portion->count;
    while (backlog->oldest != NULL && backlog->oldest->settled == backlog->oldest->count) {
        Parcel *parcel = backlog->oldest;
        backlog->oldest = parcel->next;
        backlog->passed++;
        parcel->may_end_step =
            parcel->closes && (!backlog->needs_state || parcel->state.length > 0);
        if (parcel->may_end_step)
            backlog->ready = backlog->passed;
    }
}
