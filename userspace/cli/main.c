// SPDX-License-Identifier: GPL-2.0
/* The entry point of profcollectctl, which finds the command and runs it. */
#include <stdio.h>

#include "cli/command.h"
#include "cli/glib_text.h"
#include "remote/protocol.h"
#include "remote/serve.h"

/* The linker defines these around the section that COMMAND() fills. */
extern const struct command *const __start_commands[], *const __stop_commands[];

#define for_each_command(entry)                                                                \
	for (const struct command *const *entry = __start_commands; (entry) < __stop_commands; \
	     (entry)++)

static void print_help(void)
{
	static const char *const titles[NR_COMMAND_GROUPS] = {
		[GROUP_COLLECT] = "Collect",
		[GROUP_CONTROL] = "Control the module",
		[GROUP_ANALYSE] = "Analyse, on any machine",
	};

	printf("Usage: profcollectctl [--data-dir DIR] [--device DEVICE] [COMMAND [ARGUMENT...]]\n");
	for (enum command_group group = 0; group < NR_COMMAND_GROUPS; group++) {
		printf("\n%s:\n", titles[group]);
		for_each_command(entry)
			if ((*entry)->group == group)
				printf("  %-9s %s\n", (*entry)->name, (*entry)->summary);
	}
	printf("\nThe default command is 'status'. "
	       "'profcollectctl help COMMAND' lists the options of a command.\n");
}

static int dispatch(int argc, char **argv)
{
	for_each_command(entry)
		if (!strcmp(argv[0], (*entry)->name) || !g_strcmp0(argv[0], (*entry)->alias))
			return (*entry)->run(*entry, argc, argv);
	pr_err("unknown command '%s'", argv[0]);
	g_printerr("Try 'profcollectctl help'.\n");
	return EXIT_MISUSE;
}

static int run(int argc, char **argv)
{
	const char *first = argc > 1 ? argv[1] : "";
	int name_index = 1;

	if (!strcmp(first, "--version")) {
		printf("profcollectctl %s\n", VERSION);
		return EXIT_SUCCESS;
	}
	if (!strcmp(first, SERVE_OPTION) && argc > 3)
		return exit_status(serve(argv[2], argv + 3));
	if (!strcmp(first, "help") && argc > 2)
		return dispatch(2, (char *[]){ argv[2], "--help", NULL });
	if (!strcmp(first, "help") || !strcmp(first, "--help") || !strcmp(first, "-h")) {
		print_help();
		return EXIT_SUCCESS;
	}

	/* Options may precede the command. Move its name to argv[0], so that it parses them too. */
	while (name_index < argc && argv[name_index][0] == '-')
		name_index +=
			1 + g_strv_contains((const char *[]){ "--data-dir", "--device", NULL },
					    argv[name_index]);
	if (name_index >= argc) {
		argv[0] = "status";
		return dispatch(argc, argv);
	}
	argv[0] = argv[name_index];
	memmove(argv + name_index, argv + name_index + 1, (argc - name_index) * sizeof(*argv));
	return dispatch(argc - 1, argv);
}

int main(int argc, char **argv)
{
	int status;

	glib_text_init(argv);
	status = run(argc, argv);
	if (fflush(stdout) || ferror(stdout))
		return exit_status(fail_errno("standard output"));
	return status;
}
