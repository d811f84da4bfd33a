// SPDX-License-Identifier: GPL-2.0
#include "command.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <poll.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define NR_STANDARD_FDS 3

enum placeholder_kind {
	PLACEHOLDER_LIST,
	PLACEHOLDER_GLOB,
	PLACEHOLDER_DIR,
	PLACEHOLDER_ENV,
	PLACEHOLDER_STDIN_TEXT,
	PLACEHOLDER_REDIRECT,
};

struct placeholder {
	enum placeholder_kind kind;
	const char *text; /* the pattern, path, variable name or input */
	const char *value; /* of the environment variable */
	const char *const *items; /* of the list; NULL-terminated */
	int fd; /* the descriptor to redirect */
};

/* A command line whose placeholders have been expanded. */
struct command {
	GPtrArray *argv;
	char **env; /* NULL to inherit the environment */
	const char *dir;
	const char *stdin_text;
	const char *redirect[NR_STANDARD_FDS];
};

const char command_args_end[1];

/* Keeps what callers were given reachable, so that leak checkers do not report it. */
static GPtrArray *allocations;
/* The set of all placeholders. An argument that is not in the set is a string. */
static GHashTable *placeholders;

static void *keep(void *allocation)
{
	if (!allocations)
		allocations = g_ptr_array_new();
	g_ptr_array_add(allocations, allocation);
	return allocation;
}

const char *argf(const char *format, ...)
{
	va_list list;
	char *text;

	va_start(list, format);
	text = g_strdup_vprintf(format, list);
	va_end(list);
	return keep(text);
}

static G_NORETURN void call_failed(const char *what)
{
	command_failed(argf("%s: %s", what, g_strerror(errno)));
}

static GPtrArray *vector_new(void)
{
	return g_ptr_array_new_null_terminated(1, NULL, true);
}

static const char *const *vector_finish(GPtrArray *vector)
{
	return keep(g_ptr_array_free(vector, false));
}

const char *const *glob_paths(const char *pattern)
{
	GPtrArray *paths = vector_new();
	glob_t found = {};

	if (!glob(pattern, 0, NULL, &found))
		for (size_t i = 0; i < found.gl_pathc; i++)
			g_ptr_array_add(paths, g_strdup(found.gl_pathv[i]));
	globfree(&found);
	return vector_finish(paths);
}

static const char *placeholder_new(struct placeholder fields)
{
	struct placeholder *placeholder = g_memdup2(&fields, sizeof(fields));

	placeholder->text = g_strdup(fields.text);
	placeholder->value = g_strdup(fields.value);
	if (!placeholders)
		placeholders = g_hash_table_new(NULL, NULL);
	g_hash_table_add(placeholders, placeholder);
	return (const char *)placeholder;
}

/* Returns NULL if @item is a string. */
static const struct placeholder *as_placeholder(const char *item)
{
	return placeholders ? g_hash_table_lookup(placeholders, item) : NULL;
}

static const char *list_new(const char *const *items, const char *terminator)
{
	GPtrArray *copy = vector_new();

	for (; *items != terminator; items++)
		if (*items)
			g_ptr_array_add(copy,
					as_placeholder(*items) ? (char *)*items : g_strdup(*items));
	return placeholder_new(
		(struct placeholder){ .kind = PLACEHOLDER_LIST, .items = vector_finish(copy) });
}

const char *command_args(const char *const *items)
{
	return list_new(items, command_args_end);
}

const char *arg_vector(const char *const *vector)
{
	return list_new(vector, NULL);
}

const char *words(const char *text)
{
	g_autoptr(GPtrArray) found = vector_new();
	g_autofree char *copy = g_strdup(text);
	char *rest;

	for (char *word = strtok_r(copy, " ", &rest); word; word = strtok_r(NULL, " ", &rest))
		g_ptr_array_add(found, word);
	return arg_vector((const char *const *)found->pdata);
}

const char *matches(const char *pattern)
{
	return placeholder_new((struct placeholder){ .kind = PLACEHOLDER_GLOB, .text = pattern });
}

const char *in_dir(const char *dir)
{
	return placeholder_new((struct placeholder){ .kind = PLACEHOLDER_DIR, .text = dir });
}

const char *with_env(const char *name, const char *value)
{
	return placeholder_new(
		(struct placeholder){ .kind = PLACEHOLDER_ENV, .text = name, .value = value });
}

const char *stdin_text(const char *text)
{
	return placeholder_new(
		(struct placeholder){ .kind = PLACEHOLDER_STDIN_TEXT, .text = text });
}

static const char *redirect(int fd, const char *path)
{
	return placeholder_new(
		(struct placeholder){ .kind = PLACEHOLDER_REDIRECT, .text = path, .fd = fd });
}

const char *stdin_from(const char *path)
{
	return redirect(STDIN_FILENO, path);
}

const char *stdout_to(const char *path)
{
	return redirect(STDOUT_FILENO, path);
}

const char *stderr_to(const char *path)
{
	return redirect(STDERR_FILENO, path);
}

/* Converts a path that is relative to the command's directory to one that this process can use. */
static const char *resolve(const struct command *command, const char *path)
{
	return command->dir && !g_path_is_absolute(path) ? argf("%s/%s", command->dir, path) : path;
}

static void add_matches(struct command *command, const char *pattern)
{
	const char *resolved = resolve(command, pattern);
	const char *const *paths = glob_paths(resolved);
	size_t prefix_length = strlen(resolved) - strlen(pattern);

	if (!*paths)
		command_failed(argf("no file matches %s", resolved));
	for (; *paths; paths++)
		g_ptr_array_add(command->argv, (char *)*paths + prefix_length);
}

static void apply_settings(struct command *command, const char *item)
{
	const struct placeholder *placeholder = as_placeholder(item);

	if (!placeholder)
		return;
	switch (placeholder->kind) {
	case PLACEHOLDER_LIST:
		for (const char *const *inner = placeholder->items; *inner; inner++)
			apply_settings(command, *inner);
		break;
	case PLACEHOLDER_DIR:
		command->dir = placeholder->text;
		break;
	case PLACEHOLDER_ENV:
		command->env = command->env ?: g_get_environ();
		if (placeholder->value)
			command->env = g_environ_setenv(command->env, placeholder->text,
							placeholder->value, true);
		else
			command->env = g_environ_unsetenv(command->env, placeholder->text);
		break;
	case PLACEHOLDER_STDIN_TEXT:
		command->stdin_text = placeholder->text;
		break;
	case PLACEHOLDER_REDIRECT:
		command->redirect[placeholder->fd] = placeholder->text;
		break;
	case PLACEHOLDER_GLOB:
		break;
	}
}

static void add_arguments(struct command *command, const char *item)
{
	const struct placeholder *placeholder = as_placeholder(item);

	if (!placeholder)
		g_ptr_array_add(command->argv, (char *)item);
	else if (placeholder->kind == PLACEHOLDER_GLOB)
		add_matches(command, placeholder->text);
	else if (placeholder->kind == PLACEHOLDER_LIST)
		for (const char *const *inner = placeholder->items; *inner; inner++)
			add_arguments(command, *inner);
}

static struct command expand(const char *list)
{
	struct command command = { .argv = keep(vector_new()) };

	/* Settings come first, because a glob depends on the directory. */
	apply_settings(&command, list);
	keep(command.env);
	add_arguments(&command, list);
	if (!command.argv->len)
		command_failed("the command is empty");
	return command;
}

static const char *describe(const struct command *command)
{
	const char *line = keep(g_strjoinv(" ", (char **)command->argv->pdata));

	return command->dir ? argf("%s (in %s)", line, command->dir) : line;
}

static void open_pipe(int ends[2])
{
	if (pipe2(ends, O_CLOEXEC))
		call_failed("pipe2");
}

/* Returns the read end of a pipe that holds @text. */
static int filled_pipe(const char *text)
{
	ssize_t size = strlen(text);
	int ends[2];

	open_pipe(ends);
	if (fcntl(ends[1], F_SETFL, O_NONBLOCK) || write(ends[1], text, size) != size)
		command_failed("the standard input does not fit in a pipe");
	close(ends[1]);
	return ends[0];
}

/* Returns a new descriptor for the command's @fd: the redirection, or else a copy of @fallback. */
static int open_standard_fd(const struct command *command, int fd, int fallback)
{
	int flags = fd == STDIN_FILENO ? O_RDONLY : O_WRONLY | O_CREAT | O_TRUNC;
	const char *path = command->redirect[fd];
	int opened;

	if (fd == STDIN_FILENO && command->stdin_text)
		return filled_pipe(command->stdin_text);
	if (fd == STDIN_FILENO && !path)
		path = "/dev/null";
	if (path)
		opened = open(resolve(command, path), flags | O_CLOEXEC, 0666);
	else
		opened = fcntl(fallback, F_DUPFD_CLOEXEC, NR_STANDARD_FDS);
	if (opened < 0)
		call_failed(path ?: "fcntl");
	return opened;
}

static void die_with_parent(void *unused)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
}

static pid_t spawn(const struct command *command, int out_fd, int err_fd, bool background)
{
	GSpawnFlags flags = G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD;
	int fds[NR_STANDARD_FDS] = { -1, out_fd, err_fd };
	GError *error = NULL;
	pid_t pid = 0;

	/* This lets GLib use posix_spawn(), which is much faster than fork() under emulation. */
	if (!background)
		flags |= G_SPAWN_LEAVE_DESCRIPTORS_OPEN;
	for (int fd = 0; fd < NR_STANDARD_FDS; fd++)
		fds[fd] = open_standard_fd(command, fd, fds[fd]);
	g_spawn_async_with_fds(command->dir, (char **)command->argv->pdata, command->env, flags,
			       background ? die_with_parent : NULL, NULL, &pid, fds[0], fds[1],
			       fds[2], &error);
	for (int fd = 0; fd < NR_STANDARD_FDS; fd++)
		close(fds[fd]);
	if (keep(error))
		command_failed(argf("cannot run %s: %s", describe(command), error->message));
	return pid;
}

/* Reads both descriptors to their ends, and closes them. The status is left for the caller. */
static struct outcome read_output(int out_fd, int err_fd)
{
	struct pollfd fds[] = { { out_fd, POLLIN, 0 }, { err_fd, POLLIN, 0 } };
	GString *texts[] = { keep(g_string_new(NULL)), keep(g_string_new(NULL)) };
	static char buffer[1 << 16];

	while (fds[0].fd >= 0 || fds[1].fd >= 0) {
		if (TEMP_FAILURE_RETRY(poll(fds, G_N_ELEMENTS(fds), -1)) < 0)
			call_failed("poll");
		for (size_t i = 0; i < G_N_ELEMENTS(fds); i++) {
			ssize_t size;

			if (!fds[i].revents)
				continue;
			size = TEMP_FAILURE_RETRY(read(fds[i].fd, buffer, sizeof(buffer)));
			if (size < 0)
				call_failed("read");
			g_string_append_len(texts[i], buffer, size);
			if (!size) {
				close(fds[i].fd);
				fds[i].fd = -1;
			}
		}
	}
	return (struct outcome){ 0, texts[0]->str, texts[1]->str, texts[0]->len };
}

static int wait_for_exit(pid_t pid)
{
	int status;

	if (TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0)
		call_failed("waitpid");
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static struct outcome run_to_end(const struct command *command)
{
	struct outcome outcome;
	int out[2], err[2];
	pid_t pid;

	open_pipe(out);
	open_pipe(err);
	pid = spawn(command, out[1], err[1], false);
	close(out[1]);
	close(err[1]);
	outcome = read_output(out[0], err[0]);
	outcome.status = wait_for_exit(pid);
	return outcome;
}

struct outcome command_run(const char *list)
{
	struct command command = expand(list);

	return run_to_end(&command);
}

const char *command_run_ok(const char *list)
{
	struct command command = expand(list);
	struct outcome outcome = run_to_end(&command);

	if (outcome.status)
		command_failed(argf("status %d from: %s\n%s%s", outcome.status, describe(&command),
				    outcome.out, outcome.err));
	return outcome.out;
}

struct job *command_start(const char *list)
{
	struct command command = expand(list);
	struct job *job = keep(g_new(struct job, 1));

	/* Nobody reads a job's output until the job has ended, so a pipe could fill up. */
	job->out_fd = memfd_create("stdout", MFD_CLOEXEC);
	job->err_fd = memfd_create("stderr", MFD_CLOEXEC);
	if (job->out_fd < 0 || job->err_fd < 0)
		call_failed("memfd_create");
	job->pid = spawn(&command, job->out_fd, job->err_fd, true);
	return job;
}

struct outcome finish_job(struct job *job, int signal)
{
	struct outcome outcome;
	int status;

	if (kill(job->pid, signal))
		call_failed("kill");
	status = wait_for_exit(job->pid);
	if (lseek(job->out_fd, 0, SEEK_SET) || lseek(job->err_fd, 0, SEEK_SET))
		call_failed("lseek");
	outcome = read_output(job->out_fd, job->err_fd);
	outcome.status = status;
	return outcome;
}
