/* SPDX-License-Identifier: GPL-2.0 */
/* Implements the generic netlink family that uapi/profcollect_netlink.h describes. */
#ifndef KMOD_CONTROL_NETLINK_H
#define KMOD_CONTROL_NETLINK_H

#include <linux/types.h>

int pc_netlink_init(void);
void pc_netlink_uninit(void);

/* Tells the multicast group that the window with this number has ended. May sleep. */
void pc_netlink_notify(u32 window);

#endif /* KMOD_CONTROL_NETLINK_H */
