/* SPDX-License-Identifier: GPL-2.0 */
/* The call-stack samples of a window. They stay on disk until samples_read() is called. */
#ifndef INPUT_SAMPLES_H
#define INPUT_SAMPLES_H

#include "input/capture.h"
#include "util/input_file.h"

struct record;
struct record_iter;

/* A program counter, then return addresses from the innermost frame outwards. */
struct stack {
	const u64 *addresses;
	size_t depth;
	bool truncated; /* the outermost frames are missing */
};

/* See struct profcollect_sample. User addresses are looked up in the capture's address spaces. */
struct sample {
	u64 time;
	u64 period;
	u32 cpu;
	struct thread thread;
	const char *process; /* the process's full name, or else its main thread's; may be empty */
	struct stack kernel;
	struct stack user;
	u64 link;
};

struct samples {
	enum profcollect_event event;
	u32 frequency;
	GArray *parents; /* struct process_parent */

	/* Private. */
	struct input_file *file; /* the capture holds the reference */
	GArray *offsets; /* u64: the file offset of each SAMPLES record */
	/* The keys of these three trees are struct name, and @texts holds their strings. */
	GTree *threads;
	GTree *processes;
	GTree *symbols;
	GStringChunk *texts;
};

/* @sample and what it points to are valid only during the call. */
typedef void (*sample_fn)(void *context, const struct sample *sample);

/* Calls @fn with each sample, in the order of the file. @capture->samples must not be NULL. */
int samples_read(const struct capture *capture, sample_fn fn, void *context);
/* Returns the name of the kernel function that contains @address, or NULL. */
const char *samples_kernel_symbol(const struct samples *samples, u64 address);

/* The functions below are for building a capture. This one tests for the four sampling types. */
bool is_sampling_record(u16 type);
/*
 * Adds @record, a sampling record that is current in @iter, and raises @until to
 * the time of its latest sample. Returns false if the record is malformed or out
 * of order.
 */
bool samples_add_record(struct capture *capture, struct input_file *file, struct record_iter *iter,
			const struct record *record, u64 *until);
/* These two do nothing if @samples is NULL. */
void samples_name_thread(struct samples *samples, const struct thread *thread, u64 time);
void samples_free(struct samples *samples);

#endif /* INPUT_SAMPLES_H */
