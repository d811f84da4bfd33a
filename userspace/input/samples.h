/* SPDX-License-Identifier: GPL-2.0 */
/* The call-stack samples of a capture. They stay on disk until they are read. */
#ifndef INPUT_SAMPLES_H
#define INPUT_SAMPLES_H

#include "input/capture.h"
#include "profile/stacks.h"
#include "util/input_file.h"

struct record;
struct record_iter;

/* A program counter, then return addresses from the innermost frame outwards. */
struct stack {
	const u64 *addresses;
	size_t depth;
	bool truncated; /* the outermost frames are missing */
};

/* See struct profcollect_stack_copy. */
struct stack_copy {
	u64 registers[PROFCOLLECT_REGISTERS];
	const u8 *data;
	size_t size;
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
	bool is_a64;
	const struct stack_copy *copy; /* may be NULL */
};

/* @sample and what it points to are valid only during the call. */
typedef void (*sample_fn)(void *context, const struct sample *sample);
/* Calls @fn with each sample of @capture, in the order of the file. */
typedef int (*samples_read_fn)(const struct capture *capture, sample_fn fn, void *context);

struct samples {
	enum weight weight; /* the unit of the periods */
	samples_read_fn read;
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

/* Returns the name of the kernel function that contains @address, or NULL. */
const char *samples_kernel_symbol(const struct samples *samples, u64 address);

/* The functions below are for building a capture. */

struct samples *samples_new(enum weight weight, samples_read_fn read);
/* A function also ends where the next one starts. */
void samples_name_kernel_function(struct samples *samples, u64 start, u32 size, const char *name);
/* Sets the two names in @sample. May set *@bracketed to a string for the caller to free. */
void samples_fill_in_names(const struct samples *samples, struct sample *sample, char **bracketed);

/* Whether only a window of samples has records of @type. */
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
