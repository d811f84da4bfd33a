// SPDX-License-Identifier: GPL-2.0
/*
 * libdebuginfod is loaded on demand, as libdw does it. Linking the library would add an HTTP
 * stack and a TLS stack to a program that runs as root and has no other use for them.
 */
#include "symbols/debuginfod.h"

#include <dlfcn.h>
#include <unistd.h>

#define LIBRARY "libdebuginfod.so.1"

static void *(*client_begin)(void);
static void (*client_end)(void *client);
static int (*client_find[NR_REMOTE_KINDS])(void *client, const u8 *id, int size, char **path);

int debuginfod_start(void)
{
	const char *urls = g_getenv("DEBUGINFOD_URLS");
	void *library;

	if (!urls || !*urls)
		return fail(EINVAL, "--debuginfod needs the servers' addresses in DEBUGINFOD_URLS");
	library = dlopen(LIBRARY, RTLD_NOW);
	if (!library)
		return fail(ENOENT, "--debuginfod cannot load libdebuginfod: %s", dlerror());
	client_begin = dlsym(library, "debuginfod_begin");
	client_end = dlsym(library, "debuginfod_end");
	client_find[REMOTE_EXECUTABLE] = dlsym(library, "debuginfod_find_executable");
	client_find[REMOTE_DEBUG_INFO] = dlsym(library, "debuginfod_find_debuginfo");
	return 0;
}

char *debuginfod_fetch(const struct build_id *id, enum remote_kind kind)
{
	g_autofree char *hex = build_id_to_hex(id);
	void *client = client_begin();
	char *path = NULL;
	int fd = client ? client_find[kind](client, id->bytes, id->size, &path) : -ENOMEM;

	if (client)
		client_end(client);
	if (fd >= 0)
		close(fd);
	else if (fd != -ENOENT)
		pr_warn("cannot download build ID %s from debuginfod: %s", hex, g_strerror(-fd));
	return fd >= 0 ? path : NULL;
}
