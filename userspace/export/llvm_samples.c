// SPDX-License-Identifier: GPL-2.0
/*
 * A sample has a count, a call stack, and a list of taken branches, newest first. llvm-profgen counts
 * each branch, and the code between two branches. It finds their context by undoing the newest
 * branch, so the stack has to be the one after that branch.
 *
 * Each sample here has one real branch. For a range, that is the range's last instruction, taken or
 * not, and an older branch from outside the binary marks the range's start.
 */
#include "export/llvm_samples.h"

#include <elf.h>

#include "profile/a64.h"

#define OUTSIDE 0
/* The compiler uses a context only to inline its calls, and does not inline this deep. */
#define CALLERS_MAX 32

struct writer {
	const struct image *image;
	const struct stacks *calls; /* see keep_own_calls() */
	FILE *out;
};

struct filter {
	const struct binary *binary;
	const struct stacks *contexts;
	struct stacks *calls;
};

static u32 add_innermost_calls(struct filter *filter, u32 node, unsigned int count)
{
	const struct site *site = node ? stacks_site(filter->contexts, node) : NULL;
	u32 parent;

	if (!count || !site || site->kind != SITE_CALL ||
	    !binary_equal(site->binary, filter->binary))
		return STACKS_ROOT;
	parent = stacks_node(filter->contexts, node)->parent;
	return stacks_add_child(filter->calls, add_innermost_calls(filter, parent, count - 1),
				site);
}

/*
 * Returns the counts of @binary. Each keeps its innermost callers, up to the first that is outside
 * @binary. Many contexts then become one.
 */
static struct stacks *keep_own_calls(const struct stacks *contexts, const struct binary *binary)
{
	g_autofree u32 *nodes = g_new0(u32, contexts->nodes->len); /* each plus 1, once known */
	struct filter filter = { binary, contexts, stacks_new() };

	counts_for_each(count, &contexts->counts) {
		const struct site *site = contexts->sites->pdata[count->to];
		u32 *node = &nodes[count->from];

		if (!binary_equal(site->binary, binary))
			continue;
		*node = *node ?: add_innermost_calls(&filter, count->from, CALLERS_MAX) + 1;
		counts_add(&filter.calls->counts, *node - 1, stacks_add_site(filter.calls, site),
			   count->count);
	}
	return filter.calls;
}

static void print_sample(const struct writer *writer, u32 node, const struct site *site, u64 count)
{
	u64 from = site->instructions ? site->to : site->number;
	u64 to = site->instructions ? OUTSIDE : site->to;
	u32 word = image_a64_word(writer->image, from);
	enum branch branch = a64_branch(word, false);
	enum flow_kind kind = branch ? a64_flow_kind(word) : FLOW_JUMP;

	if (kind == FLOW_RETURN && !site->instructions)
		return;
	if (branch == BRANCH_ALWAYS && site->counts_as == COUNT_TAKEN)
		to = from + a64_branch_offset(word);
	/* llvm-profgen replaces the innermost frame, but drops the sample if that is a prologue. */
	fprintf(writer->out, "%" PRIu64 "\n\t%x\n", count, OUTSIDE);
	if (kind == FLOW_CALL)
		fprintf(writer->out, "\t%" PRIx64 "\n", from + A64_SIZE);
	if (kind == FLOW_RETURN && node) {
		to = stacks_site(writer->calls, node)->number + A64_SIZE;
		node = stacks_node(writer->calls, node)->parent;
	}
	for (; node; node = stacks_node(writer->calls, node)->parent)
		fprintf(writer->out, "\t%" PRIx64 "\n",
			stacks_site(writer->calls, node)->number + A64_SIZE);
	fprintf(writer->out, " 0x%" PRIx64 "/0x%" PRIx64 "/P/-/-/0", from, to);
	if (site->instructions)
		fprintf(writer->out, " 0x%x/0x%" PRIx64 "/P/-/-/0", OUTSIDE, site->number);
	fputc('\n', writer->out);
}

static int check_contexts(const struct binary_profile *entry, u64 in_contexts)
{
	if (!in_contexts)
		return fail(ENODATA, "%s: " NO_CONTEXTS, entry->binary->path);
	/* The counts of a thinned window are rounded. */
	if (in_contexts < entry->instructions - entry->instructions / 100)
		pr_warn("%s: left out %" PRIu64
			" instructions of profiles that have no calling contexts",
			entry->binary->path, entry->instructions - in_contexts);
	return 0;
}

int llvm_samples_write(const struct binary_profile *entry, const struct stacks *contexts,
		       struct images *images, FILE *out)
{
	struct stacks *calls = keep_own_calls(contexts, entry->binary);
	struct writer writer = { .calls = calls, .out = out };
	int err = check_contexts(entry, stacks_instructions(calls));

	err = err ?: images_find(images, entry->binary, &writer.image);
	if (!err && writer.image->machine != EM_AARCH64)
		err = fail(ENOTSUP,
			   "%s: a context-sensitive profile needs A64 code; leave out --calls",
			   entry->binary->path);
	if (!err)
		counts_for_each(count, &calls->counts)
			print_sample(&writer, count->from, calls->sites->pdata[count->to],
				     count->count);
	stacks_free(calls);
	return err;
}
