/* SPDX-License-Identifier: GPL-2.0 */
/* The call-stack samples of a window. They stay on disk until they are read. */
#ifndef INPUT_SAMPLES_H
#define INPUT_SAMPLES_H

#include "input/capture.h"
#include "util/input_file.h"

struct record;
struct record_iter;

/* A program counter, then return addresses. */
struct stack {
	const u64 *addresses;
	size_t depth;
	bool truncated;
};

/* See struct profcollect_sample. The capture's address spaces explain the user stack. */
struct sample {
	u64 time;
	u64 period;
	u32 cpu;
	struct thread thread;
	const char *process; /* its full name, else its first thread's; may be empty */
	struct stack kernel;
	struct stack user;
	u64 link;
};

struct samples {
	enum profcollect_event event;
	u32 frequency;
	GArray *parents; /* struct process_parent */

	struct input_file *file; /* the capture holds the reference */
	GArray *offsets; /* u64, of the records of samples */
	/* struct name */
	GTree *threads;
	GTree *processes;
	GTree *symbols;
	GStringChunk *texts;
};

typedef void (*sample_fn)(void *context, const struct sample *sample);

/* Calls @fn with each sample of a capture that has some, in the order of the file. */
int samples_read(const struct capture *capture, sample_fn fn, void *context);
/* The function that holds @address, or NULL. */
const char *samples_kernel_symbol(const struct samples *samples, u64 address);

/* The rest is for building a capture. */
bool is_sampling_record(u16 type);
/* Takes such a record, and moves @until past its samples. False if its body makes no sense. */
bool samples_add_record(struct capture *capture, struct input_file *file, struct record_iter *iter,
			const struct record *record, u64 *until);
/* These two take NULL for a capture with no samples. */
void samples_name_thread(struct samples *samples, const struct thread *thread, u64 time);
void samples_free(struct samples *samples);

#endif /* INPUT_SAMPLES_H */
