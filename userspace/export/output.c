// SPDX-License-Identifier: GPL-2.0
#include "export/output.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* Renaming over /dev/null or a pipe would destroy it. */
static bool is_special(const char *path)
{
	struct stat status;

	return !stat(path, &status) && !S_ISREG(status.st_mode);
}

static void output_clear(struct output *output)
{
	g_free(output->temporary);
	g_free(output->target);
	g_free(output->path);
	*output = (struct output){};
}

/* Returns NULL, with errno set, on failure. */
static FILE *open_temporary(struct output *output)
{
	struct stat old;
	FILE *file;
	int fd;

	output->target = realpath(output->path, NULL) ?: g_strdup(output->path);
	output->temporary = g_strconcat(output->target, ".XXXXXX", NULL);
	fd = g_mkstemp_full(output->temporary, O_WRONLY | O_CLOEXEC, 0666);
	if (fd < 0)
		return NULL;
	/* A private file stays private. A file system without modes refuses this, harmlessly. */
	if (!stat(output->target, &old))
		fchmod(fd, old.st_mode & ACCESSPERMS);
	file = fdopen(fd, "w");
	if (!file) {
		close(fd);
		unlink(output->temporary);
		errno = ENOMEM;
	}
	return file;
}

int output_open(struct output *output, const char *path)
{
	int err;

	*output = (struct output){ .path = g_strdup(path), .is_stdout = !strcmp(path, "-") };
	if (output->is_stdout)
		output->file = stdout;
	else
		output->file = is_special(path) ? fopen(path, "we") : open_temporary(output);
	if (output->file)
		return 0;
	err = fail_errno("cannot write %s", path);
	output_clear(output);
	return err;
}

void output_abort(struct output *output)
{
	if (output->file && !output->is_stdout)
		fclose(output->file);
	if (output->temporary)
		unlink(output->temporary);
	output_clear(output);
}

/* The new file is already in place, and not every file system can sync a directory. */
static void try_to_sync_directory(const char *path)
{
	g_autofree char *dir = g_path_get_dirname(path);
	int fd = open(dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd < 0)
		return;
	fsync(fd);
	close(fd);
}

/* Returns false, with errno set, on failure. */
static bool close_and_rename(struct output *output)
{
	if (fflush(output->file) || ferror(output->file))
		return false;
	if (output->temporary && fsync(fileno(output->file)))
		return false;
	if (fclose(g_steal_pointer(&output->file)))
		return false;
	return !output->temporary || !rename(output->temporary, output->target);
}

int output_commit(struct output *output)
{
	/* main() checks standard output, once. */
	if (!output->is_stdout && !close_and_rename(output)) {
		int err = fail_errno("%s", output->path);

		output_abort(output);
		return err;
	}
	if (output->temporary)
		try_to_sync_directory(output->target);
	output_clear(output);
	return 0;
}

int output_finish(struct output *output, int err)
{
	if (!err)
		return output_commit(output);
	output_abort(output);
	return err;
}

int output_write(const char *path, const void *data, size_t size)
{
	struct output output;
	int err = output_open(&output, path);

	if (err)
		return err;
	fwrite(data, 1, size, output.file);
	return output_commit(&output);
}

int output_check(const char *path)
{
	g_autofree char *target = realpath(path, NULL);
	g_autofree char *dir = g_path_get_dirname(target ?: path);

	if (!strcmp(path, "-") || !access(is_special(path) ? path : dir, W_OK))
		return 0;
	return fail_errno("cannot write %s", path);
}

char *output_stem(const char *path)
{
	/* This leaves room within NAME_MAX for a build ID, a suffix and ".XXXXXX". */
	const size_t longest = 128;
	g_autofree char *base = path[0] == '[' ? g_strdup(path) : g_path_get_basename(path);
	char *name = g_strndup(base + strspn(base, "[.-"), longest);

	if (g_str_has_suffix(name, "]"))
		name[strlen(name) - 1] = '\0';
	if (!name[0]) {
		g_free(name);
		return g_strdup("binary");
	}
	return g_strcanon(name, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "+-._", '_');
}
