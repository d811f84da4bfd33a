/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The records of the module's ring, and the .etmtrace file that stores them.
 *
 * A file is a struct profcollect_file_header followed by records. Integers are
 * little-endian and times are CLOCK_BOOTTIME nanoseconds. Readers skip record
 * types that they do not know, and writers only ever append to the enums.
 *
 * Records are grouped in windows. Windows never interleave, and each can be decoded
 * without any other. A window of trace is:
 *
 *	WINDOW_BEGIN  SOURCES
 *	{ FILES  BINARIES  THREADS  MAPS  TRACE...  LOSSES }...  WINDOW_END
 *
 * and a window of samples is:
 *
 *	WINDOW_BEGIN  SAMPLING
 *	{ FILES  BINARIES  THREADS  MAPS  PROCESSES  SYMBOLS  SAMPLES...  LOSSES }...  WINDOW_END
 *
 * In a recording of one process, a TARGET record follows SOURCES or SAMPLING. A
 * recording that copies stacks has STACK_SAMPLES records in place of SAMPLES. A
 * recording of trace, and a window with timestamps, has THREAD_EVENTS records before
 * each copy's trace. A window with timestamps also has CLOCK records. A window that
 * traces the kernel has TEXTS and TEXT_CHANGES records, and needs the contents of those
 * texts too: see struct profcollect_text_part.
 *
 * The records that describe threads and mappings precede the trace that needs them,
 * though not always directly: a periodic or manual window has all its trace at its end.
 * A truncated window can therefore be decoded as far as it goes. Nothing can be
 * decoded after a missing sequence number, because the missing record may have
 * described a mapping.
 */
#ifndef _UAPI_PROFCOLLECT_RECORD_H
#define _UAPI_PROFCOLLECT_RECORD_H

#include <linux/types.h>

#define PROFCOLLECT_FILE_MAGIC "PROFCOLL"
#define PROFCOLLECT_FILE_VERSION 1

/**
 * struct profcollect_file_header - the start of an .etmtrace file
 * @magic: PROFCOLLECT_FILE_MAGIC, without its terminator
 * @version: PROFCOLLECT_FILE_VERSION; changes only if old readers would misread the file
 * @size: offset of the first record
 */
struct profcollect_file_header {
	char magic[8];
	__le32 version;
	__le32 size;
};

#define PROFCOLLECT_RECORD_MAGIC 0x52c0e79dU
#define PROFCOLLECT_RECORD_ALIGN 8
/* The maximum size of a record's body, compressed or not. */
#define PROFCOLLECT_BODY_MAX (256 << 10)

enum profcollect_record_type {
	PROFCOLLECT_RECORD_WINDOW_BEGIN = 1, /* struct profcollect_window_begin */
	PROFCOLLECT_RECORD_WINDOW_END, /* struct profcollect_window_end */
	PROFCOLLECT_RECORD_SOURCES, /* struct profcollect_source[] */
	PROFCOLLECT_RECORD_FILES, /* struct profcollect_file, repeated */
	PROFCOLLECT_RECORD_THREADS, /* struct profcollect_thread[] */
	PROFCOLLECT_RECORD_MAPS, /* struct profcollect_map[] */
	PROFCOLLECT_RECORD_TRACE, /* struct profcollect_trace */
	PROFCOLLECT_RECORD_LOSSES, /* struct profcollect_loss[] */
	PROFCOLLECT_RECORD_SAMPLING, /* struct profcollect_sampling */
	PROFCOLLECT_RECORD_PROCESSES, /* struct profcollect_process, repeated */
	PROFCOLLECT_RECORD_SYMBOLS, /* struct profcollect_symbol, repeated */
	PROFCOLLECT_RECORD_SAMPLES, /* struct profcollect_sample, repeated */
	PROFCOLLECT_RECORD_BINARIES, /* struct profcollect_binary, repeated */
	PROFCOLLECT_RECORD_TARGET, /* struct profcollect_target */
	/* struct profcollect_sample and then struct profcollect_stack_copy, repeated */
	PROFCOLLECT_RECORD_STACK_SAMPLES,
	PROFCOLLECT_RECORD_THREAD_EVENTS, /* struct profcollect_thread_event[] */
	PROFCOLLECT_RECORD_CLOCK, /* struct profcollect_clock[] */
	PROFCOLLECT_RECORD_TEXTS, /* struct profcollect_text[] */
	PROFCOLLECT_RECORD_TEXT_CHANGES, /* struct profcollect_text_change[] */
	PROFCOLLECT_RECORD_TEXT_PART, /* struct profcollect_text_part */
};

/* The body is one LZ4 block. */
#define PROFCOLLECT_RECORD_F_LZ4 (1 << 0)

/**
 * struct profcollect_record - the header of every record
 * @magic: PROFCOLLECT_RECORD_MAGIC, which lets a reader find the next record after damage
 * @crc: the CRC-32 of zlib over the rest of the header, the body and the padding
 * @type: enum profcollect_record_type
 * @flags: PROFCOLLECT_RECORD_F_*
 * @stored_size: bytes of body that follow; zeros then pad to PROFCOLLECT_RECORD_ALIGN
 * @size: bytes of body once decompressed
 * @window: the window's number, from 1 at each load of the module
 * @seq: the record's sequence number, from 1 at each load; dropped records get none
 */
struct profcollect_record {
	__le32 magic;
	__le32 crc;
	__le16 type;
	__le16 flags;
	__le32 stored_size;
	__le32 size;
	__le32 window;
	__le64 seq;
};

enum profcollect_trigger {
	PROFCOLLECT_TRIGGER_PERIODIC,
	PROFCOLLECT_TRIGGER_MANUAL,
	PROFCOLLECT_TRIGGER_EXEC,
	PROFCOLLECT_TRIGGER_APPLAUNCH,
	PROFCOLLECT_TRIGGER_RECORD, /* one of the consecutive windows of a recording */
	__PROFCOLLECT_TRIGGER_COUNT,
};

enum profcollect_provider {
	PROFCOLLECT_PROVIDER_NONE,
	PROFCOLLECT_PROVIDER_ETM,
	PROFCOLLECT_PROVIDER_SAMPLING,
};

/**
 * struct profcollect_window_begin - opens a window
 * @instance: random, chosen when the module loads; together with the window's
 *	number, it identifies the window across all machines
 * @time: when the window began
 * @realtime: the same moment, in nanoseconds since the epoch
 * @trigger: enum profcollect_trigger
 * @provider: enum profcollect_provider
 * @pid: the process whose exec or app launch triggered the window, or that
 *	requested the window; 0 for a periodic window
 */
struct profcollect_window_begin {
	__le64 instance;
	__le64 time;
	__le64 realtime;
	__le16 trigger;
	__le16 provider;
	__le32 pid;
};

/**
 * struct profcollect_window_end - closes a window; the ring never refuses this record
 * @time: when the window ended; 0 if the helper truncated it at a file size limit
 */
struct profcollect_window_end {
	__le64 time;
};

/**
 * struct profcollect_source - a trace unit, and its registers as read after enabling it
 * @cpu: the CPU that the unit traces
 * @sink: which of the window's sinks the unit writes to, from 0
 * @trctraceidr: the unit's trace ID, which is unique only within that sink; 0 for a TRBE
 * @trcconfigr: TRCCONFIGR; the thread ID is traced as the VMID if bit 7 is set,
 *	and otherwise as the context ID
 * @trcidr0: TRCIDR0
 * @trcidr1: TRCIDR1
 * @trcidr2: TRCIDR2
 * @trcidr8: TRCIDR8
 * @trcauthstatus: TRCAUTHSTATUS
 * @trcdevarch: TRCDEVARCH for ETE, else 0
 */
struct profcollect_source {
	__le32 cpu;
	__le32 sink;
	__le32 trctraceidr;
	__le32 trcconfigr;
	__le32 trcidr0;
	__le32 trcidr1;
	__le32 trcidr2;
	__le32 trcidr8;
	__le32 trcauthstatus;
	__le32 trcdevarch;
};

#define PROFCOLLECT_BUILD_ID_MAX 20
/* In a window of samples, the vDSO is a file with this path, and no size or build ID. */
#define PROFCOLLECT_VDSO_PATH "[vdso]"

/**
 * struct profcollect_file - a binary that the filter accepted
 * @id: the number by which the window's mappings refer to the file, from 1
 * @path_size: bytes of @path with its terminator; zeros then pad the entry to
 *	PROFCOLLECT_RECORD_ALIGN
 * @build_id_size: 0 if no build ID is known; @size and @mtime then identify the file
 * @reserved: zero
 * @size: the length of the file in bytes
 * @mtime: the modification time, in nanoseconds since the epoch
 * @build_id: the GNU build ID, truncated to PROFCOLLECT_BUILD_ID_MAX bytes
 * @reserved2: zero
 * @path: the path of the file when the module recorded it, in the file's own mount
 *	namespace. "/memfd:NAME" for a memfd.
 *
 * A library that is mapped from inside a zip archive has the path "ARCHIVE!/MEMBER".
 * @size, and the offsets in its mappings and segments, are then those of the member.
 */
struct profcollect_file {
	__le32 id;
	__le16 path_size;
	__u8 build_id_size;
	__u8 reserved;
	__le64 size;
	__le64 mtime;
	__u8 build_id[PROFCOLLECT_BUILD_ID_MAX];
	__le32 reserved2;
	char path[];
};

/**
 * struct profcollect_segment - an executable PT_LOAD segment of a binary
 * @offset: p_offset
 * @address: p_vaddr
 * @size: p_filesz
 */
struct profcollect_segment {
	__le64 offset;
	__le64 address;
	__le64 size;
};

#define PROFCOLLECT_SEGMENTS_MAX 8
#define PROFCOLLECT_HANDLE_MAX 128

/**
 * struct profcollect_binary - the layout of a file, and where the file is stored
 * @file: the id of a struct profcollect_file that no mapping has referred to yet
 * @major: the device number of the file system that holds the file's contents, as
 *	/proc/PID/mountinfo shows it. Under overlayfs, that is a layer's file system.
 * @minor: see @major
 * @handle_type: for open_by_handle_at()
 * @nr_segments: 0 if the layout is not known
 * @handle_size: bytes of the file handle; 0 if the file system makes none
 * @path_size: bytes of the path, with its terminator
 * @reserved: zero
 * @segments: @nr_segments segments. Then come the file handle, and the file's path
 *	from the root of its file system, which may be empty. Zeros pad each of those two
 *	to PROFCOLLECT_RECORD_ALIGN.
 *
 * Tools such as patchelf move code within a file and keep its build ID. So an offset
 * in a mapping applies to another copy of the build only by way of @segments.
 *
 * A file need not have this entry.
 */
struct profcollect_binary {
	__le32 file;
	__le32 major;
	__le32 minor;
	__le32 handle_type;
	__le16 nr_segments;
	__le16 handle_size;
	__le16 path_size;
	__le16 reserved;
	struct profcollect_segment segments[];
};

/**
 * struct profcollect_thread - binds a thread ID to an address space
 * @time: when the binding begins; it lasts until the next one for @tid
 * @tid: the thread, in the initial PID namespace, as the trace reports it
 * @pid: the thread's process
 * @space: the address space, numbered from 1 within the window; fork and exec
 *	each make a new one. 0 if the thread's mappings are not known.
 * @reserved: zero
 * @comm: the thread's name; empty if the filter rejects its executable
 */
struct profcollect_thread {
	__le64 time;
	__le32 tid;
	__le32 pid;
	__le32 space;
	__le32 reserved;
	char comm[16];
};

/* Executable memory that the filter rejected, or that no file backs. */
#define PROFCOLLECT_MAP_NAMELESS 0
/* The range stopped being executable memory. */
#define PROFCOLLECT_MAP_GONE 0xffffffffU

/**
 * struct profcollect_map - a change to the executable memory of an address space
 * @time: when the change took effect; it replaces whatever the range held
 * @start: the first address
 * @end: the address after the last
 * @offset: the file offset of @start; 0 without a file
 * @space: see struct profcollect_thread; the changes of one space are in order
 * @file: a struct profcollect_file's id, or PROFCOLLECT_MAP_*
 */
struct profcollect_map {
	__le64 time;
	__le64 start;
	__le64 end;
	__le64 offset;
	__le32 space;
	__le32 file;
};

/* Trace is missing before this record, so a decoder must wait for synchronisation. */
#define PROFCOLLECT_TRACE_F_GAP (1 << 0)
/*
 * With PROFCOLLECT_TRACE_F_GAP: no trace is in fact missing since the CPU's previous record, which
 * may be in the previous window. That flag is set only so that a decoder can start here.
 */
#define PROFCOLLECT_TRACE_F_NO_LOSS (1 << 1)

/**
 * struct profcollect_trace - a piece of one trace unit's packet stream, deformatted
 * @from: none of the traced instructions ran before this time
 * @until: all of the traced instructions ran before this time
 * @cpu: the CPU of the struct profcollect_source that produced the trace
 * @flags: PROFCOLLECT_TRACE_F_*
 * @data: the packets, up to the end of the body; the last may be incomplete. A record
 *	with no packets only marks a gap.
 *
 * An address may belong to any mapping that the thread had between @from and @until.
 */
struct profcollect_trace {
	__le64 from;
	__le64 until;
	__le32 cpu;
	__le32 flags;
	__u8 data[];
};

enum profcollect_loss_cause {
	PROFCOLLECT_LOSS_COPY, /* a sink was stopped for a copy while the CPUs kept running */
	PROFCOLLECT_LOSS_WRAP, /* a sink was full, and overwrote or dropped trace */
	PROFCOLLECT_LOSS_RING_FULL, /* the ring was at its limit, or memory ran out */
	PROFCOLLECT_LOSS_MAPS, /* a thread's mappings could not be recorded */
	PROFCOLLECT_LOSS_SINK, /* a sink could not be read */
	PROFCOLLECT_LOSS_SAMPLES, /* a CPU's buffer was full; the count is of samples */
	PROFCOLLECT_LOSS_UNIT, /* a trace unit had stopped, at some time before @from */
	PROFCOLLECT_LOSS_GUEST, /* a CPU's trace was dropped, because it ran a virtual machine */
	/*
	 * The window kept only evenly spaced slices of its trace. The bytes are the packets of the
	 * other slices, so they give the factor by which the window's counts are too low.
	 */
	PROFCOLLECT_LOSS_THINNED,
	__PROFCOLLECT_LOSS_COUNT,
};

/**
 * struct profcollect_loss - trace or samples that are missing from the window
 * @from: when the loss began
 * @until: when the loss ended
 * @bytes: how many bytes were lost, or 0 if that is not known
 * @cause: enum profcollect_loss_cause
 * @count: how many losses of this cause were merged into the entry
 */
struct profcollect_loss {
	__le64 from;
	__le64 until;
	__le64 bytes;
	__le32 cause;
	__le32 count;
};

enum profcollect_event {
	PROFCOLLECT_EVENT_CPU_CYCLES,
	PROFCOLLECT_EVENT_CPU_CLOCK, /* counts nanoseconds */
	__PROFCOLLECT_EVENT_COUNT,
};

/**
 * struct profcollect_sampling - how a window's samples were taken
 * @event: enum profcollect_event
 * @frequency: the requested samples per second on each CPU that is not idle
 */
struct profcollect_sampling {
	__le32 event;
	__le32 frequency;
};

/* The maximum size of a process's name, with the terminator. Longer names are truncated. */
#define PROFCOLLECT_NAME_MAX 1024

/**
 * struct profcollect_process - the full name of a process, and its parent
 * @time: when the name took effect, usually a fork or an exec. Of two entries with
 *	the same time the later applies, since a process may rewrite its name.
 * @pid: the process, in the initial PID namespace
 * @parent: the parent process
 * @name_size: bytes of @name with its terminator; zeros then pad the entry to
 *	PROFCOLLECT_RECORD_ALIGN
 * @reserved: zero
 * @name: the command line up to the first NUL. Empty for a kernel thread, and if
 *	the filter rejects the executable. Readers then use the names of the threads.
 *
 * A process that forks during the window has an entry even if it is never
 * sampled, so that a reader can find the descendants of a command.
 */
struct profcollect_process {
	__le64 time;
	__le32 pid;
	__le32 parent;
	__le16 name_size;
	__u8 reserved[6];
	char name[];
};

/**
 * struct profcollect_symbol - a kernel function that appears in the window's stacks
 * @start: the function's first address
 * @size: the function's length in bytes
 * @name_size: as in struct profcollect_process
 * @reserved: zero
 * @name: "function", or "function [module]"
 *
 * sprint_symbol() gives all of these for an address. For a return address, the
 * module looks up the byte before. An entry may be repeated.
 */
struct profcollect_symbol {
	__le64 start;
	__le32 size;
	__le16 name_size;
	__le16 reserved;
	char name[];
};

/* The maximum number of addresses in a sample's kernel stack, and also in its user stack. */
#define PROFCOLLECT_STACK_MAX 256

/* The outermost frames of the stack are missing. */
#define PROFCOLLECT_SAMPLE_F_KERNEL_TRUNCATED (1 << 0)
#define PROFCOLLECT_SAMPLE_F_USER_TRUNCATED (1 << 1)
/* The user code is A64. So @link is a register, and the low bits of an address can be a tag. */
#define PROFCOLLECT_SAMPLE_F_A64 (1 << 2)

/*
 * Where a signal has interrupted the code, the stack has the program counter plus 1, so that it
 * can be treated as a return address. In A64 code that is followed by the link register minus 2,
 * which means the same as @link does for the sample's own program counter.
 */
#define PROFCOLLECT_TAG_MASK 3
#define PROFCOLLECT_TAG_LINK 2

/**
 * struct profcollect_sample - where a CPU was when its counter overflowed
 * @time: when the sample was taken; only the samples of one CPU are in order
 * @period: the number of events that the sample represents
 * @link: the link register on arm64, or the word at the stack pointer on x86-64; 0
 *	if not known. This is the return address of the innermost user function if
 *	that function has not set up a frame, which a reader finds out from the binary.
 * @pid: the process; the idle task is not sampled
 * @tid: the thread
 * @cpu: the CPU
 * @flags: PROFCOLLECT_SAMPLE_F_*
 * @nr_kernel: 0 if the CPU was in user mode
 * @nr_user: 0 for a kernel thread
 * @reserved: zero
 * @stack: @nr_kernel addresses, then @nr_user. Each part is a program counter
 *	followed by the return addresses found through frame pointers. Pointer
 *	authentication codes have been removed from these addresses and from @link.
 */
struct profcollect_sample {
	__le64 time;
	__le64 period;
	__le64 link;
	__le32 pid;
	__le32 tid;
	__le32 cpu;
	__le32 flags;
	__le16 nr_kernel;
	__le16 nr_user;
	__le32 reserved;
	__le64 stack[];
};

#define PROFCOLLECT_REGISTERS 32
#define PROFCOLLECT_STACK_COPY_MAX (16 << 10)

/**
 * struct profcollect_stack_copy - what an unwinder needs of a sampled thread
 * @registers: the general registers and the stack pointer in user space, by their DWARF
 *	numbers. The machine is arm64 with PROFCOLLECT_SAMPLE_F_A64, and otherwise x86-64.
 * @size: bytes of @data, a multiple of 8; 0 for a kernel thread or a 32-bit process
 * @data: the memory from the stack pointer upwards
 */
struct profcollect_stack_copy {
	__le64 registers[PROFCOLLECT_REGISTERS];
	__le64 size;
	__u8 data[];
};

/**
 * struct profcollect_target - the process to which a recording is limited
 * @pid: the process, in the initial PID namespace
 * @reserved: zero
 *
 * The window describes and samples only that process and its descendants. Trace units
 * cannot tell them from other processes, so the window may also hold trace of threads
 * whose mappings are not known. A reader skips that trace, and counts no loss.
 */
struct profcollect_target {
	__le32 pid;
	__le32 reserved;
};

enum profcollect_thread_event_kind {
	PROFCOLLECT_THREAD_SIGNAL, /* the thread is about to run a signal handler */
	PROFCOLLECT_THREAD_KILLED, /* a signal is ending the thread's process */
	/* Only a window with timestamps has these two. */
	PROFCOLLECT_THREAD_OFF_CPU,
	PROFCOLLECT_THREAD_ON_CPU,
	PROFCOLLECT_THREAD_EVENTS_LOST, /* the CPU's queue was full; this entry has no thread */
};

/**
 * struct profcollect_thread_event - something that a thread's trace does not show
 * @time: when it happened; only the events of one CPU are in order
 * @address: for a signal, the user address at which it interrupted the thread
 * @until: for lost events, the end of the time in which events may be missing
 * @handler: for PROFCOLLECT_THREAD_SIGNAL, the address of the signal handler
 * @tid: the thread
 * @cpu: the CPU
 * @kind: enum profcollect_thread_event_kind
 * @signal: the number of the signal, as on arm64 and x86, or 0
 */
struct profcollect_thread_event {
	__le64 time;
	union {
		__le64 address;
		__le64 until;
	};
	__le64 handler;
	__le32 tid;
	__le16 cpu;
	__u8 kind;
	__u8 signal;
};

/**
 * struct profcollect_clock - two clocks, read at the same moment
 * @time: CLOCK_BOOTTIME
 * @count: the virtual count of the generic timer
 *
 * On many machines the timestamps in the trace are that count. On others they come from a
 * counter that software cannot read. A window has one entry as it begins, and one just after
 * each copy has flushed the trace units. No timestamp in that copy's trace is later.
 *
 * The trace of a window with no entries may still have timestamps, which then only give order.
 */
struct profcollect_clock {
	__le64 time;
	__le64 count;
};

/* Kernel trace has this thread ID, which no task can have, while the module is copying trace. */
#define PROFCOLLECT_OWN_WORK_ID 0x7fffffffU

/* What is traced. */
enum profcollect_scope {
	PROFCOLLECT_SCOPE_USER = 1,
	PROFCOLLECT_SCOPE_KERNEL = 2,
	PROFCOLLECT_SCOPE_ALL = PROFCOLLECT_SCOPE_USER | PROFCOLLECT_SCOPE_KERNEL,
};

/**
 * struct profcollect_text - the code of the kernel or of a module, as the module copied it
 * @time: when the code was loaded, or 0; other code may have been at @start before
 * @start: the run-time address of the code, which begins with the .text section
 * @link_address: the address of .text in vmlinux, or 0 for a module
 * @size: bytes of code
 * @number: identifies the text, together with the window's instance
 * @build_id: the GNU build ID, truncated to PROFCOLLECT_BUILD_ID_MAX bytes
 * @build_id_size: 0 if no build ID is known
 * @reserved: zero
 * @name: the module's name, with a terminator; empty for the kernel
 *
 * The contents of a text are @size bytes of code, and then a struct profcollect_symbol
 * for each function, whose start is an offset in the code. They never change.
 */
struct profcollect_text {
	__le64 time;
	__le64 start;
	__le64 link_address;
	__le32 size;
	__le32 number;
	__u8 build_id[PROFCOLLECT_BUILD_ID_MAX];
	__u8 build_id_size;
	__u8 reserved[3];
	char name[56];
};

enum profcollect_text_change_kind {
	PROFCOLLECT_TEXT_PATCHED, /* in this window, the word at the offset is the value */
	PROFCOLLECT_TEXT_IN_DOUBT, /* that many bytes may have changed during this window */
	PROFCOLLECT_TEXT_UNLOADED, /* the module was unloaded at that time */
};

/**
 * struct profcollect_text_change - how the code that ran differs from the contents of a text
 * @text: the number of a text that the window has described
 * @kind: enum profcollect_text_change_kind
 * @offset: in the code
 * @value: see @kind
 */
struct profcollect_text_change {
	__le32 text;
	__le32 kind;
	__le64 offset;
	__le64 value;
};

/**
 * struct profcollect_text_part - a piece of the contents of a text
 * @instance: as in struct profcollect_window_begin
 * @text: the text's number
 * @offset: of @data in the contents
 * @size: bytes of the whole contents
 * @reserved: zero
 * @data: up to the end of the body
 *
 * The ring never holds these records. The helper makes them from READ_TEXT replies, with a
 * window and a sequence number of 0, and they may stand anywhere in a file. The parts of one
 * text are consecutive and in order. A recording has them before the first window's entry
 * for the text. The data directory keeps each text in a file of its own.
 */
struct profcollect_text_part {
	__le64 instance;
	__le32 text;
	__le32 offset;
	__le32 size;
	__le32 reserved;
	__u8 data[];
};

#endif /* _UAPI_PROFCOLLECT_RECORD_H */
