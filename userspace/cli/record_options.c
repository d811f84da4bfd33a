// SPDX-License-Identifier: GPL-2.0
#include "cli/record_options.h"

#include "profile/totals.h"

#define DEFAULT_PERIOD_MS 1000
#define MIN_PERIOD_MS 100
#define MAX_PERIOD_MS 600000
#define MAX_FREQUENCY 10000

int record_options_apply(const struct command *command, const struct trace_config *config,
			 struct recording *recording)
{
	u64 period = config->file_write_period_ms ?: DEFAULT_PERIOD_MS;

	if (period < MIN_PERIOD_MS)
		return command_misuse(command,
				      "the file write period must be at least %d ms, not %" PRIu64,
				      MIN_PERIOD_MS, period);
	if (config->frequency > MAX_FREQUENCY)
		return command_misuse(command, "the frequency must be at most %d Hz, not %" PRIu64,
				      MAX_FREQUENCY, config->frequency);
	if (config->max_file_size_bytes && config->max_file_size_bytes < TRACE_SIZE_MIN)
		return command_misuse(
			command, "the maximum file size must be at least %d bytes, not %" PRIu64,
			TRACE_SIZE_MIN, config->max_file_size_bytes);
	/* A longer period is not an error, because writing more often than asked does no harm. */
	recording->settings.period_ms = MIN(period, MAX_PERIOD_MS);
	recording->settings.frequency = config->frequency;
	recording->limits.max_size = config->max_file_size_bytes;
	recording->duration_ms = config->duration_ms;
	recording->data_dir = data_dir_option;
	return EXIT_SUCCESS;
}

char *record_options_describe(const struct recording_info *info)
{
	if (info->provider != PROFCOLLECT_PROVIDER_SAMPLING)
		return g_strdup("ETM trace");
	return g_strdup_printf("%s samples at %" PRIu64 " Hz", event_name(info->event),
			       info->frequency);
}
