/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Functions that all the guest tests share: for files, commands and the module. Each test case runs
 * in its own short-lived process. So these functions call fail_case() instead of returning an
 * error, and callers need not free what they return.
 */
#ifndef SELFTESTS_SUPPORT_H
#define SELFTESTS_SUPPORT_H

#include <jansson.h>

#include "tools/testing/lib/command.h"
#include "util/util.h"

#define CTL "profcollectctl"
#define KNOBS "/sys/kernel/profcollect"
#define DEVICES "/sys/bus/coresight/devices"
#define DEBUGFS "/sys/kernel/debug"
#define TRACEFS "/sys/kernel/tracing"
#define CPU1_ONLINE "/sys/devices/system/cpu/cpu1/online"
#define DATA_DIR "/var/lib/profcollect"
/* A glob for the trace files in the data directory. */
#define TRACES DATA_DIR "/trace/*.etmtrace"
/* Where the workloads and scripts of programs/ are installed on the board. */
#define PROGRAMS "/usr/local/bin"
/* The test module that scripts/board provides with --quirks. */
#define QUIRKS "/usr/local/lib/board/quirks.ko"

/* Module parameters that turn off all automatic windows. Later parameters override these. */
#define NO_TRIGGERS \
	"collection_interval=0 exec_trace_freq=0 applaunch_trace_freq=0 trigger_cooldown=0"

/* Prints the message, and ends the current test case as failed. */
G_NORETURN void fail_case(const char *format, ...) G_GNUC_PRINTF(1, 2);

#define assert_contains(text, part) check_contains(text, part, __FILE__, __LINE__)
void check_contains(const char *text, const char *part, const char *file, int line);
unsigned int count_occurrences(const char *text, const char *part);

/* Polls @condition, and fails the case after a time that only a bug can explain. */
#define wait_until(condition)                                                   \
	for (s64 deadline_ = deadline_after(90); !(condition); g_usleep(10000)) \
		if (g_get_monotonic_time() > deadline_)                         \
	fail_case("%s:%d: timed out waiting for: %s", __FILE__, __LINE__, #condition)

/* Whether the tests were started with "run --slow". */
bool is_slow_run(void);
bool has_debug_kernel(void);
/* Scales the duration of a workload: the debug kernel is over ten times slower, at sampling too. */
int scale_duration(int duration);
/* Scales a timeout for the board and the kernel, and by $TIMEOUT_SCALE. */
int scale_timeout(int seconds);
/* The value that g_get_monotonic_time() will have after a scaled timeout. */
s64 deadline_after(int seconds);

/* Nanoseconds on the clock of the module's records. */
u64 boot_time(void);

bool file_exists(const char *path);
u64 file_size(const char *path);
/* Returns the text without trailing white space. */
char *read_file(const char *path);
/* Reads a decimal number, or a hexadecimal number that starts with 0x. */
u64 read_u64(const char *path);
/* Reads the number after @key in a file such as /proc/meminfo. */
u64 read_field(const char *path, const char *key);
/* Writes to an existing file, such as a sysfs attribute. Returns 0 or a negative errno. */
int try_write(const char *path, const char *text);
void write_file(const char *path, const char *text);
/* Creates or replaces @path, with mode 0755 so that the file can be a program. */
void create_file(const char *path, const void *data, size_t size);
void copy_file(const char *from, const char *to);
void make_dir(const char *path, mode_t mode);
/* Creates the directory @path, and mounts a tmpfs of @size, such as "4k", on it. */
void mount_tmpfs(const char *path, const char *size);
size_t count_files(const char *pattern);
/* The path that a glob matches. There must be exactly one. */
const char *only_file(const char *pattern);

/* Runs a command, which must exit with status 1 and print @message on standard error. */
#define assert_refused(message, ...) check_refused(run(__VA_ARGS__), message, __FILE__, __LINE__)
void check_refused(struct outcome outcome, const char *message, const char *file, int line);
/* Like finish_job(), but the job must exit with status 0. */
struct outcome assert_job_succeeds(struct job *job, int signal);

/* Like run_ok(), but parses the output as JSON. */
#define run_json(...) parse_json(run_ok(__VA_ARGS__))
json_t *parse_json(const char *text);
/* @object must have @key, with a value of the right type. */
u64 json_u64(const json_t *object, const char *key);
const char *json_field_text(const json_t *object, const char *key);
/* Reads one loss counter from the output of "summary --json". */
u64 summary_loss(const json_t *summary, const char *cause);
/* How often @cpu has been interrupted to call a function. */
u64 function_calls_to(unsigned int cpu);
/* Returns the last line of @text, without the newline. */
const char *last_line(const char *text);

/* Starts afresh: unloads the module, removes DATA_DIR, and loads the module with @parameters. */
void load_module(const char *parameters);
void unload_module(void);
/* The path of profcollect.ko. */
const char *module_path(void);
/* Runs "profcollectctl report", and returns the path of the report. */
const char *make_report(void);
/* Checks that trace files decode with correct checksums, and returns their JSON summary. */
json_t *assert_intact(const char *files);
/* Starts an endless workload whose trace compresses badly, as that of most real programs does. */
struct job *start_gzip(void);

/* The remaining functions start no process, so they cannot trigger a window. */
void set_knob(const char *name, const char *value);
char *get_knob(const char *name);
u64 get_stat(const char *name);
/* Whether the "state" knob starts with @keyword. */
bool in_state(const char *keyword);
/* Whether the module holds a launched program until its window has started. */
bool holds_launches(void);
/* Ends the first window that an exec triggered, by disabling collection, and waits for the end. */
void end_exec_window(void);

#endif /* SELFTESTS_SUPPORT_H */
