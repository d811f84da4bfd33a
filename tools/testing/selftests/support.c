// SPDX-License-Identifier: GPL-2.0
#include "support.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* The text that a variadic function's @format and arguments make. */
#define formatted(format)                                \
	({                                               \
		va_list args_;                           \
		char *text_;                             \
		va_start(args_, format);                 \
		text_ = g_strdup_vprintf(format, args_); \
		va_end(args_);                           \
		text_;                                   \
	})

void give_up(const char *format, ...)
{
	char **lines = g_strsplit(formatted(format), "\n", -1);

	for (char **line = lines; *line; line++)
		printf("# %s\n", *line);
	exit(EXIT_FAILURE);
}

struct outcome shell(const char *format, ...)
{
	g_autofree char *command = formatted(format);
	char *argv[] = { "/bin/sh", "-c", command, NULL };
	static char *out, *err;
	GError *error = NULL;
	int status;

	g_clear_pointer(&out, g_free);
	g_clear_pointer(&err, g_free);
	if (!g_spawn_sync(NULL, argv, NULL, 0, NULL, NULL, &out, &err, &status, &error))
		give_up("%s: %s", command, error->message);
	status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
	return (struct outcome){ status, out, err };
}

const char *shell_ok(const char *format, ...)
{
	g_autofree char *command = formatted(format);
	struct outcome outcome = shell("%s", command);

	if (outcome.status)
		give_up("status %d from: %s\n%s%s", outcome.status, command, outcome.out,
			outcome.err);
	return outcome.out;
}

json_t *shell_json(const char *format, ...)
{
	g_autofree char *command = formatted(format);
	const char *out = shell_ok("%s", command);
	json_error_t error;
	json_t *json = json_loads(out, 0, &error);

	if (!json)
		give_up("%s: %s in:\n%s", command, error.text, out);
	return json;
}

u64 json_u64(const json_t *object, const char *key)
{
	const json_t *value = json_object_get(object, key);

	if (!json_is_integer(value))
		give_up("no number \"%s\" in %s", key, json_dumps(object, JSON_ENCODE_ANY));
	return json_integer_value(value);
}

bool has_debug_kernel(void)
{
	return !access("/sys/kernel/debug/kmemleak", F_OK);
}

int lengthened(int time)
{
	return has_debug_kernel() ? 15 * time : time;
}

void load_module(const char *parameters)
{
	shell_ok("{ [ ! -d " KNOBS " ] || rmmod profcollect; } && rm -rf " DATA_DIR
		 " && modprobe profcollect %s",
		 parameters);
}

void set_knob(const char *name, const char *value)
{
	g_autofree char *path = g_build_filename(KNOBS, name, NULL);
	int fd = open(path, O_WRONLY | O_CLOEXEC);

	if (fd < 0 || write(fd, value, strlen(value)) < 0)
		give_up("%s: cannot write '%s': %s", path, value, g_strerror(errno));
	close(fd);
}

char *get_knob(const char *name)
{
	g_autofree char *path = g_build_filename(KNOBS, name, NULL);
	GError *error = NULL;
	char *text;

	if (!g_file_get_contents(path, &text, NULL, &error))
		give_up("%s", error->message);
	return g_strchomp(text);
}

u64 get_stat(const char *name)
{
	g_autofree char *knob = g_build_filename("stats", name, NULL);
	g_autofree char *text = get_knob(knob);

	return g_ascii_strtoull(text, NULL, 10);
}

void check_contains(const char *text, const char *part, const char *file, int line)
{
	if (!strstr(text, part))
		give_up("%s:%d: expected \"%s\" in:\n%s", file, line, part, text);
}

bool in_state(const char *keyword)
{
	g_autofree char *state = get_knob("state");

	return g_str_has_prefix(state, keyword);
}

static void die_with_parent(void *unused)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
}

pid_t start(const char *format, ...)
{
	g_autofree char *command = formatted(format), *line = g_strconcat("exec ", command, NULL);
	char *argv[] = { "/bin/sh", "-c", line, NULL };
	pid_t pid;

	if (!g_spawn_async(NULL, argv, NULL, G_SPAWN_DO_NOT_REAP_CHILD, die_with_parent, NULL, &pid,
			   NULL))
		give_up("cannot start %s", command);
	return pid;
}

int finish(pid_t pid, int signal)
{
	int status = 0;

	if (kill(pid, signal) || waitpid(pid, &status, 0) < 0)
		give_up("cannot end process %d: %s", pid, g_strerror(errno));
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

u64 shell_u64(const char *format, ...)
{
	g_autofree char *command = formatted(format);
	const char *out = shell_ok("%s", command);

	if (!g_ascii_isdigit(out[0]))
		give_up("%s printed no number: %s", command, out);
	return g_ascii_strtoull(out, NULL, 10);
}

u64 lost(const json_t *summary, const char *cause)
{
	return json_u64(json_object_get(summary, "lost"), cause);
}
