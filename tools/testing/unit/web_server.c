// SPDX-License-Identifier: GPL-2.0
#include "web_server.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <unistd.h>

#include "commands.h"

#include "support.h"

static void store(const struct web_server *server, const char *head, const char *body, size_t size)
{
	g_auto(GStrv) words = g_strsplit(head, " ", 3);
	g_autofree char *path = g_build_filename(server->dir, words[1], NULL);
	g_autofree char *dir = g_path_get_dirname(path);

	g_mkdir_with_parents(dir, 0700);
	g_file_set_contents_full(path, body, (gssize)size, G_FILE_SET_CONTENTS_NONE, 0600, NULL);
}

static void log_request(const struct web_server *server, const char *head)
{
	g_autofree char *path = g_build_filename(server->dir, ".requests", NULL);
	FILE *log = fopen(path, "ae");

	g_assert(log);
	fputs(head, log);
	fclose(log);
}

static void answer(struct web_server *server, FILE *client)
{
	g_autoptr(GString) head = g_string_new(NULL);
	g_autofree char *body = NULL, *reply = NULL;
	const char *length;
	char line[1024], fate;
	size_t size;

	while (fgets(line, sizeof(line), client) && *line != '\r')
		g_string_append(head, line);
	length = strstr(head->str, "Content-Length:");
	size = length ? strtoul(strchr(length, ' '), NULL, 10) : 0;
	body = g_malloc(size + 1);
	if (!size || feof(client) || ferror(client) || fread(body, 1, size, client) != size)
		return;
	fate = *server->script;
	server->script += !!fate;
	log_request(server, head->str);
	if (!fate || fate == 'd')
		store(server, head->str, body, size);
	reply = g_strdup_printf("HTTP/1.0 %s\r\n\r\n<Code>Refused</Code>%s",
				!fate	    ? "200 OK" :
				fate == '5' ? "503 Busy" :
					      "403 No",
				head->str);
	if (fate != 'd' && fate != 'r')
		send(fileno(client), reply, strlen(reply), MSG_NOSIGNAL);
}

static void *accept_all(void *context)
{
	struct web_server *server = context;
	int fd;

	while ((fd = accept4(server->socket, NULL, NULL, SOCK_CLOEXEC)) >= 0) {
		FILE *client = fdopen(fd, "r");

		g_assert(client);
		answer(server, client);
		fclose(client);
	}
	return NULL;
}

struct web_server *web_server_start(const char *script)
{
	struct sockaddr_in address = { AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	struct web_server *server = g_new0(struct web_server, 1);

	server->socket = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	g_assert(server->socket >= 0);
	assert_int_equal(bind(server->socket, (void *)&address, sizeof(address)), 0);
	assert_int_equal(listen(server->socket, 4), 0);
	getsockname(server->socket, (void *)&address, &(socklen_t){ sizeof(address) });
	server->url = argf("http://127.0.0.1:%u", ntohs(address.sin_port));
	server->dir = scratch_dir();
	server->script = script;
	server->thread = g_thread_new("web server", accept_all, server);
	return server;
}

void web_server_stop(struct web_server *server)
{
	shutdown(server->socket, SHUT_RDWR);
	g_thread_join(server->thread);
	close(server->socket);
	g_free(server->dir);
	g_free(server);
}
