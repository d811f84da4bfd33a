/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Runs one command from a list of arguments, with no shell, for the unit tests and the guest tests:
 *
 *	run_ok(in_dir(dir), "zip", "-q", "all.zip", matches("*.data"));
 *	status = run("profcollectctl", "summary", argf("%s/all.zip", dir)).status;
 *
 * The first argument is the program, which is looked up in $PATH. NULL arguments are skipped, so
 * an optional one can be written as `quiet ? "-q" : NULL`. Standard input is /dev/null by default.
 *
 * Everything that these functions return stays valid until the program exits, and the caller must
 * not free it. The functions are not thread-safe.
 */
#ifndef TESTING_LIB_COMMAND_H
#define TESTING_LIB_COMMAND_H

#include <glib.h>
#include <sys/types.h>

/*
 * Each test suite defines this function, to print @message and fail the current test. It is called
 * if a command cannot be started, if a glob matches nothing, or if run_ok()'s command fails.
 */
G_NORETURN void command_failed(const char *message);

struct outcome {
	int status; /* the exit status, or 128 plus the number of the fatal signal */
	const char *out; /* standard output; empty if it was redirected */
	const char *err; /* standard error; empty if it was redirected */
	size_t out_size; /* for output that may contain NUL bytes */
};

/* A command that is running in the background. */
struct job {
	pid_t pid;
	int out_fd, err_fd; /* in-memory files that collect the output */
};

/* Runs a command to its end, and returns a struct outcome. The output is read through pipes. */
#define run(...) command_run(args(__VA_ARGS__))
/* Like run(), but fails the test unless the status is 0. Returns the standard output. */
#define run_ok(...) command_run_ok(args(__VA_ARGS__))
/* Starts a command, and returns a struct job *. The command is killed if the caller exits. */
#define start_job(...) command_start(args(__VA_ARGS__))
/* Sends @signal to @job, unless @signal is 0, and waits for the job to exit. */
struct outcome finish_job(struct job *job, int signal);

/* Formats one argument, or any other string that a test needs. */
const char *argf(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* The sorted paths that match a glob, followed by NULL. The list may be empty. */
const char *const *glob_paths(const char *pattern);

/*
 * The remaining functions return placeholders, which are not strings, and are only good as
 * arguments of the macros in this file. A placeholder can be used any number of times.
 */

/* Stands for several arguments or placeholders. */
#define args(...) command_args((const char *const[]){ __VA_ARGS__, command_args_end })
/* Stands for the elements of a NULL-terminated vector. */
const char *arg_vector(const char *const *vector);
/* Stands for the words of @text, split at spaces. No character has any other special meaning. */
const char *words(const char *text);
/* Stands for the sorted paths that match a glob when the command starts. There must be a match. */
const char *matches(const char *pattern);

/* Runs the command in @dir. Relative globs and redirections are then relative to @dir too. */
const char *in_dir(const char *dir);
/* Sets an environment variable for the command, or unsets the variable if @value is NULL. */
const char *with_env(const char *name, const char *value);
/* Feeds @text to the command through a pipe. The text must fit in the pipe, normally 64 KiB. */
const char *stdin_text(const char *text);
const char *stdin_from(const char *path);
/* These create or truncate @path. */
const char *stdout_to(const char *path);
const char *stderr_to(const char *path);

/* The functions behind the macros. @list is a placeholder from args(). */
extern const char command_args_end[];
const char *command_args(const char *const *items);
struct outcome command_run(const char *list);
const char *command_run_ok(const char *list);
struct job *command_start(const char *list);

#endif /* TESTING_LIB_COMMAND_H */
