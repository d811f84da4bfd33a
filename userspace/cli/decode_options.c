// SPDX-License-Identifier: GPL-2.0
#include "cli/decode_options.h"

#define MAX_JOBS 1024

static char *decoder;
static int jobs;
static char **symdirs;
static gboolean debuginfod;

const GOptionEntry decoding_options[] = {
	{ "decoder", 0, 0, G_OPTION_ARG_FILENAME, &decoder,
	  "Decode with auto (the default), or with opencsd, the slower reference decoder", "NAME" },
	{ "jobs", 'j', 0, G_OPTION_ARG_INT, &jobs,
	  "Decode on N threads (default: one for each CPU, or 1 in the daemon)", "N" },
	{ "symdir", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &symdirs,
	  "Look for binaries under DIR; may be repeated", "DIR" },
	{ "debuginfod", 0, 0, G_OPTION_ARG_NONE, &debuginfod,
	  "Fetch missing binaries from the servers in $DEBUGINFOD_URLS", NULL },
	{},
};

static int add_dirs(struct images *images, char **dirs)
{
	int err = 0;

	for (; !err && dirs && *dirs; dirs++)
		if (**dirs)
			err = images_add_dir(images, *dirs);
	return err;
}

int decoding_setup(const struct command *command, struct load_options *options)
{
	g_auto(GStrv) env_dirs = g_strsplit(g_getenv("PERFETTO_BINARY_PATH") ?: "", ":", -1);

	if (decoder && !g_ascii_strcasecmp(decoder, "opencsd"))
		options->decoder = DECODER_OPENCSD;
	else if (decoder && g_ascii_strcasecmp(decoder, "auto"))
		return command_misuse(command, "--decoder takes auto or opencsd, not '%s'",
				      decoder);
	if (jobs < 0 || jobs > MAX_JOBS)
		return command_misuse(command, "-j takes a number from 0 to %d", MAX_JOBS);
	options->jobs = jobs;
	options->progress = true;

	options->images = images_new();
	if (!add_dirs(options->images, symdirs) && !add_dirs(options->images, env_dirs) &&
	    !(debuginfod && images_use_debuginfod(options->images)))
		return EXIT_SUCCESS;
	g_clear_pointer(&options->images, images_free);
	return EXIT_FAILURE;
}
