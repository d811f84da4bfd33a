// SPDX-License-Identifier: GPL-2.0
// build: -fomit-frame-pointer -fno-builtin -Wl,-z,lazy
/*
 * Calls the C library between two breakpoints, for a debugger to step through. Each call is the
 * first to its function, so it passes through the dynamic linker.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int compare(const void *a, const void *b)
{
	return *(const char *)a - *(const char *)b;
}

static __attribute__((noipa)) int sort_digits(int number)
{
	char digits[16];

	snprintf(digits, sizeof(digits), "%d", number);
	qsort(digits, strlen(digits), 1, compare);
	return digits[0];
}

int main(void)
{
	int first;

#ifdef __aarch64__
	__asm__ volatile("brk #0" : : : "memory");
#endif
	first = sort_digits(31415);
#ifdef __aarch64__
	__asm__ volatile("brk #0" : : : "memory");
#endif
	return first != '1';
}
