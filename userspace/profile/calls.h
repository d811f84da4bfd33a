/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Call events: each change to a thread's call stack, in order, and the interface of the code that
 * consumes them. A thread's events lie between a CALL_BEGIN and a CALL_END, and may do so again.
 */
#ifndef PROFILE_CALLS_H
#define PROFILE_CALLS_H

#include "profile/binary.h"

/* What the times of the events count. */
enum call_axis {
	AXIS_NANOSECONDS, /* of CLOCK_BOOTTIME */
	AXIS_INSTRUCTIONS, /* that the event's own thread has run */
};

/* A function, or a label such as "[missing code]". It lives until the consumer's last event. */
struct call_function {
	u32 index; /* from 0, with no holes */
	char *name; /* demangled */
	const char *symbol; /* NULL for a label, and for code that has no symbol */
	const struct binary *binary; /* NULL for a label */
	bool is_stub; /* of a procedure linkage table */
};

/* A thread lives until the consumer's last event, but its names may change. */
struct call_thread {
	u32 index; /* from 0, with no holes */
	u32 tid; /* 0 if the trace names no thread; @name then names the CPU */
	u32 pid;
	const char *name;
	const char *process_name;
};

enum call_event_kind {
	/* The thread is in @to. Unless @from is NULL, it is a label for callers that are unknown. */
	CALL_BEGIN,
	CALL_END, /* nothing more is known of the stack */
	CALL_ENTER,
	CALL_RETURN,
	CALL_TAIL, /* @from has jumped to @to, which takes its place on the stack */
	CALL_UNWIND, /* longjmp() or an exception has left several functions at once */
	CALL_SIGNAL, /* @to is a label for the signal, from which its handler is then called */
	CALL_SIGNAL_RETURN,
	CALL_KILLED, /* @signal has ended the process; @from is NULL outside BEGIN and END */
	/* From @since, the thread was not in traced code. @to is a label that says where it was. */
	CALL_PAUSE,
};

struct call_event {
	enum call_event_kind kind;
	/*
	 * How many known callers the thread has after the event. It stays 0 when the thread returns
	 * to a caller that was not known.
	 */
	u32 depth;
	u64 time;
	const struct call_thread *thread;
	const struct call_function *from;
	const struct call_function *to;
	union {
		u64 since;
		const char *signal; /* such as "SIGSEGV" */
	};
};

/* The part of the trace that the user has asked for, on the axis of the events. */
struct call_span {
	enum call_axis axis;
	u64 from;
	u64 until; /* exclusive */
	u64 min_duration;
};

struct call_consumer {
	/* Called once, before the first event. The consumer must apply @span itself. */
	void (*begin)(struct call_consumer *self, const struct call_span *span);
	/* @events are valid only during the call. */
	void (*take)(struct call_consumer *self, const struct call_event *events, size_t nr_events);
	/* The consumer sets this to a negative errno, after a message, to stop the decoding. */
	int err;
};

#endif /* PROFILE_CALLS_H */
