/* The process's memory limit, and who holds how much of it.
 *
 * The state of persistent queries comes first. What it leaves is the *room* that everything passing
 * shares: steps, clients' statements, transactions and messages. Each of those counts what it holds
 * in an Account, and asks now and then whether it may go on. When the room is full, the largest
 * gives way first, and a client before a persistent query. Thread: any. */
#pragma once

#include "base/error.h"

#include <stdatomic.h>

/* Zeroed, it is an empty one of a client's. Set it to 0 before it goes. */
typedef struct Account {
    atomic_size_t size;
    bool is_persistent;
} Account;

/* Before any thread starts. There is no limit until then. */
void budget_set_limit(size_t limit);
void budget_set_state_size(size_t size);
/* Whether the state would still fit if it took this many times its size. */
bool budget_affords_state_times(size_t factor);

/* A part of the account that was *part bytes is now `size`. */
void account_change(Account *account, size_t *part, size_t size);
/* For an account that has no parts. */
void account_set(Account *account, size_t size);
/* Fails with SQLSTATE_OUT_OF_MEMORY if it must give way. `holder` is as in "the transaction", and
 * `remedy` is what its owner can do, short of raising the limit. */
MUST_CHECK bool account_check(const Account *account, const char *holder, const char *remedy,
                              Error *err);
