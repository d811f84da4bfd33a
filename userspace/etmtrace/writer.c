// SPDX-License-Identifier: GPL-2.0
#include "etmtrace/writer.h"

#include <endian.h>
#include <unistd.h>

#include "etmtrace/record.h"

/* After a request to stop, a blocked write is interrupted once a second: see util/stop.h. */
#define MAX_INTERRUPTIONS 3

struct window_end_record {
	struct profcollect_record header;
	struct profcollect_window_end body;
};

void record_writer_init(struct record_writer *writer, int fd, const char *name)
{
	*writer = (struct record_writer){ .fd = fd, .name = name };
}

static int write_all(struct record_writer *writer, const void *data, size_t size)
{
	int interruptions = 0;

	while (size) {
		ssize_t written = write(writer->fd, data, size);

		if (written < 0 && errno != EINTR)
			return fail_errno("%s", writer->name);
		if (written < 0 && ++interruptions < MAX_INTERRUPTIONS)
			continue;
		if (written < 0)
			return fail(EINTR, "%s is not being read, so the trace is incomplete",
				    writer->name);
		interruptions = 0;
		data = (const char *)data + written;
		size -= written;
		writer->size += written;
	}
	return 0;
}

static int write_file_header(struct record_writer *writer)
{
	const struct profcollect_file_header header = {
		.magic = PROFCOLLECT_FILE_MAGIC,
		.version = htole32(PROFCOLLECT_FILE_VERSION),
		.size = htole32(sizeof(header)),
	};

	return write_all(writer, &header, sizeof(header));
}

int record_writer_add(struct record_writer *writer, const struct profcollect_record *record,
		      size_t size)
{
	int err = writer->size ? 0 : write_file_header(writer);

	writer->in_window = !record_ends_window(record);
	return err ?: write_all(writer, record, size);
}

int record_writer_end_window(struct record_writer *writer, const struct profcollect_record *next)
{
	struct window_end_record end = { .header = *next };

	end.header.type = htole16(PROFCOLLECT_RECORD_WINDOW_END);
	end.header.flags = 0;
	end.header.stored_size = end.header.size = htole32(sizeof(end.body));
	end.header.crc = htole32(record_crc(&end.header));
	return record_writer_add(writer, &end.header, sizeof(end));
}

u64 record_writer_space_needed(const struct profcollect_record *record, bool first)
{
	return (first ? sizeof(struct profcollect_file_header) : 0) + record_size(record) +
	       (record_ends_window(record) ? 0 : sizeof(struct window_end_record));
}
