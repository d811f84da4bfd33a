// SPDX-License-Identifier: GPL-2.0
/* usage: syscalls COUNT. Makes COUNT calls of getpgid, twice as many of getsid, and thrice of umask. */
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	long count = argc == 2 ? strtol(argv[1], NULL, 10) : 0;

	for (long i = 0; i < count; i++)
		getpgid(0);
	for (long i = 0; i < 2 * count; i++)
		getsid(0);
	for (long i = 0; i < 3 * count; i++)
		umask(0022);
	return !count;
}
