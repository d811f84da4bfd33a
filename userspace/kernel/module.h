/* SPDX-License-Identifier: GPL-2.0 */
/* The module's netlink commands. uapi/profcollect_netlink.h says what each one does. */
#ifndef KERNEL_MODULE_H
#define KERNEL_MODULE_H

#include "uapi/profcollect_netlink.h"
#include "uapi/profcollect_record.h"
#include "util/util.h"

struct module;

/* A sink, or a CPU and its trace unit. A string that does not apply is NULL. */
struct module_device {
	u32 cpu;
	char *name;
	char *sink;
	char *reason; /* why it is not used */
};

struct module_status {
	u64 instance;
	enum profcollect_provider provider;
	char *state;
	char *filter; /* NULL if none is attached */
	char *etm_reason; /* NULL if ETM can be traced */
	u32 events; /* a bit for each enum profcollect_event that can be sampled */
	bool exec_hold;
	bool recording;
	u64 ring_used;
	u64 ring_first;
	u64 ring_next;
	GArray *sinks; /* struct module_device */
	GArray *cpus; /* struct module_device */
};

/* Fails with -ENOENT, saying how to load it, if the module is not loaded. */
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

/* Returns when the window has ended. */
int module_trace(struct module *module, u32 *window);

/* Becomes the drainer until module_close(). Waits a moment for another, but not for a recording. */
int module_claim(struct module *module);

/* @record is whole, checked, and @size bytes long with its body and padding. */
typedef int (*module_record_fn)(void *context, const struct profcollect_record *record,
				size_t size);

/*
 * Calls @fn with each record from @seq on. Its first non-zero result ends the
 * calls and is returned. @fn must not use @module.
 */
int module_read(struct module *module, u64 seq, module_record_fn fn, void *context);
int module_ack(struct module *module, u64 instance, u64 seq);

/* A @provider or @frequency of 0 leaves the choice to the knob. */
struct module_recording {
	enum profcollect_provider provider;
	u32 frequency;
	u32 period_ms;
};

/* Each gives the number of a record: the recording's first, and the one after its last. */
int module_record_start(struct module *module, const struct module_recording *how, u64 *first);
int module_record_stop(struct module *module, u64 *end);

/* A NULL @text removes the filter, and @fd is then not used. */
int module_set_filter(struct module *module, int fd, const char *text);

/* Notifications. A watch may begin before the module is loaded, and outlives its unloading. */
struct module_watch;

int module_watch_open(struct module_watch **watch);
void module_watch_close(struct module_watch *watch);
/* Readable once a window has ended or a netlink family has come or gone. */
int module_watch_fd(const struct module_watch *watch);
/* Empties the descriptor. Returns 1 if the module is loaded and watched, and 0 if it is not. */
int module_watch_rearm(struct module_watch *watch);

#endif /* KERNEL_MODULE_H */
