/* A message with every kind of field, and records of it, to be assembled. */
#pragma once

#include "tests/formats/protobuf/assemble.h"

/* clang-format off */
static const char sample_descriptors[] = PROTO3(
    ENUM(E, ENUM_VALUE(A, 0) ENUM_VALUE(B, 1))
    MESSAGE(P, FIELD(SINT32, x, 1) FIELD(REPEATED FLOAT, y, 2) FIELD(NAMED(P), more, 3))
    MESSAGE(M, ONEOF MAP_ENTRY(Entry, SINT64, NAMED(P))
        FIELD(INT64, a, 1) FIELD(INT32, b, 2) FIELD(UINT32, c, 3) FIELD(SINT64, d, 4)
        FIELD(UINT64, e, 5) FIELD(DOUBLE, f, 6) FIELD(BOOL, g, 7) FIELD(STRING, h, 8)
        FIELD(BYTES, i, 9) FIELD(NAMED(google.protobuf.Timestamp), j, 10) FIELD(FIXED32, k, 11)
        FIELD(IN_ONEOF NAMED(E), l, 12) FIELD(IN_ONEOF NAMED(.t.P), m, 13)
        FIELD(REPEATED NAMED(Entry), n, 14) FIELD(REPEATED FIXED64, o, 15)
        FIELD(NAMED(google.protobuf.Duration), p, 16) FIELD(NAMED(google.type.Date), q, 17)
        FIELD(NAMED(google.type.TimeOfDay), r, 18) FIELD(NAMED(confluent.type.Decimal), s, 19)
        FIELD(NAMED(google.protobuf.StringValue), t, 20) FIELD(GROUP NAMED(P), u, 5000)
        FIELD(NAMED(google.protobuf.ListValue), v, 22)))
    PROTO2(MESSAGE(Old, FIELD(BYTES DEFAULT("\\001"), a, 1) FIELD(REQUIRED INT32, b, 2)));

static const char *const sample_records[] = {
    ("1:1700000000123 2:-5 3:4000000000 4:77 5:12 6:1.5d 7:1 8:'more than sixteen bytes' 9:'ab' "
     "10:{1:1700000000 2:5000000} 11:1f"),
    "12:1 13:{1:3 2:{1f 2f} 3:{3:{1:1}}} 14:{1:4 2:{2:3f}} 14:{1:1} 15:{1d 2d} 15:3d 8:'\xc3\xa9'",
    "16:{1:-5 2:-7000} 17:{1:2024 2:2 3:29} 18:{1:23 2:5 3:9 4:1000} 19:{1:'\x85\x01' 3:2} 20:{1:'x'}",
    "5000:(1:1 3:{1:2}) 22:{1:{2:1.5d} 1:{1:0} 1:{5:{1:{1:'k' 2:{3:'v'}}}} 1:{6:{1:{4:1}}}} 99:(1:1)",
};
/* clang-format on */
