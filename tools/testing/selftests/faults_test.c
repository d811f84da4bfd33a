// SPDX-License-Identifier: GPL-2.0
// slow board:
/* Faults, all while collecting. The board fails the run if the kernel so much as warns. */
#include <fcntl.h>
#include <sys/syscall.h>

#include "harness.h"
#include "support.h"

#define COLLECTING                                                                               \
	"collection_interval=1 exec_trace_freq=100 applaunch_trace_freq=100 trigger_cooldown=0 " \
	"sampling_period=30 flush_period=10 sink_buffer_size=256K"
#define DEBUG "/sys/kernel/debug"
#define DEVICES "/sys/bus/coresight/devices"
#define DRIVERS "coresight_etm4x coresight_tmc coresight_funnel coresight_replicator"

static pid_t launcher;

static bool try_write(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY);
	bool written = write(fd, text, strlen(text)) >= 0;

	close(fd);
	return written;
}

static u64 all_windows(void)
{
	return get_stat("windows_exec") + get_stat("windows_periodic") +
	       get_stat("windows_applaunch") + get_stat("windows_manual") +
	       get_stat("windows_record");
}

FIXTURE(faults){};

FIXTURE_SETUP(faults)
{
	load_module(COLLECTING);
	launcher = start("sh -c 'while :; do busy launch 1; done'");
}

/* Whatever happened, every window that was recorded is there, whole, and another can be. */
FIXTURE_TEARDOWN(faults)
{
	json_t *summary;

	finish(launcher, SIGKILL);
	set_knob("enabled", "0");
	set_knob("provider", "etm");
	set_knob("sampling_period", "300");
	wait_until(!in_state("recording"));
	shell_ok(CTL "filter --clear && " CTL "drain");
	start("busy split 60000");
	summary = shell_json(CTL "once > /dev/null && " CTL "summary --json --top 1 " TRACES);
	TH_LOG("%" PRIu64 " windows", all_windows());
	EXPECT_EQ(all_windows(), json_u64(summary, "windows"));
	EXPECT_STREQ("ok", json_string_value(json_object_get(summary, "checksums")));
	EXPECT_EQ(get_stat("bytes_produced"),
		  get_stat("bytes_delivered") + get_stat("bytes_dropped"));
}

TEST_F(faults, suspend)
{
	pid_t recorder;
	u64 before;

	if (!try_write("/sys/power/pm_test", "freezer"))
		SKIP(return, "the kernel has no pm_test");
	try_write("/sys/module/suspend/parameters/pm_test_delay", "0");
	for (int i = 0; i < 10; i++) {
		wait_until(in_state("recording"));
		ASSERT_TRUE(try_write("/sys/power/state", "freeze"));
	}

	/* On the debug kernel, launches make windows faster than they can be stored. */
	set_knob("enabled", "0");
	shell_ok(CTL "drain");
	recorder = start(CTL "record --file-write-period 100 -o " DATA_DIR
			     "/trace/long.etmtrace > /dev/null");
	wait_until(get_stat("windows_record"));
	set_knob("enabled", "1");
	ASSERT_TRUE(try_write("/sys/power/state", "freeze"));
	before = get_stat("windows_record");
	wait_until(get_stat("windows_record") > before + 2);
	EXPECT_EQ(0, finish(recorder, SIGTERM));
}

TEST_F(faults, exec_storm)
{
	/* A cut takes two execs in one window. */
	set_knob("sampling_period", "2000");
	shell_ok(
		"for j in 1 2 3 4; do for i in $(seq 50); do counted-fixed exec counted-twin work 3; done & done; wait");
	EXPECT_LT(0, get_stat("exec_cuts"));
}

TEST_F(faults, racing_knobs_filters_and_drainers)
{
	static const char *const writes[][3] = {
		{ "enabled", "0", "1" },	  { "provider", "sampling", "auto" },
		{ "flush_period", "0", "1" },	  { "sink_buffer_size", "4K", "256K" },
		{ "sinks", "tmc_etr9", "auto" },  { "ring_limit", "0", "64M" },
		{ "sampling_period", "1", "30" }, { "collection_interval", "0", "1" },
	};
	pid_t others = start("sh -c 'for j in 1 2 3; do until [ -e stop ]; do " CTL "drain; " CTL
			     "filter \"/bin/$j|busy\"; " CTL
			     "status; echo >> rounds; done & done; wait' > /dev/null 2>&1");
	g_autoptr(GRand) rand = g_rand_new_with_seed(4);

	for (int i = 0; i < 10000; i++) {
		const char *const *knob = writes[g_rand_int_range(rand, 0, ARRAY_SIZE(writes))];

		set_knob(knob[0], knob[1 + !!g_rand_int_range(rand, 0, 4)]);
		g_usleep(2000);
	}
	for (size_t i = 0; i < ARRAY_SIZE(writes); i++)
		set_knob(writes[i][0], writes[i][2]);
	set_knob("enabled", "0");
	shell_ok("touch stop");
	finish(others, 0);
	TH_LOG("%" PRIu64 " drains and filter swaps", shell_u64("wc -l < rounds"));
	EXPECT_LT(3, shell_u64("wc -l < rounds"));
}

TEST_F(faults, failing_allocations)
{
	u64 before = get_stat("skipped_error"), text;

	if (access(DEBUG "/failslab", F_OK))
		SKIP(return, "the kernel has no fault injection");
	/* The CoreSight core leaks a half-built path, and its drivers' references with it. */
	shell_ok("cd " DEBUG "/failslab && set -- $(grep -F '[coresight]' /proc/kallsyms | sort | "
		 "grep -wA 1 _coresight_build_path | cut -d ' ' -f 1) && "
		 "echo 0x$1 > reject-start && echo 0x$2 > reject-end");
	/* Only those with the module among their callers. */
	text = g_ascii_strtoull(shell_ok("cat /sys/module/profcollect/sections/.text"), NULL, 16);
	shell_ok("cd " DEBUG "/failslab && echo %#" PRIx64 " > require-start && echo %#" PRIx64
		 " > require-end && echo N > ignore-gfp-wait && echo 0 > verbose && "
		 "echo -1 > times && echo 2 > probability",
		 text, text + 0x30000);
	wait_until(get_stat("skipped_error") > before + 5 && get_stat("lost_maps") > 20);
	ASSERT_TRUE(try_write(DEBUG "/failslab/probability", "0"));
	TH_LOG("%" PRIu64 " windows failed to start, and %" PRIu64 " lost their mappings",
	       get_stat("skipped_error"), get_stat("lost_maps"));
}

TEST_F(faults, others_take_the_sink)
{
	for (int i = 0; i < 3; i++)
		shell("perf record -qBN --no-bpf-event -e cs_etm//u -a -o perf.data sleep 0.3");
	for (int i = 0; i < 20; i++) {
		wait_until(in_state("recording"));
		shell("head -c 16 /dev/tmc_etr0 > /dev/null");
		if (try_write(DEVICES "/tmc_etr0/enable_sink", "1"))
			g_usleep(200000);
		try_write(DEVICES "/tmc_etr0/enable_sink", "0");
	}
	EXPECT_LT(0, get_stat("skipped_busy"));
}

TEST_F(faults, others_end_the_trace)
{
	u64 before = all_windows();

	for (int i = 0; i < 20; i++) {
		wait_until(in_state("recording"));
		ASSERT_TRUE(try_write(DEVICES "/etm0/enable_source", "0"));
		ASSERT_TRUE(try_write(DEVICES "/etm1/enable_source", "0"));
		g_usleep(50000);
	}
	wait_until(all_windows() > before);
}

TEST_F(faults, loads_and_unloads)
{
	g_autofree char *module = g_strchomp(g_strdup(shell_ok("modinfo -n profcollect")));
	int fd = open(module, O_RDONLY);

	for (int i = 0; i < 200; i++) {
		g_usleep(i % 10 * 10000);
		ASSERT_EQ(0, syscall(SYS_delete_module, "profcollect", O_NONBLOCK));
		ASSERT_EQ(0, syscall(SYS_finit_module, fd,
				     i % 4 ? COLLECTING : COLLECTING " provider=sampling", 0));
	}
}

TEST_F(faults, cpu_hotplug)
{
	for (int i = 0; i < 200; i++) {
		/* A window refuses it, and launches leave little time between windows. */
		if (!try_write("/sys/devices/system/cpu/cpu1/online", i % 2 ? "1" : "0")) {
			set_knob("enabled", "0");
			wait_until(try_write("/sys/devices/system/cpu/cpu1/online",
					     i % 2 ? "1" : "0"));
			set_knob("enabled", "1");
		}
		g_usleep(20000);
	}
}

/* It answers for all the cases above. */
TEST_F(faults, nothing_has_leaked)
{
	if (access(DEBUG "/kmemleak", F_OK))
		SKIP(return, "the kernel has no kmemleak");
	shell_ok("rmmod profcollect && sleep 6 && echo scan > " DEBUG
		 "/kmemleak && echo scan > " DEBUG "/kmemleak");
	EXPECT_STREQ("", shell_ok("cat " DEBUG "/kmemleak"));
	load_module(COLLECTING);
}

/* After the scan, because the drivers leak their names and the sink's buffer when removed. */
TEST_F(faults, drivers_come_and_go)
{
	for (int i = 0; i < 5; i++) {
		/* A window pins them. */
		shell("rmmod " DRIVERS);
		set_knob("enabled", "0");
		wait_until(!in_state("recording"));
		shell("rmmod " DRIVERS);
		set_knob("enabled", "1");
		shell_ok("! test -e " DEVICES "/etm0 && modprobe -a " DRIVERS);
	}
}

TEST_HARNESS_MAIN
