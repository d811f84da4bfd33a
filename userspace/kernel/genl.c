// SPDX-License-Identifier: GPL-2.0
#include "kernel/genl.h"

int genl_open(struct genl *genl)
{
	int on = 1;

	genl->socket = mnl_socket_open2(NETLINK_GENERIC, SOCK_CLOEXEC);
	if (!genl->socket || mnl_socket_bind(genl->socket, 0, MNL_SOCKET_AUTOPID) ||
	    mnl_socket_setsockopt(genl->socket, NETLINK_EXT_ACK, &on, sizeof(on)) ||
	    mnl_socket_setsockopt(genl->socket, NETLINK_CAP_ACK, &on, sizeof(on)))
		return negative(errno);
	return 0;
}

void genl_close(struct genl *genl)
{
	g_clear_pointer(&genl->socket, mnl_socket_close);
	g_clear_pointer(&genl->cause, g_free);
	g_clear_pointer(&genl->reply, g_free);
	genl->reply_size = 0;
}

struct nlmsghdr *genl_request(struct genl *genl, u16 family, u8 command, u16 flags)
{
	struct nlmsghdr *request = mnl_nlmsg_put_header(genl->request);
	struct genlmsghdr *header = mnl_nlmsg_put_extra_header(request, sizeof(*header));

	request->nlmsg_type = family;
	request->nlmsg_flags = NLM_F_REQUEST | NLM_F_ACK | flags;
	request->nlmsg_seq = ++genl->seq;
	header->cmd = command;
	header->version = 1;
	return request;
}

/* NLMSG_ERROR and NLMSG_DONE both start with an errno, and may end with an extended-ack message. */
static int parse_final_message(struct genl *genl, const struct nlmsghdr *reply)
{
	size_t size = reply->nlmsg_type == NLMSG_ERROR ? sizeof(struct nlmsgerr) : sizeof(int);
	const struct nlattr *attr;

	mnl_attr_for_each(attr, reply, size)
		if (mnl_attr_get_type(attr) == NLMSGERR_ATTR_MSG && !genl->cause)
			genl->cause = g_strdup(mnl_attr_get_str(attr));
	return MIN(*(const int *)mnl_nlmsg_get_payload(reply), 0);
}

/* Returns the size of the next datagram, or -1. A status reply grows with the number of CPUs. */
static int receive(struct genl *genl)
{
	ssize_t size = recv(mnl_socket_get_fd(genl->socket), NULL, 0, MSG_PEEK | MSG_TRUNC);

	if (size < 0)
		return -1;
	/* The kernel sizes the datagrams of a dump by the largest buffer that it has been given. */
	size = MAX(size, GENL_BUFFER_SIZE);
	if ((size_t)size > genl->reply_size) {
		genl->reply = g_realloc(genl->reply, size);
		genl->reply_size = size;
	}
	return (int)mnl_socket_recvfrom(genl->socket, genl->reply, genl->reply_size);
}

int genl_send(struct genl *genl, genl_reply_fn fn, void *context)
{
	const struct nlmsghdr *request = (const void *)genl->request;
	int result = 0;

	g_clear_pointer(&genl->cause, g_free);
	if (mnl_socket_sendto(genl->socket, request, request->nlmsg_len) < 0)
		return negative(errno);

	/* A dump cannot be cancelled: read it to its end, so that the socket stays usable. */
	for (;;) {
		int left = receive(genl);
		const struct nlmsghdr *reply = genl->reply;

		if (left < 0 && errno != EINTR)
			return negative(errno);
		for (; mnl_nlmsg_ok(reply, left); reply = mnl_nlmsg_next(reply, &left)) {
			if (reply->nlmsg_seq != genl->seq)
				continue;
			if (reply->nlmsg_type == NLMSG_ERROR || reply->nlmsg_type == NLMSG_DONE)
				return result ?: parse_final_message(genl, reply);
			if (fn && !result)
				result = fn(context, reply);
		}
	}
}

struct search {
	const char *name;
	struct genl_family *family;
};

static u32 first_group(const struct nlattr *groups)
{
	const struct nlattr *group, *attr;

	mnl_attr_for_each_nested(group, groups)
		mnl_attr_for_each_nested(attr, group)
			if (mnl_attr_get_type(attr) == CTRL_ATTR_MCAST_GRP_ID)
				return mnl_attr_get_u32(attr);
	return 0;
}

static int match_family(void *context, const struct nlmsghdr *reply)
{
	struct search *search = context;
	struct genl_family family = {};
	const struct nlattr *attr;
	bool found = false;

	mnl_attr_for_each(attr, reply, GENL_HDRLEN) {
		switch (mnl_attr_get_type(attr)) {
		case CTRL_ATTR_FAMILY_NAME:
			found = !strcmp(mnl_attr_get_str(attr), search->name);
			break;
		case CTRL_ATTR_FAMILY_ID:
			family.id = mnl_attr_get_u16(attr);
			break;
		case CTRL_ATTR_VERSION:
			family.version = mnl_attr_get_u32(attr);
			break;
		case CTRL_ATTR_MCAST_GROUPS:
			family.group = first_group(attr);
			break;
		}
	}
	if (found)
		*search->family = family;
	return found;
}

int genl_find_family(struct genl *genl, const char *name, struct genl_family *family)
{
	struct search search = { name, family };
	int found;

	/*
	 * List all families. A query by name would run modprobe, and could load the module
	 * again just after the rmmod that woke the daemon.
	 */
	genl_request(genl, GENL_ID_CTRL, CTRL_CMD_GETFAMILY, NLM_F_DUMP);
	found = genl_send(genl, match_family, &search);
	if (found < 0)
		return found;
	return found ? 0 : -ENOENT;
}
