// SPDX-License-Identifier: GPL-2.0
#include <linux/jhash.h>

#include "tasks/binaries.h"
#include "tasks/removed_code.h"

/* The hash of one file's code has its lowest bit set, so it never equals this. */
#define SEVERAL_CONTENTS 2

/* Equal hashes only save an exec cut. If they collide, the helper drops the ambiguous trace. */
struct pc_code pc_code_of(const struct vm_area_struct *vma)
{
	struct pc_code code = { vma->vm_start, vma->vm_end };

	if (vma->vm_file && !pc_file_is_pathless(file_user_path(vma->vm_file))) {
		const struct inode *inode = file_inode(vma->vm_file);
		const u64 key[] = { inode->i_ino, inode->i_sb->s_dev, pc_inode_mtime(inode),
				    (vma->vm_start >> PAGE_SHIFT) - vma->vm_pgoff };

		code.contents = jhash(key, sizeof(key), 0) | 1;
	}
	return code;
}

void pc_code_join(struct pc_code *code, const struct pc_code *more)
{
	if (code->start == code->end) {
		*code = *more;
		return;
	}
	code->start = min(code->start, more->start);
	code->end = max(code->end, more->end);
	if (code->contents != more->contents)
		code->contents = SEVERAL_CONTENTS;
}

void pc_removed_code_add(struct pc_removed_code *removed, const struct pc_code *code, u64 now,
			 u64 copied_at)
{
	if (removed->time < copied_at)
		removed->count = 0;
	removed->time = now;
	for (unsigned int i = 0; i < removed->count; i++)
		if (code->start >= removed->code[i].start && code->end <= removed->code[i].end &&
		    code->contents == removed->code[i].contents)
			return;
	if (removed->count < ARRAY_SIZE(removed->code))
		removed->code[removed->count++] = *code;
	else
		pc_code_join(&removed->code[removed->count - 1], code);
}

bool pc_removed_code_conflicts(const struct pc_removed_code *removed, const struct pc_code *code,
			       u64 copied_at)
{
	for (unsigned int i = 0; removed->time >= copied_at && i < removed->count; i++)
		if (code->start < removed->code[i].end && removed->code[i].start < code->end &&
		    code->contents != removed->code[i].contents)
			return true;
	return false;
}
