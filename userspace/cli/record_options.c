// SPDX-License-Identifier: GPL-2.0
#include "cli/record_options.h"

#include "kernel/knobs.h"
#include "profile/totals.h"

#define DEFAULT_PERIOD_MS 1000
#define SHORTEST_PERIOD_MS 100
#define LONGEST_PERIOD_MS 600000
#define HIGHEST_FREQUENCY 10000

int recording_configure(const struct command *command, const struct trace_config *config,
			struct recorder *recorder)
{
	u64 period = config->file_write_period_ms ?: DEFAULT_PERIOD_MS;

	if (period < SHORTEST_PERIOD_MS)
		return command_misuse(command,
				      "the file write period is at least %d ms, not %" PRIu64,
				      SHORTEST_PERIOD_MS, period);
	if (config->frequency > HIGHEST_FREQUENCY)
		return command_misuse(command, "the frequency is at most %d Hz, not %" PRIu64,
				      HIGHEST_FREQUENCY, config->frequency);
	if (config->max_file_size_bytes && config->max_file_size_bytes < TRACE_SIZE_MIN)
		return command_misuse(command,
				      "the largest file size is at least %d bytes, not %" PRIu64,
				      TRACE_SIZE_MIN, config->max_file_size_bytes);
	/* Writing sooner than was asked does no harm. */
	recorder->how.period_ms = MIN(period, LONGEST_PERIOD_MS);
	recorder->how.frequency = config->frequency;
	recorder->duration_ms = config->duration_ms;
	recorder->data_dir = data_dir_option;
	return EXIT_SUCCESS;
}

char *recording_new_dir(void)
{
	g_autoptr(GError) error = NULL;
	char *dir = g_dir_make_tmp("profcollect-XXXXXX", &error);

	if (!dir)
		pr_err("%s; set TMPDIR, or choose a place with -o", error->message);
	return dir;
}

char *recording_describe(const struct recorder *recorder)
{
	const struct module_status *status = &recorder->status;
	u64 frequency = recorder->how.frequency;

	if ((recorder->how.provider ?: status->provider) != PROFCOLLECT_PROVIDER_SAMPLING)
		return g_strdup("ETM trace");
	if (!frequency)
		knob_read_u64("sample_frequency", &frequency);
	return g_strdup_printf("%s samples at %" PRIu64 " Hz",
			       event_name(module_best_event(status)), frequency);
}
