// SPDX-License-Identifier: GPL-2.0
#include "remote/transport.h"

/* A shell that is not interactive may lack the directories in which people put the helper. */
#define SCRIPT_START "export PATH=\"$PATH:/usr/local/bin:/data/local/tmp\"; exec profcollectctl"

static bool add_ssh(GStrvBuilder *builder, const char *device)
{
	g_autoptr(GUri) uri = g_uri_parse(device, G_URI_FLAGS_HAS_PASSWORD, NULL);
	const char *host = uri ? g_uri_get_host(uri) : NULL;
	g_autofree char *port = NULL;

	if (!host || !*host || *host == '-' || g_uri_get_password(uri) || g_uri_get_query(uri) ||
	    strlen(g_uri_get_path(uri)) > 1)
		return false;
	port = g_strdup_printf("%d", g_uri_get_port(uri));
	g_strv_builder_add_many(builder, "ssh", "-T", NULL);
	if (g_uri_get_port(uri) >= 0)
		g_strv_builder_add_many(builder, "-p", port, NULL);
	if (g_uri_get_user(uri))
		g_strv_builder_add_many(builder, "-l", g_uri_get_user(uri), NULL);
	g_strv_builder_add(builder, host);
	return true;
}

static bool add_adb(GStrvBuilder *builder, const char *rest)
{
	if (*rest && (*rest != ':' || !rest[1]))
		return false;
	g_strv_builder_add_many(builder, "adb", *rest ? "-s" : NULL, rest + 1, NULL);
	g_strv_builder_add_many(builder, "shell", "-T", NULL);
	return true;
}

char **transport_command(const char *device, const char *const *arguments)
{
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	g_autoptr(GString) script = g_string_new(SCRIPT_START);
	bool is_known = g_ascii_strncasecmp(device, "adb", 3) ?
				!g_strcmp0(g_uri_peek_scheme(device), "ssh") &&
					add_ssh(builder, device) :
				add_adb(builder, device + 3);

	if (!is_known)
		return NULL;
	/* Both programs give the device's shell a single line. */
	for (; *arguments; arguments++) {
		g_autofree char *quoted = g_shell_quote(*arguments);

		g_string_append_printf(script, " %s", quoted);
	}
	g_strv_builder_add(builder, script->str);
	return g_strv_builder_end(builder);
}
