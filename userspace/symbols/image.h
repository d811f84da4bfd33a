/* SPDX-License-Identifier: GPL-2.0 */
/* An image: the code of a binary, copied into memory from the binary's file. */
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

/* An image never changes once it has been read, so threads can share it without a lock. */
struct image {
	char *path; /* where the file was found */
	int fd; /* -1 unless image_keep_open() has been called */
	struct segment *segments; /* in order of address */
	size_t nr_segments;
	u64 first_load_address; /* of the first PT_LOAD segment, executable or not */
	u64 text_address; /* of .text, from which the kernel's and modules' offsets count */
	u64 entry; /* where a program starts, or 0 */
	u16 machine; /* EM_AARCH64 and so on; EM_NONE for a memory dump */
	bool is_go; /* Go's linker made it */
	bool fixed; /* the code always runs at its link-time address */
	/* These identify the file as it was when the code was read. */
	struct build_id build_id;
	u64 file_size;
	u64 file_mtime;
};

struct elf_file;

/*
 * Copies the code out of @file. On failure, returns NULL and sets *@why to a static string
 * that completes a sentence whose subject is the file's name.
 */
struct image *image_read(const struct elf_file *file, const struct binary *binary,
			 const char **why);
void image_free(struct image *image);
/*
 * Gives @image a path that leads to @file for as long as @image exists. For a file whose own path
 * may stop working, such as a path through another process.
 */
void image_keep_open(struct image *image, const struct elf_file *file);

/* Return the executable segment that contains a link-time address or a file offset, or NULL. */
const struct segment *image_segment_at(const struct image *image, u64 address);
const struct segment *image_segment_at_offset(const struct image *image, u64 offset);
/* Returns the instruction at @address. Returns 0, which is none, if @image is NULL or lacks it. */
u32 image_a64_word(const struct image *image, u64 address);
/*
 * Translates @offset, as a mapping of @binary gives it: an offset in the file that ran or, for
 * the kernel and its modules, an offset from .text. Returns the segment that contains that byte
 * and sets *@segment_offset to the byte's offset in the segment, or returns NULL.
 */
const struct segment *image_locate(const struct image *image, const struct binary *binary,
				   u64 offset, u64 *segment_offset);
/*
 * Like image_locate(), for a byte that was mapped at @address. If the layout of the file that ran
 * is not known, the address is a surer guide than the offset to a program that is not relocatable.
 */
const struct segment *image_locate_mapped(const struct image *image, const struct binary *binary,
					  u64 offset, u64 address, u64 *segment_offset);

/*
 * Returns whether @image has its code at the link-time addresses of the file that ran. True if
 * the layout of that file is not known.
 */
bool image_fits_layout(const struct image *image, const struct binary *binary);

#endif /* SYMBOLS_IMAGE_H */
