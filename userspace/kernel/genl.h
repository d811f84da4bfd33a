/* SPDX-License-Identifier: GPL-2.0 */
/* Generic netlink requests with extended-ack messages. Errors are returned, and never printed. */
#ifndef KERNEL_GENL_H
#define KERNEL_GENL_H

#include <libmnl/libmnl.h>
#include <linux/genetlink.h>

#include "util/util.h"

/* The most that the kernel puts in one datagram of a dump. */
#define GENL_BUFFER_SIZE (32 << 10)

struct genl {
	struct mnl_socket *socket;
	u32 seq;
	char *cause; /* the extended-ack message for the last request, or NULL */
	_Alignas(struct nlmsghdr) char request[GENL_BUFFER_SIZE];
	void *reply; /* grows to fit each datagram */
	size_t reply_size;
};

struct genl_family {
	u16 id;
	u32 version;
	u32 group; /* the family's first multicast group, or 0 */
};

typedef int (*genl_reply_fn)(void *context, const struct nlmsghdr *reply);

/* @genl must be zeroed. Call genl_close() even after a failure. */
int genl_open(struct genl *genl);
void genl_close(struct genl *genl);

/* Starts a request in @genl->request. The caller adds attributes, and then calls genl_send(). */
struct nlmsghdr *genl_request(struct genl *genl, u16 family, u8 command, u16 flags);
/*
 * Sends the request, and calls @fn, unless it is NULL, with each reply until @fn
 * returns non-zero. Returns that value, or else 0 or a negative errno.
 */
int genl_send(struct genl *genl, genl_reply_fn fn, void *context);

/* Returns -ENOENT if no family has that @name. Never makes the kernel load a module. */
int genl_find_family(struct genl *genl, const char *name, struct genl_family *family);

#endif /* KERNEL_GENL_H */
