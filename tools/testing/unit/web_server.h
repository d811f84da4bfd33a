/* SPDX-License-Identifier: GPL-2.0 */
/* A web server on the loopback interface that takes PUT requests, and fails when it is told to. */
#ifndef UNIT_WEB_SERVER_H
#define UNIT_WEB_SERVER_H

#include "util/util.h"

struct web_server {
	const char *url;
	char *dir; /* has a file for each path that was stored, and each request's head in .requests */
	int socket;
	GThread *thread;
	const char *script;
};

/*
 * Each letter of @script says what becomes of a request. Later requests succeed.
 *
 *	d	stored, but the connection is dropped in place of the reply
 *	r	not stored, and the connection is dropped
 *	5	not stored, with the status 503
 *	4	not stored, with the status 403 and a reply that quotes the request
 */
struct web_server *web_server_start(const char *script);
void web_server_stop(struct web_server *server);

#endif /* UNIT_WEB_SERVER_H */
