// SPDX-License-Identifier: GPL-2.0
#include "stock_perf.h"

#include <stdio.h>
#include <sys/mount.h>

/* These include the start of the kernel's text, which perf looks up. */
#define NR_VISIBLE_SYMBOLS 20

void hide_kernel_symbols(void)
{
	g_autoptr(GString) visible = g_string_new(NULL);
	FILE *all = fopen("/proc/kallsyms", "re");
	char line[1024];

	if (!all)
		fail_case("/proc/kallsyms: %s", g_strerror(errno));
	for (int i = 0; i < NR_VISIBLE_SYMBOLS && fgets(line, sizeof(line), all); i++)
		g_string_append(visible, line);
	fclose(all);
	create_file("kallsyms", visible->str, visible->len);
	if (mount("kallsyms", "/proc/kallsyms", NULL, MS_BIND, NULL))
		fail_case("cannot mount over /proc/kallsyms: %s", g_strerror(errno));
}

const char *perf_trace_known(unsigned int cpu, const char *options)
{
	run_ok("taskset", "-c", argf("%u", cpu), "perf", "record", "-qBN", "--no-bpf-event", "-o",
	       "perf.data", options, "known");
	return run_ok("perf", "script", "-i", "perf.data", "--itrace=b", "-F",
		      "flags,addr,sym,symoff");
}

const char *perf_dump_packets(void)
{
	/* perf writes each packet separately, which is much faster to a file than to a pipe. */
	run_ok("perf", "script", "-i", "perf.data", "-D", "--itrace=e", stdout_to("packets"));
	return read_file("packets");
}

unsigned int branches_to(const char *branches, const char *function)
{
	return count_occurrences(branches, argf(" %s+0x0\n", function));
}

void assert_known_counts(const char *branches)
{
	static const struct {
		const char *function;
		unsigned int count;
	} known[] = {
		{ "even", KNOWN_EVEN },	  { "odd", KNOWN_ODD },		{ "spin", KNOWN_SPIN },
		{ "touch", KNOWN_TOUCH }, { "ask_pid", KNOWN_SYSCALL },
	};

	for (size_t i = 0; i < ARRAY_SIZE(known); i++) {
		unsigned int count = branches_to(branches, known[i].function);

		if (count != known[i].count)
			fail_case("perf counted %u branches to %s, instead of %u", count,
				  known[i].function, known[i].count);
	}
}
