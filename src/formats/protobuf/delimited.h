/* Files in which each record follows its length, as a varint: what Java's writeDelimitedTo()
 * writes. */
#pragma once

#include "formats/framing.h"

extern const Framing proto_delimited_framing;
