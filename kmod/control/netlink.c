// SPDX-License-Identifier: GPL-2.0
#include <linux/module.h>
#include <linux/sizes.h>

#include "compat/genetlink.h"
#include "control/netlink.h"
#include "core/knobs.h"
#include "core/ring.h"
#include "tasks/filter.h"
#include "text/texts.h"
#include "uapi/profcollect_netlink.h"
#include "window/providers.h"
#include "window/recording.h"
#include "window/schedule.h"

/* A STATUS reply takes about 200 bytes for each CPU. */
#define MAX_STATUS_SIZE SZ_2M
/* An upper bound on the size of a READ message without its data. */
#define FRAGMENT_OVERHEAD 128
/* The most data in a READ_TEXT reply, which has to be contiguous in memory. */
#define TEXT_FRAGMENT_SIZE (SZ_32K - SZ_1K)

/* The state of a READ dump, kept in netlink_callback.ctx. */
struct dump {
	struct pc_ring_cursor cursor;
	u64 end; /* fixed at the start, so that the dump ends even if the reader is slow */
};

struct dump_pass {
	struct sk_buff *skb;
	struct netlink_callback *cb;
};

static struct genl_family family;
static u32 drainer_port; /* the port of the socket that drains the ring, or 0 */

/* Sets the extended-ack message and returns @err. @why must outlive the request. */
static int refuse(struct netlink_ext_ack *extack, int err, const char *why)
{
	extack->_msg = why;
	return err;
}

/* GENL_ADMIN_PERM would check CAP_NET_ADMIN, which is not enough to read trace. */
static int check_permission(const struct sk_buff *request, struct netlink_ext_ack *extack)
{
	if (!netlink_capable(request, CAP_SYS_ADMIN))
		return refuse(extack, -EPERM, "profcollect needs CAP_SYS_ADMIN");
	return 0;
}

static int before_request(const struct genl_split_ops *ops, struct sk_buff *request,
			  struct genl_info *info)
{
	return check_permission(request, info->extack);
}

static int become_drainer(u32 port, struct netlink_ext_ack *extack)
{
	u32 owner = cmpxchg(&drainer_port, 0, port);

	if (owner && owner != port)
		return refuse(extack, -EBUSY, "another process is draining the ring");
	return 0;
}

/* When the draining socket closes, ends its recording and lets another socket drain. */
static int on_socket_event(struct notifier_block *block, unsigned long action, void *data)
{
	const struct netlink_notify *socket = data;

	if (action == NETLINK_URELEASE && socket->protocol == NETLINK_GENERIC &&
	    net_eq(socket->net, &init_net) && READ_ONCE(drainer_port) == socket->portid) {
		const char *why;

		pc_recording_stop(&why);
		WRITE_ONCE(drainer_port, 0);
	}
	return NOTIFY_DONE;
}

static struct notifier_block socket_notifier = { .notifier_call = on_socket_event };

static int put_u64(struct sk_buff *skb, int type, u64 value)
{
	return nla_put_u64_64bit(skb, type, value, PROFCOLLECT_A_PAD);
}

static int put_status(struct sk_buff *skb)
{
	const char *why;
	const struct pc_provider *provider = pc_provider_choose(&why);
	struct pc_ring_status ring;

	pc_ring_status(&ring);
	if (put_u64(skb, PROFCOLLECT_A_INSTANCE, pc_ring_instance()) ||
	    nla_put_u32(skb, PROFCOLLECT_A_PROVIDER,
			IS_ERR(provider) ? PROFCOLLECT_PROVIDER_NONE : provider->id) ||
	    nla_put_string(skb, PROFCOLLECT_A_STATE, pc_schedule_state()) ||
	    put_u64(skb, PROFCOLLECT_A_RING_USED, ring.used) ||
	    put_u64(skb, PROFCOLLECT_A_RING_FIRST, ring.first) ||
	    put_u64(skb, PROFCOLLECT_A_RING_READABLE, ring.readable) ||
	    put_u64(skb, PROFCOLLECT_A_RING_NEXT, ring.next) ||
	    (IS_ENABLED(HAVE_TASK_WORK_ADD) && nla_put_flag(skb, PROFCOLLECT_A_EXEC_HOLD)) ||
	    (pc_schedule_recording_active() && nla_put_flag(skb, PROFCOLLECT_A_RECORDING)) ||
	    pc_filter_put_text(skb))
		return -EMSGSIZE;
	return pc_provider_put_status(skb);
}

static int reply_with_status(struct genl_info *info, size_t size)
{
	struct sk_buff *reply = genlmsg_new(size, GFP_KERNEL);
	void *header;
	int err;

	if (!reply)
		return -ENOMEM;
	header = genlmsg_iput(reply, info);
	err = put_status(reply);
	if (err) {
		nlmsg_free(reply);
		return err;
	}
	genlmsg_end(reply, header);
	return genlmsg_reply(reply, info);
}

/* The reply must be contiguous in memory, so it gets no more room than it has been seen to need. */
static int do_status(struct sk_buff *request, struct genl_info *info)
{
	static size_t known_size = GENLMSG_DEFAULT_SIZE;
	size_t size = READ_ONCE(known_size);
	int err;

	while ((err = reply_with_status(info, size)) == -EMSGSIZE && size < MAX_STATUS_SIZE) {
		size *= 2;
		WRITE_ONCE(known_size, size);
	}
	return err ? refuse(info->extack, err, "cannot build the reply") : 0;
}

static struct sk_buff *window_message(const struct genl_info *info, u32 window)
{
	struct sk_buff *skb = genlmsg_new(nla_total_size(sizeof(window)), GFP_KERNEL);
	void *header;

	if (!skb)
		return NULL;
	header = genlmsg_iput(skb, info);
	nla_put_u32(skb, PROFCOLLECT_A_WINDOW, window);
	genlmsg_end(skb, header);
	return skb;
}

static int do_trace(struct sk_buff *request, struct genl_info *info)
{
	struct sk_buff *reply;
	const char *why;
	u32 window;
	int err;

	err = pc_schedule_manual(&window, &why);
	if (err)
		return refuse(info->extack, err, why);
	reply = window_message(info, window);
	if (!reply)
		return refuse(info->extack, -ENOMEM, "cannot allocate the reply");
	return genlmsg_reply(reply, info);
}

void pc_netlink_notify(u32 window)
{
	struct genl_info info;
	struct sk_buff *skb;

	genl_info_init_ntf(&info, &family, PROFCOLLECT_CMD_WINDOW_NTF);
	skb = window_message(&info, window);
	if (skb)
		genlmsg_multicast(&family, skb, 0, 0, GFP_KERNEL);
}

static int start_read(struct netlink_callback *cb)
{
	const struct nlattr *seq =
		genl_info_dump(cb)->attrs ? genl_info_dump(cb)->attrs[PROFCOLLECT_A_SEQ] : NULL;
	struct dump *dump = (struct dump *)cb->ctx;
	struct pc_ring_status ring;
	int err;

	BUILD_BUG_ON(sizeof(*dump) > sizeof(cb->ctx));
	err = check_permission(cb->skb, cb->extack) ?:
		      become_drainer(NETLINK_CB(cb->skb).portid, cb->extack);
	if (err)
		return err;
	pc_ring_status(&ring);
	dump->cursor.seq = seq ? nla_get_u64(seq) : 0;
	dump->end = ring.readable;
	return 0;
}

static int put_fragment(void *context, const struct pc_ring_cursor *at, const void *data,
			size_t size)
{
	const struct dump_pass *pass = context;
	struct sk_buff *skb = pass->skb;
	int room = min(skb_tailroom(skb), (int)U16_MAX) - FRAGMENT_OVERHEAD;
	void *header;

	if (room <= 0)
		return -EMSGSIZE;
	size = min_t(size_t, size, room);
	header = genlmsg_put(skb, NETLINK_CB(pass->cb->skb).portid, pass->cb->nlh->nlmsg_seq,
			     &family, NLM_F_MULTI, PROFCOLLECT_CMD_READ);
	put_u64(skb, PROFCOLLECT_A_INSTANCE, pc_ring_instance());
	put_u64(skb, PROFCOLLECT_A_SEQ, at->seq);
	nla_put_u32(skb, PROFCOLLECT_A_OFFSET, at->offset);
	nla_put(skb, PROFCOLLECT_A_DATA, size, data);
	genlmsg_end(skb, header);
	return size;
}

static int dump_read(struct sk_buff *skb, struct netlink_callback *cb)
{
	struct dump *dump = (struct dump *)cb->ctx;
	struct dump_pass pass = { skb, cb };

	return pc_ring_read(&dump->cursor, dump->end, put_fragment, &pass) ? skb->len : 0;
}

/* The request must have an INSTANCE. */
static int check_instance(const struct genl_info *info)
{
	if (nla_get_u64(info->attrs[PROFCOLLECT_A_INSTANCE]) != pc_ring_instance())
		return refuse(info->extack, -ESTALE, "wrong INSTANCE: the module was reloaded");
	return 0;
}

static int do_ack(struct sk_buff *request, struct genl_info *info)
{
	int err;

	if (GENL_REQ_ATTR_CHECK(info, PROFCOLLECT_A_INSTANCE) ||
	    GENL_REQ_ATTR_CHECK(info, PROFCOLLECT_A_SEQ))
		return refuse(info->extack, -EINVAL, "ACK needs INSTANCE and SEQ");
	err = check_instance(info) ?: become_drainer(info->snd_portid, info->extack);
	if (err)
		return err;
	err = pc_ring_ack(nla_get_u64(info->attrs[PROFCOLLECT_A_SEQ]));
	return err ? refuse(info->extack, err, "SEQ is beyond the last readable record") : 0;
}

static int reply_with_seq(struct genl_info *info, u64 seq)
{
	struct sk_buff *reply = genlmsg_new(nla_total_size_64bit(sizeof(seq)), GFP_KERNEL);
	void *header;

	if (!reply)
		return refuse(info->extack, -ENOMEM, "cannot allocate the reply");
	header = genlmsg_iput(reply, info);
	put_u64(reply, PROFCOLLECT_A_SEQ, seq);
	genlmsg_end(reply, header);
	return genlmsg_reply(reply, info);
}

static u32 optional_u32(const struct genl_info *info, int type)
{
	return info->attrs[type] ? nla_get_u32(info->attrs[type]) : 0;
}

static int do_read_text(struct sk_buff *request, struct genl_info *info)
{
	void *data __free(kfree) = kmalloc(TEXT_FRAGMENT_SIZE, GFP_KERNEL);
	const char *why = "the module does not have that text, or has no memory to read it";
	struct sk_buff *reply;
	void *header;
	ssize_t size;
	int err;

	if (GENL_REQ_ATTR_CHECK(info, PROFCOLLECT_A_INSTANCE) ||
	    GENL_REQ_ATTR_CHECK(info, PROFCOLLECT_A_TEXT))
		return refuse(info->extack, -EINVAL, "READ_TEXT needs INSTANCE and TEXT");
	err = check_instance(info);
	if (err)
		return err;
	size = data ? pc_texts_read(optional_u32(info, PROFCOLLECT_A_TEXT),
				    optional_u32(info, PROFCOLLECT_A_OFFSET), data,
				    TEXT_FRAGMENT_SIZE, &why) :
		      -ENOMEM;
	if (size < 0)
		return refuse(info->extack, size, why);
	reply = genlmsg_new(nla_total_size(size), GFP_KERNEL);
	if (!reply)
		return refuse(info->extack, -ENOMEM, "cannot allocate the reply");
	header = genlmsg_iput(reply, info);
	nla_put(reply, PROFCOLLECT_A_DATA, size, data);
	genlmsg_end(reply, header);
	return genlmsg_reply(reply, info);
}

/* Translates a PID of the sender's namespace to the initial one. Returns 0 if no process has it. */
static pid_t find_process(pid_t pid)
{
	struct task_struct *process;

	guard(rcu)();
	process = pid_task(find_vpid(pid), PIDTYPE_TGID);
	return process ? process->tgid : 0;
}

static int do_record_start(struct sk_buff *request, struct genl_info *info)
{
	struct pc_window window = { .trigger = PROFCOLLECT_TRIGGER_RECORD, .pid = current->tgid };
	pid_t target = find_process(optional_u32(info, PROFCOLLECT_A_PID));
	const char *why;
	u64 first;
	int err;

	if (GENL_REQ_ATTR_CHECK(info, PROFCOLLECT_A_PERIOD))
		return refuse(info->extack, -EINVAL, "RECORD_START needs PERIOD");
	if (info->attrs[PROFCOLLECT_A_PID] && !target)
		return refuse(info->extack, -ESRCH, "there is no such process");
	window.period = optional_u32(info, PROFCOLLECT_A_PERIOD);
	window.wanted_provider = optional_u32(info, PROFCOLLECT_A_PROVIDER);
	window.frequency = optional_u32(info, PROFCOLLECT_A_FREQUENCY);
	window.scope = optional_u32(info, PROFCOLLECT_A_SCOPE);
	window.copy_stacks = nla_get_flag(info->attrs[PROFCOLLECT_A_COPY_STACKS]);
	window.timestamps = nla_get_flag(info->attrs[PROFCOLLECT_A_TIMESTAMPS]);
	window.for_calls = nla_get_flag(info->attrs[PROFCOLLECT_A_FOR_CALLS]);
	err = become_drainer(info->snd_portid, info->extack);
	if (err)
		return err;
	err = pc_recording_start(&window, target, &first, &why);
	return err ? refuse(info->extack, err, why) : reply_with_seq(info, first);
}

static int do_record_stop(struct sk_buff *request, struct genl_info *info)
{
	const char *why;
	int err;

	if (READ_ONCE(drainer_port) != info->snd_portid)
		return refuse(info->extack, -ENOENT, "this socket has not started a recording");
	err = pc_recording_stop(&why);
	return err ? refuse(info->extack, err, why) : reply_with_seq(info, pc_recording_end_seq());
}

static int do_set_filter(struct sk_buff *request, struct genl_info *info)
{
	const struct nlattr *fd = info->attrs[PROFCOLLECT_A_FILTER_FD];
	const struct nlattr *text = info->attrs[PROFCOLLECT_A_FILTER_TEXT];
	const char *why;
	int err;

	if (!fd && !text) {
		pc_filter_clear();
		return 0;
	}
	if (!fd || !text)
		return refuse(info->extack, -EINVAL, "SET_FILTER needs FILTER_FD and FILTER_TEXT");
	err = pc_filter_set(nla_get_u32(fd), nla_data(text), &why);
	return err ? refuse(info->extack, err, why) : 0;
}

static const struct nla_policy read_policy[] = {
	[PROFCOLLECT_A_SEQ] = { .type = NLA_U64 },
};

static const struct nla_policy ack_policy[] = {
	[PROFCOLLECT_A_INSTANCE] = { .type = NLA_U64 },
	[PROFCOLLECT_A_SEQ] = { .type = NLA_U64 },
};

static const struct nla_policy text_policy[] = {
	[PROFCOLLECT_A_INSTANCE] = { .type = NLA_U64 },
	[PROFCOLLECT_A_OFFSET] = { .type = NLA_U32 },
	[PROFCOLLECT_A_TEXT] = { .type = NLA_U32 },
};

static const struct nla_policy filter_policy[] = {
	[PROFCOLLECT_A_FILTER_FD] = { .type = NLA_U32 },
	[PROFCOLLECT_A_FILTER_TEXT] = { .type = NLA_NUL_STRING,
					.len = PROFCOLLECT_FILTER_TEXT_MAX },
};

/* Older kernels do not allow this to be const. */
static struct netlink_range_validation period_range = { 10, PC_MAX_WINDOW_MS };

static const struct nla_policy record_policy[] = {
	[PROFCOLLECT_A_PROVIDER] = NLA_POLICY_MAX(NLA_U32, PROFCOLLECT_PROVIDER_SAMPLING),
	[PROFCOLLECT_A_PERIOD] = NLA_POLICY_FULL_RANGE(NLA_U32, &period_range),
	[PROFCOLLECT_A_FREQUENCY] = NLA_POLICY_RANGE(NLA_U32, 1, PC_MAX_FREQUENCY),
	[PROFCOLLECT_A_PID] = { .type = NLA_U32 },
	[PROFCOLLECT_A_COPY_STACKS] = { .type = NLA_FLAG },
	[PROFCOLLECT_A_TIMESTAMPS] = { .type = NLA_FLAG },
	[PROFCOLLECT_A_FOR_CALLS] = { .type = NLA_FLAG },
	[PROFCOLLECT_A_SCOPE] =
		NLA_POLICY_RANGE(NLA_U32, PROFCOLLECT_SCOPE_USER, PROFCOLLECT_SCOPE_ALL),
};

#define POLICY(table) .policy = table, .maxattr = ARRAY_SIZE(table) - 1

/* A command with no policy accepts no attribute. */
static const struct genl_ops operations[] = {
	{ .cmd = PROFCOLLECT_CMD_STATUS, .doit = do_status },
	{ .cmd = PROFCOLLECT_CMD_TRACE, .doit = do_trace },
	{ .cmd = PROFCOLLECT_CMD_READ,
	  .start = start_read,
	  .dumpit = dump_read,
	  POLICY(read_policy) },
	{ .cmd = PROFCOLLECT_CMD_ACK, .doit = do_ack, POLICY(ack_policy) },
	{ .cmd = PROFCOLLECT_CMD_SET_FILTER, .doit = do_set_filter, POLICY(filter_policy) },
	{ .cmd = PROFCOLLECT_CMD_RECORD_START, .doit = do_record_start, POLICY(record_policy) },
	{ .cmd = PROFCOLLECT_CMD_RECORD_STOP, .doit = do_record_stop },
	{ .cmd = PROFCOLLECT_CMD_READ_TEXT, .doit = do_read_text, POLICY(text_policy) },
};

static const struct genl_multicast_group groups[] = {
	{ .name = PROFCOLLECT_MCGRP_EVENTS, GENL_MCAST_ADMIN_ONLY },
};

static struct genl_family family = {
	.name = PROFCOLLECT_FAMILY_NAME,
	.version = PROFCOLLECT_FAMILY_VERSION,
	.module = THIS_MODULE,
	.parallel_ops = true, /* TRACE blocks for a whole window */
	.pre_doit = before_request,
	.ops = operations,
	.n_ops = ARRAY_SIZE(operations),
	.mcgrps = groups,
	.n_mcgrps = ARRAY_SIZE(groups),
};

int pc_netlink_init(void)
{
	int err;

	netlink_register_notifier(&socket_notifier);
	err = genl_register_family(&family);
	if (err)
		netlink_unregister_notifier(&socket_notifier);
	return err;
}

void pc_netlink_uninit(void)
{
	genl_unregister_family(&family);
	netlink_unregister_notifier(&socket_notifier);
}
