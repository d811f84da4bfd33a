// SPDX-License-Identifier: GPL-2.0
#include "kernel/module.h"

#include "etmtrace/record.h"
#include "kernel/genl.h"
#include "kernel/knobs.h"

#define CLAIM_TRIES_PER_SECOND 20

struct module {
	struct genl genl;
	struct genl_family family;
	bool has_claimed;
};

static int fail_unreachable(void)
{
	int err = module_require();

	if (err)
		return err;
	return fail(ENOENT, "the module answers only in the initial network namespace: "
			    "run this outside the container");
}

int module_open(struct module **result)
{
	struct module *module = g_new0(struct module, 1);
	int err;

	err = genl_open(&module->genl) ?:
		      genl_find_family(&module->genl, PROFCOLLECT_FAMILY_NAME, &module->family);
	if (err == -ENOENT)
		err = fail_unreachable();
	else if (err)
		err = module_require() ?: fail(-err, "generic netlink: %s", g_strerror(-err));
	else if (module->family.version != PROFCOLLECT_FAMILY_VERSION)
		err = fail(EPROTO,
			   "the module uses netlink version %u and this program version %u: %s",
			   module->family.version, PROFCOLLECT_FAMILY_VERSION,
			   "install both from one release, and reload the module");
	if (err)
		g_clear_pointer(&module, module_close);
	*result = module;
	return err;
}

void module_close(struct module *module)
{
	if (!module)
		return;
	genl_close(&module->genl);
	g_free(module);
}

static struct nlmsghdr *new_request(struct module *module, u8 command, u16 flags)
{
	return genl_request(&module->genl, module->family.id, command, flags);
}

/* Prints why the last request failed, unless @err is 0. Returns @err. */
static int report_error(const struct module *module, int err, const char *action)
{
	const char *cause = module->genl.cause;

	if (!err)
		return 0;
	if (err == -EPERM)
		cause = NOT_PERMITTED;
	else if (err == -ENOENT && !cause)
		cause = "the module has been unloaded";
	return fail(-err, "cannot %s: %s", action, cause ?: g_strerror(-err));
}

static void set_string(char **string, const struct nlattr *attr)
{
	g_free(*string);
	*string = g_strndup(mnl_attr_get_str(attr), mnl_attr_get_payload_len(attr));
}

static void clear_device(void *data)
{
	struct module_device *device = data;

	g_free(device->name);
	g_free(device->sink);
	g_free(device->reason);
}

static GArray *devices_new(void)
{
	GArray *devices = g_array_new(false, false, sizeof(struct module_device));

	g_array_set_clear_func(devices, clear_device);
	return devices;
}

static void parse_device(GArray *devices, const struct nlattr *nest)
{
	struct module_device device = {};
	const struct nlattr *attr;

	mnl_attr_for_each_nested(attr, nest) {
		switch (mnl_attr_get_type(attr)) {
		case PROFCOLLECT_A_DEVICE_CPU:
			device.cpu = mnl_attr_get_u32(attr);
			break;
		case PROFCOLLECT_A_DEVICE_BUFFER_SIZE:
			device.buffer_size = mnl_attr_get_u32(attr);
			break;
		case PROFCOLLECT_A_DEVICE_NAME:
			set_string(&device.name, attr);
			break;
		case PROFCOLLECT_A_DEVICE_SINK:
			set_string(&device.sink, attr);
			break;
		case PROFCOLLECT_A_DEVICE_REASON:
			set_string(&device.reason, attr);
			break;
		}
	}
	g_array_append_val(devices, device);
}

static int parse_status(void *context, const struct nlmsghdr *reply)
{
	struct module_status *status = context;
	const struct nlattr *attr;

	mnl_attr_for_each(attr, reply, GENL_HDRLEN) {
		switch (mnl_attr_get_type(attr)) {
		case PROFCOLLECT_A_INSTANCE:
			status->instance = mnl_attr_get_u64(attr);
			break;
		case PROFCOLLECT_A_PROVIDER:
			status->provider = mnl_attr_get_u32(attr);
			break;
		case PROFCOLLECT_A_STATE:
			set_string(&status->state, attr);
			break;
		case PROFCOLLECT_A_FILTER_TEXT:
			set_string(&status->filter, attr);
			break;
		case PROFCOLLECT_A_EXEC_HOLD:
			status->exec_hold = true;
			break;
		case PROFCOLLECT_A_CPUS_PER_WINDOW:
			status->cpus_per_window = mnl_attr_get_u32(attr);
			break;
		case PROFCOLLECT_A_RECORDING:
			status->recording = true;
			break;
		case PROFCOLLECT_A_ETM_REASON:
			set_string(&status->etm_reason, attr);
			break;
		case PROFCOLLECT_A_EVENT:
			status->events |= BIT(mnl_attr_get_u32(attr) % 32);
			break;
		case PROFCOLLECT_A_RING_USED:
			status->ring_used = mnl_attr_get_u64(attr);
			break;
		case PROFCOLLECT_A_RING_FIRST:
			status->ring_first = mnl_attr_get_u64(attr);
			break;
		case PROFCOLLECT_A_RING_READABLE:
			status->ring_readable = mnl_attr_get_u64(attr);
			break;
		case PROFCOLLECT_A_RING_NEXT:
			status->ring_next = mnl_attr_get_u64(attr);
			break;
		case PROFCOLLECT_A_SINK:
			parse_device(status->sinks, attr);
			break;
		case PROFCOLLECT_A_CPU:
			parse_device(status->cpus, attr);
			break;
		}
	}
	/* The module of an earlier release, which an upgrade leaves loaded, does not send this. */
	status->ring_readable = status->ring_readable ?: status->ring_next;
	return 0;
}

int module_status(struct module *module, struct module_status *status)
{
	*status = (struct module_status){
		.state = g_strdup(""),
		.sinks = devices_new(),
		.cpus = devices_new(),
	};
	new_request(module, PROFCOLLECT_CMD_STATUS, 0);
	return report_error(module, genl_send(&module->genl, parse_status, status),
			    "read the module's status");
}

void module_status_clear(struct module_status *status)
{
	g_clear_pointer(&status->state, g_free);
	g_clear_pointer(&status->etm_reason, g_free);
	g_clear_pointer(&status->filter, g_free);
	g_clear_pointer(&status->sinks, g_array_unref);
	g_clear_pointer(&status->cpus, g_array_unref);
}

const char *module_event_why_unusable(const struct module_status *status,
				      enum profcollect_event event)
{
	if (status->events & BIT(event))
		return NULL;
	if (event == PROFCOLLECT_EVENT_CPU_CYCLES)
		return "there is no cycle counter that can interrupt";
	return "the kernel has no such event";
}

static int parse_window(void *window, const struct nlmsghdr *reply)
{
	const struct nlattr *attr;

	mnl_attr_for_each(attr, reply, GENL_HDRLEN)
		if (mnl_attr_get_type(attr) == PROFCOLLECT_A_WINDOW)
			*(u32 *)window = mnl_attr_get_u32(attr);
	return 0;
}

int module_trace(struct module *module, u32 *window)
{
	new_request(module, PROFCOLLECT_CMD_TRACE, 0);
	return report_error(module, genl_send(&module->genl, parse_window, window), "trace");
}

static int send_read(struct module *module, u64 seq, genl_reply_fn fn, void *context)
{
	mnl_attr_put_u64(new_request(module, PROFCOLLECT_CMD_READ, NLM_F_DUMP), PROFCOLLECT_A_SEQ,
			 seq);
	return genl_send(&module->genl, fn, context);
}

bool module_is_recording(struct module *module)
{
	struct module_status status;
	bool recording = !module_status(module, &status) && status.recording;

	module_status_clear(&status);
	return recording;
}

int module_try_claim(struct module *module)
{
	/* Reading from beyond the end claims the ring and transfers nothing. */
	int err = module->has_claimed ? 0 : send_read(module, UINT64_MAX, NULL, NULL);

	module->has_claimed = !err;
	return err == -EBUSY ? -EWOULDBLOCK : report_error(module, err, "read the ring");
}

int module_claim(struct module *module)
{
	int err;

	for (u64 tries = 0; (err = module_try_claim(module)) == -EWOULDBLOCK; tries++) {
		if (tries % CLAIM_TRIES_PER_SECOND == 0 && module_is_recording(module))
			return fail(EBUSY,
				    "the ring is busy until 'record' or 'profile' has ended");
		if (tries == CLAIM_TRIES_PER_SECOND)
			pr_warn("waiting for another profcollectctl, such as 'once', to release the ring");
		g_usleep(G_USEC_PER_SEC / CLAIM_TRIES_PER_SECOND);
	}
	return err;
}

static int parse_seq(void *seq, const struct nlmsghdr *reply)
{
	const struct nlattr *attr;

	mnl_attr_for_each(attr, reply, GENL_HDRLEN)
		if (mnl_attr_get_type(attr) == PROFCOLLECT_A_SEQ)
			*(u64 *)seq = mnl_attr_get_u64(attr);
	return 0;
}

int module_record_start(struct module *module, const struct module_recording *how, u64 *first)
{
	struct nlmsghdr *request = new_request(module, PROFCOLLECT_CMD_RECORD_START, 0);

	mnl_attr_put_u32(request, PROFCOLLECT_A_PERIOD, how->period_ms);
	mnl_attr_put_u32(request, PROFCOLLECT_A_PROVIDER, how->provider);
	if (how->frequency)
		mnl_attr_put_u32(request, PROFCOLLECT_A_FREQUENCY, how->frequency);
	if (how->scope)
		mnl_attr_put_u32(request, PROFCOLLECT_A_SCOPE, how->scope);
	if (how->copy_stacks)
		mnl_attr_put(request, PROFCOLLECT_A_COPY_STACKS, 0, "");
	if (how->timestamps)
		mnl_attr_put(request, PROFCOLLECT_A_TIMESTAMPS, 0, "");
	if (how->for_calls)
		mnl_attr_put(request, PROFCOLLECT_A_FOR_CALLS, 0, "");
	if (how->pid)
		mnl_attr_put_u32(request, PROFCOLLECT_A_PID, how->pid);
	return report_error(module, genl_send(&module->genl, parse_seq, first), "record");
}

int module_record_stop(struct module *module, u64 *end)
{
	new_request(module, PROFCOLLECT_CMD_RECORD_STOP, 0);
	return report_error(module, genl_send(&module->genl, parse_seq, end), "continue recording");
}

/* Joins the fragments of a READ dump into whole records. */
struct reassembly {
	GByteArray *record; /* the fragments received so far */
	u64 seq; /* the sequence number of @record */
	module_record_fn fn;
	void *context;
	int result; /* of @fn, or an error that has been reported */
};

static int add_fragment(struct reassembly *reassembly, u64 seq, u32 offset,
			const struct nlattr *data)
{
	GByteArray *bytes = reassembly->record;
	const struct profcollect_record *record;
	size_t size;
	int result;

	if (!data || offset != bytes->len || (offset && seq != reassembly->seq))
		return fail(EPROTO, "the module sent record %" PRIu64 " out of order", seq);
	reassembly->seq = seq;
	g_byte_array_append(bytes, mnl_attr_get_payload(data), mnl_attr_get_payload_len(data));
	if (bytes->len < sizeof(*record))
		return 0;

	record = (const void *)bytes->data;
	size = record_header_is_valid(record) ? record_size(record) : 0;
	if (bytes->len < size)
		return 0;
	if (bytes->len > size || record_seq(record) != seq || !record_is_intact(record))
		return fail(EBADMSG, "record %" PRIu64 " of the module's ring is damaged", seq);

	result = reassembly->fn(reassembly->context, record, size);
	g_byte_array_set_size(bytes, 0);
	return result;
}

static int parse_fragment(void *context, const struct nlmsghdr *reply)
{
	const struct nlattr *attr, *data = NULL;
	struct reassembly *reassembly = context;
	u32 offset = 0;
	u64 seq = 0;

	mnl_attr_for_each(attr, reply, GENL_HDRLEN) {
		switch (mnl_attr_get_type(attr)) {
		case PROFCOLLECT_A_SEQ:
			seq = mnl_attr_get_u64(attr);
			break;
		case PROFCOLLECT_A_OFFSET:
			offset = mnl_attr_get_u32(attr);
			break;
		case PROFCOLLECT_A_DATA:
			data = attr;
			break;
		}
	}
	reassembly->result = add_fragment(reassembly, seq, offset, data);
	return reassembly->result;
}

int module_read(struct module *module, u64 seq, module_record_fn fn, void *context)
{
	g_autoptr(GByteArray) record = g_byte_array_new();
	struct reassembly reassembly = { .record = record, .fn = fn, .context = context };
	int err = send_read(module, seq, parse_fragment, &reassembly);

	return reassembly.result ?: report_error(module, err, "read the ring");
}

int module_ack(struct module *module, u64 instance, u64 seq)
{
	struct nlmsghdr *request = new_request(module, PROFCOLLECT_CMD_ACK, 0);

	mnl_attr_put_u64(request, PROFCOLLECT_A_INSTANCE, instance);
	mnl_attr_put_u64(request, PROFCOLLECT_A_SEQ, seq);
	return report_error(module, genl_send(&module->genl, NULL, NULL),
			    "free the ring's records");
}

static int append_data(void *contents, const struct nlmsghdr *reply)
{
	const struct nlattr *attr;

	mnl_attr_for_each(attr, reply, GENL_HDRLEN)
		if (mnl_attr_get_type(attr) == PROFCOLLECT_A_DATA)
			g_byte_array_append(contents, mnl_attr_get_payload(attr),
					    mnl_attr_get_payload_len(attr));
	return 0;
}

int module_read_text(struct module *module, u64 instance, u32 number, GByteArray *contents)
{
	guint offset;
	int err;

	do {
		struct nlmsghdr *request = new_request(module, PROFCOLLECT_CMD_READ_TEXT, 0);

		offset = contents->len;
		mnl_attr_put_u64(request, PROFCOLLECT_A_INSTANCE, instance);
		mnl_attr_put_u32(request, PROFCOLLECT_A_TEXT, number);
		mnl_attr_put_u32(request, PROFCOLLECT_A_OFFSET, offset);
		err = genl_send(&module->genl, append_data, contents);
	} while (!err && contents->len > offset);
	return err == -ENOENT ? err : report_error(module, err, "read the kernel's code");
}

int module_set_filter(struct module *module, int fd, const char *text)
{
	struct nlmsghdr *request = new_request(module, PROFCOLLECT_CMD_SET_FILTER, 0);

	if (text) {
		if (strlen(text) > PROFCOLLECT_FILTER_TEXT_MAX)
			return fail(E2BIG, "the filter is longer than %d bytes",
				    PROFCOLLECT_FILTER_TEXT_MAX);
		mnl_attr_put_u32(request, PROFCOLLECT_A_FILTER_FD, fd);
		mnl_attr_put_strz(request, PROFCOLLECT_A_FILTER_TEXT, text);
	}
	return report_error(module, genl_send(&module->genl, NULL, NULL), "set the filter");
}

/* Two sockets, so that no notification is mistaken for a reply and dropped. */
struct module_watch {
	struct genl events;
	struct genl lookup;
};

static int join_group(struct module_watch *watch, u32 group)
{
	if (!mnl_socket_setsockopt(watch->events.socket, NETLINK_ADD_MEMBERSHIP, &group,
				   sizeof(group)))
		return 0;
	return negative(errno);
}

int module_watch_open(struct module_watch **result)
{
	struct module_watch *watch = g_new0(struct module_watch, 1);
	int err;

	/* The netlink controller announces families in the group whose ID equals its family ID. */
	err = genl_open(&watch->events) ?: genl_open(&watch->lookup);
	err = err ?: join_group(watch, GENL_ID_CTRL);
	if (err) {
		pr_err("generic netlink: %s", g_strerror(-err));
		g_clear_pointer(&watch, module_watch_close);
	}
	*result = watch;
	return err;
}

void module_watch_close(struct module_watch *watch)
{
	if (!watch)
		return;
	genl_close(&watch->events);
	genl_close(&watch->lookup);
	g_free(watch);
}

int module_watch_fd(const struct module_watch *watch)
{
	return mnl_socket_get_fd(watch->events.socket);
}

int module_watch_rearm(struct module_watch *watch)
{
	struct genl_family family = {};
	int err;

	/*
	 * A notification only prompts the caller to check the module, so an overflow loses
	 * nothing.
	 */
	while (recv(module_watch_fd(watch), NULL, 0, MSG_DONTWAIT) >= 0 || errno == ENOBUFS)
		;
	err = genl_find_family(&watch->lookup, PROFCOLLECT_FAMILY_NAME, &family) ?:
		      join_group(watch, family.group);
	if (err == -ENOENT)
		return 0;
	if (err == -EPERM)
		return fail(EPERM, "cannot watch the module: %s", NOT_PERMITTED);
	return err ? fail(-err, "cannot watch the module: %s", g_strerror(-err)) : 1;
}
