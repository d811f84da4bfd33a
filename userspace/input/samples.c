// SPDX-License-Identifier: GPL-2.0
#include "input/samples.h"

#include <endian.h>

#include "profile/timeline.h"

/* What a thread or a process is called from a time on, or a kernel function from an address. */
struct name {
	u32 id; /* 0 for functions */
	u64 from;
	u32 size; /* of a function */
	const char *text;
};

static int compare_names(const void *key_a, const void *key_b, void *unused)
{
	const struct name *a = key_a, *b = key_b;

	return compare_u64(a->id, b->id) ?: compare_u64(a->from, b->from);
}

static void add_name(struct samples *samples, GTree *names, struct name name)
{
	name.text = g_string_chunk_insert_const(samples->texts, name.text);
	g_tree_replace(names, g_memdup2(&name, sizeof(name)), NULL);
}

/* The last name of @id that begins at or before @at or, if none does, its first. */
static const struct name *find_name(GTree *names, u32 id, u64 at)
{
	GTreeNode *after = g_tree_upper_bound(names, &(struct name){ .id = id, .from = at });
	GTreeNode *nodes[] = { after ? g_tree_node_previous(after) : g_tree_node_last(names),
			       after };

	for (size_t i = 0; i < ARRAY_SIZE(nodes); i++) {
		const struct name *name = nodes[i] ? g_tree_node_key(nodes[i]) : NULL;

		if (name && name->id == id)
			return name;
	}
	return NULL;
}

static const char *name_at(GTree *names, u32 id, u64 time)
{
	const struct name *name = find_name(names, id, time);

	return name ? name->text : "";
}

const char *samples_kernel_symbol(const struct samples *samples, u64 address)
{
	const struct name *name = find_name(samples->symbols, 0, address);

	return name && address - name->from < name->size ? name->text : NULL;
}

void samples_name_thread(struct samples *samples, const struct thread *thread, u64 time)
{
	if (samples)
		add_name(samples, samples->threads,
			 (struct name){ thread->tid, time, 0, thread->comm });
}

static struct samples *samples_new(struct input_file *file, const struct profcollect_sampling *how)
{
	struct samples *samples = g_new(struct samples, 1);

	samples->event = le32toh(how->event);
	samples->frequency = le32toh(how->frequency);
	samples->parents = g_array_new(false, false, sizeof(struct process_parent));
	samples->file = file;
	samples->offsets = g_array_new(false, false, sizeof(u64));
	samples->threads = g_tree_new_full(compare_names, NULL, g_free, NULL);
	samples->processes = g_tree_new_full(compare_names, NULL, g_free, NULL);
	samples->symbols = g_tree_new_full(compare_names, NULL, g_free, NULL);
	samples->texts = g_string_chunk_new(1024);
	return samples;
}

void samples_free(struct samples *samples)
{
	if (!samples)
		return;
	g_string_chunk_free(samples->texts);
	g_tree_unref(samples->symbols);
	g_tree_unref(samples->processes);
	g_tree_unref(samples->threads);
	g_array_unref(samples->offsets);
	g_array_unref(samples->parents);
	g_free(samples);
}

/*
 * Each of these looks at the entry that starts the @left bytes of a body, and
 * gives its size before padding, or 0 if it makes no sense.
 */

static size_t named_size(size_t head_size, const char *name, __le16 name_size, size_t left)
{
	size_t size = le16toh(name_size);

	if (!size || size > MIN(left - head_size, PROFCOLLECT_NAME_MAX) || name[size - 1])
		return 0;
	return head_size + size;
}

static size_t add_process(struct samples *samples, const struct profcollect_process *entry,
			  size_t left)
{
	struct process_parent relation;
	size_t size = 0;

	if (left >= sizeof(*entry))
		size = named_size(sizeof(*entry), entry->name, entry->name_size, left);
	if (!size)
		return 0;
	relation = (struct process_parent){ le32toh(entry->pid), le32toh(entry->parent) };
	g_array_append_val(samples->parents, relation);
	add_name(samples, samples->processes,
		 (struct name){ relation.pid, le64toh(entry->time), 0, entry->name });
	return size;
}

static size_t add_symbol(struct samples *samples, const struct profcollect_symbol *entry,
			 size_t left)
{
	size_t size = 0;

	if (left >= sizeof(*entry))
		size = named_size(sizeof(*entry), entry->name, entry->name_size, left);
	if (size)
		add_name(samples, samples->symbols,
			 (struct name){ 0, le64toh(entry->start), le32toh(entry->size),
					entry->name });
	return size;
}

static size_t sample_size(const struct profcollect_sample *entry, size_t left)
{
	size_t nr_kernel, nr_user, size;

	if (left < sizeof(*entry))
		return 0;
	nr_kernel = le16toh(entry->nr_kernel);
	nr_user = le16toh(entry->nr_user);
	size = sizeof(*entry) + (nr_kernel + nr_user) * sizeof(entry->stack[0]);
	return MAX(nr_kernel, nr_user) <= PROFCOLLECT_STACK_MAX && size <= left ? size : 0;
}

/* Only notes where they are, and only if all of them are whole. */
static bool add_samples(struct capture *capture, const struct record *record, const void *body,
			u64 *until)
{
	u64 count = 0, last = *until;

	for (size_t at = 0, size; at < record->size; at += size, count++) {
		const struct profcollect_sample *entry = body + at;

		size = sample_size(entry, record->size - at);
		if (!size)
			return false;
		last = MAX(last, le64toh(entry->time));
	}
	g_array_append_val(capture->samples->offsets, record->offset);
	capture->totals.value[TOTAL_SAMPLES] += count;
	capture->totals.value[TOTAL_TRACE_BYTES] += record->size;
	*until = last;
	return true;
}

bool is_sampling_record(u16 type)
{
	return type >= PROFCOLLECT_RECORD_SAMPLING && type <= PROFCOLLECT_RECORD_SAMPLES;
}

bool samples_add_record(struct capture *capture, struct input_file *file, struct record_iter *iter,
			const struct record *record, u64 *until)
{
	const void *body = record_iter_body(iter, record->size);
	bool opens = record->type == PROFCOLLECT_RECORD_SAMPLING;

	if (!body || opens != !capture->samples)
		return false;
	if (opens) {
		if (record->size >= sizeof(struct profcollect_sampling))
			capture->samples = samples_new(file, body);
		return capture->samples;
	}
	if (record->type == PROFCOLLECT_RECORD_SAMPLES)
		return add_samples(capture, record, body, until);

	for (size_t at = 0, size; at < record->size;
	     at += size + -size % PROFCOLLECT_RECORD_ALIGN) {
		if (record->type == PROFCOLLECT_RECORD_PROCESSES)
			size = add_process(capture->samples, body + at, record->size - at);
		else
			size = add_symbol(capture->samples, body + at, record->size - at);
		if (!size)
			return false;
	}
	return true;
}

static void deliver(const struct samples *samples, const struct profcollect_sample *entry,
		    sample_fn fn, void *context)
{
	size_t nr_kernel = le16toh(entry->nr_kernel), nr_user = le16toh(entry->nr_user);
	u64 addresses[2 * PROFCOLLECT_STACK_MAX];
	g_autofree char *bracketed = NULL;
	u32 flags = le32toh(entry->flags);
	struct sample sample = {
		.time = le64toh(entry->time),
		.period = le64toh(entry->period),
		.cpu = le32toh(entry->cpu),
		.thread = { .tid = le32toh(entry->tid), .pid = le32toh(entry->pid) },
		.kernel = { addresses, nr_kernel, flags & PROFCOLLECT_SAMPLE_F_KERNEL_TRUNCATED },
		.user = { addresses + nr_kernel, nr_user,
			  flags & PROFCOLLECT_SAMPLE_F_USER_TRUNCATED },
		.link = le64toh(entry->link),
	};

	for (size_t i = 0; i < nr_kernel + nr_user; i++)
		addresses[i] = le64toh(entry->stack[i]);
	sample.thread.comm = name_at(samples->threads, sample.thread.tid, sample.time);
	sample.process = name_at(samples->processes, sample.thread.pid, sample.time);
	if (!sample.process[0]) {
		sample.process = name_at(samples->threads, sample.thread.pid, sample.time);
		/* A kernel thread, as ps shows it. Bare, "kworker/0:1" would pass for a path. */
		if (sample.process[0] && !nr_user)
			sample.process = bracketed = g_strconcat("[", sample.process, "]", NULL);
	}
	fn(context, &sample);
}

/* False unless the record is still what add_samples() saw. */
static bool read_record(const struct samples *samples, struct record_iter *iter,
			const struct record *record, sample_fn fn, void *context)
{
	const void *body = record_iter_body(iter, record->size);

	if (!body || record->damaged_bytes || record->type != PROFCOLLECT_RECORD_SAMPLES)
		return false;
	for (size_t at = 0, size; at < record->size; at += size) {
		size = sample_size(body + at, record->size - at);
		if (!size)
			return false;
		deliver(samples, body + at, fn, context);
	}
	return true;
}

int samples_read(const struct capture *capture, sample_fn fn, void *context)
{
	const struct samples *samples = capture->samples;
	g_autoptr(record_iter_t) iter = record_iter_at(samples->file, 0);

	for (guint i = 0; i < samples->offsets->len; i++) {
		struct record record;
		int found;

		record_iter_seek(iter, g_array_index(samples->offsets, u64, i));
		found = record_iter_next(iter, &record);
		if (found < 0)
			return found;
		if (!found || !read_record(samples, iter, &record, fn, context))
			return fail(ESTALE, "%s: changed while it was being read", capture->path);
	}
	return 0;
}
