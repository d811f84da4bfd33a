/* SPDX-License-Identifier: GPL-2.0 */
/* The client of the module's netlink commands, which uapi/profcollect_netlink.h describes. */
#ifndef KERNEL_MODULE_H
#define KERNEL_MODULE_H

#include "uapi/profcollect_netlink.h"
#include "uapi/profcollect_record.h"
#include "util/util.h"

struct module;

/* A sink, or a CPU and its trace unit. A string that does not apply is NULL. */
struct module_device {
	u32 cpu;
	u32 buffer_size; /* for a sink, the bytes of its buffer in its last window, or 0 */
	char *name;
	char *sink; /* for a CPU, the name of its sink */
	char *reason; /* why the module does not use the device */
};

struct module_status {
	u64 instance; /* random, and different for each load of the module */
	enum profcollect_provider provider;
	char *state;
	char *filter; /* NULL if none is attached */
	char *etm_reason; /* NULL if ETM can be traced */
	u32 events; /* a bit for each enum profcollect_event that can be sampled */
	u32 cpus_per_window; /* 0 unless the CPUs that can be traced take turns */
	bool exec_hold; /* the module can hold a task at a launch */
	bool recording;
	u64 ring_used; /* bytes */
	u64 ring_first; /* the sequence number of the oldest record in the ring */
	u64 ring_readable; /* the sequence number after the last window that has ended */
	u64 ring_next; /* the sequence number that the next record will take */
	GArray *sinks; /* struct module_device */
	GArray *cpus; /* struct module_device */
};

/* Fails with -ENOENT, and says how to load the module, if the module is not loaded. */
int module_open(struct module **module);
void module_close(struct module *module);

/* The caller clears @status, even after a failure. */
int module_status(struct module *module, struct module_status *status);
void module_status_clear(struct module_status *status);

bool module_is_recording(struct module *module);

/* Returns why the module cannot sample @event, as a static string, or NULL if it can. */
const char *module_event_why_unusable(const struct module_status *status,
				      enum profcollect_event event);

static inline enum profcollect_event module_best_event(const struct module_status *status)
{
	return status->events & BIT(PROFCOLLECT_EVENT_CPU_CYCLES) ? PROFCOLLECT_EVENT_CPU_CYCLES :
								    PROFCOLLECT_EVENT_CPU_CLOCK;
}

/* Records one manual window, waits until it has ended, and sets @window to its number. */
int module_trace(struct module *module, u32 *window);

/*
 * Makes @module the ring's only drainer until module_close(). Waits for another
 * drainer to finish, and says so after a second, but fails during a recording.
 */
int module_claim(struct module *module);
/* Like module_claim(), but returns -EWOULDBLOCK, with no message, instead of waiting. */
int module_try_claim(struct module *module);

/* @record is intact, @size bytes long with its body and padding, and valid only during the call. */
typedef int (*module_record_fn)(void *context, const struct profcollect_record *record,
				size_t size);

/*
 * Calls @fn with each record from sequence number @seq on. The first non-zero
 * result of @fn ends the calls, and is returned. @fn must not use @module.
 */
int module_read(struct module *module, u64 seq, module_record_fn fn, void *context);
/* Frees the ring's records up to and including @seq. Fails if the module is not that @instance. */
int module_ack(struct module *module, u64 instance, u64 seq);

/* Reads the contents of a text. Returns -ENOENT, with no message, if the module has freed it. */
int module_read_text(struct module *module, u64 instance, u32 number, GByteArray *contents);

/* The parameters of a recording. A @scope, @provider or @frequency of 0 uses the knob's value. */
struct module_recording {
	enum profcollect_scope scope;
	enum profcollect_provider provider;
	u32 frequency;
	u32 period_ms;
	u32 pid; /* unless 0, only this process and its descendants are recorded */
	bool copy_stacks;
	bool timestamps; /* whatever the knob says */
	bool for_calls; /* see PROFCOLLECT_A_FOR_CALLS */
};

/*
 * @first is set to the sequence number of the recording's first record, and @end
 * to the number after its last record.
 */
int module_record_start(struct module *module, const struct module_recording *how, u64 *first);
int module_record_stop(struct module *module, u64 *end);

/*
 * Attaches the BPF program @fd, compiled from @text. A NULL @text removes the
 * filter and ignores @fd.
 */
int module_set_filter(struct module *module, int fd, const char *text);

/*
 * Receives notifications. A watch may be opened before the module is loaded, and
 * survives unloading.
 */
struct module_watch;

int module_watch_open(struct module_watch **watch);
void module_watch_close(struct module_watch *watch);
/* The descriptor becomes readable when a window ends, or a netlink family is added or removed. */
int module_watch_fd(const struct module_watch *watch);
/*
 * Discards the pending notifications, and subscribes to the module's. Returns 1 if
 * the module is loaded, 0 if it is not, or a negative errno.
 */
int module_watch_rearm(struct module_watch *watch);

#endif /* KERNEL_MODULE_H */
