// SPDX-License-Identifier: GPL-2.0
/* Cases that hang, fail and crash on purpose. The "check" script checks how they are reported. */
#include "../harness.h"
#include "kernel/genl.h"
#include "uapi/profcollect_netlink.h"

#define SINK DEVICES "/tmc_etr0"
#define UNIT DEVICES "/etm0"
#define CPU1_ONLINE "/sys/devices/system/cpu/cpu1/online"
#define ORPHAN_NAME "orphan"

FIXTURE(runner){};

FIXTURE_SETUP(runner)
{
}

FIXTURE_TEARDOWN(runner)
{
}

/* Starts a netlink dump and does not read it. The dump holds a reference to the module. */
static void pin_module(void)
{
	struct genl_family family;
	struct nlmsghdr *request;
	static struct genl genl;

	if (genl_open(&genl) || genl_find_family(&genl, PROFCOLLECT_FAMILY_NAME, &family))
		fail_case("cannot find the module's netlink family");
	request = genl_request(&genl, family.id, PROFCOLLECT_CMD_READ, NLM_F_DUMP);
	if (mnl_socket_sendto(genl.socket, request, request->nlmsg_len) < 0)
		fail_case("cannot start a dump: %s", g_strerror(errno));
}

TEST_F_TIMEOUT(runner, hangs_while_a_child_pins_the_module, 20)
{
	load_module(NO_TRIGGERS " sampling_period=600000 exec_trace_freq=100");
	start_gzip();
	/* A dump stays open only if the ring holds more than the first reply can. */
	wait_until(get_stat("bytes_queued") > 2 * GENL_BUFFER_SIZE);
	end_exec_window();
	if (!fork()) {
		/* Leave the process group, which is all that the harness itself would kill. */
		setsid();
		write_file("/proc/self/comm", ORPHAN_NAME);
		pin_module();
		pause();
	}
	wait_until(read_u64("/sys/module/profcollect/refcnt"));
	TH_LOG("the module is pinned");
	pause();
}

TEST_F(runner, fails_and_leaves_the_board_changed)
{
	mount_tmpfs("mounted", "4k");
	write_file(SINK "/buffer_size", "8192");
	write_file(SINK "/enable_sink", "1");
	write_file(UNIT "/enable_source", "1");
	write_file(CPU1_ONLINE, "0");
	write_file(TRACEFS "/kprobe_events", "p:leftover tracepoint_probe_unregister");
	write_file(TRACEFS "/events/kprobes/leftover/enable", "1");
	load_module(NO_TRIGGERS);
	run_ok("rmmod", "coresight_replicator");
	make_dir(DATA_DIR, 0755);
	fail_case("failing on purpose");
}

TEST_F(runner, finds_the_board_restored)
{
	EXPECT_EQ(1, run("pgrep", ORPHAN_NAME "|gzip").status);
	EXPECT_FALSE(file_exists(KNOBS));
	EXPECT_FALSE(file_exists(DATA_DIR));
	EXPECT_EQ(0, count_files("*"));
	EXPECT_EQ(0, count_occurrences(read_file("/proc/mounts"), "/mounted "));
	EXPECT_TRUE(file_exists("/sys/module/coresight_replicator"));
	EXPECT_EQ(1, read_u64(CPU1_ONLINE));
	EXPECT_EQ(1 << 20, read_u64(SINK "/buffer_size"));
	EXPECT_STREQ("", read_file(TRACEFS "/kprobe_events"));
	/* This needs the sink and the trace units to be free. */
	load_module(NO_TRIGGERS " provider=etm sampling_period=20");
	run_ok(CTL, "once");
}

TEST_F(runner, passes_but_leaves_a_sink_enabled)
{
	write_file(SINK "/enable_sink", "1");
}

TEST_F(runner, panics_the_kernel)
{
	write_file("/proc/sysrq-trigger", "c");
}

/* Stops the process that would time this case out, so only the host can notice the hang. */
TEST_F_TIMEOUT(runner, hangs_the_board, 1)
{
	kill(-1, SIGSTOP);
	pause();
}

TEST_HARNESS_MAIN
