// SPDX-License-Identifier: GPL-2.0
#include "util/util.h"

char *printable(const char *text)
{
	g_autofree char *valid = g_utf8_make_valid(text, -1);
	GString *out = g_string_new(NULL);

	for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
		gunichar c = g_utf8_get_char(at);

		if (g_unichar_iscntrl(c))
			g_string_append_printf(out, "\\x%02x", c);
		else
			g_string_append_unichar(out, c);
	}
	return g_string_free(out, false);
}

G_GNUC_PRINTF(3, 0)
static void print_message(const char *level, int err, const char *format, va_list args)
{
	g_autofree char *message = g_strdup_vprintf(format, args);
	g_autofree char *line = printable(message);

	g_printerr("profcollectctl: %s%s%s%s\n", level, line, err ? ": " : "",
		   err ? g_strerror(err) : "");
}

void pr_err(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	print_message("", 0, format, args);
	va_end(args);
}

int pr_errno(const char *format, ...)
{
	int err = errno;
	va_list args;

	va_start(args, format);
	print_message("", err, format, args);
	va_end(args);
	return err;
}

void pr_warn(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	print_message("warning: ", 0, format, args);
	va_end(args);
}
