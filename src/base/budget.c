#include "base/budget.h"

/* State may fill the limit, and queries must still be able to step and clients to read. */
#define LEAST_ROOM (64 * MIB)
/* Never refused, so that a full server can still be told to drop a query. */
#define SLIGHT_SIZE (64 * KIB)

static size_t memory_limit = SIZE_MAX / 2;
static atomic_size_t state_size;
static atomic_size_t totals[2]; /* Of all accounts, by `is_persistent`. */

void budget_set_limit(size_t limit)
{
    memory_limit = limit;
}

void budget_set_state_size(size_t size)
{
    state_size = size;
}

bool budget_affords_state_times(size_t factor)
{
    return state_size <= memory_limit / factor;
}

void account_change(Account *account, size_t *part, size_t size)
{
    if (size == *part)
        return;
    account->size += size - *part;
    totals[account->is_persistent] += size - *part;
    *part = size;
}

void account_set(Account *account, size_t size)
{
    account_change(account, &(size_t){account->size}, size);
}

static bool must_give_way(const Account *account, size_t size)
{
    size_t state = state_size;
    size_t room = MAX(memory_limit - MIN(state, memory_limit), MAX(memory_limit / 8, LEAST_ROOM));
    if (account->is_persistent)
        return totals[true] > room && size > room / 8;
    /* The margin lets one that holds most of the room fail before its neighbours do. */
    size_t total = totals[true] + totals[false];
    return total > room && (size > total / 2 || totals[false] > room + room / 8);
}

bool account_check(const Account *account, const char *holder, const char *remedy, Error *err)
{
    size_t size = account->size;
    if (LIKELY(size <= SLIGHT_SIZE || !must_give_way(account, size)))
        return true;
    size_t others = state_size + totals[true] + totals[false];
    others -= MIN(size, others);
    error_set(err, SQLSTATE_OUT_OF_MEMORY, "%s does not fit in the memory limit of %zu MB", holder,
              memory_limit / MIB);
    error_detail(err, "it needs at least %zu MB, and queries and other statements hold %zu MB",
                 (size + MIB - 1) / MIB, others / MIB);
    return error_hint(err, "%s, or raise --memory-limit", remedy);
}
