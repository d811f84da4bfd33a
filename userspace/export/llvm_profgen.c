// SPDX-License-Identifier: GPL-2.0
#include "export/llvm_profgen.h"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "export/llvm_call_probes.h"
#include "export/llvm_coverage.h"
#include "export/llvm_samples.h"
#include "export/text.h"
#include "symbols/elf_file.h"

/* Earlier versions lack some of the options below. */
#define OLDEST_VERSION 15
#define DEBIAN_VERSION 19

/* llvm-profgen gets its files as descriptors, from number 3 on, because some have no path. */
enum { FILE_BINARY, FILE_DEBUG, FILE_COUNTS, FILE_PROFILE, FILE_LOG, NR_FILES };
static const int child_fds[NR_FILES] = { 3, 4, 5, 6, 7 };
#define PATH_OF(fd) "/proc/self/fd/" #fd

struct profgen {
	const struct binary *binary;
	char *program;
	int fds[NR_FILES];
};

static unsigned int number_after(const char *text, size_t size, const char *label)
{
	const char *at = text ? memmem(text, size, label, strlen(label)) : NULL;
	g_autofree char *rest = at ? g_strndup(at, text + size - at) : NULL;

	return rest ? strtoul(rest + strlen(label), NULL, 10) : 0;
}

/* The encoding of probes changes, so llvm-profgen must be as new as the compiler. */
static unsigned int version_needed(const struct elf_file *file)
{
	GElf_Shdr header;
	const Elf_Data *data = elf_getdata(elf_file_section(file, ".comment", &header), NULL);
	unsigned int clang = data ? number_after(data->d_buf, data->d_size, "clang version ") : 0;

	return MAX(clang, OLDEST_VERSION);
}

static unsigned int version_of(const char *program)
{
	g_autofree char *text = NULL;

	g_spawn_sync(NULL, (char *[]){ (char *)program, "--version", NULL }, NULL,
		     G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, &text, NULL, NULL, NULL);
	return text ? number_after(text, strlen(text), "LLVM version ") : 0;
}

static char *find_version(unsigned int version)
{
	g_autofree char *name = g_strdup_printf("llvm-profgen-%u", version);

	return g_find_program_in_path(name);
}

static int find_program(struct profgen *run, unsigned int needed)
{
	const char *chosen = g_getenv("LLVM_PROFGEN_PATH");
	unsigned int version;

	run->program = chosen					 ? g_find_program_in_path(chosen) :
		       find_version(needed)			 ?:
		       find_version(MAX(needed, DEBIAN_VERSION)) ?:
				g_find_program_in_path("llvm-profgen");
	if (!run->program)
		return fail(
			ENOENT,
			"%s: its profile needs llvm-profgen, and %s was not found; install LLVM %u or later, or name the program in $LLVM_PROFGEN_PATH",
			run->binary->path, chosen ?: "that", needed);
	version = version_of(run->program);
	if (version < needed)
		return fail(
			ENOTSUP,
			"%s: its profile needs llvm-profgen %u or later, and %s is version %u; name another in $LLVM_PROFGEN_PATH",
			run->binary->path, needed, run->program, version);
	return 0;
}

static int open_files(struct profgen *run, const struct elf_file *code,
		      const struct elf_file *debug)
{
	GElf_Shdr header;

	run->fds[FILE_BINARY] = code->fd;
	/* Some versions of llvm-profgen read the probes from this file. */
	run->fds[FILE_DEBUG] = elf_file_section(code, ".debug_info", &header) ? code->fd :
										debug->fd;
	for (int i = FILE_COUNTS; i < NR_FILES; i++) {
		run->fds[i] = memfd_create("llvm-profgen", MFD_CLOEXEC);
		if (run->fds[i] < 0)
			return fail_errno("cannot create a file for llvm-profgen");
	}
	return 0;
}

static int write_counts(const struct profgen *run, const struct binary_profile *entry,
			const struct stacks *contexts, const struct export_options *options)
{
	int fd = dup(run->fds[FILE_COUNTS]);
	FILE *out = fd < 0 ? NULL : fdopen(fd, "w");
	int err;

	if (!out)
		return fail_errno("cannot write the input of llvm-profgen");
	err = contexts ? llvm_samples_write(entry, contexts, options->images, out) :
			 unsymbolized_write(entry, options, out);
	if ((ferror(out) | fclose(out)) && !err)
		return fail_errno("cannot write the input of llvm-profgen");
	return err;
}

static GBytes *contents_of(int fd)
{
	g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(fd, false, NULL);

	return file ? g_mapped_file_get_bytes(file) : g_bytes_new(NULL, 0);
}

/* llvm-profgen prints many warnings that are meant for sampled input. Only its error is shown. */
static int report_failure(const struct profgen *run)
{
	g_autoptr(GBytes) log = contents_of(run->fds[FILE_LOG]);
	g_autofree char *text = g_strndup(g_bytes_get_data(log, NULL) ?: "", g_bytes_get_size(log));
	const char *error = strstr(text, "error: ") ?: "it gave no reason";

	return fail(EIO, "%s: %s has failed: %.*s", run->binary->path, run->program,
		    (int)strcspn(error, "\n"), error);
}

static int run_program(const struct profgen *run, bool has_contexts)
{
	const char *argv[] = {
		run->program,
		"--binary=" PATH_OF(3),
		"--debug-binary=" PATH_OF(4),
		has_contexts ? "--perfscript=" PATH_OF(5) : "--unsymbolized-profile=" PATH_OF(5),
		"--output=" PATH_OF(6),
		"--format=extbinary",
		"--use-offset=0",
		/*
		 * llvm-profgen moves the counts of a hot callee into its callers. The compiler cannot
		 * inline a callee that is in another file, which would be left without a profile.
		 */
		"--generate-merged-base-profiles",
		/*
		 * With contexts, llvm-profgen decides what is inlined. This is the compiler's own
		 * limit on the size of a hot callee, which llvm-profgen would halve.
		 */
		"--sample-profile-hot-inline-threshold=3000",
		/* Lets a function grow to 24 times its size, not 12. Small C++ functions need that. */
		"--sample-profile-inline-growth-limit=24",
		NULL,
	};
	/* This variable would let the program use the network. */
	g_auto(GStrv) environment = g_environ_unsetenv(g_get_environ(), "DEBUGINFOD_URLS");
	g_autoptr(GError) error = NULL;
	int status;
	GPid pid;

	if (!g_spawn_async_with_pipes_and_fds(NULL, argv, (const char *const *)environment,
					      G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL, -1,
					      run->fds[FILE_LOG], run->fds[FILE_LOG], run->fds,
					      child_fds, FILE_LOG, &pid, NULL, NULL, NULL, &error))
		return fail(ENOEXEC, "%s", error->message);
	return waitpid(pid, &status, 0) < 0 || status ? report_failure(run) : 0;
}

static int copy_profile(const struct profgen *run, const struct binary_profile *entry,
			const struct functions *functions, const struct elf_file *debug, FILE *out)
{
	g_autoptr(GBytes) profile = contents_of(run->fds[FILE_PROFILE]);
	int err = llvm_check_coverage(profile, entry, functions, debug);

	if (!err)
		fwrite(g_bytes_get_data(profile, NULL), 1, g_bytes_get_size(profile), out);
	return err;
}

static int check_files(const struct binary *binary, const struct elf_file *code,
		       const struct elf_file *debug)
{
	GElf_Shdr header;

	if (!debug)
		return fail(
			ENODATA,
			"%s has no debug information: pass the directory of the unstripped binary with --symdir, or build with -g",
			binary->path);
	if (!code || !elf_file_section(code, ".symtab", &header))
		return fail(
			ENODATA,
			"%s: llvm-profgen needs one file that has both the code and the symbols; pass the directory of the unstripped binary with --symdir",
			binary->path);
	if (code->header.e_type == ET_REL)
		return fail(
			ENOTSUP,
			"%s: llvm-profgen cannot read a kernel module; build it without flow-sensitive discriminators and pseudo probes",
			binary->path);
	return 0;
}

/* Prefers a file that has the symbols too. */
static struct elf_file *open_code(struct images *images, const struct binary *binary)
{
	struct elf_file *file = images_open(images, binary, ".symtab");
	GElf_Shdr header;

	if (file && elf_file_section(file, ".text", &header))
		return file;
	elf_file_close(file);
	return images_open(images, binary, ".text");
}

int llvm_profgen_write(const struct binary_profile *entry, const struct functions *functions,
		       const struct stacks *contexts, const struct export_options *options,
		       FILE *out)
{
	struct elf_file *code = open_code(options->images, entry->binary);
	struct elf_file *debug = images_open(options->images, entry->binary, ".debug_info");
	struct profgen run = { entry->binary, .fds = { -1, -1, -1, -1, -1 } };
	int err = check_files(entry->binary, code, debug);

	err = err ?: find_program(&run, version_needed(code));
	err = err ?: llvm_add_call_probes(&code, debug, entry, functions);
	err = err ?: open_files(&run, code, debug);
	err = err ?: write_counts(&run, entry, contexts, options);
	err = err ?: run_program(&run, contexts);
	err = err ?: copy_profile(&run, entry, functions, debug, out);
	for (int i = FILE_COUNTS; i < NR_FILES && run.fds[i] >= 0; i++)
		close(run.fds[i]);
	g_free(run.program);
	elf_file_close(debug);
	elf_file_close(code);
	return err;
}
