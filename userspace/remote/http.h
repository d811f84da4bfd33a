/* SPDX-License-Identifier: GPL-2.0 */
/* One HTTP PUT, through libcurl. It verifies TLS, and follows no redirection. */
#ifndef REMOTE_HTTP_H
#define REMOTE_HTTP_H

#include "util/util.h"

struct aws_signer {
	const char *region;
	const char *key_id;
	const char *secret;
	const char *token; /* may be NULL */
};

/*
 * Without a @signer, a password may come from ~/.netrc. @ca_file is NULL for the system's
 * certificates. Returns -EAGAIN if another attempt may succeed.
 */
int http_put(const char *url, GBytes *contents, const struct aws_signer *signer,
	     const char *ca_file);

#endif /* REMOTE_HTTP_H */
