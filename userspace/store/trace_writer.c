// SPDX-License-Identifier: GPL-2.0
#include "store/trace_writer.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_stdout(const struct trace_writer *writer)
{
	return !strcmp(writer->path, "-");
}

/* "trace.etmtrace" becomes "trace.000001.etmtrace". */
static char *numbered_path(const char *path, unsigned int number)
{
	const char *base = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
	const char *suffix = strrchr(base, '.');

	if (!suffix || suffix == base)
		suffix = strchr(base, '\0');
	return g_strdup_printf("%.*s.%06u%s", (int)(suffix - path), path, number, suffix);
}

/* A series skips the names that exist, since those files could be from an earlier recording. */
static int open_file(struct trace_writer *writer)
{
	bool rotates = writer->limits.rotate_size;
	int fd;

	do {
		g_free(writer->name);
		writer->name = rotates ? numbered_path(writer->path, ++writer->number) :
					 g_strdup(writer->path);
		fd = open(writer->name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	} while (fd < 0 && errno == EEXIST && rotates);
	writer->is_new = fd >= 0;
	if (!writer->is_new && errno == EEXIST)
		fd = open(writer->name, O_WRONLY | O_CLOEXEC);
	record_writer_init(&writer->file, fd, writer->name);
	return fd < 0 ? fail_errno("cannot write to %s", writer->name) : 0;
}

int trace_writer_open(struct trace_writer *writer, const char *path,
		      const struct trace_limits *limits)
{
	*writer = (struct trace_writer){ .path = path, .limits = *limits };
	if (!is_stdout(writer))
		return open_file(writer);
	writer->name = g_strdup("standard output");
	record_writer_init(&writer->file, STDOUT_FILENO, writer->name);
	return isatty(STDOUT_FILENO) ? fail(EINVAL, "will not write a trace to a terminal") : 0;
}

/* Empties an existing regular file, and makes it private: trace defeats address randomisation. */
static int reset_existing_file(struct trace_writer *writer)
{
	int fd = writer->file.fd;
	struct stat status;

	if (writer->is_new || is_stdout(writer) || fstat(fd, &status) || !S_ISREG(status.st_mode))
		return 0;
	return ftruncate(fd, 0) || fchmod(fd, 0600) ? fail_errno("%s", writer->name) : 0;
}

int trace_writer_sync(struct trace_writer *writer)
{
	/* Pipes and sockets have nothing to sync. */
	return fdatasync(writer->file.fd) && errno != EINVAL ? fail_errno("%s", writer->name) : 0;
}

static int close_file(struct trace_writer *writer)
{
	int err = trace_writer_sync(writer);

	if (!is_stdout(writer) && close(writer->file.fd) && !err)
		err = fail_errno("%s", writer->name);
	if (writer->is_new && !writer->file.size)
		unlink(writer->name);
	writer->file.fd = -1;
	text_fetcher_clear(&writer->texts);
	writer->texts_size = 0;
	return err;
}

static int rotate(struct trace_writer *writer)
{
	int err = close_file(writer);

	g_queue_push_tail(&writer->earlier, g_steal_pointer(&writer->name));
	err = err ?: open_file(writer);
	while (!err && writer->limits.keep && writer->earlier.length >= writer->limits.keep) {
		g_autofree char *oldest = g_queue_pop_head(&writer->earlier);

		/* The user may have moved the file elsewhere to keep it. */
		if (unlink(oldest) && errno != ENOENT)
			err = fail_errno("cannot remove %s", oldest);
	}
	if (!writer->limits.keep)
		g_queue_clear_full(&writer->earlier, g_free);
	return err;
}

/* Writes @record or, if @size is 0, ends the window in its place. */
static int write_record(struct trace_writer *writer, const struct profcollect_record *record,
			size_t size)
{
	struct record_writer *file = &writer->file;
	u64 size_before = file->size;
	int err = size ? record_writer_add(file, record, size) :
			 record_writer_end_window(file, record);

	writer->size += file->size - size_before;
	writer->nr_windows += !err && !file->in_window;
	return err;
}

int trace_writer_end_window(struct trace_writer *writer, const struct profcollect_record *next)
{
	return writer->file.in_window ? write_record(writer, next, 0) : 0;
}

/* Returns 1 if the part does not fit. */
static int write_text_part(void *context, const struct profcollect_record *record, size_t size)
{
	struct trace_writer *writer = context;
	u64 max_size = writer->limits.max_size;

	if (max_size && writer->size + record_writer_space_needed(record, false) > max_size)
		return 1;
	writer->texts_size += size;
	return write_record(writer, record, size);
}

static int write_text(void *context, u32 number)
{
	struct trace_writer *writer = context;

	return text_fetcher_fetch(&writer->texts, number, write_text_part, writer);
}

int trace_writer_add(struct trace_writer *writer, const struct profcollect_record *record,
		     size_t size)
{
	const struct trace_limits *limits = &writer->limits;
	const struct record_writer *file = &writer->file;
	bool rotates = !file->in_window && limits->rotate_size &&
		       file->size - writer->texts_size >= limits->rotate_size;
	u64 needed = record_writer_space_needed(record, rotates || !file->size);
	int err = writer->full ? 0 : text_fetcher_scan(&writer->texts, record, write_text, writer);

	if (writer->full || err < 0)
		return err;
	writer->full = err || (limits->max_size && writer->size + needed > limits->max_size);
	if (writer->full)
		return trace_writer_end_window(writer, record);

	if (rotates)
		err = rotate(writer);
	if (!err && !file->size)
		err = reset_existing_file(writer);
	return err ?: write_record(writer, record, size);
}

int trace_writer_close(struct trace_writer *writer)
{
	int err = writer->file.fd < 0 ? 0 : close_file(writer);

	g_clear_pointer(&writer->name, g_free);
	g_queue_clear_full(&writer->earlier, g_free);
	return err;
}
