// SPDX-License-Identifier: GPL-2.0
#include "input/samples.h"

#include "etmtrace/reader.h"
#include "profile/timeline.h"

/* The name of a thread or process from a time onwards, or of the kernel function at an address. */
struct name {
	u32 id; /* a thread ID or a PID; 0 for a function */
	u64 from; /* a time, or a function's first address */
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

/* Returns the last name of @id that begins at or before @at. If none does, returns its first. */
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

void samples_name_kernel_function(struct samples *samples, u64 start, u32 size, const char *name)
{
	add_name(samples, samples->symbols, (struct name){ 0, start, size, name });
}

void samples_fill_in_names(const struct samples *samples, struct sample *sample, char **bracketed)
{
	sample->thread.comm = name_at(samples->threads, sample->thread.tid, sample->time);
	sample->process = name_at(samples->processes, sample->thread.pid, sample->time);
	if (sample->process[0])
		return;
	sample->process = name_at(samples->threads, sample->thread.pid, sample->time);
	/* Bracket a kernel thread as ps does, or "kworker/0:1" would look like a path. */
	if (sample->process[0] && !sample->user.depth)
		sample->process = *bracketed = g_strconcat("[", sample->process, "]", NULL);
}

struct samples *samples_new(enum weight weight, samples_read_fn read)
{
	struct samples *samples = g_new0(struct samples, 1);

	samples->weight = weight;
	samples->read = read;
	samples->parents = g_array_new(false, false, sizeof(struct process_parent));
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

static void add_process(struct samples *samples, const struct process_entry *process)
{
	struct process_parent parent = { process->pid, process->parent };

	g_array_append_val(samples->parents, parent);
	add_name(samples, samples->processes,
		 (struct name){ process->pid, process->time, 0, process->name.text });
}

/* Saves only the record's offset, for read_window(). One malformed sample rejects the record. */
static bool add_samples(struct capture *capture, const struct record *record,
			struct entry_iter *entries, u64 *until)
{
	u64 count = 0, last = *until;
	union entry entry;

	for (; entry_iter_next(entries, &entry); count++)
		last = MAX(last, entry.sample.time);
	if (entries->malformed)
		return false;
	g_array_append_val(capture->samples->offsets, record->offset);
	capture->totals.value[TOTAL_SAMPLES] += count;
	capture->totals.value[TOTAL_TRACE_BYTES] += record->size;
	*until = last;
	return true;
}

static bool holds_samples(u16 type)
{
	return type == PROFCOLLECT_RECORD_SAMPLES || type == PROFCOLLECT_RECORD_STACK_SAMPLES;
}

bool is_sampling_record(u16 type)
{
	return (type >= PROFCOLLECT_RECORD_SAMPLING && type <= PROFCOLLECT_RECORD_SYMBOLS) ||
	       holds_samples(type);
}

static int read_window(const struct capture *capture, sample_fn fn, void *context);

static struct samples *window_samples_new(struct input_file *file,
					  const struct sampling_entry *sampling)
{
	bool cycles = sampling->event == PROFCOLLECT_EVENT_CPU_CYCLES;
	struct samples *samples =
		samples_new(cycles ? WEIGHT_CYCLES : WEIGHT_NANOSECONDS, read_window);

	samples->file = file;
	return samples;
}

bool samples_add_record(struct capture *capture, struct input_file *file, struct record_iter *iter,
			const struct record *record, u64 *until)
{
	struct entry_iter entries;
	union entry entry;

	/* A window has one SAMPLING record, before any record of the other types. */
	if ((record->type == PROFCOLLECT_RECORD_SAMPLING) != !capture->samples)
		return false;
	record_iter_entries(iter, &entries);
	if (holds_samples(record->type))
		return add_samples(capture, record, &entries, until);

	while (entry_iter_next(&entries, &entry)) {
		if (record->type == PROFCOLLECT_RECORD_SAMPLING)
			capture->samples = window_samples_new(file, &entry.sampling);
		else if (record->type == PROFCOLLECT_RECORD_PROCESSES)
			add_process(capture->samples, &entry.process);
		else
			samples_name_kernel_function(capture->samples, entry.symbol.start,
						     entry.symbol.size, entry.symbol.name.text);
	}
	return !entries.malformed;
}

static void emit_sample(const struct samples *samples, const struct sample_entry *entry,
			sample_fn fn, void *context)
{
	u64 addresses[2 * PROFCOLLECT_STACK_MAX];
	g_autofree char *bracketed = NULL;
	struct stack_copy copy = { .data = entry->copy ? entry->copy->data : NULL,
				   .size = entry->copy_size };
	struct sample sample = {
		.time = entry->time,
		.period = entry->period,
		.cpu = entry->cpu,
		.thread = { .tid = entry->tid, .pid = entry->pid },
		.kernel = { addresses, entry->nr_kernel,
			    entry->flags & PROFCOLLECT_SAMPLE_F_KERNEL_TRUNCATED },
		.user = { addresses + entry->nr_kernel, entry->nr_user,
			  entry->flags & PROFCOLLECT_SAMPLE_F_USER_TRUNCATED },
		.link = entry->link,
		.is_a64 = entry->flags & PROFCOLLECT_SAMPLE_F_A64,
		.copy = entry->copy ? &copy : NULL,
	};

	sample_entry_addresses(entry, addresses);
	for (size_t i = 0; sample.copy && i < ARRAY_SIZE(copy.registers); i++)
		copy.registers[i] = le64toh(entry->copy->registers[i]);
	samples_fill_in_names(samples, &sample, &bracketed);
	fn(context, &sample);
}

/* Returns false if the record is no longer the valid SAMPLES record that add_samples() saw. */
static bool read_record(const struct samples *samples, struct record_iter *iter,
			const struct record *record, sample_fn fn, void *context)
{
	struct entry_iter entries;
	union entry entry;

	if (record->damaged_bytes || !holds_samples(record->type))
		return false;
	record_iter_entries(iter, &entries);
	while (entry_iter_next(&entries, &entry))
		emit_sample(samples, &entry.sample, fn, context);
	return !entries.malformed;
}

static int read_window(const struct capture *capture, sample_fn fn, void *context)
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
			return fail(ESTALE, "%s: the file changed while it was being read",
				    capture->path);
	}
	return 0;
}
