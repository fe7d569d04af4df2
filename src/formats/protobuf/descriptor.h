/* The numbers that google/protobuf/descriptor.proto gives to its fields and enum values. */
#pragma once

enum {
    SET_FILE = 1
};
enum {
    FILE_PACKAGE = 2,
    FILE_MESSAGE = 4,
    FILE_ENUM = 5,
    FILE_OPTIONS = 8,
    FILE_SYNTAX = 12
};
enum {
    MESSAGE_FIELD = 2,
    MESSAGE_NESTED,
    MESSAGE_ENUM,
    MESSAGE_OPTIONS = 7,
    MESSAGE_ONEOF
};
enum {
    FIELD_NUMBER = 3,
    FIELD_LABEL,
    FIELD_TYPE,
    FIELD_TYPE_NAME,
    FIELD_DEFAULT,
    FIELD_OPTIONS
};
enum {
    FIELD_ONEOF = 9,
    FIELD_OPTIONAL = 17,
    ENUM_VALUE = 2,
    VALUE_NUMBER = 2,
    ANY_NAME = 1
};
enum {
    OPTION_PACKED = 2,
    OPTION_MAP_ENTRY = 7
};
enum {
    MESSAGE_FEATURES = 12,
    FIELD_FEATURES = 21,
    FILE_FEATURES = 50
};
enum {
    FEATURE_PRESENCE = 1,
    FEATURE_REPEATED = 3,
    FEATURE_MESSAGE = 5
};
enum {
    LABEL_REQUIRED = 2,
    LABEL_REPEATED
};
enum {
    PRESENCE_EXPLICIT = 1,
    PRESENCE_IMPLICIT,
    PRESENCE_REQUIRED
};
enum {
    REPEATED_PACKED = 1,
    REPEATED_EXPANDED,
    MESSAGE_DELIMITED = 2
};
