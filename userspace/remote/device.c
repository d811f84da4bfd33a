// SPDX-License-Identifier: GPL-2.0
#include "remote/device.h"

#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "export/output.h"
#include "remote/transport.h"

/* The exit statuses of a shell that lacks a program, and of a helper that lacks --serve. */
#define STATUS_NOT_FOUND 127
#define STATUS_MISUSE 2

static const int signals[] = { SIGALRM, SIGINT, SIGTERM };

/* The signal handler uses these. */
static int connection;
static GPid transport;
static volatile sig_atomic_t is_connected, nr_interrupts;

static void handle_signal(int number)
{
	char byte = number == SIGALRM ? HOST_HEARTBEAT : HOST_INTERRUPT;
	int saved_errno = errno;

	if (number == SIGALRM)
		alarm(HEARTBEAT_SECONDS);
	if (number != SIGALRM && (nr_interrupts++ || !is_connected))
		shutdown(connection, SHUT_RDWR);
	else if (is_connected)
		send(connection, &byte, 1, MSG_NOSIGNAL | MSG_DONTWAIT);
	errno = saved_errno;
}

/* The terminal sends Ctrl-C to ssh or adb too, which must live on to fetch the recording. */
static void set_up_child(void *unused)
{
	signal(SIGINT, SIG_IGN);
}

static int start_transport(const struct device_request *request)
{
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	g_auto(GStrv) arguments = NULL, argv = NULL;
	g_autoptr(GError) error = NULL;
	int sockets[2];

	g_strv_builder_add_many(builder, SERVE_OPTION, request->files ?: FILES_NONE, NULL);
	g_strv_builder_addv(builder, (const char **)request->command);
	arguments = g_strv_builder_end(builder);
	argv = transport_command(request->device, (const char *const *)arguments);
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets))
		return fail_errno("socketpair");
	connection = sockets[0];
	g_spawn_async_with_fds(NULL, argv, NULL, G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_SEARCH_PATH,
			       set_up_child, NULL, &transport, sockets[1], sockets[1], -1, &error);
	close(sockets[1]);
	if (!error)
		return 0;
	close(connection);
	return fail(ENOENT, "%s needs the program %s: %s", request->device, argv[0],
		    error->message);
}

/*
 * Returns false at the end of the connection. Before the greeting, the user may be typing a
 * password.
 */
static bool receive(void *buffer, size_t size)
{
	s64 deadline = g_get_monotonic_time() + (s64)SILENCE_SECONDS * G_USEC_PER_SEC;

	while (size && (!is_connected || g_get_monotonic_time() < deadline)) {
		ssize_t got;

		/* The heartbeat's signal interrupts this. */
		if (poll(&(struct pollfd){ connection, POLLIN, 0 }, 1, -1) < 0)
			continue;
		got = read(connection, buffer, size);
		if (got <= 0)
			break;
		buffer = (char *)buffer + got;
		size -= got;
	}
	return !size;
}

static bool await_greeting(void)
{
	char latest[sizeof(GREETING)] = "";

	while (memcmp(latest, GREETING, strlen(GREETING)) != 0) {
		memmove(latest, latest + 1, strlen(GREETING));
		if (!receive(latest + strlen(GREETING) - 1, 1))
			return false;
	}
	return true;
}

static int open_file(const struct device_request *request, const char *name, struct output *file)
{
	for (const char *const *pattern = request->patterns; pattern && *pattern; pattern++) {
		g_autofree char *path = g_build_filename(request->dir, name, NULL);
		mode_t mask;
		int err;

		if (strchr(name, '/') || !g_pattern_match_simple(*pattern, name))
			continue;
		/* Trace reveals addresses. */
		mask = umask(0077);
		err = output_open(file, path);
		umask(mask);
		return err;
	}
	return fail(EPROTO, "%s has sent the file '%s', which was not asked for", request->device,
		    name);
}

static int add_to_file(const struct device_request *request, struct output *file, const char *data,
		       size_t size)
{
	g_autofree char *path = size ? NULL : g_strdup(file->path);
	int err;

	if (size)
		return fwrite(data, 1, size, file->file) == size ? 0 : fail_errno("%s", file->path);
	err = output_commit(file);
	*file = (struct output){};
	if (!err && request->fetched)
		request->fetched(path);
	return err;
}

/* Returns the command's exit status. */
static int take_frames(const struct device_request *request, struct output *file)
{
	g_autofree char *data = g_malloc(UINT16_MAX + 1);
	struct frame_header header;
	int err = 0;

	while (!err && receive(&header, sizeof(header))) {
		enum frame_kind kind = GUINT16_FROM_LE(header.kind);
		size_t size = GUINT16_FROM_LE(header.size);
		FILE *stream = kind == FRAME_STDOUT ? stdout : stderr;

		if (!receive(data, size))
			break;
		data[size] = '\0';
		if (kind == FRAME_EXIT)
			return (u8)data[0];
		if (kind == FRAME_STDOUT || kind == FRAME_STDERR)
			err = fwrite(data, 1, size, stream) != size || fflush(stream) ? -EIO : 0;
		else if (kind == FRAME_FILE_NAME && !file->file)
			err = open_file(request, data, file);
		else if (kind == FRAME_FILE_DATA && file->file)
			err = add_to_file(request, file, data, size);
	}
	return err   ?:
		       fail(ECONNRESET,
			    "the connection to %s has ended early, so its command is stopped",
			    request->device);
}

/* ssh or adb has printed its own reason. */
static int explain_failure(const char *device, int status)
{
	if (nr_interrupts)
		return -EINTR;
	if (WIFEXITED(status) && WEXITSTATUS(status) == STATUS_NOT_FOUND)
		return fail(
			ENOENT,
			"%s lacks profcollectctl: install it there, or copy it to /usr/local/bin or /data/local/tmp",
			device);
	if (WIFEXITED(status) && WEXITSTATUS(status) == STATUS_MISUSE)
		return fail(ENOTSUP, "the profcollectctl of %s is too old for --device", device);
	return fail(EHOSTUNREACH,
		    "cannot reach %s: check that it is on and connected, and that you may log in",
		    device);
}

int device_run(const struct device_request *request)
{
	const struct sigaction action = { .sa_handler = handle_signal, .sa_flags = SA_RESTART };
	struct sigaction old_actions[ARRAY_SIZE(signals)];
	int result = start_transport(request), status = 0;
	struct output file = {};

	if (result)
		return result;
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		sigaction(signals[i], &action, &old_actions[i]);
	alarm(HEARTBEAT_SECONDS);
	is_connected = await_greeting();
	if (is_connected)
		result = take_frames(request, &file);
	if (file.file)
		output_abort(&file);
	alarm(0);
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		sigaction(signals[i], &old_actions[i], NULL);
	close(connection);
	if (result < 0 || (nr_interrupts && !is_connected))
		kill(transport, SIGTERM);
	waitpid(transport, &status, 0);
	return is_connected ? result : explain_failure(request->device, status);
}
