/* SPDX-License-Identifier: GPL-2.0 */
/* A binary's file, checked to be the one that ran, and the search for it. */
#ifndef SYMBOLS_IMAGE_H
#define SYMBOLS_IMAGE_H

#include "profile/binary.h"

/* Executable bytes at their link-time address. */
struct segment {
	u64 address;
	u64 offset; /* in the file */
	u64 size;
	const u8 *code;
};

/* Never changes once found, and lives as long as the struct images that found it. */
struct image {
	char *path; /* where it was found */
	struct segment *segments; /* in order of address */
	size_t nr_segments;
	u64 first_load_address;
	u64 text_address; /* of .text, by which the kernel and its modules are placed */
	u16 machine; /* EM_AARCH64 and so on; EM_NONE for a dump */
	/* The file's own, when it was read. */
	struct build_id build_id;
	u64 file_size;
	u64 file_mtime;
};

struct elf_file;
struct images;

struct images *images_new(void);
void images_free(struct images *images);
/* Searches @dir, recursively, before the path that the trace gives. */
int images_add_dir(struct images *images, const char *dir);
/* Lets a file of the same name stand in for a binary whose own build is not found. */
void images_allow_mismatch(struct images *images);
/* Asks the servers in $DEBUGINFOD_URLS for what is not found here. */
int images_use_debuginfod(struct images *images);

/*
 * Safe from any thread. Fails with -ENOENT if there is no such file and with
 * -ESTALE if only another build of it is there, and warns once for each binary.
 */
int images_find(struct images *images, const struct binary *binary, const struct image **image);
int images_find_quietly(struct images *images, const struct binary *binary,
			const struct image **image);
/*
 * Opens a file of the same build that has @section: the binary, an unstripped copy
 * or a separate debug file. NULL, with nothing printed, if there is none.
 */
struct elf_file *images_open(struct images *images, const struct binary *binary,
			     const char *section);
/* The same for the file that @file's .gnu_debugaltlink names. */
struct elf_file *images_open_altlink(struct images *images, const struct elf_file *file,
				     const struct binary *link);

/* Copies the code out of @file. On failure, @why completes a sentence that starts with its name. */
struct image *image_read(const struct elf_file *file, const struct binary *binary,
			 const char **why);
void image_free(struct image *image);

/* NULL if no executable segment holds it. */
const struct segment *image_segment_at(const struct image *image, u64 address);
const struct segment *image_segment_at_offset(const struct image *image, u64 offset);
/* The segment that holds what a mapping of @binary has at @offset, and how far @into it that is. */
const struct segment *image_locate(const struct image *image, const struct binary *binary,
				   u64 offset, u64 *into);

#endif /* SYMBOLS_IMAGE_H */
