/* The PRIMITIVE format: one bare value, as Kafka's standard serializers write it. */
#pragma once

#include "formats/format.h"

extern const Format primitive_format;
