// SPDX-License-Identifier: GPL-2.0
/* Tests the netlink client on replies that no board is large enough to give. */
#include "kernel/genl.h"

#include "support.h"

/* A CPU with a TRBE takes this much of the status reply. */
#define BYTES_PER_CPU 176

/* These two replace libmnl's functions, so that a socket pair can stand for the kernel. */
ssize_t mnl_socket_sendto(const struct mnl_socket *socket, const void *data, size_t size)
{
	return (ssize_t)size;
}

ssize_t mnl_socket_recvfrom(const struct mnl_socket *socket, void *data, size_t size)
{
	return recv(mnl_socket_get_fd(socket), data, size, MSG_DONTWAIT);
}

static void send_message(int fd, u16 type, u32 seq, size_t size)
{
	g_autofree struct nlmsghdr *message = g_malloc0(NLMSG_LENGTH(size));

	*message = (struct nlmsghdr){ NLMSG_LENGTH(size), type, .nlmsg_seq = seq };
	assert_int_equal(send(fd, message, message->nlmsg_len, 0), message->nlmsg_len);
}

static int note_size(void *size, const struct nlmsghdr *reply)
{
	*(size_t *)size = mnl_nlmsg_get_payload_len(reply);
	return 0;
}

static void a_status_reply_for_512_cpus_arrives_whole(void **state)
{
	g_autofree struct genl *genl = g_new0(struct genl, 1);
	const size_t sent = (size_t)512 * BYTES_PER_CPU;
	size_t received = 0;
	int fds[2];

	assert_int_equal(socketpair(AF_UNIX, SOCK_DGRAM, 0, fds), 0);
	genl->socket = mnl_socket_fdopen(fds[0]);
	genl_request(genl, GENL_MIN_ID, 1, 0);
	send_message(fds[1], GENL_MIN_ID, genl->seq, sent);
	send_message(fds[1], NLMSG_ERROR, genl->seq, sizeof(struct nlmsgerr));
	assert_int_equal(genl_send(genl, note_size, &received), 0);
	assert_int_equal(received, sent);
	genl_close(genl);
	close(fds[1]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_status_reply_for_512_cpus_arrives_whole),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
