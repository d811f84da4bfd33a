// SPDX-License-Identifier: GPL-2.0
#include <linux/bpf.h>
#include <linux/filter.h>
#include <net/netlink.h>

#include "tasks/filter.h"
#include "uapi/profcollect_netlink.h"

#define DELETED " (deleted)"

struct filter {
	struct bpf_prog *program;
	char text[];
};

/* The context of the BPF program, which it reads as the arguments of a raw tracepoint. */
struct filter_args {
	u64 path;
	u64 length;
};

static struct filter __rcu *attached;

static void replace(struct filter *filter)
{
	struct filter *old = unrcu_pointer(xchg(&attached, RCU_INITIALIZER(filter)));

	if (!old)
		return;
	synchronize_rcu();
	bpf_prog_put(old->program);
	kfree(old);
}

int pc_filter_set(int fd, const char *text, const char **why)
{
	struct bpf_prog *program = bpf_prog_get_type(fd, BPF_PROG_TYPE_RAW_TRACEPOINT);
	size_t size = strlen(text) + 1;
	struct filter *filter;

	if (IS_ERR(program)) {
		*why = "FILTER_FD is not a raw-tracepoint BPF program";
		return PTR_ERR(program);
	}
	if (program->aux->max_ctx_offset > sizeof(struct filter_args)) {
		*why = "the BPF program reads more than two tracepoint arguments";
		bpf_prog_put(program);
		return -EINVAL;
	}
	filter = kmalloc(struct_size(filter, text, size), GFP_KERNEL);
	if (!filter) {
		*why = "cannot allocate the filter";
		bpf_prog_put(program);
		return -ENOMEM;
	}
	filter->program = program;
	memcpy(filter->text, text, size);
	replace(filter);
	return 0;
}

void pc_filter_clear(void)
{
	replace(NULL);
}

int pc_filter_put_text(struct sk_buff *skb)
{
	const struct filter *filter;

	guard(rcu)();
	filter = rcu_dereference(attached);
	return filter ? nla_put_string(skb, PROFCOLLECT_A_FILTER_TEXT, filter->text) : 0;
}

const char *pc_filter_path(const struct path *path, char *buffer)
{
	char *text = d_path(path, buffer, PATH_MAX);
	ssize_t length;

	if (IS_ERR(text))
		return NULL;
	/*
	 * Strip the suffix, so that a binary that was replaced while it runs still matches. A memfd
	 * has no parent directory, and always has the suffix.
	 */
	length = strlen(text) - strlen(DELETED);
	if ((d_unlinked(path->dentry) || IS_ROOT(path->dentry)) && length > 0 &&
	    !strcmp(text + length, DELETED))
		text[length] = '\0';
	return text;
}

bool pc_filter_accepts_path(const char *path)
{
	struct filter_args args = { (unsigned long)path, strlen(path) };
	struct bpf_trace_run_ctx context = {};
	const struct filter *filter;
	struct bpf_run_ctx *outer;
	u32 verdict;

	/*
	 * A raw-tracepoint program expects to run under RCU with preemption disabled, and BPF
	 * helpers expect a run context.
	 */
	guard(preempt)();
	guard(rcu)();
	filter = rcu_dereference(attached);
	if (!filter)
		return true;
	outer = bpf_set_run_ctx(&context.run_ctx);
	verdict = bpf_prog_run(filter->program, &args);
	bpf_reset_run_ctx(outer);
	return verdict;
}

bool pc_filter_accepts_file(const struct file *file)
{
	char *buffer __free(kfree) = NULL;
	const char *path;

	if (!rcu_access_pointer(attached))
		return true;
	buffer = kmalloc(PATH_MAX, GFP_NOWAIT | __GFP_NOWARN);
	path = buffer ? pc_filter_path(file_user_path(file), buffer) : NULL;
	return path && pc_filter_accepts_path(path);
}
