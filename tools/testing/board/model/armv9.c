// SPDX-License-Identifier: GPL-2.0
#include "armv9.h"

#include <glib.h>

#include "sysreg.h"
#include "trbe.h"

#define TRFCR_ALLOW_USER BIT(0)
#define TRFCR_ALLOW_KERNEL BIT(1)
#define TRFCR_ALLOW_VMID BIT(3) /* only in TRFCR_EL2 */
#define TRFCR_EL1_WRITABLE 0x63

#define TRBIDR_OWNED_ELSEWHERE BIT(4)
#define TRBIDR_UPDATES_FLAGS BIT(5)

/* QEMU's values of ID_AA64DFR0_EL1, and fields of that register. */
#define DFR0_CORTEX_A53 0x10305106
#define DFR0_NEOVERSE_N1 0x10305408
#define DFR0_TRACE_REGISTERS (1ull << 4)
#define DFR0_PMU_MASK (0xfull << 8)
#define DFR0_TRACE_FILTER (1ull << 40)
#define DFR0_TRACE_BUFFER (1ull << 44)

#define READ_ONLY 0

/*
 * The ETE's registers, by their offsets in an ETM's page. These are the registers that the ID
 * registers imply. An access to any other is an undefined instruction.
 */
static const struct ete_range {
	unsigned int first, last;
	uint64_t writable; /* the other bits are reserved */
} ete_ranges[] = {
	{ TRCPRGCTLR, TRCPRGCTLR, 0x1 },
	{ 0x00c, 0x00c, READ_ONLY }, /* TRCSTATR */
	{ 0x010, 0x010, 0x78d8 }, /* TRCCONFIGR */
	{ 0x018, 0x018, UINT32_MAX }, /* TRCAUXCTLR */
	{ 0x020, 0x028, UINT32_MAX }, /* TRCEVENTCTL0R to TRCRSR */
	{ 0x030, 0x03c, UINT32_MAX }, /* TRCTSCTLR to TRCBBCTLR */
	{ 0x040, 0x040, 0x7f }, /* TRCTRACEIDR */
	{ 0x044, 0x044, UINT32_MAX }, /* TRCQCTLR */
	{ 0x080, 0x080, 0x7f0e9f }, /* TRCVICTLR */
	{ 0x084, 0x088, UINT32_MAX }, /* TRCVIIECTLR, TRCVISSCTLR */
	{ 0x100, 0x108, UINT32_MAX }, /* TRCSEQEVRn */
	{ 0x118, 0x12c, UINT32_MAX }, /* TRCSEQRSTEVR to TRCEXTINSELRn */
	{ 0x140, 0x144, UINT32_MAX }, /* TRCCNTRLDVRn */
	{ 0x150, 0x154, UINT32_MAX }, /* TRCCNTCTLRn */
	{ 0x160, 0x164, UINT32_MAX }, /* TRCCNTVRn */
	{ 0x180, 0x194, READ_ONLY }, /* TRCIDR8 to TRCIDR13 */
	{ 0x1c0, 0x1c0, 0xf0 }, /* TRCIMSPEC0 */
	{ 0x1e0, 0x1fc, READ_ONLY }, /* TRCIDR0 to TRCIDR7 */
	{ 0x208, 0x23c, UINT32_MAX }, /* TRCRSCTLRn */
	{ 0x280, 0x280, UINT32_MAX }, /* TRCSSCCR0 */
	{ 0x2a0, 0x2a0, UINT32_MAX }, /* TRCSSCSR0 */
	{ 0x304, 0x304, READ_ONLY }, /* TRCOSLSR */
	{ 0x400, 0x438, UINT64_MAX }, /* TRCACVRn */
	{ 0x480, 0x4b8, UINT64_MAX }, /* TRCACATRn */
	{ 0x600, 0x600, UINT64_MAX }, /* TRCCIDCVR0 */
	{ 0x640, 0x640, UINT64_MAX }, /* TRCVMIDCVR0 */
	{ 0x680, 0x680, UINT32_MAX }, /* TRCCIDCCTLR0 */
	{ 0x688, 0x688, UINT32_MAX }, /* TRCVMIDCCTLR0 */
	{ CLAIMSET, CLAIMCLR, UINT32_MAX },
	{ AUTHSTATUS, DEVARCH, READ_ONLY },
	{ DEVID, DEVID, READ_ONLY },
};

static const uint64_t trbe_writable[NR_TRBE_REGISTERS] = {
	[TRBLIMITR] = ~0xfc0ull, [TRBPTR] = UINT64_MAX, [TRBBASER] = ~0xfffull,
	[TRBSR] = 0xfc76ffff,	 [TRBMAR] = 0x3ff,	[TRBTRG] = UINT32_MAX,
};

/* A kernel at EL2 has one TRFCR for itself and its processes, and one for its virtual machines. */
enum trfcr { TRFCR_OWN, TRFCR_GUEST, NR_TRFCRS };

static const struct soc_options *options;

/* Only the QEMU thread that runs a CPU uses that CPU's element. */
static struct armv9_cpu {
	struct etm *ete; /* NULL if the device tree lists none, so that no driver uses the ETE */
	struct trbe *trbe;
	uint64_t trfcr[NR_TRFCRS];
} cpus[MAX_CPUS];

/* Only the comparators have 64 bits. */
static unsigned int ete_register_size(unsigned int offset)
{
	return offset >= 0x400 && offset < 0x680 ? 8 : 4;
}

static uint64_t read_ete(unsigned int cpu, unsigned int offset)
{
	const struct component *c = &cpus[cpu].ete->component;
	uint64_t high = ete_register_size(offset) == 8 ? REG(c, offset + 4) : 0;

	return high << 32 | REG(c, offset);
}

static void write_ete(unsigned int cpu, unsigned int offset, uint64_t value)
{
	struct component *c = &cpus[cpu].ete->component;

	/* An enabled ETE ignores writes to its configuration. */
	if (etm_is_enabled(cpus[cpu].ete) && offset != TRCPRGCTLR && offset < CLAIMSET)
		return;
	REG(c, offset) = value;
	if (ete_register_size(offset) == 8)
		REG(c, offset + 4) = value >> 32;
	component_written(c, offset);
}

static void add_ete_registers(const struct ete_range *range)
{
	for (unsigned int at = range->first; at <= range->last; at += ete_register_size(at)) {
		sysreg_define(&(struct sysreg){
			.encoding = { 2, 1, at >> 9 & 0x7, at >> 2 & 0xf, at >> 6 & 0x7 },
			.id = at,
			.writable = range->writable,
			.read = read_ete,
			.write = write_ete,
		});
	}
}

static uint64_t read_trbe(unsigned int cpu, unsigned int reg)
{
	return trbe_read(cpus[cpu].trbe, reg);
}

/* An enabled TRBE takes all of the ETE's trace. Otherwise the trace goes to the trace bus. */
static void write_trbe(unsigned int cpu, unsigned int reg, uint64_t value)
{
	struct trbe *trbe = cpus[cpu].trbe;

	trbe_write(trbe, reg, value);
	if (cpus[cpu].ete)
		etm_set_output(cpus[cpu].ete, trbe_is_enabled(trbe) ? trbe : NULL);
}

static uint64_t read_trbidr(unsigned int cpu, unsigned int id)
{
	return TRBE_ALIGNMENT_SHIFT | TRBIDR_UPDATES_FLAGS |
	       (options->trbe_owned ? TRBIDR_OWNED_ELSEWHERE : 0);
}

static void add_trbe_registers(void)
{
	sysreg_define(&(struct sysreg){ .encoding = { 3, 0, 9, 11, 7 }, .read = read_trbidr });
	/* The owner would trap accesses to the other registers, so leave those undefined. */
	if (options->trbe_owned)
		return;
	for (unsigned int reg = 0; reg < NR_TRBE_REGISTERS; reg++) {
		if (!trbe_writable[reg])
			continue;
		sysreg_define(&(struct sysreg){
			.encoding = { 3, 0, 9, 11, reg },
			.id = reg,
			.writable = trbe_writable[reg],
			.read = read_trbe,
			.write = write_trbe,
		});
	}
}

static uint64_t read_trfcr(unsigned int cpu, unsigned int which)
{
	return cpus[cpu].trfcr[which];
}

static void write_trfcr(unsigned int cpu, unsigned int which, uint64_t value)
{
	struct prohibitions prohibited = {
		.levels = (value & TRFCR_ALLOW_USER ? 0 : BIT(0)) |
			  (value & TRFCR_ALLOW_KERNEL ? 0 : BIT(1) | BIT(2)),
		.vmid = !(value & TRFCR_ALLOW_VMID),
	};

	cpus[cpu].trfcr[which] = value;
	if (which == TRFCR_OWN && cpus[cpu].ete)
		etm_prohibit(cpus[cpu].ete, prohibited);
}

static void add_trfcr(uint8_t op1, enum trfcr which, uint64_t writable)
{
	sysreg_define(&(struct sysreg){
		.encoding = { 3, op1, 1, 2, 1 },
		.id = which,
		.writable = writable,
		.read = read_trfcr,
		.write = write_trfcr,
	});
}

/* At EL2, the name TRFCR_EL1 means TRFCR_EL2, and the name TRFCR_EL12 means TRFCR_EL1. */
static void add_filter_registers(void)
{
	uint64_t writable = TRFCR_EL1_WRITABLE | (options->el2 ? TRFCR_ALLOW_VMID : 0);

	add_trfcr(0, TRFCR_OWN, writable);
	add_trfcr(4, TRFCR_OWN, writable);
	add_trfcr(5, TRFCR_GUEST, TRFCR_EL1_WRITABLE);
}

static uint64_t read_dfr0(unsigned int cpu, unsigned int id)
{
	uint64_t dfr0 = options->el2 ? DFR0_NEOVERSE_N1 : DFR0_CORTEX_A53;

	if (!options->pmu)
		dfr0 &= ~DFR0_PMU_MASK;
	if (!options->trbe_absent)
		dfr0 |= DFR0_TRACE_BUFFER;
	return dfr0 | DFR0_TRACE_REGISTERS | DFR0_TRACE_FILTER;
}

void armv9_add_registers(const struct soc *soc)
{
	options = &soc->options;
	for (unsigned int cpu = 0; cpu < options->cpus; cpu++) {
		cpus[cpu].ete = soc->cpus[cpu].etm;
		cpus[cpu].trbe = trbe_new(cpu, soc->ram);
		write_trfcr(cpu, TRFCR_OWN, 0);
	}

	sysreg_define(&(struct sysreg){ .encoding = { 3, 0, 0, 5, 0 }, .read = read_dfr0 });
	for (size_t i = 0; i < G_N_ELEMENTS(ete_ranges); i++)
		add_ete_registers(&ete_ranges[i]);
	add_filter_registers();
	if (!options->trbe_absent)
		add_trbe_registers();
}

/* The architecture promises a flush only if the TRBE is enabled, and tracing is prohibited. */
void armv9_trace_barrier(unsigned int cpu)
{
	const struct armv9_cpu *state = &cpus[cpu];

	if (!state->ete || !trbe_is_enabled(state->trbe) ||
	    state->trfcr[TRFCR_OWN] & TRFCR_ALLOW_KERNEL)
		return;
	etm_flush(state->ete);
	trbe_drain(state->trbe);
}
