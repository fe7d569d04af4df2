/* What overload resolution needs to know of casts; scalar.h declares the rest. */
#pragma once

#include "types/type.h"

bool cast_is_implicit(TypeId from, TypeId to);
