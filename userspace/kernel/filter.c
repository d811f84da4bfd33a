// SPDX-License-Identifier: GPL-2.0
#include "kernel/filter.h"

#include <bpf/bpf.h>
#include <fcntl.h>

#include "bpf/filter.h"
#include "filter.skel.h"
#include "regex/dfa.h"
#include "regex/syntax.h"
#include "uapi/profcollect_netlink.h"

G_STATIC_ASSERT(REGEX_LENGTH_MAX <= PROFCOLLECT_FILTER_TEXT_MAX);

/*
 * libbpf's warnings are collected, and printed only if loading fails for a reason
 * other than privilege. They include the verifier's log, but are misleading after
 * EPERM.
 */
static GString *libbpf_log;

G_GNUC_PRINTF(2, 0)
static int collect_warning(enum libbpf_print_level level, const char *format, va_list args)
{
	if (level == LIBBPF_WARN)
		g_string_append_vprintf(libbpf_log, format, args);
	return 0;
}

static int fail_load(int err)
{
	if (err == EPERM)
		return fail(err, "cannot load the filter: loading a BPF program needs root");
	g_printerr("%s", libbpf_log->str);
	return fail(err, "cannot load the filter's BPF program: %s", g_strerror(err));
}

/* Copies the DFA's transition table into the BPF array @map, and makes the map read-only. */
static int fill_blocks(int map, const u16 *cells, u32 nr_cells)
{
	for (u32 at = 0, key = 0; at < nr_cells; at += FILTER_BLOCK_CELLS, key++) {
		struct filter_block block = {};
		int err;

		memcpy(block.next, cells + at,
		       MIN(nr_cells - at, FILTER_BLOCK_CELLS) * sizeof(u16));
		err = bpf_map_update_elem(map, &key, &block, BPF_ANY);
		if (err)
			return err;
	}
	return bpf_map_freeze(map);
}

static int load_program(const struct dfa *dfa)
{
	u32 nr_cells = dfa->nr_states * dfa->nr_classes;
	struct filter_bpf *skeleton = filter_bpf__open();
	int ret;

	if (!skeleton)
		return fail_load(errno);
	memcpy(skeleton->rodata->classes, dfa->classes, sizeof(dfa->classes));
	skeleton->rodata->nr_classes = dfa->nr_classes;

	ret = bpf_map__set_max_entries(skeleton->maps.blocks, nr_cells / FILTER_BLOCK_CELLS + 1);
	if (!ret)
		ret = filter_bpf__load(skeleton);
	if (!ret)
		ret = fill_blocks(bpf_map__fd(skeleton->maps.blocks), dfa->next, nr_cells);
	if (ret) {
		ret = fail_load(-ret);
		goto destroy;
	}

	/* The program references its maps, so only its descriptor has to outlive the skeleton. */
	ret = fcntl(bpf_program__fd(skeleton->progs.profcollect), F_DUPFD_CLOEXEC, 0);
	if (ret < 0)
		ret = fail_load(errno);
destroy:
	filter_bpf__destroy(skeleton);
	return ret;
}

int filter_load(const char *regex)
{
	struct dfa dfa;
	int ret = dfa_compile(&dfa, regex);

	if (!ret) {
		libbpf_print_fn_t previous = libbpf_set_print(collect_warning);

		libbpf_log = g_string_new(NULL);
		ret = load_program(&dfa);
		libbpf_set_print(previous);
		g_string_free(libbpf_log, true);
	}
	dfa_release(&dfa);
	return ret;
}
