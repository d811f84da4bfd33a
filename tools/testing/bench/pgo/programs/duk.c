// SPDX-License-Identifier: GPL-2.0
/* Runs a script in Duktape, which is a library, and prints the script's last value. */
#include <duktape.h>
#include <stdio.h>

int main(int argc, char **argv)
{
	FILE *file = argc == 2 ? fopen(argv[1], "re") : NULL;
	duk_context *context;
	char *script = NULL;
	size_t size = 0;
	int failed;

	if (!file || getdelim(&script, &size, '\0', file) < 0) {
		fprintf(stderr, "usage: %s SCRIPT\n", argv[0]);
		return 2;
	}
	context = duk_create_heap_default();
	failed = duk_peval_string(context, script);
	fprintf(failed ? stderr : stdout, "%s\n", duk_safe_to_string(context, -1));
	duk_destroy_heap(context);
	free(script);
	fclose(file);
	return failed;
}
