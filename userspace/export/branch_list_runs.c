// SPDX-License-Identifier: GPL-2.0
#include "export/branch_list_runs.h"

#include "export/wire.h"

/* The numbers of the fields in branch_list.proto. */
enum { BINARY_ADDRESSES = 3 };
enum { ADDRESS_ADDRESS = 1, ADDRESS_RUNS = 2 };
enum { RUN_ATOMS = 1, RUN_NR_ATOMS = 2, RUN_COUNT = 3, RUN_UNEXPANDED = 1000 };
/* A run that has an address to itself takes each of those fields once. */
#define RUN_FIELDS_MAX 7

static bool has_range(const struct run_cursor *cursor, bool taken)
{
	return cursor->ranges[taken] < cursor->ends[taken];
}

/* Sets @cursor->run to the run of the next range, with no count. Returns false if there is none. */
static bool peek_range(struct run_cursor *cursor)
{
	static const u8 atoms[] = { false, true };
	bool taken = !has_range(cursor, false) ||
		     (has_range(cursor, true) &&
		      cursor->ranges[true]->from < cursor->ranges[false]->from);

	if (!has_range(cursor, taken))
		return false;
	cursor->run = (struct atom_run){ 0, cursor->ranges[taken]->from, 1, &atoms[taken], 0 };
	return true;
}

static void add_ranges(struct run_cursor *cursor)
{
	struct atom_run *run = &cursor->run;
	bool taken = *run->atoms;

	while (has_range(cursor, taken) && cursor->ranges[taken]->from == run->address)
		run->count = add_saturating(run->count, cursor->ranges[taken]++->count);
}

/* Equal runs are summed, because simpleperf lets a repeated run replace the earlier one. */
static void advance(struct run_cursor *cursor)
{
	const struct atom_run *own = cursor->next_own ? g_tree_node_key(cursor->next_own) : NULL;
	bool is_range = peek_range(cursor);
	int order = !own ? 1 : !is_range ? -1 : atom_runs_compare(own, &cursor->run, NULL);

	cursor->has_run = own || is_range;
	cursor->own = order <= 0 ? own : NULL;
	if (cursor->own) {
		cursor->run = *own;
		cursor->next_own = g_tree_node_next(cursor->next_own);
	}
	if (is_range && order >= 0)
		add_ranges(cursor);
}

static size_t size_bound(const struct binary_profile *entry)
{
	const size_t fields = (size_t)RUN_FIELDS_MAX * WIRE_FIELD_MAX;
	size_t size = (entry->counts[COUNT_NOT_TAKEN].len + entry->counts[COUNT_TAKEN].len) *
		      (fields + 1);

	atom_runs_for_each(run, entry->atom_runs)
		size += fields + atom_run_size(run);
	return size;
}

void run_cursor_init(struct run_cursor *cursor, const struct binary_profile *entry,
		     const struct count *not_taken, const struct count *taken)
{
	*cursor = (struct run_cursor){
		.size_bound = size_bound(entry),
		.next_own = entry->atom_runs ? g_tree_node_first(entry->atom_runs) : NULL,
		.ranges = { not_taken, taken },
		.ends = { not_taken + entry->counts[COUNT_NOT_TAKEN].len,
			  taken + entry->counts[COUNT_TAKEN].len },
	};
	advance(cursor);
}

static u8 *pack_run(const struct run_cursor *cursor, bool extended, u8 *out)
{
	const struct atom_run *run = &cursor->run;
	u8 *message = wire_begin(out, ADDRESS_RUNS), *atoms = wire_begin(message, RUN_ATOMS);

	out = wire_end(atoms, mempcpy(atoms, run->atoms, atom_run_size(run)));
	out = wire_put_number(out, RUN_NR_ATOMS, run->nr_atoms);
	out = wire_put_number(out, RUN_COUNT, run->count);
	if (extended && cursor->own)
		out = wire_put_number(out, RUN_UNEXPANDED, cursor->own->count);
	return wire_end(message, out);
}

u8 *run_cursor_pack(struct run_cursor *cursor, u64 kernel_start, bool extended, u8 *out)
{
	const struct atom_run *run = &cursor->run;

	while (cursor->has_run && run->kernel_start == kernel_start) {
		u8 *message = wire_begin(out, BINARY_ADDRESSES);
		u64 address = run->address;

		out = wire_put_number(message, ADDRESS_ADDRESS, address);
		do {
			out = pack_run(cursor, extended, out);
			advance(cursor);
		} while (cursor->has_run && run->kernel_start == kernel_start &&
			 run->address == address);
		out = wire_end(message, out);
	}
	return out;
}
