// SPDX-License-Identifier: GPL-2.0
#include "service/doctor.h"

#include <sched.h>
#include <sys/utsname.h>
#include <unistd.h>
#include <zlib.h>

#include "kernel/knobs.h"
#include "service/recording.h"

#define CAPTURE_MS 300
#define SPIN_US 1000

static const struct {
	const char *name;
	const char *needed_for;
} kernel_options[] = {
	{ "CORESIGHT_SOURCE_ETM4X", "trace" }, { "CORESIGHT_LINK_AND_SINK_TMC", "trace" },
	{ "PID_IN_CONTEXTIDR", "trace" },      { "BPF_EVENTS", "the filter" },
	{ "CRYPTO_LZ4", "compression" },
};

/* Advice for each start of a reason why the module cannot trace. The first match applies. */
static const struct {
	const char *prefix;
	const char *advice;
} fixes[] = {
	{ "no-driver", "build the kernel with the CoreSight drivers" },
	{ "no-device",
	  "run 'modprobe coresight-etm4x', and check that the firmware describes CoreSight. A virtual machine has no trace hardware: use bare metal" },
	{ "not-authorised", "use a machine or firmware that allows non-invasive debug" },
	{ "no-sink: TRBE does not work with KPTI",
	  "boot with kpti=0 if the CPUs are not affected by Meltdown" },
	{ "no-sink: TRBE is owned",
	  "use firmware that gives TRBE to Linux, and no hypervisor that keeps it" },
	{ "no-sink: TRBE is disabled", "use an ETR, or leave this CPU out with the cpus knob" },
	{ "no-sink: TRBE needs a kernel", "build the kernel with that option" },
	{ "no-sink: TRBE is not described",
	  "add arm,trace-buffer-extension to the device tree, or TRBE's interrupt to the ACPI MADT" },
	{ "no-sink: TRBE has not been probed", "run 'modprobe coresight-trbe'" },
	{ "untested",
	  "run a tested kernel, or accept the risk of a crash with 'profcollectctl config allow_untested_kernel 1'" },
	{ "no-sink: the module was built for a kernel without",
	  "build that driver with scripts/build-tmc-driver, and then rebuild the module" },
	{ "no-sink",
	  "run 'modprobe -a coresight-tmc coresight-funnel coresight-replicator', and check the sinks knob" },
	{ "unsupported: the module",
	  "rebuild the module with this kernel's headers, boot image and pahole installed" },
	{ "unsupported: the CoreSight drivers",
	  "rebuild the module with KMODULES set to the modules that hold the loaded drivers" },
	{ "claimed", "disconnect the debugger, or use firmware that clears the claim tags" },
	{ "error: the ETR cannot write",
	  "check that the firmware and the IOMMU let the ETR reach normal memory" },
	{ "error: the ETR does not become ready",
	  "check the power and clocks of the trace path, or leave this ETR out with the sinks knob" },
	{ "error: cannot allocate", "lower sink_buffer_size, or boot with a larger cma=" },
	{ "busy",
	  "stop the other user of CoreSight, and clear enable_sink in /sys/bus/coresight/devices" },
};

struct doctor {
	const char *data_dir;
	const struct load_options *load;
	finding_fn report;
	bool failed; /* at least one check has failed */
};

G_GNUC_PRINTF(3, 4)
static void add_finding(struct doctor *doctor, enum finding finding, const char *format, ...)
{
	g_autofree char *text = NULL;
	va_list args;

	va_start(args, format);
	text = g_strdup_vprintf(format, args);
	va_end(args);
	doctor->failed |= finding == FINDING_FAILED;
	doctor->report(finding, text);
}

static enum finding passed_if(bool condition)
{
	return condition ? FINDING_PASSED : FINDING_FAILED;
}

static void suggest_fix(struct doctor *doctor, const char *reason)
{
	for (size_t i = 0; i < ARRAY_SIZE(fixes); i++) {
		if (!g_str_has_prefix(reason, fixes[i].prefix))
			continue;
		add_finding(doctor, FINDING_NOTE, "To fix it, %s.", fixes[i].advice);
		return;
	}
}

/* If @can_trace, a missing driver is not needed, or has been built apart from the kernel. */
static void check_kernel_config(struct doctor *doctor, bool can_trace)
{
	g_autofree char *path = NULL;
	struct utsname system;
	gzFile config;

	uname(&system);
	path = g_strconcat("/boot/config-", system.release, NULL);
	config = gzopen("/proc/config.gz", "r") ?: gzopen(path, "r");
	if (!config) {
		add_finding(doctor, FINDING_NOTE,
			    "Neither /proc/config.gz nor %s can be read, "
			    "so the kernel's options are not checked.",
			    path);
		return;
	}
	for (size_t i = 0; i < ARRAY_SIZE(kernel_options); i++) {
		const char *name = kernel_options[i].name;
		g_autofree char *setting = g_strconcat("CONFIG_", name, "=", NULL);
		bool found = false;
		char line[256];

		for (gzrewind(config); !found && gzgets(config, line, sizeof(line));)
			found = g_str_has_prefix(line, setting);
		if (!found && can_trace && g_str_has_prefix(name, "CORESIGHT"))
			continue;
		add_finding(doctor, passed_if(found), "CONFIG_%s is %s (needed for %s)", name,
			    found ? "set" : "not set", kernel_options[i].needed_for);
	}
	gzclose(config);
}

static void explain_missing_module(struct doctor *doctor)
{
	g_autofree char *lockdown = NULL, *enforced = NULL;

	add_finding(doctor, FINDING_FAILED, "the module does not answer");
	if (module_loaded())
		return;
	g_file_get_contents("/sys/kernel/security/lockdown", &lockdown, NULL, NULL);
	g_file_get_contents("/sys/module/module/parameters/sig_enforce", &enforced, NULL, NULL);
	if ((lockdown && !strstr(lockdown, "[none]")) || (enforced && *enforced == 'Y'))
		add_finding(
			doctor, FINDING_NOTE,
			"This kernel loads only signed modules, because of lockdown (as under Secure Boot) or module.sig_enforce. To fix it, enrol a key with 'mokutil --import', and install with 'make install MODULE_KEY=FILE MODULE_CERT=FILE'.");
}

/* A CPU that failed in its last window keeps its sink, so that the next window tries it again. */
static bool has_route(const struct module_status *status)
{
	for (guint i = 0; i < status->cpus->len; i++)
		if (g_array_index(status->cpus, struct module_device, i).sink)
			return true;
	return false;
}

static void check_cpus(struct doctor *doctor, const struct module_status *status)
{
	const char *last_reason = "";

	for (guint i = 0; i < status->cpus->len; i++) {
		const struct module_device *cpu =
			&g_array_index(status->cpus, struct module_device, i);

		if (!cpu->reason) {
			add_finding(doctor, FINDING_PASSED, "CPU %u: %s can trace into %s",
				    cpu->cpu, cpu->name, cpu->sink);
			continue;
		}
		if (g_str_has_prefix(cpu->reason, "excluded")) {
			add_finding(doctor, FINDING_NOTE, "CPU %u: %s", cpu->cpu, cpu->reason);
			continue;
		}
		add_finding(doctor, FINDING_FAILED, "CPU %u: %s", cpu->cpu, cpu->reason);
		if (strcmp(cpu->reason, last_reason))
			suggest_fix(doctor, cpu->reason);
		last_reason = cpu->reason;
	}
	if (status->cpus_per_window)
		add_finding(
			doctor, FINDING_NOTE,
			"Each window traces %u of these CPUs, in turn: sink_memory_limit or the trace IDs allow no more.",
			status->cpus_per_window);
	/* Give the module's overall reason only if no CPU had a reason of its own. */
	if (status->etm_reason && !last_reason[0]) {
		add_finding(doctor, FINDING_FAILED, "%s", status->etm_reason);
		suggest_fix(doctor, status->etm_reason);
	}
}

/* A thread that spins during the test capture, so that an idle machine has something to record. */
struct spinner {
	const GArray *cpus; /* struct module_device */
	GThread *thread;
	int stop;
};

static void spin_on(u32 cpu)
{
	cpu_set_t *set = CPU_ALLOC(cpu + 1);
	size_t size = CPU_ALLOC_SIZE(cpu + 1);

	CPU_ZERO_S(size, set);
	CPU_SET_S(cpu, size, set);
	sched_setaffinity(0, size, set);
	CPU_FREE(set);
	for (s64 end = g_get_monotonic_time() + SPIN_US; g_get_monotonic_time() < end;)
		;
}

/* The CPU that the scheduler would choose may not be traced, so visit all those that are. */
static void *spin(void *data)
{
	struct spinner *spinner = data;

	for (guint i = 0; !g_atomic_int_get(&spinner->stop); i++) {
		const struct module_device *cpus = (void *)spinner->cpus->data;

		if (spinner->cpus->len && cpus[i % spinner->cpus->len].sink)
			spin_on(cpus[i % spinner->cpus->len].cpu);
	}
	return NULL;
}

/* The thread is created after the recording has blocked signals, so that it inherits the mask. */
static void start_spinner(void *context, const struct recording_info *info)
{
	struct spinner *spinner = context;

	spinner->thread = g_thread_new("spin", spin, spinner);
}

static void stop_spinner(void *context, const struct recording_result *result)
{
	struct spinner *spinner = context;

	g_atomic_int_set(&spinner->stop, 1);
	g_thread_join(spinner->thread);
}

static int record_test_capture(const struct doctor *doctor, const char *path,
			       const struct module_status *status)
{
	struct spinner spinner = { .cpus = status->cpus };
	bool has_etm = has_route(status);
	struct recording recording = {
		.path = path,
		.settings.provider = has_etm ? PROFCOLLECT_PROVIDER_ETM :
					       PROFCOLLECT_PROVIDER_SAMPLING,
		.settings.period_ms = CAPTURE_MS,
		.duration_ms = CAPTURE_MS,
		.data_dir = doctor->data_dir,
		.started = start_spinner,
		.ended = stop_spinner,
		.context = &spinner,
	};

	return recording_run(&recording);
}

static void check_decoded_capture(struct doctor *doctor, const struct profile *profile,
				  bool has_filter)
{
	const u64 *value = profile->totals.value, *lost = profile->totals.lost;
	g_autoptr(GPtrArray) entries = profile_sorted(profile);
	u64 instructions = 0;

	for (guint i = 0; i < entries->len; i++)
		instructions += ((struct binary_profile *)entries->pdata[i])->instructions;
	if (value[TOTAL_SAMPLES])
		add_finding(doctor, FINDING_PASSED, "a test capture has %" PRIu64 " samples",
			    value[TOTAL_SAMPLES]);
	else if (!value[TOTAL_ATOMS])
		add_finding(doctor, FINDING_FAILED,
			    "a test capture has %" PRIu64
			    " bytes and no branches: check the power and clocks of the trace path",
			    value[TOTAL_TRACE_BYTES]);
	else /* Having no instructions is fine if the filter rejected all the code that ran. */
		add_finding(doctor, passed_if(instructions || (has_filter && lost[LOSS_NAMELESS])),
			    "a test capture decodes to %" PRIu64 " instructions, and %" PRIu64
			    " addresses are in unknown threads",
			    instructions, lost[LOSS_UNKNOWN_THREAD]);
	if (lost[LOSS_BAD_PACKETS])
		add_finding(doctor, FINDING_FAILED,
			    "the test capture has %" PRIu64
			    " bad packets: the sink's memory may not be coherent",
			    lost[LOSS_BAD_PACKETS]);
}

static void check_capture(struct doctor *doctor, const struct module_status *status)
{
	g_autofree char *path = NULL;
	struct profile *profile;
	int fd = g_file_open_tmp("profcollect-XXXXXX", &path, NULL);

	if (fd < 0) {
		add_finding(doctor, FINDING_FAILED, "%s cannot be written: set TMPDIR",
			    g_get_tmp_dir());
		return;
	}
	close(fd);
	if (record_test_capture(doctor, path, status) ||
	    load_profile(path, doctor->load, &profile)) {
		add_finding(doctor, FINDING_FAILED, "a test capture could not be made");
	} else {
		check_decoded_capture(doctor, profile, status->filter);
		profile_free(profile);
	}
	unlink(path);
}

bool doctor_run(const char *data_dir, const struct load_options *load, finding_fn report)
{
	struct doctor doctor = { .data_dir = data_dir, .load = load, .report = report };
	struct module_status status = {};
	struct module *module = NULL;
	int err = module_open(&module) ?: module_status(module, &status);

	check_kernel_config(&doctor, !err && has_route(&status));
	if (!err) {
		add_finding(&doctor, FINDING_PASSED, "the module answers");
		check_capture(&doctor, &status);
		/* Some faults of the hardware show only once a window has used it. */
		module_status_clear(&status);
		err = module_status(module, &status);
	}
	if (err)
		explain_missing_module(&doctor);
	else
		check_cpus(&doctor, &status);
	module_status_clear(&status);
	module_close(module);
	return !doctor.failed;
}
