// SPDX-License-Identifier: GPL-2.0
#include "random_run.h"

#include <elf.h>

#include "trace_file.h"

#include "support.h"

#define CODE_OFFSET 0x100
#define LINK_ADDRESS 0x400100
#define A32_INDEX 2 /* the index of the 32-bit binary, and of its thread */

#define ISB 0xd5033fdf
#define WFI 0xd503207f
#define A32_NOP 0xe320f000
#define A32_BRANCH_BACK_TWO 0xeafffffc

/* Load addresses, indexed by thread and then by binary. 0 means that the binary is not mapped. */
static const u64 bases[RUN_BINARIES][RUN_BINARIES] = {
	{ 0xaaaa00000000, 0xffff80010000, 0 },
	{ 0xaaaa00008000, 0xaaaa00000000, 0 },
	{ 0, 0, 0x10000 },
};

/* The current position on the path. */
struct walker {
	struct random_run *run;
	int thread, binary;
	int at; /* the index of the next instruction */
};

static bool chance(const struct random_run *run, int percent)
{
	return g_rand_int_range(run->rand, 0, 100) < percent;
}

static u32 random_instruction(struct random_run *run, int distance)
{
	static const u32 indirect[] = { RET,	    0xd61f0200, 0xd63f0020,
					0xd65f0bff, 0xd71f0a11, 0xd63f081f };

	switch (g_rand_int_range(run->rand, 0, 24)) {
	case 0 ... 1:
		return 0x54000001 | (distance & 0x7ffff) << 5; /* b.ne */
	case 2:
		return 0xb4000003 | (distance & 0x7ffff) << 5; /* cbz */
	case 3:
		return 0x37080003 | (distance & 0x3fff) << 5; /* tbnz */
	case 4:
		return (chance(run, 50) ? 0x14000000 : 0x94000000) | (distance & 0x3ffffff);
	case 5 ... 6:
		return indirect[g_rand_int_range(run->rand, 0, ARRAY_SIZE(indirect))];
	case 7:
		return chance(run, 50) ? ISB : WFI;
	default:
		return chance(run, 5) ? 0xd4000001 /* svc */ : NOP;
	}
}

static void write_binary(struct random_run *run, int index)
{
	struct {
		Elf64_Ehdr header;
		Elf64_Phdr segment;
		u8 padding[CODE_OFFSET - sizeof(Elf64_Ehdr) - sizeof(Elf64_Phdr)];
		u32 code[RUN_INSTRUCTIONS];
	} file = {
		.header = { .e_ident = { 0x7f, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, EV_CURRENT },
			    .e_type = ET_DYN,
			    .e_machine = EM_AARCH64,
			    .e_version = EV_CURRENT,
			    .e_phoff = sizeof(Elf64_Ehdr),
			    .e_ehsize = sizeof(Elf64_Ehdr),
			    .e_phentsize = sizeof(Elf64_Phdr),
			    .e_phnum = 1 },
		.segment = { PT_LOAD, PF_R | PF_X, CODE_OFFSET, LINK_ADDRESS, LINK_ADDRESS,
			     sizeof(file.code), sizeof(file.code), 0x1000 },
	};

	for (int i = 0; i < RUN_INSTRUCTIONS; i++) {
		run->targets[index][i] = g_rand_int_range(run->rand, 0, RUN_INSTRUCTIONS);
		if (index == A32_INDEX)
			file.code[i] = i % 3 == 2 ? A32_BRANCH_BACK_TWO : A32_NOP;
		else
			file.code[i] = i + 1 < RUN_INSTRUCTIONS ?
					       random_instruction(run, run->targets[index][i] - i) :
					       RET;
	}
	memcpy(run->code[index], file.code, sizeof(file.code));
	run->binaries[index].path = g_strdup_printf("%s/binary%d", run->dir, index);
	assert_true(g_file_set_contents_full(run->binaries[index].path, (char *)&file, sizeof(file),
					     G_FILE_SET_CONTENTS_NONE, 0600, NULL));
}

static u64 address_of(const struct walker *w, int at)
{
	return bases[w->thread][w->binary] + CODE_OFFSET + 4ULL * at;
}

/* Adds 1 to the true count. @from and @to index instructions, and -1 stands for address 0. */
static void add_count(const struct walker *w, enum count_kind kind, int from, int to)
{
	struct binary_profile *entry =
		profile_get_binary(w->run->truth, &w->run->binaries[w->binary]);

	counts_add(&entry->counts[kind], from < 0 ? 0 : LINK_ADDRESS + 4ULL * from,
		   to < 0 ? 0 : LINK_ADDRESS + 4ULL * to, 1);
	if (kind < NR_RANGE_KINDS)
		entry->instructions += to - from + 1;
}

static void run_32bit_thread(struct random_run *run)
{
	struct walker w = { run, A32_INDEX, A32_INDEX, 0 };

	encode_context(&run->encoder, address_of(&w, 0), w.thread + 1, false);
	for (int i = g_rand_int_range(run->rand, 1, 9); i; i--) {
		encode_atom(&run->encoder, true);
		add_count(&w, COUNT_TAKEN, 0, 2);
		add_count(&w, COUNT_DIRECT, 2, 0);
	}
	encode_exception(&run->encoder, address_of(&w, 1), false);
	add_count(&w, COUNT_CUT, 0, 0);
	encode_bytes(&run->encoder, 0x04);
}

static void jump_to_random_place(struct walker *w)
{
	w->binary = chance(w->run, 70) ? w->binary : !w->binary;
	w->at = g_rand_int_range(w->run->rand, 0, RUN_INSTRUCTIONS);
}

static void return_from_kernel(struct walker *w)
{
	encode_bytes(&w->run->encoder, 0x04);
	if (chance(w->run, 10))
		run_32bit_thread(w->run);
	if (chance(w->run, 50)) {
		w->thread = !w->thread;
		jump_to_random_place(w);
	}
	encode_context(&w->run->encoder, address_of(w, w->at), w->thread + 1, true);
}

static void take_indirect(struct walker *w, int last)
{
	struct walker from = *w;

	jump_to_random_place(w);
	add_count(&from, COUNT_INDIRECT, last, w->binary == from.binary ? w->at : -1);
	if (w->binary != from.binary)
		add_count(w, COUNT_ENTRIES, -1, w->at);
	if (chance(w->run, 5)) {
		encode_exception(&w->run->encoder, address_of(w, w->at), true);
		return_from_kernel(w);
	} else {
		encode_address(&w->run->encoder, address_of(w, w->at));
	}
}

static bool is_barrier(const struct random_run *run, u32 word)
{
	return word == ISB || (word == WFI && run->ete);
}

static int end_of_block(const struct walker *w)
{
	const u32 *code = w->run->code[w->binary];
	int last = w->at;

	while (code[last] == NOP || code[last] >> 24 == 0xd4 || (code[last] == WFI && !w->run->ete))
		last++;
	return last;
}

/*
 * Runs one basic block. With @by_source, runs on to the next taken branch, and writes a Source
 * Address packet for that branch in place of atoms.
 */
static void run_block(struct walker *w, bool by_source)
{
	struct random_run *run = w->run;
	int last = end_of_block(w);
	u32 word = run->code[w->binary][last];
	bool indirect = word >> 25 == 0xd6 >> 1, barrier = is_barrier(run, word);
	bool taken = !barrier && (indirect || (word & 0x7c000000) == 0x14000000 || chance(run, 60));

	add_count(w, taken ? COUNT_TAKEN : COUNT_NOT_TAKEN, w->at, last);
	w->at = last + 1;
	if (by_source && !taken) {
		run_block(w, true);
		return;
	}
	if (by_source)
		encode_source_address(&run->encoder, address_of(w, last));
	else
		encode_atom(&run->encoder, taken || barrier);
	if (indirect) {
		take_indirect(w, last);
	} else if (taken) {
		w->at = run->targets[w->binary][last];
		add_count(w, COUNT_DIRECT, last, w->at);
	}
}

static void interrupt(struct walker *w)
{
	int next = g_rand_int_range(w->run->rand, w->at, end_of_block(w) + 1);

	if (next > w->at)
		add_count(w, COUNT_CUT, w->at, next - 1);
	w->at = next;
	encode_exception(&w->run->encoder, address_of(w, next), false);
	return_from_kernel(w);
}

struct random_run *random_run_new(u32 seed, int nr_blocks)
{
	struct random_run *run = g_new0(struct random_run, 1);
	struct walker w = { run, 0, 0, 0 };

	run->rand = g_rand_new_with_seed(seed);
	run->ete = seed % 2;
	run->dir = scratch_dir();
	run->truth = profile_new();
	encoder_init(&run->encoder, run->rand);
	run->encoder.thread_in_vmid = seed % 4 >= 2;
	for (int i = 0; i < RUN_BINARIES; i++)
		write_binary(run, i);

	for (int i = 0; i < nr_blocks; i++) {
		if (!i || chance(run, 2)) {
			encode_sync(&run->encoder);
			encode_context(&run->encoder, address_of(&w, w.at), w.thread + 1, true);
		}
		if (chance(run, 3))
			encode_noise(&run->encoder);
		if (chance(run, 3))
			interrupt(&w);
		run_block(&w, run->ete && chance(run, 20));
	}
	interrupt(&w);
	return run;
}

void random_run_free(struct random_run *run)
{
	for (int i = 0; i < RUN_BINARIES; i++)
		g_free(run->binaries[i].path);
	encoder_clear(&run->encoder);
	profile_free(run->truth);
	g_rand_free(run->rand);
	g_free(run->dir);
	g_free(run);
}

static void add_window_metadata(const struct random_run *run, struct trace_file *t)
{
	struct profcollect_source source = {
		.trctraceidr = 0x10,
		/* An ETE may set bit 15 even if it does not trace the VMID. */
		.trcconfigr = run->encoder.thread_in_vmid ? 0x8081 : 0x41 | run->ete << 15,
		.trcidr0 = 0x28000ea1,
		.trcidr1 = run->ete ? 0x4100fff0 : 0x4100f423,
		.trcidr2 = run->ete ? 0xc0001088 : 0x20001088,
		.trcidr8 = run->speculates ? 8 : 0,
		.trcdevarch = run->ete ? 0x47705a13 : 0,
	};

	trace_file_begin(t, PROFCOLLECT_TRIGGER_MANUAL, 1);
	trace_file_record(t, PROFCOLLECT_RECORD_SOURCES, &source, sizeof(source));
	for (int i = 0; i < RUN_BINARIES; i++)
		trace_file_binary(t, &run->binaries[i]);
	for (int thread = 0; thread < RUN_BINARIES; thread++) {
		trace_file_thread(t, 1, thread + 1, thread + 1, "random");
		for (int i = 0; i < RUN_BINARIES; i++)
			if (bases[thread][i])
				trace_file_map(t,
					       (struct profcollect_map){ 1, bases[thread][i],
									 bases[thread][i] + 0x1000,
									 0, thread + 1, i + 1 });
	}
}

char *random_run_save(struct random_run *run, const GByteArray *packets, int gap_percent)
{
	g_autoptr(trace_file_t) t = trace_file_new();
	struct profcollect_trace head = { .from = 1, .until = 2 };

	add_window_metadata(run, t);
	for (size_t at = 0, size; at < packets->len; at += size) {
		size = g_rand_int_range(run->rand, 1, chance(run, 50) ? 8 : 2000);
		size = MIN(size, packets->len - at);
		head.flags = chance(run, gap_percent) ? PROFCOLLECT_TRACE_F_GAP : 0;
		head.until += chance(run, 30);
		trace_file_trace(t, head, packets->data + at, size);
	}
	trace_file_end(t, head.until);
	return trace_file_save(t);
}
