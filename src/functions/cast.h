/* What the functions need to know of casts; scalar.h declares the rest. */
#pragma once

#include "functions/scalar.h"

#define CAST(step)                                                        \
    {                                                                     \
        .name = "cast", .flags = FUNCTION_STRICT, .kernel = step##_kernel \
    }

bool cast_is_implicit(TypeId from, TypeId to);
/* Converts one value in place, with what cast_resolve() gave, on behalf of another call. */
MUST_CHECK bool cast_value(const ScalarFunction *cast, TypeId from, Type to, const Call *within,
                           Value *value, Error *err);

/* As cast_resolve() and cast_common_type(), for two nested types. */
MUST_CHECK bool cast_nested_resolve(TypeId from, TypeId to, CastContext context,
                                    const ScalarFunction **out);
MUST_CHECK bool cast_nested_common_type(TypeId left, TypeId right, TypeId *out);
