/* Values of PostgreSQL's reg* types. Each holds an object's id and then its name, so that it prints
 * without a catalog and sorts by id. Thread: any. */
#pragma once

#include "base/arena.h"
#include "types/type.h"

#include <endian.h>

static inline bool type_names_object(TypeId type)
{
    return type >= TYPE_REGCLASS && type <= TYPE_REGTYPE;
}

/* Without a name, it shows as its number. */
static inline Slice object_id_make(uint32_t oid, const char *name, Arena *arena)
{
    uint32_t bits = htobe32(oid);
    if (name == NULL)
        name = oid == 0 ? "-" : arena_printf(arena, "%u", oid);
    return arena_join(arena, (Slice){(const char *)&bits, sizeof bits}, slice_of(name));
}

static inline uint32_t object_id_number(Slice value)
{
    uint32_t bits;
    memcpy(&bits, value.data, sizeof bits);
    return be32toh(bits);
}

static inline Slice object_id_name(Slice value)
{
    return (Slice){value.data + sizeof(uint32_t), value.length - sizeof(uint32_t)};
}

/* As in PostgreSQL, a negative INTEGER stands for the id with the same bits. */
static inline bool object_id_from_integer(int64_t *number)
{
    bool fits = *number >= INT32_MIN && *number <= UINT32_MAX;
    *number = (uint32_t)*number;
    return fits;
}
