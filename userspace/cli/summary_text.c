// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdio.h>

#include "cli/summary_print.h"
#include "profile/diagnose.h"
#include "symbols/functions.h"

#define LABEL "%-14s"

/* Returned by value, so that several fit in one call of printf(). */
struct figure {
	char text[48];
};

G_GNUC_PRINTF(1, 2)
static struct figure figure(const char *format, ...)
{
	struct figure figure;
	va_list args;

	va_start(args, format);
	g_vsnprintf(figure.text, sizeof(figure.text), format, args);
	va_end(args);
	return figure;
}

static struct figure number(u64 value)
{
	if (value < 1000)
		return figure("%" PRIu64, value);
	return figure("%s,%03" PRIu64, number(value / 1000).text, value % 1000);
}

static struct figure share(u64 part, u64 whole)
{
	return whole ? figure("%.1f%%", 100.0 * (double)part / (double)whole) : figure("-");
}

static struct figure duration(u64 ns)
{
	double seconds = (double)ns / NSEC_PER_SEC;

	if (seconds < 1)
		return figure("%.1f ms", seconds * 1000);
	if (seconds < 120)
		return figure("%.2f s", seconds);
	if (seconds < 7200)
		return figure("%.1f min", seconds / 60);
	return figure("%.1f h", seconds / 3600);
}

static struct figure date(u64 ns)
{
	g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc((s64)(ns / NSEC_PER_SEC));
	g_autofree char *text = g_date_time_format(time, "%F %T UTC");

	return figure("%s", text);
}

static void print_windows(const struct totals *totals)
{
	const char *separator = ": ";

	printf(LABEL "%s", "Windows", number(totals->value[TOTAL_WINDOWS]).text);
	for (int i = 0; i < __PROFCOLLECT_TRIGGER_COUNT; i++) {
		if (!totals->windows_by_trigger[i])
			continue;
		printf("%s%s %s", separator, number(totals->windows_by_trigger[i]).text,
		       trigger_name(i));
		separator = ", ";
	}
	putchar('\n');
}

/* Blank where there is no trace at all, so that gaps show. */
static void print_activity(const struct histogram *activity)
{
	static const char *const bars[] = { " ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };
	const double tallest = ARRAY_SIZE(bars) - 1;
	double code_totals[ACTIVITY_COLUMNS], most = 1;

	histogram_divide(activity, code_totals, ARRAY_SIZE(code_totals));
	for (size_t i = 0; i < ARRAY_SIZE(code_totals); i++)
		most = MAX(most, code_totals[i]);
	printf(LABEL "|", "Activity");
	for (size_t i = 0; i < ARRAY_SIZE(code_totals); i++)
		fputs(bars[(int)ceil(code_totals[i] / most * tallest)], stdout);
	printf("|\n" LABEL "%s from %s\n", "", duration(activity->until - activity->from).text,
	       date(activity->from).text);
}

static void print_capture(const struct summary *summary)
{
	static const char *const verdicts[] = {
		[CHECKSUMS_NONE] = "none in this kind of input",
		[CHECKSUMS_OK] = "all correct",
		[CHECKSUMS_DAMAGED] = "DAMAGED: copy the input from the device again",
	};
	const u64 *value = summary->totals.value;

	if (summary->nr_inputs > 1)
		printf(LABEL "%s, of which %s could not be read\n", "Inputs",
		       number(summary->nr_inputs).text, number(summary->nr_skipped).text);
	if (summary->nr_profiles)
		printf(LABEL "%s\n", "Profiles", number(summary->nr_profiles).text);
	printf(LABEL "%s\n", "Checksums", verdicts[summary->checksums]);
	if (value[TOTAL_WINDOWS])
		print_windows(&summary->totals);
	if (value[TOTAL_DURATION_NS])
		printf(LABEL "%s, of which %s (%s) untraced\n", "Duration",
		       duration(value[TOTAL_DURATION_NS]).text,
		       duration(value[TOTAL_UNTRACED_NS]).text,
		       share(value[TOTAL_UNTRACED_NS], value[TOTAL_DURATION_NS]).text);
	if (summary->activity.until)
		print_activity(&summary->activity);
	if (summary->nr_threads)
		printf(LABEL "%s, %s with process information\n", "Threads",
		       number(summary->nr_threads).text,
		       share(summary->nr_known_threads, summary->nr_threads).text);
	if (value[TOTAL_TRACE_BYTES])
		printf(LABEL "%s bytes; the fast decoder took %s, OpenCSD %s\n", "Trace",
		       number(value[TOTAL_TRACE_BYTES]).text, number(value[TOTAL_FAST_BYTES]).text,
		       number(value[TOTAL_OPENCSD_BYTES]).text);
	if (summary->code_totals.instructions || !summary->code_totals.samples)
		printf(LABEL "%s instructions in %s ranges, %s taken branches\n", "Executed",
		       number(summary->code_totals.instructions).text,
		       number(summary->code_totals.ranges).text,
		       number(summary->code_totals.taken_branches).text);
	if (summary->code_totals.samples)
		printf(LABEL "%s\n", "Samples", number(summary->code_totals.samples).text);
}

static void print_losses(const struct totals *totals)
{
	const char *label = "Lost";

	for (int loss = 0; loss < NR_LOSSES; loss++) {
		if (!totals->lost[loss])
			continue;
		printf(LABEL "%s: %s\n" LABEL "  -> %s\n", label, loss_description(loss),
		       number(totals->lost[loss]).text, "", loss_advice(loss));
		label = "";
	}
	if (label[0])
		printf(LABEL "nothing\n", label);
}

static void print_unexpanded(const struct summary *summary)
{
	guint shown = 0;

	for (guint i = 0; i < summary->binaries->len; i++) {
		const struct binary_summary *binary =
			&g_array_index(summary->binaries, struct binary_summary, i);
		g_autofree char *path = printable(binary->binary->path);

		if (!binary->unexpanded.entries || shown++ >= summary->top)
			continue;
		if (shown == 1)
			printf("\nBranch lists that need their binaries (--symdir):\n%15s %10s %10s %12s  %s\n",
			       "Branches", "Addresses", "Entries", "Count", "Binary");
		printf("%15s %10s %10s %12s  %s\n", number(binary->unexpanded.branches).text,
		       number(binary->unexpanded.addresses).text,
		       number(binary->unexpanded.entries).text,
		       number(binary->unexpanded.count).text, path);
	}
	if (shown > summary->top)
		printf("%15s  and %u more\n", "", shown - summary->top);
}

/* Samples rank a profile that has no trace. */
static u64 heat(const struct summary *summary, u64 instructions, u64 samples)
{
	return summary->code_totals.instructions ? instructions : samples;
}

static void print_heat(const struct summary *summary, u64 instructions, u64 samples)
{
	u64 whole = heat(summary, summary->code_totals.instructions, summary->code_totals.samples);
	u64 part = heat(summary, instructions, samples);

	printf("%15s %6s  ", number(part).text, share(part, whole).text);
}

static void print_heading(const struct summary *summary, const char *rest)
{
	printf("\n%15s %6s  %s\n", summary->code_totals.instructions ? "Instructions" : "Samples",
	       "Share", rest);
}

static struct figure coverage(const struct binary_summary *binary)
{
	if (!binary->nr_functions)
		return figure("- ");
	return figure("%" PRIu64 "/%" PRIu64 " %6s%c", binary->nr_executed, binary->nr_functions,
		      share(binary->nr_executed, binary->nr_functions).text,
		      binary->stripped ? '*' : ' ');
}

static void print_binaries(const struct summary *summary)
{
	bool stripped = false;
	guint shown = 0;

	print_heading(summary, "     Functions run  Halves agree  Binary");
	for (guint i = 0; i < summary->binaries->len; i++) {
		const struct binary_summary *binary =
			&g_array_index(summary->binaries, struct binary_summary, i);
		g_autofree char *path = printable(binary->binary->path);

		if (!(binary->code_totals.instructions || binary->code_totals.samples) ||
		    shown++ >= summary->top)
			continue;
		print_heat(summary, binary->code_totals.instructions, binary->code_totals.samples);
		printf("%19s %12s  %s\n", coverage(binary).text,
		       binary->agreement < 0 ? "-" : figure("%.1f%%", 100 * binary->agreement).text,
		       path);
		stripped |= binary->stripped && binary->nr_functions;
	}
	if (shown > summary->top)
		printf("%15s  and %u more\n", "", shown - summary->top);
	if (stripped)
		printf("%24s* stripped: only exported functions are known; see --symdir\n", "");
}

static void print_functions(const struct summary *summary)
{
	print_heading(summary, "Function");
	for (guint i = 0; i < summary->functions->len; i++) {
		const struct function_summary *function =
			&g_array_index(summary->functions, struct function_summary, i);
		g_autofree char *base = g_path_get_basename(function->binary->path);
		g_autofree char *name = demangle(function->symbol);
		g_autofree char *text = g_strdup_printf("%s  (%s)", name, base);
		g_autofree char *line = printable(text);

		print_heat(summary, function->instructions, function->samples);
		puts(line);
	}
}

void summary_print_text(const struct summary *summary)
{
	print_capture(summary);
	print_losses(&summary->totals);
	print_unexpanded(summary);
	if (summary->code_totals.instructions || summary->code_totals.samples)
		print_binaries(summary);
	if (summary->functions->len)
		print_functions(summary);
}
