// SPDX-License-Identifier: GPL-2.0
// slow board:
// slow board: --trbe
/* Provokes faults and races while the module collects. Any kernel warning fails the whole run. */
#include <fcntl.h>
#include <sys/syscall.h>

#include "board_options.h"
#include "harness.h"

#define FREQUENT_WINDOWS                                                                         \
	"collection_interval=1 exec_trace_freq=100 applaunch_trace_freq=100 trigger_cooldown=0 " \
	"sampling_period=30 flush_period=10 sink_buffer_size=256K"
#define DRIVERS                                       \
	"coresight_etm4x", board_has("--trbe") ?      \
				   "coresight_trbe" : \
				   words("coresight_tmc coresight_funnel coresight_replicator")
#define FAILSLAB DEBUGFS "/failslab"
/* More than the size of the module's code. */
#define MODULE_TEXT_SIZE 0x30000

static struct job *launcher;

static u64 total_windows(void)
{
	return get_stat("windows_exec") + get_stat("windows_periodic") +
	       get_stat("windows_applaunch") + get_stat("windows_manual") +
	       get_stat("windows_record");
}

FIXTURE(faults){};

FIXTURE_SETUP(faults)
{
	load_module(FREQUENT_WINDOWS);
	launcher = start_job("launch-forever.sh");
}

/* After any fault, every recorded window must be intact, and the module must still record. */
FIXTURE_TEARDOWN(faults)
{
	json_t *summary;

	finish_job(launcher, SIGKILL);
	set_knob("enabled", "0");
	set_knob("provider", "etm");
	set_knob("sampling_period", "300");
	wait_until(!in_state("recording"));
	run_ok(CTL, "filter", "--clear");
	run_ok(CTL, "drain");
	start_job("busy", "split", "60000");
	run_ok(CTL, "once");
	summary = run_json(CTL, "summary", "--json", "--top", "1", matches(TRACES));
	TH_LOG("%" PRIu64 " windows", total_windows());
	EXPECT_EQ(total_windows(), json_u64(summary, "windows"));
	EXPECT_STREQ("ok", json_field_text(summary, "checksums"));
	EXPECT_EQ(get_stat("bytes_produced"),
		  get_stat("bytes_delivered") + get_stat("bytes_dropped"));
}

TEST_F(faults, survives_suspend)
{
	struct job *recorder;
	u64 before;

	if (try_write("/sys/power/pm_test", "freezer"))
		SKIP(return, "the kernel has no pm_test");
	try_write("/sys/module/suspend/parameters/pm_test_delay", "0");
	for (int i = 0; i < 10; i++) {
		wait_until(in_state("recording"));
		write_file("/sys/power/state", "freeze");
	}

	/* On the debug kernel, launches produce windows faster than a drain can store them. */
	set_knob("enabled", "0");
	run_ok(CTL, "drain");
	recorder = start_job(CTL, "record", "--file-write-period", "100", "-o",
			     DATA_DIR "/trace/long.etmtrace");
	wait_until(get_stat("windows_record"));
	set_knob("enabled", "1");
	write_file("/sys/power/state", "freeze");
	before = get_stat("windows_record");
	wait_until(get_stat("windows_record") > before + 2);
	assert_job_succeeds(recorder, SIGTERM);
}

TEST_F(faults, survives_many_concurrent_execs)
{
	/* An exec cut needs two execs in one window. */
	set_knob("sampling_period", "2000");
	run_ok("concurrent-execs.sh");
	EXPECT_LT(0, get_stat("exec_cuts"));
}

TEST_F(faults, survives_racing_knobs_filters_and_drains)
{
	static const struct {
		const char *name, *disruptive, *normal;
	} knobs[] = {
		{ "enabled", "0", "1" },	  { "provider", "sampling", "auto" },
		{ "flush_period", "0", "1" },	  { "sink_buffer_size", "4K", "256K" },
		{ "sinks", "tmc_etr9", "auto" },  { "ring_limit", "0", "64M" },
		{ "sampling_period", "1", "30" }, { "collection_interval", "0", "1" },
	};
	struct job *clients = start_job("racing-clients.sh", "stop");
	g_autoptr(GRand) rand = g_rand_new_with_seed(4);
	unsigned int drains, filters;
	const char *successes;

	for (int i = 0; i < 10000; i++) {
		int knob = g_rand_int_range(rand, 0, ARRAY_SIZE(knobs));

		set_knob(knobs[knob].name, g_rand_int_range(rand, 0, 4) ? knobs[knob].normal :
									  knobs[knob].disruptive);
		g_usleep(2000);
	}
	for (size_t i = 0; i < ARRAY_SIZE(knobs); i++)
		set_knob(knobs[i].name, knobs[i].normal);
	set_knob("enabled", "0");
	create_file("stop", "", 0);

	successes = finish_job(clients, 0).out;
	drains = count_occurrences(successes, "drain\n");
	filters = count_occurrences(successes, "filter\n");
	TH_LOG("%u drains and %u filter changes succeeded", drains, filters);
	EXPECT_LT(0, drains);
	EXPECT_LT(3, filters);
}

/* The CoreSight core leaks a half-built path, and references to its drivers, if allocation fails. */
static void exempt_coresight_path_allocations(void)
{
	char **bounds = g_strsplit(
		run_ok("function-bounds.sh", "coresight", "_coresight_build_path"), "\n", -1);

	write_file(FAILSLAB "/reject-start", bounds[0]);
	write_file(FAILSLAB "/reject-end", bounds[1]);
}

TEST_F(faults, survives_failing_allocations)
{
	u64 before = get_stat("skipped_error"), text;

	if (!file_exists(FAILSLAB))
		SKIP(return, "the kernel has no fault injection");
	exempt_coresight_path_allocations();
	/* Fail only allocations that have the module in their call stack. */
	text = read_u64("/sys/module/profcollect/sections/.text");
	write_file(FAILSLAB "/require-start", argf("%#" PRIx64, text));
	write_file(FAILSLAB "/require-end", argf("%#" PRIx64, text + MODULE_TEXT_SIZE));
	write_file(FAILSLAB "/ignore-gfp-wait", "N");
	write_file(FAILSLAB "/verbose", "0");
	write_file(FAILSLAB "/times", "-1");
	write_file(FAILSLAB "/probability", "2");
	wait_until(get_stat("skipped_error") > before + 5 && get_stat("lost_maps") > 20);
	write_file(FAILSLAB "/probability", "0");
	TH_LOG("%" PRIu64 " windows failed to start, and mappings were lost %" PRIu64 " times",
	       get_stat("skipped_error"), get_stat("lost_maps"));
}

TEST_F(faults, survives_other_users_of_the_sink)
{
	const char *perf = words("perf record -qBN --no-bpf-event -e cs_etm//u -a -o perf.data");
	struct job *job;

	/* perf rarely finds the sink free between two windows, so give it a head start once. */
	set_knob("enabled", "0");
	wait_until(!in_state("recording"));
	job = start_job(perf, "sh", "-c", "touch started; exec sleep 600");
	wait_until(file_exists("started"));
	set_knob("enabled", "1");
	wait_until(get_stat("skipped_busy"));
	finish_job(job, SIGINT);

	/* These commands compete with the module for the sink, so they may fail. */
	for (int i = 0; i < 3; i++)
		run(perf, "sleep", "0.3");
	/* Only perf can use a TRBE. */
	for (int i = 0; i < 20 && !board_has("--trbe"); i++) {
		wait_until(in_state("recording"));
		run("head", "-c", "16", "/dev/tmc_etr0");
		if (!try_write(DEVICES "/tmc_etr0/enable_sink", "1"))
			g_usleep(200000);
		try_write(DEVICES "/tmc_etr0/enable_sink", "0");
	}
}

TEST_F(faults, survives_trace_units_being_disabled_through_sysfs)
{
	u64 before = total_windows();

	for (int i = 0; i < 20; i++) {
		wait_until(in_state("recording"));
		write_file(only_file(DEVICES "/et[em]0/enable_source"), "0");
		write_file(only_file(DEVICES "/et[em]1/enable_source"), "0");
		g_usleep(50000);
	}
	wait_until(total_windows() > before);
}

/* The 200 loads take over two minutes on Linux 7.3. */
TEST_F_TIMEOUT(faults, survives_repeated_unloading, 300)
{
	int fd = open(module_path(), O_RDONLY | O_CLOEXEC);

	for (int i = 0; i < 200; i++) {
		const char *parameters = i % 4 ? FREQUENT_WINDOWS :
						 FREQUENT_WINDOWS " provider=sampling";

		g_usleep(i % 10 * 10000);
		unload_module();
		ASSERT_EQ(0, syscall(SYS_finit_module, fd, parameters, 0));
	}
}

TEST_F(faults, survives_cpu_hotplug)
{
	for (int i = 0; i < 200; i++) {
		const char *online = i % 2 ? "1" : "0";

		/* Hotplug is refused during a window, and launches leave little time between. */
		if (try_write(CPU1_ONLINE, online)) {
			set_knob("enabled", "0");
			wait_until(!try_write(CPU1_ONLINE, online));
			set_knob("enabled", "1");
		}
		g_usleep(20000);
	}
}

/* A window holds the drivers while it starts, which is before the state says "recording". */
TEST_F(faults, disabled_state_means_that_the_drivers_are_released)
{
	const char *const references = "/sys/module/coresight_etm4x/refcnt";

	for (int i = 0; i < 20; i++) {
		s64 deadline = deadline_after(10);

		/* Do not sleep, or the window will have started. */
		while (!read_u64(references)) {
			ASSERT_GT(deadline, g_get_monotonic_time());
		}
		set_knob("enabled", "0");
		/* Do not sleep here either, or a late release would go unnoticed. */
		deadline = deadline_after(90);
		while (!in_state("disabled")) {
			ASSERT_GT(deadline, g_get_monotonic_time());
		}
		ASSERT_EQ(0, read_u64(references));
		set_knob("enabled", "1");
	}
}

/* The scan also finds what the earlier cases have leaked. */
TEST_F(faults, kmemleak_finds_no_leak)
{
	if (!has_debug_kernel())
		SKIP(return, "the kernel has no kmemleak");
	unload_module();
	/* kmemleak reports only objects that are five seconds old, and unchanged between scans. */
	g_usleep(6 * G_USEC_PER_SEC);
	write_file(DEBUGFS "/kmemleak", "scan");
	write_file(DEBUGFS "/kmemleak", "scan");
	EXPECT_STREQ("", read_file(DEBUGFS "/kmemleak"));
	load_module(FREQUENT_WINDOWS);
}

/* This follows the scan, because unloading the drivers leaks their names and the sink's buffer. */
TEST_F(faults, survives_reloading_the_drivers)
{
	for (int i = 0; i < 5; i++) {
		/* A window pins the drivers, so either rmmod may fail for some of them. */
		run("rmmod", DRIVERS);
		set_knob("enabled", "0");
		wait_until(!in_state("recording"));
		run("rmmod", DRIVERS);
		set_knob("enabled", "1");
		ASSERT_EQ(0, count_files(DEVICES "/et[em]0"));
		run_ok("modprobe", "-a", DRIVERS);
	}
}

TEST_HARNESS_MAIN
