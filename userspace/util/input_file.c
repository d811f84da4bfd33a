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

static int copy_standard_input(void)
{
	g_autoptr(GError) error = NULL;
	g_autofree char *path = NULL;
	char block[1 << 16];
	ssize_t size;
	int fd, err;

	if (isatty(STDIN_FILENO))
		return fail(EINVAL, "-: standard input is a terminal");
	fd = g_file_open_tmp(NULL, &path, &error);
	if (fd < 0)
		return fail(EIO, "cannot copy standard input: %s", error->message);
	unlink(path);
	do {
		size = read(STDIN_FILENO, block, sizeof(block));
		errno = size < 0 ? errno : ENOSPC; /* the cause of a short write */
	} while (size > 0 && write(fd, block, size) == size);
	if (!size)
		return fd;
	err = fail_errno("cannot copy standard input to %s", g_get_tmp_dir());
	close(fd);
	return err;
}

char *input_file_real_path(const char *path)
{
	static int copy;

	if (strcmp(path, "-") != 0)
		return g_strdup(path);
	copy = copy ?: copy_standard_input();
	return copy < 0 ? NULL : g_strdup_printf("/proc/self/fd/%d", copy);
}

int input_file_open(const char *path, struct input_file **file)
{
	g_autofree char *real_path = input_file_real_path(path);
	struct stat st;
	int fd, err;

	if (!real_path)
		return -EIO;
	/* Without O_NONBLOCK, opening a FIFO would wait for a writer. */
	fd = open(real_path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (fd < 0)
		return fail_errno("%s", path);
	if (fstat(fd, &st)) {
		err = fail_errno("%s", path);
		goto close_fd;
	}
	if (!S_ISREG(st.st_mode)) {
		err = fail(EINVAL, "%s: not a regular file; to read a pipe, give - as the input",
			   path);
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
