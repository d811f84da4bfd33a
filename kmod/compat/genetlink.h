/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KMOD_COMPAT_GENETLINK_H
#define KMOD_COMPAT_GENETLINK_H

#include <net/genetlink.h>

/* In the initialiser of a multicast group, restricts the group to CAP_SYS_ADMIN. */
#ifdef GENL_MCAST_CAP_SYS_ADMIN
#define GENL_MCAST_ADMIN_ONLY .flags = GENL_MCAST_CAP_SYS_ADMIN
#else
#define GENL_MCAST_ADMIN_ONLY .cap_sys_admin = 1
#endif

#ifndef HAVE_GENL_SPLIT_OPS
#define genl_split_ops genl_ops
#endif

#ifndef HAVE_GENLMSG_IPUT
#define genl_info_dump genl_dumpit_info

static inline void genl_info_init_ntf(struct genl_info *info, const struct genl_family *family,
				      u8 command)
{
	*info = (struct genl_info){ .genlhdr = (void *)info->user_ptr };
	info->genlhdr->cmd = command;
}

/* This struct genl_info does not name its family, so the caller must have "family" in scope. */
#define genlmsg_iput(skb, info) \
	genlmsg_put(skb, (info)->snd_portid, (info)->snd_seq, &family, 0, (info)->genlhdr->cmd)
#endif

#endif /* KMOD_COMPAT_GENETLINK_H */
