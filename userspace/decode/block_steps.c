// SPDX-License-Identifier: GPL-2.0
#include "decode/block_steps.h"

struct block_steps *block_steps_new(const struct block_cache *blocks, struct steps *steps)
{
	struct block_steps *table = g_new0(struct block_steps, 1);

	table->blocks = blocks;
	table->steps = steps;
	return table;
}

void block_steps_free(struct block_steps *table)
{
	counts_clear(&table->of_path);
	g_free(table->of_edge);
	g_free(table);
}

u32 block_steps_path(struct block_steps *table, const struct cached_path *path, const u32 *steps,
		     size_t len)
{
	u32 sequence = counts_get(&table->of_path, path->ends, path->packets);

	if (!sequence) {
		sequence = sequences_add(&table->steps->sequences, steps, len);
		counts_add(&table->of_path, path->ends, path->packets, sequence);
	}
	return sequence;
}

static u32 add_step(struct block_steps *table, const struct code *code,
		    const struct code_range *range, const struct code_branch *branch)
{
	struct step step = events_make_step(range, branch);

	return code->excluded ? STEP_MISSING_CODE : steps_add(table->steps, &step);
}

u32 block_steps_add_edge(struct block_steps *table, size_t edge)
{
	const struct block_cache *blocks = table->blocks;
	const u32 block = edge / 2;
	const struct block_info *info = &blocks->infos[block];
	bool taken = edge % 2 && info->branch != BRANCH_BARRIER;
	const struct code_range range = {
		.code = info->code,
		.ending = taken ? COUNT_TAKEN : COUNT_NOT_TAKEN,
		.first = block_first_offset(blocks, block),
		.last = block_last_offset(blocks, block),
		.instructions = blocks->blocks[block].edges[0].length,
	};
	const struct code_branch branch = {
		.code = info->code,
		.target = info->code,
		.to = range.last + info->distance,
		.kind = info->flow_kind,
	};
	bool has_target = taken && info->branch != BRANCH_INDIRECT &&
			  code_knows_target(info->code, info->distance);

	if (edge >= table->nr_edges) {
		size_t old = table->nr_edges;

		table->nr_edges = 2 * edge;
		table->of_edge = g_renew(u32, table->of_edge, table->nr_edges);
		memset(table->of_edge + old, 0, (table->nr_edges - old) * sizeof(u32));
	}
	table->of_edge[edge] = add_step(table, info->code, &range, has_target ? &branch : NULL);
	return table->of_edge[edge];
}

u32 block_steps_add_jump(struct block_steps *table, u32 from, u32 to)
{
	struct code_branch branch = block_cache_describe_jump(table->blocks, from, to);

	return add_step(table, branch.code, NULL, &branch);
}
