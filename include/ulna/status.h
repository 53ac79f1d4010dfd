/* How a call reports failure. A call that fails has written to none of its outputs. */
#ifndef ULNA_STATUS_H
#define ULNA_STATUS_H

#include <stdint.h>

#include "linkage.h"

typedef int32_t ulna_status;
enum {
    ULNA_OK = 0,
    ULNA_INVALID_ARGUMENT = 1,    /**< The call breaks the op's contract. */
    ULNA_UNSUPPORTED = 2,         /**< A type, size or variant that this build or CPU lacks. */
    ULNA_WORKSPACE_TOO_SMALL = 3, /**< Ask for the size with a ulna_plan. */
    ULNA_INDEX_OUT_OF_RANGE = 4   /**< An index, length or position held in a tensor is wrong. */
};

#define ULNA_ERROR_MAX_VALUES 4

/** Why a call failed. Point ulna_context.error at one; only a failing call writes to it. */
typedef struct ulna_error {
    ulna_status status;
    int32_t value_count;
    int64_t values[ULNA_ERROR_MAX_VALUES]; /**< The numbers that broke the rule. */
    const char *argument;                  /**< "key"; static text. */
    const char *rule;                      /**< "heads must divide the query's"; static text. */
    char message[256];                     /**< "key: heads must divide the query's: 3, 8" */
    uint64_t reserved[4];
} ulna_error;

/** A few words for a status, such as "invalid argument". Never null. */
ULNA_API const char *ulna_status_name(ulna_status status);

#endif
