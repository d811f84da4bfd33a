// SPDX-License-Identifier: GPL-2.0
/*
 * The plugin API cannot add a register, so this file calls the function with which QEMU defines its
 * own registers. The structures and constants must match target/arm/cpregs.h in QEMU's source,
 * which is private. Check them against each new version of QEMU.
 */
#include "sysreg.h"

#include <glib.h>

#include "qemu.h"

#define STATE_AARCH64 1

#define TYPE_OVERRIDE (1 << 7)
#define TYPE_NO_RAW (1 << 10)
#define TYPE_NO_GDB (1 << 15)

/* Access rights have a read bit and a write bit for each exception level. */
#define ACCESS_FROM_EL1 0xfc
#define ACCESS_FROM_EL2 0xf0
#define ACCESS_READ 0xaa

struct register_info;

struct accessors {
	const struct sysreg *opaque;
	uint64_t unused_before[5];
	uint64_t (*read)(void *env, const struct register_info *info);
	void (*write)(void *env, const struct register_info *info, uint64_t value);
	uint64_t unused_after[6];
};

/* QEMU's ARMCPRegInfo. */
struct register_info {
	const char *name;
	uint8_t cp, crn, crm, op0, op1, op2;
	int state, type, access, secure;
	union {
		struct accessors older;
		struct {
			uint32_t unused[2];
			struct accessors newer;
		};
	};
};

/* The reference is weak, so that boards without Armv9's registers do not depend on the function. */
__attribute__((weak)) void define_one_arm_cp_reg_with_opaque(struct CPUState *cpu,
							     const struct register_info *info,
							     void *opaque);

static const struct sysreg *to_sysreg(const struct register_info *info)
{
	return qemu_is_newer() ? info->newer.opaque : info->older.opaque;
}

/* CPUs share translated code, so @info may be another CPU's. */
static uint64_t on_read(void *env, const struct register_info *info)
{
	const struct sysreg *reg = to_sysreg(info);

	return reg->read(qemu_current_cpu(), reg->id);
}

static void on_write(void *env, const struct register_info *info, uint64_t value)
{
	const struct sysreg *reg = to_sysreg(info);

	reg->write(qemu_current_cpu(), reg->id, value & reg->writable);
}

bool sysreg_can_define(void)
{
	return define_one_arm_cp_reg_with_opaque;
}

void sysreg_define(const struct sysreg *reg)
{
	struct sysreg *copy = g_memdup2(reg, sizeof(*reg));
	struct accessors accessors = { .read = on_read, .write = on_write };
	struct register_info info = {
		.name = "board",
		.op0 = reg->encoding.op0,
		.op1 = reg->encoding.op1,
		.crn = reg->encoding.crn,
		.crm = reg->encoding.crm,
		.op2 = reg->encoding.op2,
		.state = STATE_AARCH64,
		.type = TYPE_OVERRIDE | TYPE_NO_RAW | TYPE_NO_GDB,
		.access = reg->encoding.op1 >= 4 ? ACCESS_FROM_EL2 : ACCESS_FROM_EL1,
	};

	if (!reg->writable)
		info.access &= ACCESS_READ;
	if (qemu_is_newer())
		info.newer = accessors;
	else
		info.older = accessors;
	for (int cpu = 0; qemu_get_cpu(cpu); cpu++)
		define_one_arm_cp_reg_with_opaque(qemu_get_cpu(cpu), &info, copy);
}
