// SPDX-License-Identifier: GPL-2.0
#include "cli/values.h"

struct unit {
	const char *suffix;
	u64 factor;
};

/* @unit is a table that ends with an empty entry. Returns false on bad syntax or overflow. */
static bool parse_with_unit(const char *text, const struct unit *unit, u64 *value)
{
	g_autofree char *trimmed = g_strstrip(g_strdup(text));
	char *suffix;
	u64 number;

	errno = 0;
	number = g_ascii_strtoull(trimmed, &suffix, 10);
	if (!g_ascii_isdigit(trimmed[0]) || errno)
		return false;
	for (; unit->suffix; unit++)
		if (!g_ascii_strcasecmp(suffix, unit->suffix))
			return !__builtin_mul_overflow(number, unit->factor, value);
	return false;
}

int parse_size(const struct command *command, const char *option, const char *text, u64 *value)
{
	static const struct unit units[] = {
		{ "", 1 }, { "k", BIT(10) }, { "m", BIT(20) }, { "g", BIT(30) }, {},
	};

	if (!text || parse_with_unit(text, units, value))
		return EXIT_SUCCESS;
	return command_misuse(command, "%s takes a size such as 4096, 64K, 10M or 2G, not '%s'",
			      option, text);
}

int parse_time(const struct command *command, const char *option, const char *text, u64 *ms)
{
	static const struct unit units[] = {
		{ "", 1 },	   { "ms", 1 }, { "s", 1000 }, { "m", 60000 }, { "h", 3600000 },
		{ "d", 86400000 }, {},
	};

	if (!text || parse_with_unit(text, units, ms))
		return EXIT_SUCCESS;
	return command_misuse(command, "%s takes a time such as 500ms, 10s, 5m or 2h, not '%s'",
			      option, text);
}

int parse_seconds(const struct command *command, const char *option, const char *text, u64 *ns)
{
	static const struct unit units[] = {
		{ "", NSEC_PER_SEC }, { "s", NSEC_PER_SEC }, { "ms", NSEC_PER_MSEC },
		{ "us", 1000 },	      { "ns", 1 },	     {},
	};
	size_t digits = text ? strspn(text, "0123456789.") : 0;
	char *suffix;
	/* A double has too few digits for the nanoseconds of a machine that has been up for months. */
	long double number = digits ? strtold(text, &suffix) : 0;

	for (const struct unit *unit = units; digits && suffix == text + digits && unit->suffix;
	     unit++) {
		if (g_ascii_strcasecmp(suffix, unit->suffix))
			continue;
		number = number * unit->factor + 0.5L;
		*ns = number < 0x1p64L ? (u64)number : UINT64_MAX;
		return EXIT_SUCCESS;
	}
	if (!text)
		return EXIT_SUCCESS;
	return command_misuse(command, "%s takes a time such as 12.5, 20ms or 50us, not '%s'",
			      option, text);
}

int parse_since(const struct command *command, const char *option, const char *text, u64 *ns)
{
	static const struct unit units[] = {
		{ "s", 1 }, { "m", 60 }, { "h", 3600 }, { "d", 86400 }, { "w", 604800 }, {},
	};
	g_autofree char *midnight = g_strconcat(text ?: "", "T00:00:00", NULL);
	g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
	g_autoptr(GDateTime) date = NULL;
	s64 seconds = time(NULL);
	u64 span;

	if (!text)
		return EXIT_SUCCESS;
	date = g_date_time_new_from_iso8601(text, utc) ?:
							 g_date_time_new_from_iso8601(midnight, utc);
	if (date)
		seconds = g_date_time_to_unix(date);
	else if (parse_with_unit(text, units, &span))
		seconds -= (s64)MIN(span, (u64)seconds);
	else
		return command_misuse(
			command,
			"%s takes a date such as 2026-01-31 or 2026-01-31T12:00:00+01:00, or a span such as 12h or 7d, not '%s'",
			option, text);
	*ns = mul_saturating(MAX(seconds, 0), NSEC_PER_SEC);
	return EXIT_SUCCESS;
}

int parse_percent(const struct command *command, const char *option, const char *text,
		  unsigned int *percent)
{
	static const struct unit units[] = { { "", 1 }, { "%", 1 }, {} };
	u64 value;

	if (!text)
		return EXIT_SUCCESS;
	if (!parse_with_unit(text, units, &value) || !value || value > 100)
		return command_misuse(command,
				      "%s takes a whole percentage from 1 to 100, not '%s'", option,
				      text);
	*percent = value;
	return EXIT_SUCCESS;
}

int parse_count(const struct command *command, const char *option, const char *text, u64 *value)
{
	static const struct unit units[] = { { "", 1 }, {} };

	if (!text || (parse_with_unit(text, units, value) && *value))
		return EXIT_SUCCESS;
	return command_misuse(command, "%s takes a whole number from 1 up, not '%s'", option, text);
}
