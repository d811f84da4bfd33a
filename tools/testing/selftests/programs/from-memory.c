// SPDX-License-Identifier: GPL-2.0
/* usage: from-memory PROGRAM ARGUMENT...: runs a copy of PROGRAM that no path leads to. */
#include <err.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	int copy = memfd_create("counted", MFD_CLOEXEC);

	if (argc > 1 && sendfile(copy, open(argv[1], O_RDONLY), NULL, 1 << 30) > 0)
		fexecve(copy, argv + 1, environ);
	err(1, "cannot run the program");
}
