/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The module's generic netlink family.
 *
 * Trace defeats address randomisation, so every command and the notification
 * group need CAP_SYS_ADMIN, and only the initial network namespace is served.
 * Every error carries an extended-ack message that gives its cause. New commands
 * and attributes are only ever appended. Below, attributes are named without
 * their PROFCOLLECT_A_ prefix. Documentation/netlink/profcollect.yaml describes
 * the family for the kernel's ynl tools.
 *
 * One socket at a time, the drainer, may read the ring. The first socket to send
 * READ, ACK or RECORD_START is the drainer until it closes. Any other socket that
 * sends one of those gets -EBUSY.
 *
 * PROFCOLLECT_CMD_STATUS
 *	Replies with INSTANCE, PROVIDER, STATE, RING_USED, RING_FIRST, RING_READABLE
 *	and RING_NEXT, a SINK nest for each sink, a CPU nest for each online CPU, and
 *	an EVENT for each event that can be sampled, the preferred event first. The
 *	reply grows with the machine, so peek at its size. It also has
 *	EXEC_HOLD if the module can hold tasks, FILTER_TEXT if a filter is attached,
 *	ETM_REASON if trace cannot be collected, and RECORDING during a recording.
 *
 * PROFCOLLECT_CMD_TRACE
 *	Runs one manual window, after the current window if there is one. Replies
 *	with WINDOW once the manual window has ended.
 *	-ENODEV: no provider works on this machine.
 *	-EBUSY: CoreSight has another user, or a recording is in progress.
 *	-ENOSPC: the ring is full.
 *
 * PROFCOLLECT_CMD_READ (dump)
 *	Sends the records of the windows that have ended, oldest first, starting at
 *	SEQ if that is given. A record (see profcollect_record.h) may be larger than
 *	the buffer of a dump, so each message holds a fragment: INSTANCE, SEQ, OFFSET
 *	and DATA. Fragments come in order. Reading does not free any record.
 *
 * PROFCOLLECT_CMD_ACK
 *	Takes INSTANCE and SEQ, and frees the records up to and including SEQ.
 *	Repeating an ACK is harmless.
 *	-ESTALE: INSTANCE is not that of the current load of the module.
 *	-ERANGE: SEQ is beyond the last record that can be read.
 *
 * PROFCOLLECT_CMD_SET_FILTER
 *	With FILTER_FD and FILTER_TEXT, replaces the filter. With neither, removes
 *	the filter. The module keeps its own reference to the program, which must be
 *	a BPF_PROG_TYPE_RAW_TRACEPOINT that reads at most two arguments: the kernel
 *	address of a path, and the path's length without its terminator. A non-zero
 *	result accepts the path. On error the old filter stays attached.
 *
 * PROFCOLLECT_CMD_WINDOW_NTF
 *	Sent to PROFCOLLECT_MCGRP_EVENTS, with WINDOW, when a window has ended.
 *
 * PROFCOLLECT_CMD_RECORD_START
 *	Starts a recording: windows of at most PERIOD each, with no pause between
 *	them. PROVIDER, FREQUENCY and SCOPE, if given, override their knobs. Replies once
 *	the recording is running, with the SEQ of its first record. The errors are
 *	those of TRACE. If the ring fills later, the recording continues and records
 *	its losses. A recording pauses during suspend, and while a CPU goes offline or
 *	comes online. With PID, only that process and its descendants are recorded.
 *	The recording does not end when they do.
 *	-ESRCH: there is no process with that PID.
 *
 * PROFCOLLECT_CMD_RECORD_STOP
 *	Ends the socket's recording. Replies once the last record can be read, with
 *	the SEQ that follows that record. If an error had already ended the recording,
 *	fails with that error. Closing the socket also ends the recording.
 *	-ENOENT: this socket has not started a recording.
 *
 * PROFCOLLECT_CMD_READ_TEXT
 *	Takes INSTANCE, TEXT and OFFSET. Replies with DATA, the next bytes of that text's
 *	contents, which is empty at their end. See struct profcollect_text. Any socket
 *	may send this. Read a window's texts before sending the ACK for that window.
 *	The contents of TEXT 0 are the __le32 numbers of the current texts, which the
 *	module first copies if it has none. So a recorder can read them beforehand.
 *	-ESTALE: as for ACK.
 *	-ENOENT: the module has freed the text.
 */
#ifndef _UAPI_PROFCOLLECT_NETLINK_H
#define _UAPI_PROFCOLLECT_NETLINK_H

#define PROFCOLLECT_FAMILY_NAME "profcollect"
#define PROFCOLLECT_FAMILY_VERSION 1
#define PROFCOLLECT_MCGRP_EVENTS "events"

/* The longest FILTER_TEXT, without its terminator. */
#define PROFCOLLECT_FILTER_TEXT_MAX 4096

enum {
	PROFCOLLECT_CMD_STATUS = 1,
	PROFCOLLECT_CMD_TRACE,
	PROFCOLLECT_CMD_READ,
	PROFCOLLECT_CMD_ACK,
	PROFCOLLECT_CMD_SET_FILTER,
	PROFCOLLECT_CMD_WINDOW_NTF,
	PROFCOLLECT_CMD_RECORD_START,
	PROFCOLLECT_CMD_RECORD_STOP,
	PROFCOLLECT_CMD_READ_TEXT,

	__PROFCOLLECT_CMD_MAX,
	PROFCOLLECT_CMD_MAX = __PROFCOLLECT_CMD_MAX - 1,
};

enum {
	PROFCOLLECT_A_PAD = 1,
	PROFCOLLECT_A_INSTANCE, /* u64: see struct profcollect_window_begin */
	PROFCOLLECT_A_SEQ, /* u64: a record's sequence number */
	PROFCOLLECT_A_OFFSET, /* u32: the offset of DATA in its record or text */
	PROFCOLLECT_A_DATA, /* binary */
	PROFCOLLECT_A_WINDOW, /* u32: a window's number */
	PROFCOLLECT_A_FILTER_FD, /* u32: the descriptor of a BPF program */
	PROFCOLLECT_A_FILTER_TEXT, /* string: the filter's regular expression, for display */
	PROFCOLLECT_A_PROVIDER, /* u32: the enum profcollect_provider of the next window */
	PROFCOLLECT_A_STATE, /* string: the text of the "state" file */
	PROFCOLLECT_A_RING_USED, /* u64: bytes */
	PROFCOLLECT_A_RING_FIRST, /* u64: the oldest record's number */
	PROFCOLLECT_A_RING_NEXT, /* u64: the number that the next record will get */
	PROFCOLLECT_A_EXEC_HOLD, /* flag: a launch is held until its window is running */
	PROFCOLLECT_A_SINK, /* nest of PROFCOLLECT_A_DEVICE_*: NAME, and REASON if unused */
	PROFCOLLECT_A_CPU, /* nest: CPU, NAME and SINK if it has them, and REASON if not traced */
	PROFCOLLECT_A_ETM_REASON, /* string: why trace cannot be collected, as for STATE */
	PROFCOLLECT_A_EVENT, /* u32: enum profcollect_event */
	PROFCOLLECT_A_RECORDING, /* flag */
	PROFCOLLECT_A_PERIOD, /* u32: milliseconds, from 10 to 600000 */
	PROFCOLLECT_A_FREQUENCY, /* u32: as the "sample_frequency" knob */
	PROFCOLLECT_A_CPUS_PER_WINDOW, /* u32: the CPUs of the next window, if CPUs take turns */
	PROFCOLLECT_A_PID, /* u32: a process, in the sender's PID namespace */
	PROFCOLLECT_A_RING_READABLE, /* u64: the number after the last record that can be read */
	PROFCOLLECT_A_COPY_STACKS, /* flag: a recording has STACK_SAMPLES in place of SAMPLES */
	PROFCOLLECT_A_TIMESTAMPS, /* flag: a recording acts as if the "timestamps" knob were 1 */
	PROFCOLLECT_A_FOR_CALLS, /* flag: a recording pays to keep call stacks whole: see recording.md */
	PROFCOLLECT_A_SCOPE, /* u32: enum profcollect_scope */
	PROFCOLLECT_A_TEXT, /* u32: the number of a struct profcollect_text */

	__PROFCOLLECT_A_MAX,
	PROFCOLLECT_A_MAX = __PROFCOLLECT_A_MAX - 1,
};

enum {
	PROFCOLLECT_A_DEVICE_NAME = 1, /* string: the name of the CoreSight device */
	PROFCOLLECT_A_DEVICE_CPU, /* u32 */
	PROFCOLLECT_A_DEVICE_SINK, /* string: the sink that the CPU's trace goes to */
	PROFCOLLECT_A_DEVICE_REASON, /* string: why the sink or CPU is not used */
	PROFCOLLECT_A_DEVICE_BUFFER_SIZE, /* u32: bytes of the sink's buffer in its last window */

	__PROFCOLLECT_A_DEVICE_MAX,
	PROFCOLLECT_A_DEVICE_MAX = __PROFCOLLECT_A_DEVICE_MAX - 1,
};

#endif /* _UAPI_PROFCOLLECT_NETLINK_H */
