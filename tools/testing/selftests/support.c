// SPDX-License-Identifier: GPL-2.0
#include "support.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "board_options.h"

#define DEBUG_KERNEL_SLOWDOWN 15
#define SLOW_RUN_SLOWDOWN 5

void fail_case(const char *format, ...)
{
	va_list list;
	char **lines;

	va_start(list, format);
	lines = g_strsplit(g_strdup_vprintf(format, list), "\n", -1);
	va_end(list);
	for (char **line = lines; *line; line++)
		printf("# %s\n", *line);
	exit(EXIT_FAILURE);
}

void command_failed(const char *message)
{
	fail_case("%s", message);
}

void check_contains(const char *text, const char *part, const char *file, int line)
{
	if (!strstr(text, part))
		fail_case("%s:%d: expected \"%s\" in:\n%s", file, line, part, text);
}

unsigned int count_occurrences(const char *text, const char *part)
{
	unsigned int count = 0;

	for (const char *at = text; (at = strstr(at, part)); at++)
		count++;
	return count;
}

bool is_slow_run(void)
{
	return !g_strcmp0(g_getenv("TEST_GROUP"), "slow");
}

bool has_debug_kernel(void)
{
	return file_exists(DEBUGFS "/kmemleak");
}

int scale_duration(int duration)
{
	return has_debug_kernel() ? DEBUG_KERNEL_SLOWDOWN * duration : duration;
}

static int board_slowdown(void)
{
	if (has_debug_kernel())
		return DEBUG_KERNEL_SLOWDOWN;
	if (is_slow_run())
		return SLOW_RUN_SLOWDOWN;
	/* Tests repeat their work for each CPU, and the host may have no core for the extra CPUs. */
	return board_cpus() > 2 ? 2 : 1;
}

int scale_timeout(int seconds)
{
	long scale = strtol(g_getenv("TIMEOUT_SCALE") ?: "1", NULL, 10);

	return seconds * board_slowdown() * MAX(scale, 1);
}

s64 deadline_after(int seconds)
{
	return g_get_monotonic_time() + (s64)scale_timeout(seconds) * G_USEC_PER_SEC;
}

u64 boot_time(void)
{
	struct timespec now;

	clock_gettime(CLOCK_BOOTTIME, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

bool file_exists(const char *path)
{
	return !access(path, F_OK);
}

u64 file_size(const char *path)
{
	struct stat st;

	if (stat(path, &st))
		fail_case("%s: %s", path, g_strerror(errno));
	return st.st_size;
}

static char *read_bytes(const char *path, size_t *size)
{
	GError *error = NULL;
	char *data;

	if (!g_file_get_contents(path, &data, size, &error))
		fail_case("%s", error->message);
	return data;
}

char *read_file(const char *path)
{
	return g_strchomp(read_bytes(path, NULL));
}

static u64 parse_u64(const char *text, const char *path)
{
	char *end;
	u64 value = g_ascii_strtoull(text, &end, 0);

	if (end == text)
		fail_case("%s: expected a number at: %s", path, text);
	return value;
}

u64 read_u64(const char *path)
{
	g_autofree char *text = read_file(path);

	return parse_u64(text, path);
}

u64 read_field(const char *path, const char *key)
{
	g_autofree char *text = read_file(path);
	const char *found = strstr(text, key);

	if (!found)
		fail_case("%s has no field %s", path, key);
	return parse_u64(found + strlen(key), path);
}

int try_write(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC), err;

	if (fd < 0)
		return -errno;
	err = write(fd, text, strlen(text)) < 0 ? -errno : 0;
	close(fd);
	return err;
}

void write_file(const char *path, const char *text)
{
	int err = try_write(path, text);

	if (err)
		fail_case("%s: cannot write '%s': %s", path, text, g_strerror(-err));
}

void create_file(const char *path, const void *data, size_t size)
{
	GError *error = NULL;

	if (!g_file_set_contents_full(path, data, size, G_FILE_SET_CONTENTS_NONE, 0755, &error))
		fail_case("%s", error->message);
}

void copy_file(const char *from, const char *to)
{
	size_t size;
	g_autofree char *data = read_bytes(from, &size);

	create_file(to, data, size);
}

void make_dir(const char *path, mode_t mode)
{
	/* mkdir() applies the umask, and chmod() does not. */
	if (mkdir(path, mode) || chmod(path, mode))
		fail_case("cannot create %s: %s", path, g_strerror(errno));
}

void mount_tmpfs(const char *path, const char *size)
{
	make_dir(path, 0755);
	if (mount("none", path, "tmpfs", 0, argf("size=%s", size)))
		fail_case("cannot mount %s: %s", path, g_strerror(errno));
}

size_t count_files(const char *pattern)
{
	return g_strv_length((char **)glob_paths(pattern));
}

const char *only_file(const char *pattern)
{
	const char *const *paths = glob_paths(pattern);

	if (!paths[0] || paths[1])
		fail_case("%zu files match %s, instead of 1", count_files(pattern), pattern);
	return paths[0];
}

void check_refused(struct outcome outcome, const char *message, const char *file, int line)
{
	if (outcome.status != 1 || !strstr(outcome.err, message))
		fail_case("%s:%d: expected status 1 and \"%s\", but got status %d and:\n%s", file,
			  line, message, outcome.status, outcome.err);
}

struct outcome assert_job_succeeds(struct job *job, int signal)
{
	struct outcome outcome = finish_job(job, signal);

	if (outcome.status)
		fail_case("a background command exited with status %d:\n%s", outcome.status,
			  outcome.err);
	return outcome;
}

json_t *parse_json(const char *text)
{
	json_error_t error;
	json_t *json = json_loads(text, 0, &error);

	if (!json)
		fail_case("invalid JSON: %s in:\n%s", error.text, text);
	return json;
}

u64 json_u64(const json_t *object, const char *key)
{
	const json_t *value = json_object_get(object, key);

	if (!json_is_integer(value))
		fail_case("no number \"%s\" in %s", key, json_dumps(object, JSON_ENCODE_ANY));
	return json_integer_value(value);
}

const char *json_field_text(const json_t *object, const char *key)
{
	const char *text = json_string_value(json_object_get(object, key));

	if (!text)
		fail_case("no string \"%s\" in %s", key, json_dumps(object, JSON_ENCODE_ANY));
	return text;
}

u64 summary_loss(const json_t *summary, const char *cause)
{
	return json_u64(json_object_get(summary, "lost"), cause);
}

u64 function_calls_to(unsigned int cpu)
{
	char *at = strstr(read_file("/proc/interrupts"), "IPI1:") + strlen("IPI1:");
	u64 count = 0;

	for (unsigned int column = 0; column <= cpu; column++)
		count = g_ascii_strtoull(at, &at, 10);
	return count;
}

const char *last_line(const char *text)
{
	const char *trimmed = g_strchomp(g_strdup(text));
	const char *newline = strrchr(trimmed, '\n');

	return newline ? newline + 1 : trimmed;
}

void unload_module(void)
{
	if (syscall(SYS_delete_module, "profcollect", O_NONBLOCK))
		fail_case("cannot unload the module: %s", g_strerror(errno));
}

void load_module(const char *parameters)
{
	if (file_exists(KNOBS))
		unload_module();
	if (file_exists(DATA_DIR))
		run_ok("rm", "-rf", DATA_DIR);
	run_ok("modprobe", "profcollect", words(parameters));
}

const char *module_path(void)
{
	return last_line(run_ok("modinfo", "-n", "profcollect"));
}

const char *make_report(void)
{
	return last_line(run_ok(CTL, "report"));
}

json_t *assert_intact(const char *files)
{
	json_t *summary = run_json(CTL, "summary", "--json", "--top", "1", files);
	const char *checksums = json_field_text(summary, "checksums");

	if (strcmp(checksums, "ok"))
		fail_case("the checksums are \"%s\", instead of \"ok\"", checksums);
	return summary;
}

struct job *start_gzip(void)
{
	return start_job("gzip", "-9", stdin_from("/dev/urandom"), stdout_to("/dev/null"));
}

void set_knob(const char *name, const char *value)
{
	write_file(argf(KNOBS "/%s", name), value);
}

char *get_knob(const char *name)
{
	return read_file(argf(KNOBS "/%s", name));
}

u64 get_stat(const char *name)
{
	return read_u64(argf(KNOBS "/stats/%s", name));
}

bool in_state(const char *keyword)
{
	g_autofree char *state = get_knob("state");

	return g_str_has_prefix(state, keyword);
}

bool holds_launches(void)
{
	json_t *hold = json_object_get(run_json(CTL, "status", "--json"), "exec_hold");

	if (!json_is_boolean(hold))
		fail_case("the status does not say whether launches are held");
	return json_is_true(hold);
}

void end_exec_window(void)
{
	set_knob("enabled", "0");
	wait_until(get_stat("windows_exec") == 1);
}
