// SPDX-License-Identifier: GPL-2.0
// board:
// slow board: --trbe
/* Tests the knobs, loading and unloading, permissions, and invalid netlink requests. */
#include "board_options.h"
#include "harness.h"
#include "kernel/genl.h"
#include "stock_perf.h"
#include "uapi/profcollect_netlink.h"

#define AS_NOBODY "setpriv", "--reuid", "65534", "--regid", "65534", "--clear-groups"
#define SINK DEVICES "/tmc_etr0"
#define UNIT_IS_ENABLED DEVICES "/etm0/enable_source"

static const struct {
	const char *name;
	const char *initial;
	const char *written, *read_back;
	const char *invalid;
	int error; /* for @invalid */
} knobs[] = {
	{ "enabled", "1", "OFF\r\n", "0", "2", EINVAL },
	{ "collection_interval", "600", " 0\n", "0", "-1", EINVAL },
	{ "sampling_period", "500", "010", "10", "0", ERANGE },
	{ "exec_trace_freq", "2", "100", "100", "101", ERANGE },
	{ "applaunch_trace_freq", "2", "0", "0", "5%", EINVAL },
	{ "trigger_cooldown", "30", "1", "1", "1s", EINVAL },
	{ "max_trace_limit", "536870912", "50G", "53687091200", "99999999999G", ERANGE },
	{ "ring_limit", "67108864", "64k", "65536", "1T", EINVAL },
	{ "provider", "auto", "Sampling", "sampling", "pt", EINVAL },
	{ "sinks", "auto", "tmc_etr1,tmc_etr0", "tmc_etr0,tmc_etr1", "tmc_etr0;", EINVAL },
	{ "sinks", "tmc_etr0,tmc_etr1", "tmc_etr10 TRBE1 tmc_etr2,trbe1",
	  "trbe1,tmc_etr2,tmc_etr10", "trbe1,auto", EINVAL },
	{ "sync_period", "1024", "4k", "4096", "255", ERANGE },
	{ "allow_stalls", "0", "on", "1", "2", EINVAL },
	{ "timestamps", "0", "on", "1", "2", EINVAL },
	{ "trace_scope", "user", "Kernel", "kernel", "both", EINVAL },
	{ "cpus", "auto", "1,0\r\n", "0-1", "0-2", ERANGE },
	{ "cpus", "0-1", "Auto", "auto", "", EINVAL },
	{ "window_limit", "0", "6M", "6291456", "6MB", EINVAL },
	{ "sink_memory_limit", "0", "8m", "8388608", "-1", EINVAL },
	{ "allow_untested_kernel", "0", "yes", "1", "2", EINVAL },
	{ "sink_buffer_size", "4194304", "1M", "1048576", "1", ERANGE },
	{ "flush_period", "100", "0", "0", "", EINVAL },
	{ "sample_frequency", "100", "1000", "1000", "0", ERANGE },
};

TEST(knobs_have_their_defaults_and_refuse_invalid_values)
{
	load_module("");
	for (size_t i = 0; i < ARRAY_SIZE(knobs); i++) {
		const char *name = knobs[i].name;

		EXPECT_STREQ(knobs[i].initial, get_knob(name));
		set_knob(name, knobs[i].written);
		EXPECT_EQ(-knobs[i].error,
			  try_write(argf(KNOBS "/%s", name), argf("%s\n", knobs[i].invalid)))
		TH_LOG("the knob is %s", name);
		EXPECT_STREQ(knobs[i].read_back, get_knob(name));
	}
}

TEST(module_parameters_and_the_config_command_set_knobs)
{
	load_module(NO_TRIGGERS " ring_limit=2M");
	EXPECT_STREQ("2097152", get_knob("ring_limit"));
	run_ok(CTL, "config", "flush_period", "7");
	run_ok(CTL, "stop");
	EXPECT_TRUE(in_state("disabled"));
	EXPECT_NE(0, run(CTL, "config", "flush_period", "soon").status);
	EXPECT_STREQ("7", get_knob("flush_period"));
	unload_module();
	assert_refused("out of range", "modprobe", "profcollect", "exec_trace_freq=101");
	EXPECT_FALSE(file_exists(KNOBS));
}

TEST(module_loads_without_the_drivers_and_finds_them_later)
{
	const bool trbe = board_has("--trbe");
	const char *sink_driver = trbe ? "coresight_trbe" : "coresight_tmc";
	const char *other_drivers = "coresight_etm4x coresight_funnel coresight_replicator";

	run_ok("modprobe", "-r", "coresight_trbe", "coresight_tmc", words(other_drivers),
	       "coresight");
	ASSERT_FALSE(file_exists("/sys/module/coresight"));
	run_ok("insmod", module_path(), words(NO_TRIGGERS " provider=etm sampling_period=20"));
	EXPECT_TRUE(in_state("no-device"));
	run_ok("modprobe", "-a", words(other_drivers));
	EXPECT_TRUE(in_state("no-sink"));
	assert_refused(trbe ? "coresight-trbe" : "no ETR can be reached", CTL, "once");
	run_ok("modprobe", sink_driver);
	run_ok(CTL, "once");
	EXPECT_EQ(1, get_stat("windows_manual"));
}

TEST(another_coresight_user_is_not_disturbed)
{
	if (board_has("--trbe"))
		SKIP(return, "only perf can use a TRBE; trbe_test checks that");
	load_module(NO_TRIGGERS " sampling_period=20");
	write_file(SINK "/enable_sink", "1");
	write_file(UNIT_IS_ENABLED, "1");
	assert_refused("busy", CTL, "once");
	EXPECT_EQ(1, get_stat("skipped_busy"));
	EXPECT_EQ(1, read_u64(UNIT_IS_ENABLED));
	write_file(UNIT_IS_ENABLED, "0");
	write_file(SINK "/enable_sink", "0");
	run_ok(CTL, "once");
}

/* Sysfs does not show perf mode, in which a TRBE is used. But the unit can then have no other user. */
static bool unit_is_in_use(void)
{
	if (!board_has("--trbe"))
		return read_u64(UNIT_IS_ENABLED);
	hide_kernel_symbols();
	return run(words("perf record -qBN --no-bpf-event -e cs_etm//u -a -o perf.data true"))
		.status;
}

TEST(unloading_during_a_window_disables_the_trace_units)
{
	load_module(NO_TRIGGERS " sampling_period=600000 exec_trace_freq=100");
	run_ok("true");
	ASSERT_TRUE(in_state("recording") || !holds_launches());
	wait_until(in_state("recording"));
	EXPECT_TRUE(unit_is_in_use());
	unload_module();
	assert_contains(kernel_log_of_case(), "profcollect: discarding");
	EXPECT_FALSE(unit_is_in_use());
}

TEST(unprivileged_user_can_neither_control_nor_read_trace)
{
	static const char *const commands[] = { "once", "drain", "stop", "filter x",
						"record -d 100" };

	load_module(NO_TRIGGERS " sampling_period=20");
	run_ok(CTL, "once");
	make_dir("writable", 0777);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		assert_refused("root", AS_NOBODY, CTL, words(commands[i]), "--data-dir",
			       "writable");
	assert_refused("Permission denied", AS_NOBODY, "tee", KNOBS "/enabled", stdin_text("0\n"));
	assert_refused("Permission denied", AS_NOBODY, "cat", only_file(TRACES));
	/* Neither CAP_NET_ADMIN nor being root in a user namespace is enough. */
	assert_refused("CAP_SYS_ADMIN", "setpriv", "--bounding-set", "-sys_admin", CTL, "drain");
	assert_refused("CAP_SYS_ADMIN", AS_NOBODY, "unshare", "-Ur", CTL, "drain", "--data-dir",
		       "writable");
	EXPECT_EQ(1, get_stat("windows_manual") + get_stat("windows_record"));
	EXPECT_STREQ("1", get_knob("enabled"));
}

TEST(unwritable_output_is_reported_before_recording_starts)
{
	static const char page[4096];

	load_module(NO_TRIGGERS);
	mount_tmpfs("full", "4k");
	create_file("full/filler", page, sizeof(page));
	assert_refused("full", CTL, "once", "--data-dir", "full");
	assert_refused("/proc/none", CTL, "once", "--data-dir", "/proc/none");
	assert_refused("/proc/none", CTL, "record", "-o", "/proc/none");
	assert_refused("/proc/none", CTL, "profile", "-o", "/proc/none");
	EXPECT_EQ(0, get_stat("bytes_produced"));
}

/* As an attribute's value, this stands for the INSTANCE of the loaded module. */
#define CURRENT_INSTANCE UINT64_MAX
#define NOT_A_BPF_PROGRAM STDIN_FILENO

#define CMD(name) PROFCOLLECT_CMD_##name
#define ATTR(name, size, value) { PROFCOLLECT_A_##name, size, value }

struct bad_request {
	u8 command;
	u16 flags;
	struct {
		u16 type; /* 0 if the element is unused */
		u16 size;
		u64 value;
	} attrs[2];
	int error;
	const char *message; /* part of the extended ack; NULL if the kernel gives none */
};

/* clang-format off */
static const struct bad_request bad_requests[] = {
	/* The module's own checks. */
	{ CMD(ACK), 0, {}, EINVAL, "needs INSTANCE and SEQ" },
	{ CMD(ACK), 0, { ATTR(SEQ, 8, 0) }, EINVAL, "needs INSTANCE and SEQ" },
	{ CMD(ACK), 0, { ATTR(INSTANCE, 8, CURRENT_INSTANCE) }, EINVAL, "needs INSTANCE and SEQ" },
	{ CMD(ACK), 0, { ATTR(INSTANCE, 8, 1), ATTR(SEQ, 8, 0) }, ESTALE, "reloaded" },
	{ CMD(ACK), 0, { ATTR(INSTANCE, 8, CURRENT_INSTANCE), ATTR(SEQ, 8, 1000) },
	  ERANGE, "beyond the last" },
	{ CMD(SET_FILTER), 0, { ATTR(FILTER_FD, 4, 0) }, EINVAL, "needs FILTER_FD and FILTER_TEXT" },
	{ CMD(SET_FILTER), 0, { ATTR(FILTER_TEXT, 2, 'x') },
	  EINVAL, "needs FILTER_FD and FILTER_TEXT" },
	{ CMD(SET_FILTER), 0, { ATTR(FILTER_FD, 4, NOT_A_BPF_PROGRAM), ATTR(FILTER_TEXT, 2, 'x') },
	  EINVAL, "not a raw-tracepoint BPF program" },
	{ CMD(SET_FILTER), 0, { ATTR(FILTER_FD, 4, 9999), ATTR(FILTER_TEXT, 2, 'x') },
	  EBADF, "not a raw-tracepoint BPF program" },
	{ CMD(RECORD_START), 0, {}, EINVAL, "needs PERIOD" },
	{ CMD(RECORD_STOP), 0, {}, ENOENT, "not started a recording" },

	/* The module's attribute policies, which the netlink core applies. */
	{ CMD(STATUS), 0, { ATTR(SEQ, 8, 0) }, EINVAL, "Unknown attribute" },
	{ CMD(TRACE), 0, { ATTR(PERIOD, 4, 100) }, EINVAL, "Unknown attribute" },
	{ CMD(READ), NLM_F_DUMP, { ATTR(INSTANCE, 8, 0) }, EINVAL, "Unsupported attribute" },
	{ CMD(READ), NLM_F_DUMP, { ATTR(SEQ, 4, 0) }, EINVAL, "invalid attribute length" },
	{ CMD(SET_FILTER), 0, { ATTR(FILTER_FD, 4, 0), ATTR(FILTER_TEXT, 1, 'x') },
	  EINVAL, "failed policy validation" },
	{ CMD(RECORD_START), 0, { ATTR(PERIOD, 4, 9) }, ERANGE, "out of range" },
	{ CMD(RECORD_START), 0, { ATTR(PERIOD, 4, 600001) }, ERANGE, "out of range" },
	{ CMD(RECORD_START), 0, { ATTR(PERIOD, 4, 100), ATTR(PROVIDER, 4, 3) },
	  ERANGE, "out of range" },
	{ CMD(RECORD_START), 0, { ATTR(PERIOD, 4, 100), ATTR(FREQUENCY, 4, 0) },
	  ERANGE, "out of range" },

	/* Operations that do not exist, which the netlink core refuses without a message. */
	{ CMD(READ), 0, {}, EOPNOTSUPP },
	{ CMD(STATUS), NLM_F_DUMP, {}, EOPNOTSUPP },
	{ CMD(WINDOW_NTF), 0, {}, EOPNOTSUPP },
	{ CMD(MAX) + 1, 0, {}, EOPNOTSUPP },
};
/* clang-format on */

FIXTURE(netlink)
{
	struct genl genl;
	struct genl_family family;
};

FIXTURE_SETUP(netlink)
{
	load_module(NO_TRIGGERS " sampling_period=20");
	ASSERT_EQ(0, genl_open(&self->genl));
	ASSERT_EQ(0, genl_find_family(&self->genl, PROFCOLLECT_FAMILY_NAME, &self->family));
}

/* The module must still record after the bad requests. */
FIXTURE_TEARDOWN(netlink)
{
	genl_close(&self->genl);
	run_ok(CTL, "once");
}

static int read_instance(void *instance, const struct nlmsghdr *reply)
{
	const struct nlattr *attr;

	mnl_attr_for_each(attr, reply, GENL_HDRLEN)
		if (mnl_attr_get_type(attr) == PROFCOLLECT_A_INSTANCE)
			*(u64 *)instance = mnl_attr_get_u64(attr);
	return 0;
}

TEST_F(netlink, each_bad_request_gets_its_errno_and_message)
{
	struct genl *genl = &self->genl;
	u64 instance = 0;

	genl_request(genl, self->family.id, PROFCOLLECT_CMD_STATUS, 0);
	ASSERT_EQ(0, genl_send(genl, read_instance, &instance));

	for (size_t i = 0; i < ARRAY_SIZE(bad_requests); i++) {
		const struct bad_request *bad = &bad_requests[i];
		struct nlmsghdr *request =
			genl_request(genl, self->family.id, bad->command, bad->flags);
		int err;

		for (size_t j = 0; j < ARRAY_SIZE(bad->attrs) && bad->attrs[j].type; j++) {
			u64 value = bad->attrs[j].value;

			/* Every board is little-endian, so a shorter value is a prefix. */
			mnl_attr_put(request, bad->attrs[j].type, bad->attrs[j].size,
				     value == CURRENT_INSTANCE ? &instance : &value);
		}
		err = genl_send(genl, NULL, NULL);
		EXPECT_TRUE(err == -bad->error && strstr(genl->cause ?: "", bad->message ?: ""))
		TH_LOG("request %zu: expected %d \"%s\", but got %d \"%s\"", i, -bad->error,
		       bad->message ?: "", err, genl->cause ?: "");
	}
	EXPECT_EQ(0, get_stat("bytes_produced"));
}

TEST_F(netlink, random_requests_during_a_window_are_refused_with_a_message)
{
	g_autoptr(GRand) rand = g_rand_new_with_seed(3);
	struct genl *genl = &self->genl;
	int explained = 0, unexplained = 0;

	set_knob("sampling_period", "60000");
	set_knob("collection_interval", "1");
	wait_until(in_state("recording"));
	for (int i = 0; i < 2000; i++) {
		struct nlmsghdr *request =
			genl_request(genl, self->family.id, g_rand_int_range(rand, 0, 10),
				     g_rand_int_range(rand, 0, 4) ? 0 : NLM_F_DUMP);
		u32 payload[] = { g_rand_int(rand), g_rand_int(rand), g_rand_int(rand) };
		int err;

		for (int j = g_rand_int_range(rand, 1, 4); j; j--)
			mnl_attr_put(request, g_rand_int_range(rand, 0, PROFCOLLECT_A_MAX + 3),
				     g_rand_int_range(rand, 0, sizeof(payload) + 1), payload);
		err = genl_send(genl, NULL, NULL);
		explained += err && genl->cause;
		unexplained += err && err != -EOPNOTSUPP && !genl->cause;
	}
	EXPECT_LT(500, explained);
	EXPECT_EQ(0, unexplained);
	set_knob("collection_interval", "0");
	set_knob("sampling_period", "20");
}

TEST_HARNESS_MAIN
