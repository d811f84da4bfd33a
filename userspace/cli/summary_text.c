// SPDX-License-Identifier: GPL-2.0
#include "cli/summary_text.h"

#include <math.h>
#include <stdio.h>

#include "profile/diagnose.h"
#include "symbols/functions.h"

#define LABEL "%-14s"

/* A formatted value. It is returned by value, so that one printf() call can use several. */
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

/* Groups the digits in threes with commas, whatever the locale. */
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

/* Prints a sparkline. A column is blank only if it has no trace at all, so that gaps show. */
static void print_activity(const struct histogram *activity)
{
	static const char *const bars[] = { " ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };
	const double tallest = ARRAY_SIZE(bars) - 1;
	double buckets[SUMMARY_ACTIVITY_BUCKETS], peak = 1;

	histogram_divide(activity, buckets, ARRAY_SIZE(buckets));
	for (size_t i = 0; i < ARRAY_SIZE(buckets); i++)
		peak = MAX(peak, buckets[i]);
	printf(LABEL "|", "Activity");
	for (size_t i = 0; i < ARRAY_SIZE(buckets); i++)
		fputs(bars[(int)ceil(buckets[i] / peak * tallest)], stdout);
	printf("|\n" LABEL "%s from %s\n", "", duration(activity->until - activity->from).text,
	       date(activity->from).text);
}

static void print_overview(const struct summary *summary)
{
	static const char *const verdicts[] = {
		[CHECKSUMS_NONE] = "none in this kind of input",
		[CHECKSUMS_OK] = "all correct",
		[CHECKSUMS_DAMAGED] = "DAMAGED: copy the input from the device again",
	};
	const u64 *value = summary->sum->totals.value;

	if (summary->nr_inputs > 1)
		printf(LABEL "%s, of which %s could not be read\n", "Inputs",
		       number(summary->nr_inputs).text, number(summary->nr_skipped).text);
	if (summary->nr_profiles)
		printf(LABEL "%s\n", "Profiles", number(summary->nr_profiles).text);
	printf(LABEL "%s\n", "Checksums", verdicts[summary->checksums]);
	if (value[TOTAL_WINDOWS])
		print_windows(&summary->sum->totals);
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
	if (value[TOTAL_TRACE_BYTES] && !totals_are_of_samples(&summary->sum->totals))
		printf(LABEL "%s bytes; the fast path decoded %s, and OpenCSD %s\n", "Trace",
		       number(value[TOTAL_TRACE_BYTES]).text, number(value[TOTAL_FAST_BYTES]).text,
		       number(value[TOTAL_OPENCSD_BYTES]).text);
	if (summary->sum->totals.lost[LOSS_THINNED_BYTES])
		printf(LABEL
		       "%.1f%% of the trace was kept; the counts are scaled up to the whole\n",
		       "Thinned", 100 * totals_traced_share(&summary->sum->totals));
	if (summary->executed.instructions || !summary->executed.samples)
		printf(LABEL "%s instructions in %s ranges, %s taken branches\n", "Executed",
		       number(summary->executed.instructions).text,
		       number(summary->executed.ranges).text,
		       number(summary->executed.taken_branches).text);
	if (summary->executed.samples)
		printf(LABEL "%s\n", "Samples", number(summary->executed.samples).text);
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

/* Returns @name, which is all or part of the path of @binary, with the build if that is needed. */
static char *label_of(const struct summary *summary, const struct binary *binary, const char *name)
{
	g_autofree char *build = profile_tell_apart(summary->sum, binary);

	return g_strconcat(name, build, NULL);
}

static char *printable_path(const struct summary *summary, const struct binary *binary)
{
	g_autofree char *label = label_of(summary, binary, binary->path);

	return printable(label);
}

static void print_unexpanded(const struct summary *summary)
{
	guint shown = 0;

	for (guint i = 0; i < summary->ranking.binaries->len; i++) {
		const struct binary_summary *binary =
			&g_array_index(summary->ranking.binaries, struct binary_summary, i);
		g_autofree char *path = NULL;

		if (!binary->unexpanded.entries || shown++ >= summary->top)
			continue;
		path = printable_path(summary, binary->binary);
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

/* The tables show instructions or, if the inputs have none, samples. */
static u64 shown_count(const struct summary *summary, u64 instructions, u64 samples)
{
	return summary->executed.instructions ? instructions : samples;
}

static void print_count_and_share(const struct summary *summary, u64 instructions, u64 samples,
				  double weighted_samples)
{
	u64 whole = shown_count(summary, summary->executed.instructions, summary->executed.samples);
	u64 part = shown_count(summary, instructions, samples);

	/* The share of samples goes by their periods, and is kept to a thousandth of a sample. */
	printf("%15s %6s  ", number(part).text,
	       summary->executed.instructions ?
		       share(part, whole).text :
		       share(scale_saturating(1000, weighted_samples), mul_saturating(1000, whole))
			       .text);
}

static void print_heading(const struct summary *summary, const char *other_columns)
{
	printf("\n%15s %6s  %s\n", summary->executed.instructions ? "Instructions" : "Samples",
	       "Share", other_columns);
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
	for (guint i = 0; i < summary->ranking.binaries->len; i++) {
		const struct binary_summary *binary =
			&g_array_index(summary->ranking.binaries, struct binary_summary, i);
		g_autofree char *path = NULL;

		if (!(binary->executed.instructions || binary->executed.samples) ||
		    shown++ >= summary->top)
			continue;
		path = printable_path(summary, binary->binary);
		print_count_and_share(summary, binary->executed.instructions,
				      binary->executed.samples, binary->weighted_samples);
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
	for (guint i = 0; i < summary->ranking.functions->len; i++) {
		const struct function_summary *function =
			&g_array_index(summary->ranking.functions, struct function_summary, i);
		g_autofree char *base = g_path_get_basename(function->binary->path);
		g_autofree char *name = demangle(function->symbol);
		g_autofree char *label = label_of(summary, function->binary, base);
		g_autofree char *text = g_strdup_printf("%s  (%s)", name, label);
		g_autofree char *line = printable(text);

		print_count_and_share(summary, function->instructions, function->samples,
				      function->weighted_samples);
		puts(line);
	}
}

void summary_print_text(const struct summary *summary)
{
	print_overview(summary);
	print_losses(&summary->sum->totals);
	print_unexpanded(summary);
	if (summary->executed.instructions || summary->executed.samples)
		print_binaries(summary);
	if (summary->ranking.functions->len)
		print_functions(summary);
}
