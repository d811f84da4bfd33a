/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Without CONFIG_INET, some releases of Linux 6.12 do not link: net/core/request_sock.c has a function
 * that only TCP calls, and that needs this one from net/ipv4.
 */
struct request_sock;

void __reqsk_free(struct request_sock *req);

__attribute__((weak)) void __reqsk_free(struct request_sock *req)
{
}
