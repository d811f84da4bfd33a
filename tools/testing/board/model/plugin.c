// SPDX-License-Identifier: GPL-2.0
/*
 * A TCG plugin that adds CoreSight to QEMU's virt machine. An argument NAME=NUMBER sets a member of
 * struct soc_options. The argument devicetree=FILE writes the components' device tree to FILE.
 */
#include <glib.h>
#include <stdlib.h>
#include <string.h>

#include "armv9.h"
#include "devicetree.h"
#include "qemu.h"
#include "soc.h"
#include "sysreg.h"

#define TSB_CSYNC 0xd503225f
#define HVC_0 0xd4000002
#define SMC_0 0xd4000003

static struct soc soc;

static void on_block(unsigned int cpu, void *data)
{
	cpu_enter_block(&soc.cpus[cpu], (union block){ .packed = data });
}

static void on_loop_branch(unsigned int cpu, void *data)
{
	cpu_reach_branch(&soc.cpus[cpu]);
}

static void on_wait(unsigned int cpu, void *remaining)
{
	cpu_pass_wait(&soc.cpus[cpu], GPOINTER_TO_UINT(remaining));
}

static void on_trace_barrier(unsigned int cpu, void *data)
{
	armv9_trace_barrier(cpu);
}

static void on_firmware_call(unsigned int cpu, void *data)
{
	soc_call_firmware(&soc, cpu, qemu_read_register(cpu, 0), qemu_read_register(cpu, 1));
}

static void on_write(unsigned int cpu, uint32_t info, uint64_t address, void *data)
{
	soc_written(&soc, qemu_physical_address(info, address));
}

/* Adds the callbacks that Armv9's trace needs to a block, whose instructions are @code. */
static void instrument_for_armv9(struct qemu_plugin_tb *tb, const uint32_t *code, size_t length,
				 union block *block)
{
	static bool has_registers;

	/* The first block is QEMU's boot code. By then all CPUs exist, and only one is running. */
	if (!has_registers) {
		armv9_add_registers(&soc);
		has_registers = true;
	}

	for (size_t i = 0; i < length; i++) {
		struct qemu_plugin_insn *insn = qemu_plugin_tb_get_insn(tb, i);
		unsigned int remaining = length - i - 1;

		if (code[i] == TSB_CSYNC)
			qemu_plugin_register_vcpu_insn_exec_cb(insn, on_trace_barrier,
							       QEMU_PLUGIN_CB_NO_REGS, NULL);
		else if (is_wait(code[i]) && remaining)
			qemu_plugin_register_vcpu_insn_exec_cb(
				insn, on_wait, QEMU_PLUGIN_CB_NO_REGS, GUINT_TO_POINTER(remaining));
		else if (is_wait(code[i]))
			block_end_in_wait(block);
	}
}

static void on_translate(uint64_t id, struct qemu_plugin_tb *tb)
{
	uint64_t address = qemu_plugin_tb_vaddr(tb);
	size_t length = qemu_plugin_tb_n_insns(tb);
	struct qemu_plugin_insn *insn = NULL;
	uint32_t code[MAX_BLOCK_LENGTH];
	union block block;

	g_assert(length > 0 && length <= MAX_BLOCK_LENGTH);
	for (size_t i = 0; i < length; i++) {
		insn = qemu_plugin_tb_get_insn(tb, i);
		code[i] = qemu_read_instruction(insn);
		/* QEMU 7.2 confuses loads and stores if a callback asks for only one kind. */
		if (soc.options.sinks && address >> 63 && is_register_write(code[i]))
			qemu_plugin_register_vcpu_mem_cb(insn, on_write, QEMU_PLUGIN_CB_NO_REGS,
							 QEMU_PLUGIN_MEM_RW, NULL);
	}

	block = block_describe(address, code, length);
	block.is_vector = is_vector(address);
	if (soc.options.trbe)
		instrument_for_armv9(tb, code, length, &block);
	qemu_plugin_register_vcpu_tb_exec_cb(tb, on_block, QEMU_PLUGIN_CB_R_REGS, block.packed);
	/* The kernel makes these calls from a function that does nothing else first. */
	if (soc.options.power_down && (code[length - 1] == HVC_0 || code[length - 1] == SMC_0))
		qemu_plugin_register_vcpu_tb_exec_cb(tb, on_firmware_call, QEMU_PLUGIN_CB_R_REGS,
						     NULL);
	if (block_loops(block))
		qemu_plugin_register_vcpu_insn_exec_cb(insn, on_loop_branch, QEMU_PLUGIN_CB_NO_REGS,
						       NULL);
}

static bool parse_option(struct soc_options *options, const char *argument)
{
	const struct {
		const char *prefix;
		unsigned int *value;
	} known[] = {
		{ "cpus=", &options->cpus },
		{ "sinks=", &options->sinks },
		{ "cpus_without_etm=", &options->cpus_without_etm },
		{ "locked_cpus=", &options->locked_cpus },
		{ "claimed_cpus=", &options->claimed_cpus },
		{ "sinks_claimed=", &options->sinks_claimed },
		{ "sinks_slow_flush=", &options->sinks_slow_flush },
		{ "sinks_stuck=", &options->sinks_stuck },
		{ "sinks_memory_error=", &options->sinks_memory_error },
		{ "catu=", &options->catu },
		{ "power_down=", &options->power_down },
		{ "scatter_gather=", &options->scatter_gather },
		{ "links=", &options->links },
		{ "overflows=", &options->overflows },
		{ "el2=", &options->el2 },
		{ "count_instructions=", &options->count_instructions },
		{ "pmu=", &options->pmu },
		{ "trbe=", &options->trbe },
		{ "trbe_owned=", &options->trbe_owned },
		{ "trbe_unlisted=", &options->trbe_unlisted },
		{ "trbe_absent=", &options->trbe_absent },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(known); i++) {
		if (g_str_has_prefix(argument, known[i].prefix)) {
			*known[i].value = strtoul(argument + strlen(known[i].prefix), NULL, 0);
			return true;
		}
	}
	return false;
}

static int fail(const char *problem, const char *subject)
{
	g_printerr("board: %s %s\n", problem, subject);
	return -1;
}

int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv)
{
	struct soc_options options = {};
	g_autofree char *text = NULL;
	const char *devicetree = NULL;
	uint8_t *ram;

	for (int i = 0; i < argc; i++) {
		if (g_str_has_prefix(argv[i], "devicetree="))
			devicetree = strchr(argv[i], '=') + 1;
		else if (!parse_option(&options, argv[i]))
			return fail("the model has no option", argv[i]);
	}
	if (!options.cpus || options.cpus > MAX_CPUS || options.sinks > options.cpus)
		return fail("the model cannot have that many", "CPUs or sinks");
	if (options.trbe && !sysreg_can_define())
		return fail("this version of QEMU cannot add", "system registers");
	soc_build(&soc, &options);

	if (devicetree) {
		text = devicetree_describe(&soc);
		if (!g_file_set_contents(devicetree, text, -1, NULL))
			return fail("cannot write", devicetree);
	}
	ram = qemu_map_ram();
	if (!ram)
		return fail("cannot map", "the guest's RAM");
	soc_reset(&soc, ram);
	qemu_plugin_register_vcpu_tb_trans_cb(id, on_translate);
	return 0;
}
