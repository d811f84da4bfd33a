// SPDX-License-Identifier: GPL-2.0
#include "cli/glib_text.h"

#include <langinfo.h>
#include <locale.h>
#include <stdio.h>

static const struct {
	const char *utf8;
	const char *ascii;
} punctuation[] = {
	{ "\u2026", "..." }, /* ellipsis */
	{ "\u201c", "'" }, /* left double quote */
	{ "\u201d", "'" }, /* right double quote */
	{ "\u00a0", " " }, /* no-break space */
};

#define ALL_PUNCTUATION (BIT(ARRAY_SIZE(punctuation)) - 1)

/* A bit for each entry of punctuation[] that is replaced on standard error. */
static unsigned int replaced_in_messages;

/* Returns a copy of @text in which the entries of punctuation[] that are in @mask are replaced. */
static char *replace_punctuation(const char *text, unsigned int mask)
{
	GString *result = g_string_new(text);

	for (size_t i = 0; i < ARRAY_SIZE(punctuation); i++)
		if (mask & BIT(i))
			g_string_replace(result, punctuation[i].utf8, punctuation[i].ascii, 0);
	return g_string_free(result, false);
}

/* Only GLib's --help goes through g_print(). */
static void print_help(const char *text)
{
	g_autofree char *ascii = replace_punctuation(text, ALL_PUNCTUATION);

	fputs(ascii, stdout);
}

static void print_message(const char *text)
{
	g_autofree char *readable = replace_punctuation(text, replaced_in_messages);

	fputs(readable, stderr);
}

/* Looks at the locale that the environment names, without making it the process's locale. */
static bool user_locale_is_utf8(void)
{
	locale_t locale = newlocale(LC_CTYPE_MASK, "", (locale_t)0);
	bool is_utf8 = locale && !strcmp(nl_langinfo_l(CODESET, locale), "UTF-8");

	if (locale)
		freelocale(locale);
	return is_utf8;
}

void glib_text_init(char **argv)
{
	/*
	 * Messages quote users' paths and names, which should keep their bytes. So a character is
	 * replaced only if the locale cannot show it and no argument contains it.
	 */
	replaced_in_messages = user_locale_is_utf8() ? 0 : ALL_PUNCTUATION;
	for (; *argv; argv++)
		for (size_t i = 0; i < ARRAY_SIZE(punctuation); i++)
			if (strstr(*argv, punctuation[i].utf8))
				replaced_in_messages &= ~BIT(i);
	g_set_print_handler(print_help);
	g_set_printerr_handler(print_message);
}

char *glib_text_size(u64 bytes)
{
	g_autofree char *size = g_format_size_full(bytes, G_FORMAT_SIZE_IEC_UNITS);

	return replace_punctuation(size, ALL_PUNCTUATION);
}
