// SPDX-License-Identifier: GPL-2.0
/* The entry iterator and the file writer of the record format. */
#include <endian.h>
#include <fcntl.h>
#include <unistd.h>

#include "etmtrace/reader.h"
#include "etmtrace/writer.h"
#include "trace_file.h"

#include "support.h"

#define NAME "name"

/* Allocates exactly the size of the body, so that ASan catches a read beyond its end. */
static GBytes *body_new(const void *fixed, size_t fixed_size, const void *tail, size_t tail_size)
{
	u8 *body = g_malloc(fixed_size + tail_size);

	memcpy(body, fixed, fixed_size);
	memcpy(body + fixed_size, tail, tail_size);
	return g_bytes_new_take(body, fixed_size + tail_size);
}

/* One entry of a @type that ends in a string, whose size field says @declared_size. */
static GBytes *string_body_new(u16 type, u16 declared_size, const char *text, size_t size)
{
	struct profcollect_file file = { .path_size = htole16(declared_size) };
	struct profcollect_process process = { .name_size = htole16(declared_size) };
	struct profcollect_symbol symbol = { .name_size = htole16(declared_size) };

	if (type == PROFCOLLECT_RECORD_FILES)
		return body_new(&file, sizeof(file), text, size);
	if (type == PROFCOLLECT_RECORD_PROCESSES)
		return body_new(&process, sizeof(process), text, size);
	return body_new(&symbol, sizeof(symbol), text, size);
}

static GBytes *sample_body_new(u16 nr_kernel, u16 nr_user, size_t nr_stored)
{
	struct profcollect_sample sample = { .nr_kernel = htole16(nr_kernel),
					     .nr_user = htole16(nr_user) };
	static const u64 stack[2 * PROFCOLLECT_STACK_MAX];

	return body_new(&sample, sizeof(sample), stack, nr_stored * sizeof(u64));
}

static GBytes *zero_body_new(size_t size)
{
	return g_bytes_new_take(g_malloc0(size), size);
}

struct parsed {
	size_t strict; /* entries from entry_iter_next() */
	size_t lenient; /* entries from entry_iter_next_lenient() */
	size_t remaining; /* bytes left after the lenient entries */
	bool malformed;
};

/* Iterates over @body in both ways, and frees it. */
static struct parsed parse(u16 type, GBytes *body)
{
	size_t size = g_bytes_get_size(body);
	const void *data = size ? g_bytes_get_data(body, NULL) : "";
	struct entry_iter strict, lenient;
	struct parsed parsed = {};
	union entry entry;

	entry_iter_init(&strict, type, data, size);
	while (entry_iter_next(&strict, &entry))
		parsed.strict++;
	entry_iter_init(&lenient, type, data, size);
	while (entry_iter_next_lenient(&lenient, &entry))
		parsed.lenient++;
	assert_int_equal(strict.malformed, lenient.malformed);
	parsed.malformed = strict.malformed;
	parsed.remaining = entry_iter_remaining(&lenient);
	g_bytes_unref(body);
	return parsed;
}

#define assert_parsed(type, body, is_malformed, nr_strict, nr_lenient, nr_remaining) \
	do {                                                                         \
		struct parsed parsed = parse(type, body);                            \
		assert_int_equal(parsed.malformed, is_malformed);                    \
		assert_int_equal(parsed.strict, nr_strict);                          \
		assert_int_equal(parsed.lenient, nr_lenient);                        \
		assert_int_equal(parsed.remaining, nr_remaining);                    \
	} while (0)
#define assert_valid(type, body, count) assert_parsed(type, body, false, count, count, 0)
/* The first entry is already rejected. */
#define assert_malformed(type, body, lenient, remaining) \
	assert_parsed(type, body, true, 0, lenient, remaining)

struct sized_type {
	u16 type;
	size_t size;
};

static void test_single_entry_must_be_whole_and_may_grow(void **state)
{
	static const struct sized_type types[] = {
		{ PROFCOLLECT_RECORD_WINDOW_BEGIN, sizeof(struct profcollect_window_begin) },
		{ PROFCOLLECT_RECORD_WINDOW_END, sizeof(struct profcollect_window_end) },
		{ PROFCOLLECT_RECORD_TRACE, sizeof(struct profcollect_trace) },
		{ PROFCOLLECT_RECORD_SAMPLING, sizeof(struct profcollect_sampling) },
	};

	for (const struct sized_type *t = types; t < types + ARRAY_SIZE(types); t++) {
		assert_valid(t->type, zero_body_new(t->size), 1);
		assert_valid(t->type, zero_body_new(2 * t->size + 1), 1);
		assert_malformed(t->type, zero_body_new(t->size - 1), 0, t->size - 1);
		assert_malformed(t->type, zero_body_new(0), 0, 0);
	}
}

static void test_array_with_a_partial_entry_is_rejected_whole(void **state)
{
	static const struct sized_type types[] = {
		{ PROFCOLLECT_RECORD_SOURCES, sizeof(struct profcollect_source) },
		{ PROFCOLLECT_RECORD_THREADS, sizeof(struct profcollect_thread) },
		{ PROFCOLLECT_RECORD_MAPS, sizeof(struct profcollect_map) },
		{ PROFCOLLECT_RECORD_LOSSES, sizeof(struct profcollect_loss) },
	};

	for (const struct sized_type *t = types; t < types + ARRAY_SIZE(types); t++) {
		assert_valid(t->type, zero_body_new(0), 0);
		assert_valid(t->type, zero_body_new(3 * t->size), 3);
		assert_malformed(t->type, zero_body_new(3 * t->size + 8), 3, 8);
	}
}

static void test_string_must_end_inside_the_body(void **state)
{
	static const u16 types[] = { PROFCOLLECT_RECORD_FILES, PROFCOLLECT_RECORD_PROCESSES,
				     PROFCOLLECT_RECORD_SYMBOLS };
	static const char padded[16] = NAME;

	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		u16 type = types[i], size = sizeof(NAME);

		assert_valid(type, string_body_new(type, size, padded, 8), 1);
		/* The last entry's padding may be left out. */
		assert_valid(type, string_body_new(type, size, padded, size), 1);
		/* No NUL, no bytes at all, and more bytes than the body has. */
		assert_malformed(type, string_body_new(type, size - 1, padded, 8), 1, 0);
		assert_malformed(type, string_body_new(type, 0, padded, 0), 1, 0);
		assert_malformed(type, string_body_new(type, 9, padded, 8), 1, 0);
		/* A good entry, and then too few bytes for another. */
		assert_parsed(type, string_body_new(type, size, padded, 16), true, 1, 1, 8);
	}
}

static void test_names_have_a_limit_and_paths_do_not(void **state)
{
	static const char text[PROFCOLLECT_NAME_MAX + 1];
	static const u16 types[] = { PROFCOLLECT_RECORD_PROCESSES, PROFCOLLECT_RECORD_SYMBOLS };
	const u16 max = PROFCOLLECT_NAME_MAX;

	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		assert_valid(types[i], string_body_new(types[i], max, text, max), 1);
		assert_malformed(types[i], string_body_new(types[i], max + 1, text, max + 1), 1, 0);
	}
	assert_valid(PROFCOLLECT_RECORD_FILES,
		     string_body_new(PROFCOLLECT_RECORD_FILES, max + 1, text, max + 1), 1);
}

static void test_stack_must_fit_the_body_and_the_limit(void **state)
{
	const u16 type = PROFCOLLECT_RECORD_SAMPLES, max = PROFCOLLECT_STACK_MAX;

	assert_valid(type, sample_body_new(0, 0, 0), 1);
	assert_valid(type, sample_body_new(max, max, 2 * max), 1);
	assert_malformed(type, sample_body_new(max + 1, 0, max + 1), 1, 0);
	assert_malformed(type, sample_body_new(0, max + 1, max + 1), 1, 0);
	assert_malformed(type, sample_body_new(2, 2, 3), 1, 0);
	assert_parsed(type, sample_body_new(1, 1, 3), true, 1, 1, sizeof(u64));
}

static void test_lenient_entries_stay_inside_the_body(void **state)
{
	g_autoptr(GBytes) symbol = string_body_new(PROFCOLLECT_RECORD_SYMBOLS, 100, NAME, 3);
	g_autoptr(GBytes) sample = sample_body_new(2, 2, 3);
	struct entry_iter iter;
	union entry entry;

	entry_iter_init(&iter, PROFCOLLECT_RECORD_SYMBOLS, g_bytes_get_data(symbol, NULL),
			g_bytes_get_size(symbol));
	assert_true(entry_iter_next_lenient(&iter, &entry));
	assert_int_equal(entry.symbol.name.size, 3);

	entry_iter_init(&iter, PROFCOLLECT_RECORD_SAMPLES, g_bytes_get_data(sample, NULL),
			g_bytes_get_size(sample));
	assert_true(entry_iter_next_lenient(&iter, &entry));
	assert_int_equal(entry.sample.nr_addresses, 3);
}

static void test_missing_body_is_malformed_unless_the_type_is_unknown(void **state)
{
	struct entry_iter iter;
	union entry entry;

	entry_iter_init(&iter, PROFCOLLECT_RECORD_FILES, NULL, 64);
	assert_false(entry_iter_next_lenient(&iter, &entry));
	assert_true(iter.malformed);
	assert_int_equal(entry_iter_remaining(&iter), 64);

	entry_iter_init(&iter, 1000, NULL, 64);
	assert_false(entry_iter_next(&iter, &entry));
	assert_false(iter.malformed);
	assert_valid(0, zero_body_new(3), 0);
}

static const struct profcollect_record *record_at(const struct trace_file *t, guint index)
{
	return (const void *)(t->bytes->data + g_array_index(t->offsets, guint, index));
}

/*
 * Writes the first @count records of @t, and ends the window if any are left
 * out. Returns an iterator over the new file.
 */
static struct record_iter *write_records(const struct trace_file *t, guint count)
{
	g_autofree char *dir = scratch_dir(), *path = g_build_filename(dir, "out", NULL);
	int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
	g_autoptr(input_file_t) file = NULL;
	g_autofree char *written = NULL;
	struct record_writer writer;
	struct record_iter *iter;
	u64 predicted_size = 0;

	record_writer_init(&writer, fd, path);
	for (guint i = 0; i < count; i++) {
		const struct profcollect_record *record = record_at(t, i);

		predicted_size = writer.size + record_writer_space_needed(record, !i);
		assert_int_equal(record_writer_add(&writer, record, record_size(record)), 0);
	}
	assert_true(g_file_get_contents(path, &written, NULL, NULL));
	assert_memory_equal(written, t->bytes->data, writer.size);
	assert_int_equal(writer.in_window, count < t->offsets->len);
	if (writer.in_window)
		assert_int_equal(record_writer_end_window(&writer, record_at(t, count)), 0);
	assert_false(writer.in_window);
	assert_int_equal(close(fd), 0);

	assert_int_equal(input_file_open(path, &file), 0);
	assert_int_equal(file->size, writer.size);
	assert_int_equal(file->size, predicted_size);
	assert_true(is_etmtrace_file(file));
	assert_int_equal(record_iter_new(file, &iter), 0);
	return iter;
}

/* Returns the first entry of the next record, which must be of @type. */
static union entry read_entry(struct record_iter *iter, u16 type)
{
	struct entry_iter entries;
	struct record record;
	union entry entry;

	assert_int_equal(record_iter_next(iter, &record), 1);
	assert_int_equal(record.damaged_bytes, 0);
	assert_int_equal(record.type, type);
	record_iter_entries(iter, &entries);
	assert_true(entry_iter_next(&entries, &entry));
	return entry;
}

/* Zeros, so that the TRACE record is compressed. */
static const u8 packets[4096];

static struct trace_file *trace_window_new(void)
{
	struct binary binary = { .path = "/bin/app", .size = 11, .mtime = 12 };
	struct trace_file *t = trace_file_new();

	build_id_set(&binary.build_id, "abcd", 4);
	trace_file_begin(t, PROFCOLLECT_TRIGGER_EXEC, 10);
	trace_file_sources(t, 1);
	trace_file_binary(t, &binary);
	trace_file_thread(t, 20, 21, 22, "worker");
	trace_file_map(t, (struct profcollect_map){ 30, 31, 32, 33, 34, 35 });
	trace_file_trace(t, (struct profcollect_trace){ 40, 41, 42, PROFCOLLECT_TRACE_F_GAP },
			 packets, sizeof(packets));
	trace_file_loss(t, (struct profcollect_loss){ 50, 51, 52, PROFCOLLECT_LOSS_WRAP, 53 });
	trace_file_end(t, 60);
	return t;
}

static void test_trace_window_round_trip(void **state)
{
	g_autoptr(trace_file_t) t = trace_window_new();
	g_autoptr(record_iter_t) iter = write_records(t, t->offsets->len);
	struct trace_entry head;
	union entry e;

	e = read_entry(iter, PROFCOLLECT_RECORD_WINDOW_BEGIN);
	assert_true(e.begin.instance == t->instance && e.begin.time == 10);
	assert_int_equal(e.begin.realtime, TRACE_FILE_EPOCH + 10);
	assert_int_equal(e.begin.trigger, PROFCOLLECT_TRIGGER_EXEC);
	assert_int_equal(e.begin.provider, PROFCOLLECT_PROVIDER_ETM);

	e = read_entry(iter, PROFCOLLECT_RECORD_SOURCES);
	assert_true(e.source.cpu == 0 && e.source.trcidr0 && !e.source.trcdevarch);

	e = read_entry(iter, PROFCOLLECT_RECORD_FILES);
	assert_true(e.file.id == 1 && e.file.size == 11 && e.file.mtime == 12);
	assert_int_equal(e.file.build_id_size, 4);
	assert_memory_equal(e.file.build_id, "abcd", 4);
	assert_string_equal(e.file.path.text, "/bin/app");

	e = read_entry(iter, PROFCOLLECT_RECORD_THREADS);
	assert_true(e.thread.time == 20 && e.thread.tid == 21 && e.thread.space == 22);
	assert_string_equal(e.thread.comm, "worker");

	e = read_entry(iter, PROFCOLLECT_RECORD_MAPS);
	assert_true(e.map.time == 30 && e.map.start == 31 && e.map.end == 32);
	assert_true(e.map.offset == 33 && e.map.space == 34 && e.map.file == 35);

	e = read_entry(iter, PROFCOLLECT_RECORD_TRACE);
	assert_true(e.trace.from == 40 && e.trace.until == 41 && e.trace.cpu == 42 && e.trace.gap);
	assert_int_equal(e.trace.size, sizeof(packets));
	assert_memory_equal(e.trace.data, packets, sizeof(packets));
	assert_true(record_iter_peek_trace(iter, &head));
	assert_true(head.until == 41 && head.size == sizeof(packets) && !head.data);

	e = read_entry(iter, PROFCOLLECT_RECORD_LOSSES);
	assert_true(e.loss.from == 50 && e.loss.until == 51 && e.loss.bytes == 52);
	assert_true(e.loss.cause == PROFCOLLECT_LOSS_WRAP && e.loss.count == 53);

	assert_int_equal(read_entry(iter, PROFCOLLECT_RECORD_WINDOW_END).end.time, 60);
}

static void append_record(struct trace_file *t, u16 type, const void *fixed, size_t fixed_size,
			  const void *tail, size_t tail_size)
{
	g_autoptr(GBytes) body = body_new(fixed, fixed_size, tail, tail_size);

	trace_file_record(t, type, g_bytes_get_data(body, NULL), g_bytes_get_size(body));
}

static void test_sampling_window_round_trip(void **state)
{
	static const struct profcollect_sampling sampling = { PROFCOLLECT_EVENT_CPU_CLOCK, 99 };
	static const struct profcollect_process process = { 10, 11, 12, sizeof(NAME), {} };
	static const struct profcollect_symbol symbol = { 20, 21, sizeof(NAME), 0 };
	static const struct profcollect_sample sample = { 30, 31, 32, 33, 34, 35, 2, 1, 2, 0 };
	static const u64 stack[] = { 40, 41, 42 };
	g_autoptr(trace_file_t) t = trace_file_new();
	g_autoptr(record_iter_t) iter = NULL;
	u64 addresses[ARRAY_SIZE(stack)];
	union entry e;

	trace_file_record(t, PROFCOLLECT_RECORD_SAMPLING, &sampling, sizeof(sampling));
	append_record(t, PROFCOLLECT_RECORD_PROCESSES, &process, sizeof(process), NAME,
		      sizeof(NAME));
	append_record(t, PROFCOLLECT_RECORD_SYMBOLS, &symbol, sizeof(symbol), NAME, sizeof(NAME));
	append_record(t, PROFCOLLECT_RECORD_SAMPLES, &sample, sizeof(sample), stack, sizeof(stack));
	trace_file_end(t, 50);
	iter = write_records(t, t->offsets->len);

	e = read_entry(iter, PROFCOLLECT_RECORD_SAMPLING);
	assert_true(e.sampling.event == PROFCOLLECT_EVENT_CPU_CLOCK && e.sampling.frequency == 99);

	e = read_entry(iter, PROFCOLLECT_RECORD_PROCESSES);
	assert_true(e.process.time == 10 && e.process.pid == 11 && e.process.parent == 12);
	assert_string_equal(e.process.name.text, NAME);

	e = read_entry(iter, PROFCOLLECT_RECORD_SYMBOLS);
	assert_true(e.symbol.start == 20 && e.symbol.size == 21);
	assert_string_equal(e.symbol.name.text, NAME);

	e = read_entry(iter, PROFCOLLECT_RECORD_SAMPLES);
	assert_true(e.sample.time == 30 && e.sample.period == 31 && e.sample.link == 32);
	assert_true(e.sample.pid == 33 && e.sample.tid == 34 && e.sample.cpu == 35);
	assert_true(e.sample.flags == 2 && e.sample.nr_kernel == 1 && e.sample.nr_user == 2);
	assert_int_equal(e.sample.nr_addresses, ARRAY_SIZE(stack));
	sample_entry_addresses(&e.sample, addresses);
	assert_memory_equal(addresses, stack, sizeof(stack));
}

static void test_window_can_be_ended_before_any_record(void **state)
{
	g_autoptr(trace_file_t) t = trace_window_new();

	for (guint count = 1; count < t->offsets->len; count++) {
		g_autoptr(record_iter_t) iter = write_records(t, count);
		struct record record;

		record_iter_seek(iter, g_array_index(t->offsets, guint, count));
		assert_int_equal(read_entry(iter, PROFCOLLECT_RECORD_WINDOW_END).end.time, 0);
		assert_int_equal(record_iter_next(iter, &record), 0);

		record_iter_seek(iter, g_array_index(t->offsets, guint, count));
		assert_int_equal(record_iter_next(iter, &record), 1);
		assert_int_equal(record.seq, record_seq(record_at(t, count)));
		assert_int_equal(record.window, t->window);
	}
}

static void test_raw_window_begin_must_be_plain_and_whole(void **state)
{
	struct {
		struct profcollect_record header;
		struct profcollect_window_begin body;
	} raw = {
		{ .type = htole16(PROFCOLLECT_RECORD_WINDOW_BEGIN),
		  .stored_size = htole32(sizeof(raw.body)) },
		{ .pid = htole32(7) },
	};
	struct window_begin_entry begin;

	assert_true(record_parse_window_begin(&raw.header, &begin));
	assert_int_equal(begin.pid, 7);

	raw.header.flags = htole16(PROFCOLLECT_RECORD_F_LZ4);
	assert_false(record_parse_window_begin(&raw.header, &begin));
	raw.header.flags = 0;
	raw.header.type = htole16(PROFCOLLECT_RECORD_LOSSES);
	assert_false(record_parse_window_begin(&raw.header, &begin));
	raw.header.type = htole16(PROFCOLLECT_RECORD_WINDOW_BEGIN);
	raw.header.stored_size = htole32(sizeof(raw.body) - 1);
	assert_false(record_parse_window_begin(&raw.header, &begin));
}

static void test_write_error_names_the_file_and_the_cause(void **state)
{
	g_autoptr(trace_file_t) t = trace_window_new();
	const struct profcollect_record *record = record_at(t, 0);
	struct record_writer writer;

	messages_reset();
	record_writer_init(&writer, open("/dev/full", O_WRONLY | O_CLOEXEC), "the-file");
	assert_int_equal(record_writer_add(&writer, record, record_size(record)), -ENOSPC);
	assert_contains(messages(), "the-file: No space left");
	assert_int_equal(writer.size, 0);
	close(writer.fd);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_single_entry_must_be_whole_and_may_grow),
		cmocka_unit_test(test_array_with_a_partial_entry_is_rejected_whole),
		cmocka_unit_test(test_string_must_end_inside_the_body),
		cmocka_unit_test(test_names_have_a_limit_and_paths_do_not),
		cmocka_unit_test(test_stack_must_fit_the_body_and_the_limit),
		cmocka_unit_test(test_lenient_entries_stay_inside_the_body),
		cmocka_unit_test(test_missing_body_is_malformed_unless_the_type_is_unknown),
		cmocka_unit_test(test_trace_window_round_trip),
		cmocka_unit_test(test_sampling_window_round_trip),
		cmocka_unit_test(test_window_can_be_ended_before_any_record),
		cmocka_unit_test(test_raw_window_begin_must_be_plain_and_whole),
		cmocka_unit_test(test_write_error_names_the_file_and_the_cause),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
