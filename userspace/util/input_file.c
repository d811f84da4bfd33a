// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/input_file.h"

struct input_file *input_file_new(const char *name, int fd, u64 size)
{
	struct input_file *file = g_atomic_rc_box_new(struct input_file);

	*file = (struct input_file){ .path = g_strdup(name), .fd = fd, .size = size };
	return file;
}

int input_file_open(const char *path, struct input_file **file)
{
	struct stat st;
	int fd, err;

	/* Without O_NONBLOCK, opening a FIFO would wait for a writer. */
	fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (fd < 0)
		return fail_errno("%s", path);
	if (fstat(fd, &st)) {
		err = fail_errno("%s", path);
		goto close_fd;
	}
	if (!S_ISREG(st.st_mode)) {
		err = fail(EINVAL, "%s: not a regular file", path);
		goto close_fd;
	}

	*file = input_file_new(path, fd, st.st_size);
	return 0;

close_fd:
	close(fd);
	return err;
}

struct input_file *input_file_get(struct input_file *file)
{
	return g_atomic_rc_box_acquire(file);
}

static void release(void *data)
{
	struct input_file *file = data;

	close(file->fd);
	g_free(file->path);
}

void input_file_put(struct input_file *file)
{
	if (file)
		g_atomic_rc_box_release_full(file, release);
}

int input_file_read(const struct input_file *file, u64 offset, void *buffer, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t got = pread(file->fd, (u8 *)buffer + done, size - done, offset + done);

		if (got < 0)
			return fail_errno("%s", file->path);
		if (!got)
			return fail(EIO, "%s: ends unexpectedly, at byte %" PRIu64, file->path,
				    offset + done);
		done += got;
	}
	return 0;
}
