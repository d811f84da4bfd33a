// SPDX-License-Identifier: GPL-2.0
/*
 * usage: syscalls COUNT [FILE]
 *
 * Makes COUNT calls of getpgid, twice as many of getsid, and thrice of umask. Then writes COUNT to
 * FILE.
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	long count = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
	FILE *file = argc > 2 ? fopen(argv[2], "w") : NULL;

	for (long i = 0; i < count; i++)
		getpgid(0);
	for (long i = 0; i < 2 * count; i++)
		getsid(0);
	for (long i = 0; i < 3 * count; i++)
		umask(0022);
	return !count || (argc > 2 && (!file || fputs(argv[1], file) < 0 || fclose(file)));
}
