// SPDX-License-Identifier: GPL-2.0
/* The structures are those of sections 4.3.7, 4.3.12 and 4.3.16 of PKWARE's APPNOTE.TXT. */
#include <linux/sched.h>

#include "tasks/zip.h"

#define LOCAL_MAGIC 0x04034b50
#define CENTRAL_MAGIC 0x02014b50
#define END_MAGIC 0x06054b50
#define METHOD_STORED 0

struct local_header {
	__le32 magic;
	u8 unused[22];
	__le16 name_size;
	__le16 extra_size;
} __packed;

struct central_header {
	__le32 magic;
	u8 versions_and_flags[6];
	__le16 method;
	u8 time_and_crc[8];
	__le32 stored_size;
	__le32 size;
	__le16 name_size;
	__le16 extra_size;
	__le16 comment_size;
	u8 disk_and_attributes[8];
	__le32 local_header_at;
} __packed;

struct end_record {
	__le32 magic;
	u8 disks_and_counts[8];
	__le32 directory_size;
	__le32 directory_at;
	__le16 comment_size;
} __packed;

struct search {
	const struct pc_contents *archive;
	u32 *budget;
	u64 prefix; /* bytes before the archive, which its offsets do not count */
	u64 directory_at;
	u64 directory_end;
};

/* Reads a header, which must start with @magic. */
static bool read_header(struct search *search, u64 at, u32 magic, void *header, size_t size)
{
	if (!*search->budget)
		return false;
	--*search->budget;
	cond_resched();
	return pc_contents_read(search->archive, at, header, size) && le32_to_cpup(header) == magic;
}

/*
 * The end record is followed only by a comment, which is usually empty. Search behind a comment
 * only in a file that starts like an archive.
 */
static bool find_end(struct search *search, struct end_record *end, u64 *at)
{
	u64 size = search->archive->size;
	struct local_header first;
	u32 longest = read_header(search, 0, LOCAL_MAGIC, &first, sizeof(first)) ? U16_MAX : 0;

	for (u32 comment = 0; comment <= longest && comment + sizeof(*end) <= size; comment++) {
		*at = size - comment - sizeof(*end);
		if (read_header(search, *at, END_MAGIC, end, sizeof(*end)) &&
		    le16_to_cpu(end->comment_size) == comment)
			return true;
	}
	return false;
}

static bool find_directory(struct search *search)
{
	struct central_header first;
	struct end_record end;
	u64 end_at, at, size;

	if (!find_end(search, &end, &end_at))
		return false;
	at = le32_to_cpu(end.directory_at);
	size = le32_to_cpu(end.directory_size);
	if (at + size > end_at)
		return false;
	if (!read_header(search, at, CENTRAL_MAGIC, &first, sizeof(first)))
		search->prefix = end_at - (at + size);
	search->directory_at = search->prefix + at;
	search->directory_end = search->directory_at + size;
	return true;
}

/* Returns whether the member that @central describes is uncompressed, and holds @offset. */
static bool holds(struct search *search, const struct central_header *central, u64 offset,
		  struct pc_contents *contents)
{
	u64 at = search->prefix + le32_to_cpu(central->local_header_at);
	u64 size = le32_to_cpu(central->size);
	struct local_header local;

	/* Rule out most members without reading their local headers, which may need I/O. */
	if (le16_to_cpu(central->method) != METHOD_STORED || offset < at ||
	    offset - at >= sizeof(local) + le16_to_cpu(central->name_size) + U16_MAX + size)
		return false;
	if (!read_header(search, at, LOCAL_MAGIC, &local, sizeof(local)))
		return false;
	at += sizeof(local) + le16_to_cpu(local.name_size) + le16_to_cpu(local.extra_size);
	*contents = (struct pc_contents){ search->archive->inode, at, size };
	return offset >= at && offset - at < size;
}

bool pc_zip_find(const struct pc_contents *archive, u64 offset, u32 *budget,
		 struct pc_zip_member *member)
{
	struct search search = { .archive = archive, .budget = budget };
	struct central_header central;

	if (!find_directory(&search))
		return false;
	for (u64 at = search.directory_at; at < search.directory_end;) {
		if (!read_header(&search, at, CENTRAL_MAGIC, &central, sizeof(central)))
			return false;
		member->name_at = at + sizeof(central);
		member->name_size = le16_to_cpu(central.name_size);
		if (holds(&search, &central, offset, &member->contents))
			return true;
		at = member->name_at + member->name_size + le16_to_cpu(central.extra_size) +
		     le16_to_cpu(central.comment_size);
	}
	return false;
}
