// SPDX-License-Identifier: GPL-2.0
#include "export/export.h"

#include "export/branch_list.h"
#include "export/call_trace.h"
#include "export/flame_graph.h"
#include "export/folded.h"
#include "export/llvm.h"
#include "export/order.h"
#include "export/perfetto.h"
#include "export/perfetto_calls.h"
#include "export/pprof.h"
#include "export/pprof_stacks.h"
#include "export/summed.h"
#include "export/text.h"

static const struct format formats[] = {
	{ "autofdo", ".autofdo", summed_exporter_open, .write_binary = autofdo_write,
	  .in_simpleperf = true, .names_binary = true,
	  .split_notice =
		  "// Please split this file. AutoFDO only accepts profile for one binary." },
	{ "bolt", ".bolt", summed_exporter_open, .write_binary = bolt_write, .in_simpleperf = true,
	  .split_notice = "// Please split this file. BOLT only accepts profile for one binary." },
	{ "branch-list", ".data", summed_exporter_open, .write_profile = branch_list_export,
	  .in_simpleperf = true, .keeps_atom_runs = true, .takes_contexts = true },
	{ "llvm", ".prof", summed_exporter_open, .write_binary = llvm_write,
	  .takes_contexts = true },
	{ "llvm-unsymbolized", ".unsymbolized", summed_exporter_open,
	  .write_binary = unsymbolized_write },
	{ "gcov", ".afdo", summed_exporter_open, .write_binary = gcov_write },
	{ "order", ".order", .open_calls = order_open, .write_binary = order_write },
	{ "pprof", ".pb.gz", summed_exporter_open, .write_profile = pprof_export,
	  .write_stacks = pprof_stacks_write, .takes_contexts = true },
	{ "flamegraph", ".html", summed_exporter_open, .write_stacks = flame_graph_write,
	  .takes_contexts = true },
	{ "folded", ".folded", summed_exporter_open, .write_stacks = folded_write,
	  .takes_contexts = true },
	{ "perfetto", ".pftrace", summed_exporter_open, perfetto_calls_open,
	  .write_stacks = perfetto_write, .needs_timeline = true },
	{ "call-trace", ".txt", .open_calls = call_trace_open },
};

const struct format *format_find(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		if (!g_ascii_strcasecmp(name, formats[i].name))
			return &formats[i];
	return NULL;
}

char *format_names(void)
{
	GString *names = g_string_new(formats[0].name);

	for (size_t i = 1; i < ARRAY_SIZE(formats); i++)
		g_string_append_printf(names, ", %s", formats[i].name);
	return g_string_free(names, false);
}
