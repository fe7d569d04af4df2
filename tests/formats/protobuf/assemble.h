/* Protobuf written by hand, for descriptors and records alike. */
#pragma once

#include "base/arena.h"

/* Fields apart by spaces: 1:-5 is a varint, 1:1.5d a double, 1:1.5f a float, 1:'text' a string,
 * 1:{...} a message and 1:(...) a group. A number or a string without "1:" has no tag or length. */
Slice assemble(const char *text, Arena *arena);

#define PROTO2(body) "1:{2:'t' " body "} "
#define PROTO3(body) PROTO2("12:'proto3' " body)
#define EDITIONS(body) PROTO2("12:'editions' 14:1000 " body)
#define MESSAGE(name, body) "4:{1:'" #name "' " body "} "
#define NESTED(name, body) "3:{1:'" #name "' " body "} "
#define ENUM(name, body) "5:{1:'" #name "' " body "} "
#define ENUM_VALUE(name, number) "2:{1:'" #name "' 2:" #number "} "
#define FIELD(type, name, number) "2:{1:'" #name "' 3:" #number " " type "} "
#define ONEOF "8:{1:'choice'} "
#define MAP_ENTRY(name, keys, values) \
    NESTED(name, "7:{7:1} " FIELD(keys, key, 1) FIELD(values, value, 2))

/* A field's type is any of these, side by side. */
#define DOUBLE "5:1 "
#define FLOAT "5:2 "
#define INT64 "5:3 "
#define UINT64 "5:4 "
#define INT32 "5:5 "
#define FIXED64 "5:6 "
#define FIXED32 "5:7 "
#define BOOL "5:8 "
#define STRING "5:9 "
#define GROUP "5:10 "
#define BYTES "5:12 "
#define UINT32 "5:13 "
#define SINT32 "5:17 "
#define SINT64 "5:18 "
#define NAMED(name) "6:'" #name "' "
#define REQUIRED "4:2 "
#define REPEATED "4:3 "
#define IN_ONEOF "9:0 "
#define DEFAULT(text) "7:'" text "' "
