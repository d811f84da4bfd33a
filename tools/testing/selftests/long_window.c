// SPDX-License-Identifier: GPL-2.0
#include "long_window.h"

#include "board_options.h"
#include "code_counts.h"
#include "load/load.h"
#include "support.h"

void open_window(const char *parameters)
{
	load_module(argf(NO_TRIGGERS " sampling_period=600000 %s", parameters));
	run_ok(CTL, "filter", "/counted");
	set_knob("exec_trace_freq", "100");
	run_ok("counted", "sleep", "1");
	wait_until(in_state("recording"));
}

struct profile *end_window(void)
{
	struct profile *profile;

	end_exec_window();
	run_ok(CTL, "drain");
	if (load_profile(only_file(TRACES), &(struct load_options){ .images = images_new() },
			 &profile))
		fail_case("cannot read the trace file");
	return profile;
}

const char *on_cpu(unsigned int cpu)
{
	return args("taskset", "-c", argf("%u", cpu));
}

u64 nr_rounds(const struct profile *profile, const char *file)
{
	struct code_counts counts = count_in_profile(profile);

	return nr_calls(&counts, file, "counted_hot") + nr_calls(&counts, file, "counted_cold");
}

u64 traced_cpus(const char *trace_file)
{
	const char *dump = run_ok(CTL, "inject", "--dump", trace_file);
	u64 mask = 0;

	for (unsigned int cpu = 0; cpu < board_cpus(); cpu++)
		if (strstr(dump, argf(" cpu=%u sink=", cpu)))
			mask |= BIT(cpu);
	return mask;
}

u64 cpus_of_next_window(void)
{
	return traced_cpus(last_line(run_ok(CTL, "once")));
}

json_t *status_of_cpu(unsigned int cpu)
{
	return json_array_get(json_object_get(run_json(CTL, "status", "--json"), "cpus"), cpu);
}
