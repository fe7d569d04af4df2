/* What the steps that take or give nested values share. */
#pragma once

#include "functions/kernel.h"
#include "types/nested.h"

/* An argument's parts, in the arena; none if it is NULL. */
Values row_parts(const Row *row, int arg);
/* Makes the result, of the call's type, from these parts. */
MUST_CHECK bool row_nested(Row *row, const Value *parts, size_t count);
/* The same, from the arguments. */
MUST_CHECK bool row_from_arguments(Row *row);

static inline TypeId row_element_type(const Row *row, int arg)
{
    return nested_part_type(row_type(row, arg), 0).id;
}
