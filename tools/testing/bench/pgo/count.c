// SPDX-License-Identifier: GPL-2.0
/*
 * A plugin for qemu-aarch64 that counts the instructions and the taken branches of a program, its
 * libraries included, and the pages of the program's own text that ran. The plugin shares no code
 * with profcollect, so the measurement is independent.
 */
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "../../board/model/qemu.h"

#define INSTRUCTION_SIZE 4
#define PAGE_SHIFT 12
#define THREADS_MAX 256
#define PAGES_MAX 65536

QEMU_PLUGIN_EXPORT int qemu_plugin_version = QEMU_PLUGIN_VERSION;

void qemu_plugin_register_atexit_cb(uint64_t id, void (*cb)(uint64_t id, void *data), void *data);
uint64_t qemu_plugin_start_code(void);
uint64_t qemu_plugin_end_code(void);

struct block {
	uint64_t address;
	uint64_t length;
};

static struct thread {
	uint64_t instructions, taken_branches, fall_through;
} threads[THREADS_MAX];
static bool page_has_run[PAGES_MAX];
static unsigned int nr_pages;

static void execute(unsigned int cpu, void *data)
{
	const struct block *block = data;
	struct thread *thread = &threads[cpu % THREADS_MAX];

	thread->taken_branches += thread->instructions && block->address != thread->fall_through;
	thread->instructions += block->length;
	thread->fall_through = block->address + block->length * INSTRUCTION_SIZE;
}

/* QEMU translates a block when it first runs, and no block crosses a page. */
static void count_page(uint64_t address)
{
	uint64_t page = (address >> PAGE_SHIFT) - (qemu_plugin_start_code() >> PAGE_SHIFT);

	if (address < qemu_plugin_start_code() || address >= qemu_plugin_end_code())
		return;
	if (page >= PAGES_MAX)
		abort();
	nr_pages += !page_has_run[page];
	page_has_run[page] = true;
}

static void translate(uint64_t id, struct qemu_plugin_tb *tb)
{
	struct block *block = malloc(sizeof(*block));

	if (!block)
		abort();
	*block = (struct block){ qemu_plugin_tb_vaddr(tb), qemu_plugin_tb_n_insns(tb) };
	count_page(block->address);
	qemu_plugin_register_vcpu_tb_exec_cb(tb, execute, QEMU_PLUGIN_CB_NO_REGS, block);
}

static void finish(uint64_t id, void *data)
{
	uint64_t instructions = 0, taken_branches = 0;

	for (int i = 0; i < THREADS_MAX; i++) {
		instructions += threads[i].instructions;
		taken_branches += threads[i].taken_branches;
	}
	fprintf(stderr, "%" PRIu64 " %" PRIu64 " %u\n", instructions, taken_branches, nr_pages);
}

int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv)
{
	qemu_plugin_register_vcpu_tb_trans_cb(id, translate);
	qemu_plugin_register_atexit_cb(id, finish, NULL);
	return 0;
}
