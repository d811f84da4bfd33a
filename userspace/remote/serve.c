// SPDX-License-Identifier: GPL-2.0
#include "remote/serve.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "remote/protocol.h"
#include "util/stop.h"

/* A write of one frame then never blocks, if poll() has said that there is room. */
#define DATA_MAX (PIPE_BUF - sizeof(struct frame_header))
#define TICK_MS 100
/* How long the command has to end, after SIGTERM. */
#define GRACE_TICKS 50

struct server {
	pid_t child; /* leads a process group, which has whatever the command launches too */
	int pipes[2]; /* its standard output and standard error, or -1 once they have ended */
	GString *last_line; /* of standard output */
	s64 deadline; /* for the host's next byte, in monotonic microseconds */
	bool owes_heartbeat;
	bool is_cut_off;
};

static void read_from_host(struct server *server)
{
	char bytes[64];
	ssize_t size = read(STDIN_FILENO, bytes, sizeof(bytes));

	server->is_cut_off |= size <= 0;
	server->owes_heartbeat = true;
	server->deadline = g_get_monotonic_time() + (s64)SILENCE_SECONDS * G_USEC_PER_SEC;
	if (size > 0 && server->child && memchr(bytes, HOST_INTERRUPT, size))
		kill(-server->child, SIGINT);
}

/* Waits a short while for the events of @fds, whose first element it uses for the host. */
static void wait_briefly(struct server *server, struct pollfd *fds, nfds_t count)
{
	fds[0] = (struct pollfd){ STDIN_FILENO, POLLIN, 0 };
	if (poll(fds, count, TICK_MS) > 0 && fds[0].revents)
		read_from_host(server);
	server->is_cut_off |= stop_requested() || g_get_monotonic_time() > server->deadline;
}

static void send_bytes(struct server *server, const void *data, size_t size)
{
	struct pollfd fds[] = { {}, { STDOUT_FILENO, POLLOUT, 0 } };

	while (!server->is_cut_off && !fds[1].revents)
		wait_briefly(server, fds, ARRAY_SIZE(fds));
	server->is_cut_off = server->is_cut_off ||
			     write(STDOUT_FILENO, data, size) != (ssize_t)size;
}

static void send_frame(struct server *server, enum frame_kind kind, const void *data, size_t size)
{
	struct {
		struct frame_header header;
		char data[DATA_MAX];
	} frame;

	frame.header = (struct frame_header){ GUINT16_TO_LE(kind), GUINT16_TO_LE(size) };
	memcpy(frame.data, data, size);
	send_bytes(server, &frame, sizeof(frame.header) + size);
}

static void keep_last_line(GString *line, const char *data, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		if (line->len && (line->str[line->len - 1] == '\n' || line->len > PATH_MAX))
			g_string_truncate(line, 0);
		g_string_append_c(line, data[i]);
	}
}

/* Returns whether the command had written anything. */
static bool relay_output(struct server *server)
{
	struct pollfd fds[] = { {},
				{ server->pipes[0], POLLIN, 0 },
				{ server->pipes[1], POLLIN, 0 } };
	char data[DATA_MAX];

	wait_briefly(server, fds, ARRAY_SIZE(fds));
	if (server->owes_heartbeat)
		send_frame(server, FRAME_HEARTBEAT, "", 0);
	server->owes_heartbeat = false;
	for (int i = 0; i < 2; i++) {
		ssize_t size = fds[1 + i].revents ? read(server->pipes[i], data, sizeof(data)) : -1;

		if (!size) {
			close(server->pipes[i]);
			server->pipes[i] = -1;
		} else if (size > 0) {
			send_frame(server, FRAME_STDOUT + i, data, size);
			keep_last_line(server->last_line, data, i ? 0 : size);
		}
	}
	return fds[1].revents || fds[2].revents;
}

/* The zombie keeps the ID of its process group from being used again. */
static bool has_ended(const struct server *server)
{
	siginfo_t info = {};

	return waitid(P_PID, server->child, &info, WEXITED | WNOHANG | WNOWAIT) || info.si_pid;
}

/* Returns the command's exit status. Nothing that it has launched is left running. */
static int follow_command(struct server *server)
{
	int status = 0;

	while (!server->is_cut_off && !has_ended(server))
		relay_output(server);
	kill(-server->child, SIGTERM);
	for (int ticks = 0; ticks < GRACE_TICKS && !has_ended(server); ticks++)
		g_usleep(TICK_MS * 1000);
	kill(-server->child, SIGKILL);
	waitpid(server->child, &status, 0);
	server->child = 0;
	while (!server->is_cut_off && relay_output(server))
		;
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static void set_up_child(void *unused)
{
	setsid();
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	signal(SIGINT, SIG_DFL);
	signal(SIGPIPE, SIG_DFL);
}

/* @output may be NULL. */
static int start_command(struct server *server, char **command, const char *output)
{
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
	g_autoptr(GError) error = NULL;
	g_auto(GStrv) argv = NULL;

	g_strv_builder_add_many(builder, self ?: "profcollectctl", command[0], output ? "-o" : NULL,
				output, NULL);
	g_strv_builder_addv(builder, (const char **)command + 1);
	argv = g_strv_builder_end(builder);
	if (g_spawn_async_with_pipes(
		    NULL, argv, NULL, G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_SEARCH_PATH, set_up_child,
		    NULL, &server->child, NULL, &server->pipes[0], &server->pipes[1], &error))
		return 0;
	return fail(ENOEXEC, "%s", error->message);
}

static int send_file(struct server *server, const char *path)
{
	g_autofree char *name = g_path_get_basename(path);
	int fd = open(path, O_RDONLY | O_CLOEXEC), err;
	char data[DATA_MAX];
	ssize_t size = -1;

	if (fd >= 0)
		send_frame(server, FRAME_FILE_NAME, name, strlen(name));
	while (fd >= 0 && size && !server->is_cut_off && (size = read(fd, data, sizeof(data))) >= 0)
		send_frame(server, FRAME_FILE_DATA, data, size);
	err = size < 0 && !server->is_cut_off ? fail_errno("%s", path) : 0;
	if (fd >= 0)
		close(fd);
	return err;
}

static int send_and_remove(struct server *server, const char *path)
{
	g_autoptr(GDir) dir = g_dir_open(path, 0, NULL);
	const char *name;
	int err = 0;

	while (dir && (name = g_dir_read_name(dir))) {
		g_autofree char *file = g_build_filename(path, name, NULL);

		if (*name != '.')
			err = send_file(server, file) ?: err;
		unlink(file);
	}
	rmdir(path);
	return err;
}

/* /tmp is often in memory, and Android has none. adbd sets $TMPDIR for Android on any system. */
static char *make_temporary_dir(void)
{
	const char *parents[] = { g_getenv("TMPDIR"), "/data/local/tmp", "/var/tmp" };

	for (size_t i = 0; i < ARRAY_SIZE(parents); i++) {
		g_autofree char *dir = g_strconcat(parents[i], "/profcollect-XXXXXX", NULL);

		if (dir && g_mkdtemp(dir))
			return g_steal_pointer(&dir);
	}
	pr_errno("cannot make a directory in the device's /data/local/tmp or /var/tmp");
	return NULL;
}

static int run_and_send(struct server *server, const char *files, char **command)
{
	bool has_output = g_str_has_prefix(files, FILES_OUTPUT);
	g_autofree char *dir = has_output ? make_temporary_dir() : NULL;
	g_autofree char *output = dir ? g_build_filename(dir, files + strlen(FILES_OUTPUT), NULL) :
					NULL;
	int status = EXIT_FAILURE, err = 0;

	if ((dir || !has_output) && !start_command(server, command, output))
		status = follow_command(server);
	if (dir)
		err = send_and_remove(server, dir);
	else if (g_str_equal(files, FILES_LAST_LINE) && !status)
		err = send_file(server, g_strchomp(server->last_line->str));
	return status ?: !!err;
}

int serve(const char *files, char **command)
{
	g_autoptr(GString) last_line = g_string_new(NULL);
	struct server server = {
		.last_line = last_line,
		.deadline = g_get_monotonic_time() + (s64)SILENCE_SECONDS * G_USEC_PER_SEC,
	};
	u8 status;

	signal(SIGPIPE, SIG_IGN);
	if (stop_catch_signals() < 0)
		return -EIO;
	send_bytes(&server, GREETING, strlen(GREETING));
	status = run_and_send(&server, files, command);
	send_frame(&server, FRAME_EXIT, &status, sizeof(status));
	return server.is_cut_off ? -EPIPE : 0;
}
