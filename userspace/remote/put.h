/* SPDX-License-Identifier: GPL-2.0 */
/* Stores a file under a URL: in an S3 bucket, on a web server by PUT, or in a directory. */
#ifndef REMOTE_PUT_H
#define REMOTE_PUT_H

#include "util/util.h"

/* Returns why @url is unusable, or NULL. The reason does not quote @url, which may hold a secret. */
const char *put_url_problem(const char *url);

/*
 * Stores @contents as @name, a relative path that needs no escaping, under @url. Returns -EAGAIN if
 * another attempt may succeed.
 */
int put_object(const char *url, const char *name, GBytes *contents);

#endif /* REMOTE_PUT_H */
