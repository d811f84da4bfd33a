// SPDX-License-Identifier: GPL-2.0
#include <linux/uaccess.h>

#include "tasks/binaries.h"
#include "tasks/elf.h"
#include "tasks/moved_code.h"

/* A loader may leave its copy in several mappings, and padding between the segments. */
#define MAX_MAPPINGS_BETWEEN 4
#define MAX_GAP SZ_4M
#define NR_EVEN_EXCERPTS 16

static bool maps_ordinary_file(const struct vm_area_struct *vma)
{
	return vma->vm_file && !(vma->vm_flags & VM_HUGETLB) &&
	       !pc_file_is_pathless(file_user_path(vma->vm_file));
}

const struct vm_area_struct *pc_moved_code_neighbour(const struct vm_area_struct *vma, bool above)
{
	VMA_ITERATOR(iterator, vma->vm_mm, above ? vma->vm_end : vma->vm_start);

	if (maps_ordinary_file(vma) || (vma->vm_flags & (VM_IO | VM_PFNMAP)) ||
	    (!vma->vm_file && !vma_is_anonymous((struct vm_area_struct *)vma)))
		return NULL;
	for (int i = 0; i <= MAX_MAPPINGS_BETWEEN; i++) {
		const struct vm_area_struct *next = above ? vma_next(&iterator) :
							    vma_prev(&iterator);

		if (!next ||
		    (above ? next->vm_start - vma->vm_end : vma->vm_start - next->vm_end) > MAX_GAP)
			break;
		/* The inaccessible padding that a loader leaves has no meaningful offset. */
		if (maps_ordinary_file(next) && (next->vm_flags & (VM_READ | VM_EXEC)))
			return next;
		vma = next;
	}
	return NULL;
}

/* Most excerpts are evenly spaced. The others crowd at the start, for a small segment there. */
static u64 excerpt_address(const struct pc_moved_code *code, int i)
{
	u64 step = (code->end - code->start) / NR_EVEN_EXCERPTS;

	return code->start +
	       round_down(i < NR_EVEN_EXCERPTS ? i * step : step >> (i - NR_EVEN_EXCERPTS + 1),
			  PC_EXCERPT_SIZE);
}

void pc_moved_code_init(struct pc_moved_code *code, const struct vm_area_struct *vma,
			const struct vm_area_struct *neighbour)
{
	code->start = vma->vm_start;
	code->end = vma->vm_end;
	code->neighbour_address = neighbour->vm_start;
	code->neighbour_offset = (u64)neighbour->vm_pgoff << PAGE_SHIFT;
	code->readable = 0;
	for (int i = 0; i < PC_NR_EXCERPTS; i++)
		if (!copy_from_user_nofault(code->excerpts[i],
					    u64_to_user_ptr(excerpt_address(code, i)),
					    PC_EXCERPT_SIZE))
			code->readable |= BIT(i);
}

/* Every excerpt of the segment must be as in the file, and one must hold more than zeros. */
static bool holds_segment(const struct pc_moved_code *code, const struct pc_contents *binary,
			  const Elf64_Phdr *segment, u64 bias)
{
	bool matched = false;
	int i;

	for_each_set_bit(i, &code->readable, PC_NR_EXCERPTS) {
		u64 into = excerpt_address(code, i) - bias - segment->p_vaddr;
		u8 bytes[PC_EXCERPT_SIZE];

		if (into >= segment->p_filesz || segment->p_filesz - into < sizeof(bytes))
			continue;
		if (!pc_contents_read(binary, segment->p_offset + into, bytes, sizeof(bytes)) ||
		    memcmp(bytes, code->excerpts[i], sizeof(bytes)))
			return false;
		matched |= !!memchr_inv(bytes, 0, sizeof(bytes));
	}
	return matched;
}

/* A loader maps whole pages, so a segment starts with the bytes before it in its first page. */
static bool read_mapped_segment(const struct pc_elf *elf, int index, Elf64_Phdr *segment)
{
	u64 before;

	if (!pc_elf_segment(elf, index, segment))
		return false;
	before = offset_in_page(segment->p_offset);
	segment->p_offset -= before;
	segment->p_vaddr -= before;
	segment->p_filesz += segment->p_filesz ? before : 0;
	return true;
}

static bool match_at_bias(struct pc_moved_code *code, const struct pc_elf *elf, u64 bias,
			  u64 *offset)
{
	Elf64_Phdr segment;

	for (int i = 0; read_mapped_segment(elf, i, &segment); i++) {
		u64 start = bias + segment.p_vaddr;

		if (!pc_segment_has_code(&segment) ||
		    !holds_segment(code, &elf->contents, &segment, bias))
			continue;
		code->start = max(code->start, start);
		code->end = min(code->end, PAGE_ALIGN(start + segment.p_filesz));
		*offset = segment.p_offset + code->start - start;
		return true;
	}
	return false;
}

bool pc_moved_code_match(struct pc_moved_code *code, const struct pc_contents *binary, u64 *offset)
{
	unsigned int nr_tried = 0;
	Elf64_Phdr segment;
	struct pc_elf elf;

	if (!pc_elf_open(&elf, binary))
		return false;
	/* Up to four segments can share a page of the file, and the neighbour may be any of them. */
	for (int i = 0; nr_tried < 4 && read_mapped_segment(&elf, i, &segment); i++) {
		u64 into = code->neighbour_offset - binary->start - segment.p_offset;

		if (segment.p_type != PT_LOAD || into >= segment.p_filesz)
			continue;
		if (match_at_bias(code, &elf, code->neighbour_address - into - segment.p_vaddr,
				  offset))
			return true;
		nr_tried++;
	}
	return false;
}
