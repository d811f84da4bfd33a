// SPDX-License-Identifier: GPL-2.0
#include "store/trace_writer.h"

#include <endian.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "etmtrace/reader.h"

struct closing {
	struct profcollect_record header;
	struct profcollect_window_end end;
};

static bool is_stdout(const struct trace_writer *writer)
{
	return !strcmp(writer->path, "-");
}

/* "trace.etmtrace" becomes "trace.000001.etmtrace". */
static char *numbered(const char *path, unsigned int number)
{
	const char *base = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
	const char *suffix = strrchr(base, '.');

	if (!suffix || suffix == base)
		suffix = strchr(base, '\0');
	return g_strdup_printf("%.*s.%06u%s", (int)(suffix - path), path, number, suffix);
}

/* A series never replaces a file, which could be from an earlier recording. */
static int open_file(struct trace_writer *writer)
{
	bool rotates = writer->limits.rotate_size;

	do {
		g_free(writer->name);
		writer->name = rotates ? numbered(writer->path, ++writer->number) :
					 g_strdup(writer->path);
		writer->fd = open(writer->name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	} while (writer->fd < 0 && errno == EEXIST && rotates);
	writer->is_new = writer->fd >= 0;
	if (!writer->is_new && errno == EEXIST)
		writer->fd = open(writer->name, O_WRONLY | O_CLOEXEC);
	writer->file_size = 0;
	return writer->fd < 0 ? fail_errno("cannot write to %s", writer->name) : 0;
}

int trace_writer_open(struct trace_writer *writer, const char *path,
		      const struct trace_limits *limits)
{
	*writer = (struct trace_writer){ .path = path, .limits = *limits, .fd = STDOUT_FILENO };
	if (!is_stdout(writer))
		return open_file(writer);
	writer->name = g_strdup("standard output");
	return isatty(STDOUT_FILENO) ? fail(EINVAL, "will not write a trace to a terminal") : 0;
}

static int put(struct trace_writer *writer, const void *data, size_t size)
{
	while (size) {
		ssize_t written = write(writer->fd, data, size);

		if (written < 0)
			return fail_errno("%s", writer->name);
		data = (const char *)data + written;
		size -= written;
		writer->size += written;
		writer->file_size += written;
	}
	return 0;
}

static int begin_file(struct trace_writer *writer)
{
	const struct profcollect_file_header header = {
		.magic = PROFCOLLECT_FILE_MAGIC,
		.version = htole32(PROFCOLLECT_FILE_VERSION),
		.size = htole32(sizeof(header)),
	};
	struct stat status;

	/* Trace defeats address randomisation, so a file that is reused becomes private too. */
	if (!writer->is_new && !is_stdout(writer) && !fstat(writer->fd, &status) &&
	    S_ISREG(status.st_mode) && (ftruncate(writer->fd, 0) || fchmod(writer->fd, 0600)))
		return fail_errno("%s", writer->name);
	return put(writer, &header, sizeof(header));
}

int trace_writer_sync(struct trace_writer *writer)
{
	/* Pipes and sockets have nothing to sync. */
	return fdatasync(writer->fd) && errno != EINVAL ? fail_errno("%s", writer->name) : 0;
}

static int close_file(struct trace_writer *writer)
{
	int err = trace_writer_sync(writer);

	if (!is_stdout(writer) && close(writer->fd) && !err)
		err = fail_errno("%s", writer->name);
	if (writer->is_new && !writer->file_size)
		unlink(writer->name);
	writer->fd = -1;
	return err;
}

static int rotate(struct trace_writer *writer)
{
	int err = close_file(writer);

	g_queue_push_tail(&writer->earlier, g_steal_pointer(&writer->name));
	err = err ?: open_file(writer);
	while (!err && writer->limits.keep && writer->earlier.length >= writer->limits.keep) {
		g_autofree char *oldest = g_queue_pop_head(&writer->earlier);

		/* Someone may have moved it to safety. */
		if (unlink(oldest) && errno != ENOENT)
			err = fail_errno("cannot remove %s", oldest);
	}
	if (!writer->limits.keep)
		g_queue_clear_full(&writer->earlier, g_free);
	return err;
}

/* In place of @record. With no time of its own, the window ends with its last data. */
static int end_window(struct trace_writer *writer, const struct profcollect_record *record)
{
	struct closing closing = { .header = *record };

	closing.header.type = htole16(PROFCOLLECT_RECORD_WINDOW_END);
	closing.header.flags = 0;
	closing.header.stored_size = closing.header.size = htole32(sizeof(closing.end));
	closing.header.crc = htole32(record_crc(&closing.header));
	writer->nr_windows++;
	return put(writer, &closing, sizeof(closing));
}

int trace_writer_add(struct trace_writer *writer, const struct profcollect_record *record,
		     size_t size)
{
	const struct trace_limits *limits = &writer->limits;
	bool ends = le16toh(record->type) == PROFCOLLECT_RECORD_WINDOW_END;
	bool rotates = !writer->in_window && limits->rotate_size &&
		       writer->file_size >= limits->rotate_size;
	u64 needed = size + (ends ? 0 : sizeof(struct closing));
	int err = 0;

	if (writer->full)
		return 0;
	if (rotates || !writer->file_size)
		needed += sizeof(struct profcollect_file_header);
	writer->full = limits->max_size && writer->size + needed > limits->max_size;
	if (writer->full)
		return writer->in_window ? end_window(writer, record) : 0;

	if (rotates)
		err = rotate(writer);
	if (!err && !writer->file_size)
		err = begin_file(writer);
	err = err ?: put(writer, record, size);
	writer->in_window = !ends;
	writer->nr_windows += ends && !err;
	return err;
}

int trace_writer_close(struct trace_writer *writer)
{
	int err = writer->fd < 0 ? 0 : close_file(writer);

	g_clear_pointer(&writer->name, g_free);
	g_queue_clear_full(&writer->earlier, g_free);
	return err;
}
