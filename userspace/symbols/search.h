/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The search for the file of each binary that a trace names. A file is accepted only if its
 * build ID matches or, for a binary without a build ID, its size and modification time do. Its
 * code must also be at the link-time addresses of the file that ran, where those are known.
 */
#ifndef SYMBOLS_SEARCH_H
#define SYMBOLS_SEARCH_H

#include "symbols/image.h"

struct elf_file;
/* The places to search, and a cache of the results. Configure it before the first search. */
struct images;

struct images *images_new(void);
/* Also frees every image that was found. */
void images_free(struct images *images);
/* Searches @dir, recursively, before the path that the trace gives. */
int images_add_dir(struct images *images, const char *dir);
/* Also looks in @dir for copies of binaries, each of which is named by its binary_digest(). */
void images_use_copies(struct images *images, const char *dir);
/* If the build that ran is not found, accepts another build with the same name, and warns. */
void images_allow_mismatch(struct images *images);
/* Downloads the files that are not found locally from the servers in $DEBUGINFOD_URLS. */
int images_use_debuginfod(struct images *images);

/*
 * Sets *@image to the image of @binary, which @images owns. May be called from any thread.
 * On failure, sets *@image to NULL and warns, once for each binary. Returns -ENOENT if there
 * is no usable file, and -ESTALE if only another build of the binary was found.
 */
int images_find(struct images *images, const struct binary *binary, const struct image **image);
/*
 * Like images_find(), for decoding. That differs only for a binary that needs its live code, for
 * which images_find() prefers the file. Warns only if @warn is set.
 */
int images_find_as_run(struct images *images, const struct binary *binary, bool warn,
		       const struct image **image);
/* Like images_find(), but does not warn on failure. */
int images_find_quietly(struct images *images, const struct binary *binary,
			const struct image **image);
/* Opens the file that the image of @binary came from, or returns NULL with no warning. */
struct elf_file *images_open_code(struct images *images, const struct binary *binary);
/*
 * Opens a file that is of the same build as @binary and has @section: the binary itself, an
 * unstripped copy or a separate debug file. The caller closes the file. Returns NULL, with
 * no warning, if there is no such file.
 */
struct elf_file *images_open(struct images *images, const struct binary *binary,
			     const char *section);
/* Like images_open(), for the file @link that the .gnu_debugaltlink section of @file names. */
struct elf_file *images_open_altlink(struct images *images, const struct elf_file *file,
				     const struct binary *link);

/*
 * Returns the paths of the DWARF packages that may belong to @binary, whose debug information is in
 * @file. A package has no build ID, so only its name is checked. The caller frees the array.
 */
GPtrArray *images_find_packages(struct images *images, const struct binary *binary,
				const struct elf_file *file);

#endif /* SYMBOLS_SEARCH_H */
