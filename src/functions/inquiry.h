/* What functions ask of the catalog, which lies in a layer that they cannot see. The context's
 * `inquire` gets the row, with one of these as its option. */
#pragma once

#include "functions/kernel.h"

typedef enum Inquiry {
    INQUIRY_NAME_OBJECT, /* A cast from an id to a reg* type. */
    INQUIRY_FIND_OBJECT, /* The same from a name. */
    INQUIRY_FORMAT_TYPE,
    INQUIRY_ROLE_NAME,
    INQUIRY_RELATION_IS_VISIBLE,
    INQUIRY_TYPE_IS_VISIBLE,
    INQUIRY_FUNCTION_IS_VISIBLE,
    INQUIRY_DESCRIPTION,
    INQUIRY_COLUMN_DESCRIPTION,
    INQUIRY_INDEX_DEFINITION,
    INQUIRY_CONSTRAINT_DEFINITION,
    INQUIRY_VIEW_DEFINITION,
    INQUIRY_FUNCTION_DEFINITION,
    INQUIRY_FUNCTION_ARGUMENTS,
    INQUIRY_FUNCTION_RESULT,
    INQUIRY_SESSION_USER,
    INQUIRY_SCHEMAS,
    INQUIRY_SETTING,
    INQUIRY_CHANGE_SETTING,
    INQUIRY_TABLE_PRIVILEGE,
    INQUIRY_COLUMN_PRIVILEGE,
    INQUIRY_SCHEMA_PRIVILEGE,
    INQUIRY_DATABASE_PRIVILEGE,
    INQUIRY_HAS_ROLE,
    INQUIRY_SESSION_ID,
    INQUIRY_CANCEL,
    INQUIRY_TERMINATE,
    INQUIRY_COUNT,
} Inquiry;

static inline bool row_inquire(Row *row)
{
    const FunctionContext *context = row->call->context;
    return context->inquire != NULL ? context->inquire(row)
                                    : error_set(row->err, SQLSTATE_NOT_SUPPORTED,
                                                "a persistent query cannot read the catalog");
}

#define INQUIRY_KERNEL(name, inquiry) ROW_KERNEL_WITH(name, row_inquire, INQUIRY_##inquiry)
