// SPDX-License-Identifier: GPL-2.0
#include "qemu.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "../counters.h"
#include "memory.h"

/* The version of the plugin API in Debian 13's QEMU 10. */
#define NEWER_VERSION 4

/* The GIC's inputs on the virt machine: the shared interrupts, then a bank for each CPU. */
#define NR_SHARED_INTERRUPTS 256
#define INTERRUPTS_PER_CPU 32
#define FIRST_PPI 16

QEMU_PLUGIN_EXPORT int qemu_plugin_version = QEMU_PLUGIN_VERSION;

/* In version 1, this takes only @insn and returns the bytes. Later versions copy them to @to. */
const void *qemu_plugin_insn_data(const struct qemu_plugin_insn *insn, void *to, size_t size);
size_t qemu_plugin_insn_size(const struct qemu_plugin_insn *insn);
struct qemu_plugin_hwaddr *qemu_plugin_get_hwaddr(uint32_t info, uint64_t address);
bool qemu_plugin_hwaddr_is_io(const struct qemu_plugin_hwaddr *hwaddr);
uint64_t qemu_plugin_hwaddr_phys_addr(const struct qemu_plugin_hwaddr *hwaddr);

/* Version 1 cannot read registers, so use the GDB stub's function, which QEMU exports. */
__attribute__((weak)) int aarch64_cpu_gdb_read_register(struct CPUState *cpu, GByteArray *value,
							int number);

/* These are not in the plugin API. QEMU exports them for its own loadable modules. */
extern __thread struct CPUState *current_cpu;
uint64_t cpu_get_phys_page_debug(struct CPUState *cpu, uint64_t address);
int64_t cpu_get_clock(void);
void async_run_on_cpu(struct CPUState *cpu, void (*function)(struct CPUState *cpu, uint64_t data),
		      uint64_t data);
void *object_resolve_path_type(const char *path, const char *type, bool *ambiguous);
void *qdev_get_gpio_in(void *device, int number);
void qemu_set_irq(void *irq, int level);

struct register_descriptor {
	void *handle;
	const char *name;
	const char *feature;
};

__attribute__((weak)) GArray *qemu_plugin_get_registers(void);
__attribute__((weak)) int qemu_plugin_read_register(void *handle, GByteArray *value);

/* QEMU checks the version after loading the plugin. QEMU 7.2 and 10 accept no common version. */
static __attribute__((constructor)) void choose_version(void)
{
	if (qemu_plugin_read_register)
		qemu_plugin_version = NEWER_VERSION;
}

bool qemu_is_newer(void)
{
	return qemu_plugin_version == NEWER_VERSION;
}

unsigned int qemu_current_cpu(void)
{
	/* With -icount, one thread runs all the CPUs in turn. */
	static __thread struct CPUState *state;
	static __thread unsigned int cpu;

	if (state != current_cpu) {
		state = current_cpu;
		for (cpu = 0; qemu_get_cpu(cpu) != state;)
			cpu++;
	}
	return cpu;
}

uint64_t qemu_read_register(unsigned int cpu, unsigned int number)
{
	static struct reader {
		struct CPUState *state;
		GByteArray *bytes;
		GArray *registers; /* in GDB's order */
	} readers[MAX_CPUS];
	struct reader *reader = &readers[cpu];
	uint64_t value;

	if (!reader->state)
		*reader = (struct reader){ qemu_get_cpu(cpu), g_byte_array_new(),
					   qemu_is_newer() ? qemu_plugin_get_registers() : NULL };
	reader->bytes->len = 0;
	if (reader->registers)
		qemu_plugin_read_register(
			g_array_index(reader->registers, struct register_descriptor, number).handle,
			reader->bytes);
	else
		aarch64_cpu_gdb_read_register(reader->state, reader->bytes, number);
	memcpy(&value, reader->bytes->data, sizeof(value));
	return value;
}

uint32_t qemu_read_instruction(const struct qemu_plugin_insn *insn)
{
	uint32_t instruction = 0;
	size_t size = MIN(qemu_plugin_insn_size(insn), sizeof(instruction));
	const void *bytes = qemu_plugin_insn_data(insn, &instruction, size);

	if (!qemu_is_newer())
		memcpy(&instruction, bytes, size);
	return instruction;
}

uint64_t qemu_physical_address(uint32_t info, uint64_t address)
{
	const struct qemu_plugin_hwaddr *hwaddr = qemu_plugin_get_hwaddr(info, address);

	if (!hwaddr || qemu_plugin_hwaddr_is_io(hwaddr))
		return 0;
	return qemu_plugin_hwaddr_phys_addr(hwaddr);
}

uint64_t qemu_translate_page(unsigned int cpu, uint64_t address)
{
	return cpu_get_phys_page_debug(qemu_get_cpu(cpu), address);
}

/* @data is the number of an input of the GIC, and then the level in bit 0. */
static void set_gic_input(struct CPUState *cpu, uint64_t data)
{
	static void *gic;

	if (!gic)
		gic = object_resolve_path_type("", "arm_gic", NULL) ?:
			      object_resolve_path_type("", "arm-gicv3", NULL);
	qemu_set_irq(qdev_get_gpio_in(gic, data >> 1), data & 1);
}

/* The GIC needs QEMU's global lock, which queued work holds, and whose name differs by version. */
void qemu_set_ppi(unsigned int cpu, unsigned int ppi, bool level)
{
	uint64_t input = NR_SHARED_INTERRUPTS + cpu * INTERRUPTS_PER_CPU + FIRST_PPI + ppi;

	async_run_on_cpu(qemu_get_cpu(cpu), set_gic_input, input << 1 | level);
}

uint64_t qemu_guest_nanoseconds(void)
{
	return cpu_get_clock();
}

uint8_t *qemu_map_ram(void)
{
	g_autoptr(GDir) descriptors = g_dir_open("/proc/self/fd", 0, NULL);
	const char *name;

	while (descriptors && (name = g_dir_read_name(descriptors))) {
		g_autofree char *path = g_build_filename("/proc/self/fd", name, NULL);
		g_autofree char *target = g_file_read_link(path, NULL);
		void *ram;

		if (!target || !g_str_has_prefix(target, "/memfd:memory-backend-memfd"))
			continue;
		ram = mmap(NULL, RAM_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, atoi(name), 0);
		return ram == MAP_FAILED ? NULL : ram;
	}
	return NULL;
}
