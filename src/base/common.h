/* Compiler attributes and one-line helpers that every file may need. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/param.h> /* MIN, MAX */

#define MUST_CHECK __attribute__((warn_unused_result))
#define ALWAYS_INLINE inline __attribute__((always_inline))
#define UNUSED __attribute__((unused))
#define PRINTF_LIKE(format_at, arguments_at) \
    __attribute__((format(printf, format_at, arguments_at)))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define LENGTH_OF(array) (sizeof(array) / sizeof((array)[0]))

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define GIB ((size_t)1 << 30)

/* Aborts, in release builds too, when the program itself is wrong. Input never reaches one. */
#define INVARIANT(condition) \
    (LIKELY(condition) ? (void)0 : invariant_failed(#condition, __FILE__, __LINE__))
#define UNREACHABLE() invariant_failed("unreachable", __FILE__, __LINE__)

__attribute__((noreturn)) void invariant_failed(const char *condition, const char *file, int line);
