// SPDX-License-Identifier: GPL-2.0
#include "input/perf_samples.h"

#include "util/kallsyms.h"

#define WORD sizeof(u64)
/* The numbers that perf gives to registers. */
#define A64_LINK 30
#define A64_PC 32
#define X86_64_PC 8
/* The last function of the kernel or of a module has no known end. */
#define FUNCTION_SIZE_MAX (1 << 20)

struct parsed {
	const struct perf_event_format *event;
	struct sample sample;
	u64 ip;
	struct cursor callchain;
	u64 registers[64]; /* by perf's numbers */
	bool has_registers;
	struct cursor stack;
};

static const struct perf_event_format *event_of(const struct perf_file *perf, struct cursor body)
{
	const u64 before_id = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
			      PERF_SAMPLE_ADDR;
	const struct perf_event_format *events = (void *)perf->events->data;
	u64 type = perf->events->len ? events->sample_type : 0;

	if (perf->events->len < 2 || !(type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)))
		return perf->events->len ? events : NULL;
	if (!(type & PERF_SAMPLE_IDENTIFIER))
		cursor_take(&body, __builtin_popcountll(type & before_id) * WORD);
	return events + GPOINTER_TO_UINT(g_hash_table_lookup(perf->event_indexes,
							     GSIZE_TO_POINTER(cursor_u64(&body))));
}

static struct cursor take_words(struct cursor *c, u64 count)
{
	return cursor_take(c, mul_saturating(count, WORD));
}

static void skip_counter_values(struct cursor *c, u64 format)
{
	const u64 lost = BIT(4); /* PERF_FORMAT_LOST */
	u64 count = format & PERF_FORMAT_GROUP ? cursor_u64(c) : 1;

	take_words(c, __builtin_popcountll(format & (PERF_FORMAT_TOTAL_TIME_ENABLED |
						     PERF_FORMAT_TOTAL_TIME_RUNNING)));
	take_words(c, mul_saturating(count,
				     1 + __builtin_popcountll(format & (PERF_FORMAT_ID | lost))));
}

static void skip_branches(struct cursor *c, u64 type)
{
	const u64 with_counters = BIT(19); /* PERF_SAMPLE_BRANCH_COUNTERS */
	u64 count = cursor_u64(c);

	take_words(c, !!(type & PERF_SAMPLE_BRANCH_HW_INDEX));
	take_words(c, mul_saturating(count, 3 + !!(type & with_counters)));
}

static void parse_user_state(struct cursor *c, struct parsed *parsed)
{
	const struct perf_event_format *event = parsed->event;
	u64 abi = event->sample_type & PERF_SAMPLE_REGS_USER ? cursor_u64(c) : 0, size;

	parsed->has_registers = abi == PERF_SAMPLE_REGS_ABI_64;
	for (size_t i = 0; abi && i < ARRAY_SIZE(parsed->registers); i++)
		if (event->user_registers & BIT(i))
			parsed->registers[i] = cursor_u64(c);
	size = event->sample_type & PERF_SAMPLE_STACK_USER ? cursor_u64(c) : 0;
	if (!size)
		return;
	parsed->stack = cursor_take(c, size);
	size = cursor_u64(c); /* how much of it the kernel could copy */
	parsed->stack.left = MIN(parsed->stack.left, size);
}

/* Follows the layout in the kernel's perf_event.h. Returns false if the event is not known. */
static bool parse(const struct perf_file *perf, struct perf_record *record, struct parsed *parsed)
{
	const struct perf_event_format *event = event_of(perf, record->body);
	const u64 type = event ? event->sample_type : 0;
	struct sample *sample = &parsed->sample;
	struct cursor *c = &record->body;

	*parsed = (struct parsed){ .event = event, .sample.time = record->time };
	if (!(type & PERF_SAMPLE_IP) || !(type & PERF_SAMPLE_TID))
		return false;
	take_words(c, !!(type & PERF_SAMPLE_IDENTIFIER));
	parsed->ip = cursor_u64(c);
	sample->thread.pid = cursor_u32(c);
	sample->thread.tid = cursor_u32(c);
	if (type & PERF_SAMPLE_TIME)
		sample->time = cursor_u64(c);
	take_words(c, __builtin_popcountll(
			      type & (PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID)));
	if (type & PERF_SAMPLE_CPU)
		sample->cpu = cursor_u64(c);
	sample->period = type & PERF_SAMPLE_PERIOD ? cursor_u64(c) : event->period;
	if (type & PERF_SAMPLE_READ)
		skip_counter_values(c, event->read_format);
	if (type & PERF_SAMPLE_CALLCHAIN)
		parsed->callchain = take_words(c, cursor_u64(c));
	if (type & PERF_SAMPLE_RAW)
		cursor_take(c, cursor_u32(c));
	if (type & PERF_SAMPLE_BRANCH_STACK)
		skip_branches(c, event->branch_type);
	parse_user_state(c, parsed);
	return !c->overrun;
}

/* Each kind of core has a PMU of its own, which is in the type or in the top of the config. */
static bool is_same_kind(const struct perf_event_format *a, const struct perf_event_format *b)
{
	return MIN(a->type, PERF_TYPE_MAX) == MIN(b->type, PERF_TYPE_MAX) &&
	       (u32)a->config == (u32)b->config;
}

static bool is_of_host(const struct perf_record *record)
{
	u16 mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;

	return mode == PERF_RECORD_MISC_KERNEL || mode == PERF_RECORD_MISC_USER;
}

void perf_samples_count(struct perf_samples *samples, const struct perf_file *perf,
			struct perf_record *record)
{
	u64 size = record->body.left;
	struct parsed parsed;

	if (!is_of_host(record) || !parse(perf, record, &parsed))
		return;
	if (!samples->count) {
		samples->event = *parsed.event;
		samples->first_time = parsed.sample.time;
	}
	if (!is_same_kind(&samples->event, parsed.event)) {
		samples->nr_skipped++;
		return;
	}
	samples->count++;
	samples->bytes += size;
	samples->first_time = MIN(samples->first_time, parsed.sample.time);
	samples->last_time = MAX(samples->last_time, parsed.sample.time);
}

enum weight perf_samples_weight(const struct perf_samples *samples)
{
	const struct perf_event_format *event = &samples->event;

	if (event->type == PERF_TYPE_HARDWARE && (u32)event->config == PERF_COUNT_HW_CPU_CYCLES)
		return WEIGHT_CYCLES;
	if (event->type == PERF_TYPE_SOFTWARE &&
	    (event->config == PERF_COUNT_SW_CPU_CLOCK || event->config == PERF_COUNT_SW_TASK_CLOCK))
		return WEIGHT_NANOSECONDS;
	return WEIGHT_EVENTS;
}

struct kernel_names {
	struct samples *names;
	const char *symbol;
	u64 address;
	bool matches;
};

static void check_symbol(void *context, u64 address, const char *name, bool is_global)
{
	struct kernel_names *kernel = context;

	kernel->matches |= address && address == kernel->address &&
			   g_str_equal(name, kernel->symbol);
}

static void add_symbol(void *names, u64 address, const char *name, bool is_global)
{
	samples_name_kernel_function(names, address, FUNCTION_SIZE_MAX, name);
}

void perf_samples_name_kernel(struct samples *names, const char *kallsyms, const char *symbol,
			      u64 address)
{
	struct kernel_names kernel = { names, symbol, address, .matches = !symbol };

	if (symbol)
		kallsyms_read(kallsyms, check_symbol, &kernel);
	if (kernel.matches)
		kallsyms_read(kallsyms, add_symbol, names);
}

/* A stack that is being filled in. */
struct builder {
	struct stack *stack;
	u64 addresses[PROFCOLLECT_STACK_MAX];
};

static void append(struct builder *builder, u64 address)
{
	builder->stack->addresses = builder->addresses;
	if (builder->stack->depth < ARRAY_SIZE(builder->addresses))
		builder->addresses[builder->stack->depth++] = address;
	else
		builder->stack->truncated = true;
}

static void split_callchain(const struct parsed *parsed, bool in_kernel, struct builder *kernel,
			    struct builder *user)
{
	struct builder *first = in_kernel ? kernel : user, *current = first;

	for (struct cursor c = parsed->callchain; c.left;) {
		u64 address = cursor_u64(&c);

		if (address >= (u64)PERF_CONTEXT_MAX)
			current = address == (u64)PERF_CONTEXT_KERNEL ? kernel :
				  address == (u64)PERF_CONTEXT_USER   ? user :
									NULL;
		else if (current && address)
			append(current, address);
	}
	if (!first->stack->depth)
		append(first, parsed->ip);
}

static void convert_registers(const struct parsed *parsed, bool is_a64, struct stack_copy *copy)
{
	static const u8 x86_64[] = { 0, 3, 2, 1, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23 };

	*copy = (struct stack_copy){ .data = parsed->stack.at, .size = parsed->stack.left };
	for (size_t i = 0; i < (is_a64 ? PROFCOLLECT_REGISTERS : ARRAY_SIZE(x86_64)); i++)
		copy->registers[i] = parsed->registers[is_a64 ? i : x86_64[i]];
}

struct reading {
	const struct perf_samples *samples;
	const struct perf_file *perf;
	const struct samples *names;
	sample_fn fn;
	void *context;
};

static int read_sample(void *context, struct perf_record *record)
{
	const struct reading *reading = context;
	const enum perf_machine machine = reading->perf->machine;
	g_autofree char *bracketed = NULL;
	struct builder kernel, user;
	struct stack_copy copy;
	struct parsed parsed;
	struct sample *sample = &parsed.sample;

	if (record->type != PERF_RECORD_SAMPLE || !is_of_host(record) ||
	    !parse(reading->perf, record, &parsed) ||
	    !is_same_kind(&reading->samples->event, parsed.event))
		return 0;
	kernel.stack = &sample->kernel;
	user.stack = &sample->user;
	split_callchain(&parsed,
			(record->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL,
			&kernel, &user);
	if (parsed.has_registers && machine != PERF_MACHINE_OTHER) {
		u64 pc = parsed.registers[machine == PERF_MACHINE_ARM64 ? A64_PC : X86_64_PC];

		sample->is_a64 = machine == PERF_MACHINE_ARM64;
		sample->link = sample->is_a64 ? parsed.registers[A64_LINK] : 0;
		convert_registers(&parsed, sample->is_a64, &copy);
		sample->copy = &copy;
		/* With --call-graph dwarf, the call chain has only the kernel's part. */
		if (!sample->user.depth && pc)
			append(&user, pc);
		sample->user.truncated |= copy.size && sample->user.depth == 1;
	}
	samples_fill_in_names(reading->names, sample, &bracketed);
	reading->fn(reading->context, sample);
	return 0;
}

int perf_samples_read(const struct perf_samples *samples, struct perf_file *perf,
		      const struct samples *names, sample_fn fn, void *context)
{
	struct reading reading = { samples, perf, names, fn, context };

	return perf_records_walk(perf, perf->data,
				 &(struct perf_walk){ read_sample, &reading, .is_repeat = true });
}
