#include "state/order.h"

/* The paths of a smaller tree are in the processor's caches anyway. */
#define FEWEST_ENTRIES 1024
/* How far from its link the deciding bytes of a typical key end. */
#define KEY_REACH (sizeof(OrderLink) + sizeof(Entry) + 31)

void order_prefetch(const Shard *shard, const Slice *keys, size_t count)
{
    if (count < 2 || shard->map.count < FEWEST_ENTRIES)
        return;
    const OrderLink *places[ORDER_PREFETCH_KEYS];
    for (size_t i = 0; i < count; i++)
        places[i] = RB_ROOT(&shard->order);
    for (bool any = true; any;) {
        any = false;
        for (size_t i = 0; i < count; i++) {
            const OrderLink *at = places[i];
            if (at == NULL)
                continue;
            const OrderLink *children[] = {RB_LEFT(at, link), RB_RIGHT(at, link)};
            at = places[i] =
                children[slice_compare(entry_key((const Entry *)(at + 1)), keys[i]) < 0];
            __builtin_prefetch(at);
            __builtin_prefetch((const void *)((uintptr_t)at + KEY_REACH / 2));
            __builtin_prefetch((const void *)((uintptr_t)at + KEY_REACH));
            any = true;
        }
    }
}
