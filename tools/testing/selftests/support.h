/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the tests on the board share. The harness runs each case in its own process, so whatever
 * cannot go on says why and exits, which fails that case alone.
 */
#ifndef SELFTESTS_SUPPORT_H
#define SELFTESTS_SUPPORT_H

#include <jansson.h>

#include "util/util.h"

#define KNOBS "/sys/kernel/profcollect"
#define DATA_DIR "/var/lib/profcollect"
#define TRACES DATA_DIR "/trace/*.etmtrace"
#define CTL "profcollectctl "
/* Where the workloads of programs/ are. */
#define PROGRAMS "/usr/local/bin"

/* Parameters with which nothing starts a window unasked. Later ones override them. */
#define QUIET "collection_interval=0 exec_trace_freq=0 applaunch_trace_freq=0 trigger_cooldown=0"

G_NORETURN void give_up(const char *format, ...) G_GNUC_PRINTF(1, 2);

struct outcome {
	int status; /* the exit status, or 128 plus the signal */
	const char *out; /* both valid until the next command */
	const char *err;
};

struct outcome shell(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* These give up unless the command succeeds, and return its standard output. */
const char *shell_ok(const char *format, ...) G_GNUC_PRINTF(1, 2);
json_t *shell_json(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* Gives up unless @object has such a key, which is a number. */
u64 json_u64(const json_t *object, const char *key);

u64 shell_u64(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* From the output of "summary --json". */
u64 lost(const json_t *summary, const char *cause);

/* Runs a simple command in the background, until the case ends at the latest. */
pid_t start(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* Sends @signal, which may be 0, and waits. Returns a status as in struct outcome. */
int finish(pid_t pid, int signal);

/* Starts afresh: unloads the module, empties DATA_DIR, and loads the module with @parameters. */
void load_module(const char *parameters);

/* None of these four starts a process, which could trigger a window. */
void set_knob(const char *name, const char *value);
char *get_knob(const char *name); /* without its newline */
u64 get_stat(const char *name);
bool in_state(const char *keyword);

bool has_debug_kernel(void);
/* The debug kernel does everything, sampling too, over ten times more slowly. */
int lengthened(int time);

/* Polls, and gives up after a time that only a fault can explain. */
#define wait_until(condition)                                                               \
	for (s64 since_ = g_get_monotonic_time(); !(condition); g_usleep(10000))            \
		if (g_get_monotonic_time() - since_ > (s64)lengthened(90) * G_USEC_PER_SEC) \
	give_up("%s:%d: still not true: %s", __FILE__, __LINE__, #condition)

#define expect_contains(text, part) check_contains(text, part, __FILE__, __LINE__)
void check_contains(const char *text, const char *part, const char *file, int line);

#endif /* SELFTESTS_SUPPORT_H */
