/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Declares the parts of QEMU's plugin API that the model uses. Debian 12's QEMU 7.2 has version 1
 * of the API, but ships no header for it.
 */
#ifndef BOARD_QEMU_H
#define BOARD_QEMU_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define QEMU_PLUGIN_VERSION 1
#define QEMU_PLUGIN_EXPORT __attribute__((visibility("default")))

struct qemu_plugin_tb;
struct qemu_plugin_insn;
struct qemu_plugin_hwaddr;

enum qemu_plugin_cb_flags { QEMU_PLUGIN_CB_NO_REGS, QEMU_PLUGIN_CB_R_REGS };
enum qemu_plugin_mem_rw { QEMU_PLUGIN_MEM_RW = 3 };

typedef void (*qemu_plugin_tb_trans_cb_t)(uint64_t id, struct qemu_plugin_tb *tb);
typedef void (*qemu_plugin_exec_cb_t)(unsigned int cpu, void *data);
typedef void (*qemu_plugin_mem_cb_t)(unsigned int cpu, uint32_t info, uint64_t address, void *data);

QEMU_PLUGIN_EXPORT int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv);

void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, qemu_plugin_tb_trans_cb_t cb);
void qemu_plugin_register_vcpu_tb_exec_cb(struct qemu_plugin_tb *tb, qemu_plugin_exec_cb_t cb,
					  enum qemu_plugin_cb_flags flags, void *data);
void qemu_plugin_register_vcpu_insn_exec_cb(struct qemu_plugin_insn *insn, qemu_plugin_exec_cb_t cb,
					    enum qemu_plugin_cb_flags flags, void *data);
void qemu_plugin_register_vcpu_mem_cb(struct qemu_plugin_insn *insn, qemu_plugin_mem_cb_t cb,
				      enum qemu_plugin_cb_flags flags, enum qemu_plugin_mem_rw rw,
				      void *data);

/* This is not in the plugin API, but QEMU exports it. Returns NULL if there is no such CPU. */
struct CPUState *qemu_get_cpu(int index);

size_t qemu_plugin_tb_n_insns(const struct qemu_plugin_tb *tb);
uint64_t qemu_plugin_tb_vaddr(const struct qemu_plugin_tb *tb);
struct qemu_plugin_insn *qemu_plugin_tb_get_insn(const struct qemu_plugin_tb *tb, size_t index);

/* The functions below, in qemu.c, hide the differences between versions of QEMU. */

#define REGISTER_ZERO 31
#define REGISTER_PC 32

/* Whether this is QEMU 10, and not 7.2. */
bool qemu_is_newer(void);
/* Returns the number of the CPU that the calling thread is running. */
unsigned int qemu_current_cpu(void);
/* Reads X0 to X30, or the PC. Call this only on @cpu's own thread, at the start of a block. */
uint64_t qemu_read_register(unsigned int cpu, unsigned int number);
uint32_t qemu_read_instruction(const struct qemu_plugin_insn *insn);
/* Returns the physical address of a memory callback's access, or 0 if that is not in RAM. */
uint64_t qemu_physical_address(uint32_t info, uint64_t address);
/*
 * Returns the physical address of a virtual page, or UINT64_MAX. Call this only on @cpu's own
 * thread. The translation has the permissions of the code that @cpu is running.
 */
uint64_t qemu_translate_page(unsigned int cpu, uint64_t address);
/* Sets the level of a private interrupt before @cpu's next block. Call this on @cpu's thread. */
void qemu_set_ppi(unsigned int cpu, unsigned int ppi, bool level);
/* The time that drives the generic timer, unless QEMU's -icount drives the timer instead. */
uint64_t qemu_guest_nanoseconds(void);
/* Returns a mapping of the guest's RAM, which must be a memory-backend-memfd, or NULL. */
uint8_t *qemu_map_ram(void);

#endif
