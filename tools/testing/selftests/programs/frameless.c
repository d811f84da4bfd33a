// SPDX-License-Identifier: GPL-2.0
// build: -fomit-frame-pointer -fno-optimize-sibling-calls
/*
 * usage: frameless MS
 *
 * Uses MS milliseconds of CPU time without frame pointers, in stacks of many depths that pass
 * through the C library.
 */
#include <stdlib.h>
#include <time.h>

#define NOIPA __attribute__((noipa))
#define MAX_DEPTH 40

static NOIPA int compare(const void *a, const void *b)
{
	return *(const volatile char *)a - *(const volatile char *)b;
}

static NOIPA void descend(int depth)
{
	char letters[200];

	for (size_t i = 0; i < sizeof(letters); i++)
		letters[i] = (char)(i * 37);
	if (depth)
		descend(depth - 1);
	qsort(letters, sizeof(letters), 1, compare);
}

int main(int argc, char **argv)
{
	while (argc == 2 && clock() < strtol(argv[1], NULL, 10) * (CLOCKS_PER_SEC / 1000))
		descend(MAX_DEPTH);
	return argc != 2;
}
