// SPDX-License-Identifier: GPL-2.0
/*
 * Decides whether a path matches the binary filter, by walking the automaton in filter.h. The
 * module calls this program directly. It is never attached to a tracepoint.
 */
#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

#include "filter.h"

/*
 * The helper fills in these two and the map, and freezes them before the module gets the program.
 */
const volatile __u8 classes[256];
const volatile __u32 nr_classes;

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_RDONLY_PROG);
	__type(key, __u32);
	__type(value, struct filter_block);
} blocks SEC(".maps");

struct walk {
	const char *path;
	__u32 length;
	__u32 state;
};

/*
 * The bpf_loop() callback: consumes one byte, and returns 1 to end the loop. If the loop ends
 * before the automaton reaches a verdict, the path is rejected.
 */
static long step(__u32 offset, struct walk *walk)
{
	const struct filter_block *block;
	__u32 cell, key;
	__u8 byte = 0;

	if (offset < walk->length && bpf_probe_read_kernel(&byte, 1, walk->path + offset))
		return 1;

	cell = walk->state * nr_classes + classes[byte];
	key = cell / FILTER_BLOCK_CELLS;
	block = bpf_map_lookup_elem(&blocks, &key);
	if (!block)
		return 1;

	walk->state = block->next[cell % FILTER_BLOCK_CELLS];
	return walk->state < FILTER_START;
}

/* The arguments are the address and the length of a path: see PROFCOLLECT_CMD_SET_FILTER. */
SEC("raw_tp")
int profcollect(struct bpf_raw_tracepoint_args *ctx)
{
	struct walk walk = {
		.path = (const char *)ctx->args[0],
		.length = ctx->args[1],
		.state = FILTER_START,
	};

	bpf_loop(walk.length + 1, step, &walk, 0);
	return walk.state == FILTER_ACCEPT;
}

char LICENSE[] SEC("license") = "GPL";
