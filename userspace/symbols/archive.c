// SPDX-License-Identifier: GPL-2.0
#include "symbols/archive.h"

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zip.h>

#define SEPARATOR "!/"
#define MAGIC "PK\3\4"
/* A member is extracted into memory, so refuse one that has shrunk more than code ever does. */
#define RATIO_MAX 100

G_DEFINE_AUTOPTR_CLEANUP_FUNC(zip_t, zip_discard)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(zip_file_t, zip_fclose)

const char *archive_member(const char *path)
{
	const char *separator = g_strrstr(path, SEPARATOR);

	return separator ? separator + strlen(SEPARATOR) : NULL;
}

char *archive_path(const char *path)
{
	const char *member = archive_member(path);

	return member ? g_strndup(path, member - strlen(SEPARATOR) - path) : g_strdup(path);
}

char *archive_join(const char *archive, const char *path)
{
	const char *member = archive_member(path);

	return member ? g_strconcat(archive, SEPARATOR, member, NULL) : g_strdup(archive);
}

bool is_archive(int fd)
{
	char start[sizeof(MAGIC) - 1];

	return pread(fd, start, sizeof(start), 0) == sizeof(start) &&
	       !memcmp(start, MAGIC, sizeof(start));
}

static int copy_member(zip_t *zip, const char *member, u64 limit, int to)
{
	g_autoptr(zip_file_t) file = zip_fopen(zip, member, ZIP_FL_ENC_RAW);
	u8 block[1 << 16];
	zip_int64_t size;

	if (!file)
		return zip_error_code_zip(zip_get_error(zip)) == ZIP_ER_NOENT ? -ENOENT : -EBADMSG;
	while ((size = zip_fread(file, block, sizeof(block))) > 0) {
		if ((u64)size > limit)
			return -EFBIG;
		limit -= size;
		if (write(to, block, size) != size)
			return -ENOMEM;
	}
	return size ? -EBADMSG : 0;
}

int archive_extract(int fd, const char *member)
{
	struct stat status;
	g_autoptr(zip_t) zip = fstat(fd, &status) ? NULL : zip_fdopen(fd, 0, NULL);
	int copy, err;

	/* libzip takes over the descriptor only if it succeeds. */
	if (!zip) {
		close(fd);
		return -EBADMSG;
	}
	copy = memfd_create("member", MFD_CLOEXEC);
	if (copy < 0)
		return -errno;
	err = copy_member(zip, member, mul_saturating(status.st_size, RATIO_MAX), copy);
	if (!err && futimens(copy, (struct timespec[]){ status.st_atim, status.st_mtim }))
		err = -errno;
	if (err)
		close(copy);
	return err ?: copy;
}
