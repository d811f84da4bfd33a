/* SPDX-License-Identifier: GPL-2.0 */
/* The generic netlink family of uapi/profcollect_netlink.h. */
#ifndef KMOD_CONTROL_NETLINK_H
#define KMOD_CONTROL_NETLINK_H

#include <linux/types.h>

int pc_netlink_init(void);
void pc_netlink_uninit(void);

/* Tells the listeners that a window has ended. */
void pc_netlink_notify(u32 window);

#endif /* KMOD_CONTROL_NETLINK_H */
