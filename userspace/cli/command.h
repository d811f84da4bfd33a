/* SPDX-License-Identifier: GPL-2.0 */
/* How to define a command of profcollectctl, and how to parse its arguments. */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include "util/util.h"

#define EXIT_MISUSE 2

/* The end of an option's help text, for a default that is a numeric macro. */
#define HELP_DEFAULT(value) " (default: " G_STRINGIFY(value) ")"

/* The sections in which "profcollectctl help" lists the commands. */
enum command_group { GROUP_COLLECT, GROUP_CONTROL, GROUP_ANALYSE, NR_COMMAND_GROUPS };

/* What a command does with --device. */
enum on_device {
	DEVICE_REFUSED,
	DEVICE_PASSED_ON, /* command_parse() runs the whole command there, and exits */
	DEVICE_BY_ITSELF, /* the command looks at @device_option */
};

struct command {
	const char *name;
	const char *alias; /* a second name, or NULL */
	enum command_group group;
	const char *arguments; /* the positional arguments, as the usage line shows them */
	const char *summary; /* one line of help */
	enum on_device on_device;
	/* A glob for the file whose path the command prints last, which --device fetches, or NULL. */
	const char *result_file;
	/* argv[0] is the command's name. Returns the exit status. */
	int (*run)(const struct command *command, int argc, char **argv);
};

/* Defines a command. The linker collects all commands into the table that main.c searches. */
#define COMMAND(id, ...)                                            \
	static const struct command id##_command = { __VA_ARGS__ }; \
	static const struct command *const id##_entry               \
		__attribute__((used, section("commands"))) = &id##_command

/*
 * Parses the options in @argv. The variable arguments are GOptionEntry tables, followed by NULL;
 * --data-dir is always accepted too. Moves the positional arguments to the start of @argv, ends
 * them with NULL, and returns their number.
 *
 * Exits after --help, on a bad option, and if there are fewer than @min or more than @max
 * positional arguments. A @max of -1 means no limit.
 *
 * Declare an option that takes text as G_OPTION_ARG_FILENAME, which passes its bytes through.
 * G_OPTION_ARG_STRING converts from the locale's character set, and so rejects non-ASCII text.
 */
int command_parse(const struct command *command, int argc, char **argv, int min, int max,
		  ...) G_GNUC_NULL_TERMINATED;

/* Prints a usage error and a pointer to --help, and returns EXIT_MISUSE. */
int command_misuse(const struct command *command, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The value of --data-dir, or NULL if that option was not given. */
extern char *data_dir_option;
/* Likewise for --device. */
extern char *device_option;

/* Prints @path as a line of standard output. */
void command_print_path(const char *path);

static inline int exit_status(int err)
{
	return err ? EXIT_FAILURE : EXIT_SUCCESS;
}

#endif /* CLI_COMMAND_H */
