// SPDX-License-Identifier: GPL-2.0
/* usage: counted COUNT. Calls work() COUNT times. */
#include <stdlib.h>

static __attribute__((noinline)) void work(void)
{
	for (volatile int i = 0; i < 100; i++)
		;
}

int main(int argc, char **argv)
{
	for (long i = argc > 1 ? strtol(argv[1], NULL, 10) : 0; i > 0; i--)
		work();
	return 0;
}
