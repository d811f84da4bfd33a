// SPDX-License-Identifier: GPL-2.0
/* Checks a machine step by step, up to a capture that decodes. */
#include <stdio.h>
#include <sys/utsname.h>
#include <unistd.h>
#include <zlib.h>

#include "cli/decode_options.h"
#include "kernel/knobs.h"
#include "store/recorder.h"

#define CAPTURE_MS 300

static const struct option {
	const char *name;
	const char *use;
} options[] = {
	{ "CORESIGHT_SOURCE_ETM4X", "trace" }, { "CORESIGHT_LINK_AND_SINK_TMC", "trace" },
	{ "PID_IN_CONTEXTIDR", "trace" },      { "BPF_EVENTS", "the filter" },
	{ "CRYPTO_LZ4", "compression" },
};

static const struct cure {
	const char *keyword;
	const char *text;
} cures[] = {
	{ "no-driver", "build the kernel with the CoreSight drivers" },
	{ "no-device",
	  "run 'modprobe coresight-etm4x', and check that the firmware describes CoreSight" },
	{ "not-authorised", "use a board or firmware that allows non-invasive debug" },
	{ "no-sink",
	  "run 'modprobe -a coresight-tmc coresight-funnel coresight-replicator', and check the sinks knob" },
	{ "busy", "end the other trace, and clear enable_sink in /sys/bus/coresight/devices" },
};

static bool all_well = true;

G_GNUC_PRINTF(2, 3) static bool report(bool well, const char *format, ...)
{
	g_autofree char *text = NULL, *safe = NULL;
	va_list args;

	va_start(args, format);
	text = g_strdup_vprintf(format, args);
	va_end(args);
	safe = printable(text);
	printf("%-6s%s\n", well ? "ok" : "FAIL", safe);
	fflush(stdout);
	all_well &= well;
	return well;
}

static void prescribe(const char *reason)
{
	for (size_t i = 0; i < ARRAY_SIZE(cures); i++)
		if (g_str_has_prefix(reason, cures[i].keyword))
			printf("      To fix it, %s.\n", cures[i].text);
}

static void check_kernel(void)
{
	g_autofree char *path = NULL;
	struct utsname system;
	gzFile config;

	uname(&system);
	path = g_strconcat("/boot/config-", system.release, NULL);
	config = gzopen("/proc/config.gz", "r") ?: gzopen(path, "r");
	if (!config) {
		printf("      Neither /proc/config.gz nor %s is there, so kernel options are not checked.\n",
		       path);
		return;
	}
	for (size_t i = 0; i < ARRAY_SIZE(options); i++) {
		g_autofree char *setting = g_strconcat("CONFIG_", options[i].name, "=", NULL);
		bool found = false;
		char line[256];

		for (gzrewind(config); !found && gzgets(config, line, sizeof(line));)
			found = g_str_has_prefix(line, setting);
		report(found, "CONFIG_%s is %s, for %s", options[i].name, found ? "set" : "needed",
		       options[i].use);
	}
	gzclose(config);
}

static void check_cpus(const struct module_status *status)
{
	const char *last = "";

	for (guint i = 0; i < status->cpus->len; i++) {
		const struct module_device *cpu =
			&g_array_index(status->cpus, struct module_device, i);

		if (!cpu->reason)
			report(true, "CPU %u: %s may trace, and reaches %s", cpu->cpu, cpu->name,
			       cpu->sink);
		else if (!report(false, "CPU %u: %s", cpu->cpu, cpu->reason) &&
			 strcmp(cpu->reason, last))
			prescribe(last = cpu->reason);
	}
	if (status->etm_reason && !last[0] && !report(false, "%s", status->etm_reason))
		prescribe(status->etm_reason);
}

static void *spin(void *stop)
{
	while (!g_atomic_int_get((int *)stop))
		;
	return NULL;
}

static int capture(const char *path, enum profcollect_provider provider)
{
	struct recorder recorder = {
		.how = { provider, 0, CAPTURE_MS },
		.data_dir = data_dir_option,
		.duration_ms = CAPTURE_MS,
	};
	struct trace_writer writer;
	int err, stop = 0;

	err = trace_writer_open(&writer, path, &(struct trace_limits){});
	if (!err) {
		GThread *load;

		err = recorder_start(&recorder);
		load = g_thread_new("spin", spin, &stop);
		err = err ?: recorder_run(&recorder, &writer);
		g_atomic_int_set(&stop, 1);
		g_thread_join(load);
		recorder_close(&recorder);
	}
	return trace_writer_close(&writer) ?: err;
}

static void judge_capture(const struct profile *profile, bool filtered)
{
	const u64 *value = profile->totals.value, *lost = profile->totals.lost;
	g_autoptr(GPtrArray) entries = profile_sorted(profile);
	u64 instructions = 0;

	for (guint i = 0; i < entries->len; i++)
		instructions += ((struct binary_profile *)entries->pdata[i])->instructions;
	if (value[TOTAL_SAMPLES])
		report(true, "a test capture has %" PRIu64 " samples", value[TOTAL_SAMPLES]);
	else if (!value[TOTAL_ATOMS])
		report(false,
		       "a test capture has %" PRIu64
		       " bytes and no branches: check the power and clocks of the trace path",
		       value[TOTAL_TRACE_BYTES]);
	else /* The filter may well reject all that ran. */
		report(instructions || (filtered && lost[LOSS_NAMELESS]),
		       "a test capture decodes to %" PRIu64 " instructions, and %" PRIu64
		       " addresses are in unknown threads",
		       instructions, lost[LOSS_UNKNOWN_THREAD]);
	if (lost[LOSS_BAD_PACKETS])
		report(false,
		       "it has %" PRIu64 " bad packets: the sink's memory may not be coherent",
		       lost[LOSS_BAD_PACKETS]);
}

static void check_capture(const struct module_status *status, const struct load_options *load)
{
	g_autofree char *path = NULL;
	struct profile *profile;
	int fd = g_file_open_tmp("profcollect-XXXXXX", &path, NULL);

	if (fd < 0) {
		report(false, "%s cannot be written: set TMPDIR", g_get_tmp_dir());
		return;
	}
	close(fd);
	if (capture(path, status->etm_reason ? PROFCOLLECT_PROVIDER_SAMPLING :
					       PROFCOLLECT_PROVIDER_ETM) ||
	    load_profile(path, load, &profile)) {
		report(false, "a test capture could not be made");
	} else {
		judge_capture(profile, status->filter);
		profile_free(profile);
	}
	unlink(path);
}

static int run_doctor(const struct command *command, int argc, char **argv)
{
	struct module_status status = {};
	struct load_options load = {};
	struct module *module = NULL;
	int exit_code;

	command_parse(command, argc, argv, 0, 0, decoding_options, NULL);
	exit_code = decoding_setup(command, &load);
	if (exit_code)
		return exit_code;

	check_kernel();
	if (module_open(&module) || module_status(module, &status)) {
		report(false, "the module does not answer");
	} else {
		report(true, "the module answers");
		check_cpus(&status);
		check_capture(&status, &load);
	}
	module_status_clear(&status);
	module_close(module);
	images_free(load.images);
	return exit_status(!all_well);
}

COMMAND(doctor, .name = "doctor", .group = GROUP_CONTROL,
	.summary = "Check that this machine can trace, and say what to fix", .run = run_doctor);
