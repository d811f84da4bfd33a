// SPDX-License-Identifier: GPL-2.0
/*
 * A plugin for qemu-aarch64 that counts the instructions and the taken branches of a program
 * with one thread, its libraries included. The plugin shares no code with profcollect, so the
 * measurement is independent.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "../../board/model/qemu.h"

#define INSTRUCTION_SIZE 4

QEMU_PLUGIN_EXPORT int qemu_plugin_version = QEMU_PLUGIN_VERSION;

void qemu_plugin_register_atexit_cb(uint64_t id, void (*cb)(uint64_t id, void *data), void *data);

struct block {
	uint64_t address;
	uint64_t length;
};

static uint64_t instructions, taken_branches, fall_through;

static void execute(unsigned int cpu, void *data)
{
	const struct block *block = data;

	taken_branches += instructions && block->address != fall_through;
	instructions += block->length;
	fall_through = block->address + block->length * INSTRUCTION_SIZE;
}

static void translate(uint64_t id, struct qemu_plugin_tb *tb)
{
	struct block *block = malloc(sizeof(*block));

	if (!block)
		abort();
	*block = (struct block){ qemu_plugin_tb_vaddr(tb), qemu_plugin_tb_n_insns(tb) };
	qemu_plugin_register_vcpu_tb_exec_cb(tb, execute, QEMU_PLUGIN_CB_NO_REGS, block);
}

static void finish(uint64_t id, void *data)
{
	fprintf(stderr, "%" PRIu64 " %" PRIu64 "\n", instructions, taken_branches);
}

int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv)
{
	qemu_plugin_register_vcpu_tb_trans_cb(id, translate);
	qemu_plugin_register_atexit_cb(id, finish, NULL);
	return 0;
}
