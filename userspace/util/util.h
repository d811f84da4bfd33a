/* SPDX-License-Identifier: GPL-2.0 */
/* What every file of the helper needs: integer types, GLib and diagnostics. */
#ifndef UTIL_UTIL_H
#define UTIL_UTIL_H

#include <errno.h>
#include <glib.h>
#include <inttypes.h>
#include <stdbool.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef int32_t s32;
typedef int64_t s64;

#define ARRAY_SIZE(array) G_N_ELEMENTS(array)
#define BIT(n) (1ULL << (n))
#define container_of(pointer, type, member) ((type *)((char *)(pointer) - offsetof(type, member)))
#define likely(x) __builtin_expect(!!(x), 1)
#define unlikely(x) __builtin_expect(!!(x), 0)

#define NSEC_PER_MSEC 1000000ULL
#define NSEC_PER_SEC 1000000000ULL

static inline u64 add_saturating(u64 a, u64 b)
{
	u64 sum;

	return __builtin_add_overflow(a, b, &sum) ? UINT64_MAX : sum;
}

static inline u64 mul_saturating(u64 a, u64 b)
{
	u64 product;

	return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}

/* Rounds to the nearest integer. @factor must not be negative. */
static inline u64 scale_saturating(u64 value, double factor)
{
	double product = (double)value * factor + 0.5;

	return product < 0x1p64 ? (u64)product : UINT64_MAX;
}

/* A comparison for sorting: returns -1, 0 or 1 as @a is below, equal to or above @b. */
static inline int compare_u64(u64 a, u64 b)
{
	return (a > b) - (a < b);
}

/* Returns the size of the UTF-8 byte order mark that some editors put before @text, or 0. */
static inline size_t byte_order_mark_size(const char *text)
{
	return g_str_has_prefix(text, "\xef\xbb\xbf") ? 3 : 0;
}

/*
 * Error reporting. A failure is reported once, by the function that knows the file and the
 * cause. That function's callers only pass on the negative errno.
 *
 * Each macro and function below prints one line through g_printerr(), escaped as by
 * printable(). They may be called from any thread.
 */

/* Prints an error message, and evaluates to -@err. */
#define fail(err, ...) (pr_err(__VA_ARGS__), -(err))
/* Prints an error message followed by ": " and the text of errno, and evaluates to -errno. */
#define fail_errno(...) negative(pr_errno(__VA_ARGS__))

void pr_err(const char *format, ...) G_GNUC_PRINTF(1, 2);
int pr_errno(const char *format, ...) G_GNUC_PRINTF(1, 2);
void pr_warn(const char *format, ...) G_GNUC_PRINTF(1, 2);

/*
 * Negates an errno value. Returns -EIO for 0, so that a failure that did not set errno is not
 * mistaken for success.
 */
static inline int negative(int err)
{
	return err > 0 ? -err : -EIO;
}

/*
 * Returns a copy of untrusted @text that is safe to print on one line of a terminal: control
 * characters are escaped, and bytes that are not UTF-8 are replaced. The caller frees the
 * copy.
 */
char *printable(const char *text);

#endif /* UTIL_UTIL_H */
