// SPDX-License-Identifier: GPL-2.0
#include "symbols/llvm_symbolizer.h"

#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/json.h"

/* So many questions fit in a socket's buffer, so we never block while the program does. */
#define BATCH_SIZE 512
#define CHILD_FD 3

struct llvm_symbolizer {
	GPid pid;
	FILE *socket; /* unlike a pipe, it can be written to without the risk of SIGPIPE */
	bool failed;
	GStringChunk *strings;
};

static char *find_program(void)
{
	return g_find_program_in_path(g_getenv("LLVM_SYMBOLIZER_PATH") ?: "llvm-symbolizer-19") ?:
		       g_find_program_in_path("llvm-symbolizer");
}

struct llvm_symbolizer *llvm_symbolizer_start(int fd, const char *dir, const char *package)
{
	g_autofree char *program = find_program();
	g_autofree char *dwp = package ? g_strconcat("--dwp=", package, NULL) : NULL;
	const char *argv[] = { program,
			       "--output-style=JSON",
			       "--no-demangle",
			       "--obj=/proc/self/fd/" G_STRINGIFY(CHILD_FD),
			       dwp,
			       NULL };
	/* The first would add options, and the second would let the program use the network. */
	g_auto(GStrv) environment = g_environ_unsetenv(
		g_environ_unsetenv(g_get_environ(), "LLVM_SYMBOLIZER_OPTS"), "DEBUGINFOD_URLS");
	struct llvm_symbolizer symbolizer = {};
	int sockets[2];
	bool started;

	if (!program || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets))
		return NULL;
	started = g_spawn_async_with_pipes_and_fds(
		dir, argv, (const char *const *)environment,
		G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, sockets[1],
		sockets[1], -1, &fd, &(int){ CHILD_FD }, 1, &symbolizer.pid, NULL, NULL, NULL,
		NULL);
	close(sockets[1]);
	if (!started) {
		close(sockets[0]);
		return NULL;
	}
	symbolizer.socket = fdopen(sockets[0], "r");
	symbolizer.strings = g_string_chunk_new(1 << 16);
	return g_memdup2(&symbolizer, sizeof(symbolizer));
}

void llvm_symbolizer_stop(struct llvm_symbolizer *symbolizer)
{
	fclose(symbolizer->socket);
	waitpid(symbolizer->pid, NULL, 0);
	g_string_chunk_free(symbolizer->strings);
	g_free(symbolizer);
}

static const char *text_of(struct llvm_symbolizer *symbolizer, const json_t *frame, const char *key)
{
	const char *text = json_string_value(json_object_get(frame, key));

	return text && *text ? g_string_chunk_insert_const(symbolizer->strings, text) : NULL;
}

static u32 number_of(const json_t *frame, const char *key)
{
	return json_integer_value(json_object_get(frame, key));
}

/* Each answer is one line of JSON. */
static bool read_answer(struct llvm_symbolizer *symbolizer, GArray *frames)
{
	g_autoptr(json_t) answer = NULL;
	g_autofree char *line = NULL;
	const json_t *list;
	size_t room = 0;

	if (getline(&line, &room, symbolizer->socket) < 0)
		return false;
	answer = json_loads(line, 0, NULL);
	list = json_object_get(answer, "Symbol");
	g_array_set_size(frames, 0);
	for (size_t i = json_array_size(list); i--;) {
		const json_t *entry = json_array_get(list, i);
		struct llvm_frame frame = {
			.name = text_of(symbolizer, entry, "FunctionName"),
			.first_line = number_of(entry, "StartLine"),
			.is_contiguous = text_of(symbolizer, entry, "StartAddress"),
			.file = text_of(symbolizer, entry, "FileName"),
			.line = number_of(entry, "Line"),
			.discriminator = number_of(entry, "Discriminator"),
		};

		g_array_append_val(frames, frame);
	}
	if (frames->len && !g_array_index(frames, struct llvm_frame, 0).name)
		g_array_set_size(frames, 0);
	return list;
}

static bool ask_batch(struct llvm_symbolizer *symbolizer, u64 start, u64 count, u64 step,
		      llvm_frames_fn fn, void *context)
{
	g_autoptr(GArray) frames = g_array_new(false, false, sizeof(struct llvm_frame));
	g_autoptr(GString) questions = g_string_new(NULL);

	for (u64 i = 0; i < count; i++)
		g_string_append_printf(questions, "0x%" PRIx64 "\n", start + i * step);
	if (send(fileno(symbolizer->socket), questions->str, questions->len, MSG_NOSIGNAL) !=
	    (ssize_t)questions->len)
		return false;
	for (u64 i = 0; i < count; i++) {
		if (!read_answer(symbolizer, frames))
			return false;
		fn(context, start + i * step, frames);
	}
	return true;
}

void llvm_symbolizer_ask(struct llvm_symbolizer *symbolizer, u64 start, u64 end, u64 step,
			 llvm_frames_fn fn, void *context)
{
	for (u64 left = (end - start + step - 1) / step, count; left && !symbolizer->failed;
	     left -= count, start += count * step) {
		count = MIN(left, BATCH_SIZE);
		symbolizer->failed = !ask_batch(symbolizer, start, count, step, fn, context);
		if (symbolizer->failed)
			pr_warn("llvm-symbolizer has failed, so some functions are omitted");
	}
}
