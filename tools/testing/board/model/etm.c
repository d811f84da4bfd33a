// SPDX-License-Identifier: GPL-2.0
#include "etm.h"

#include <glib.h>

enum {
	TRCSTATR = 0x00c,
	TRCCONFIGR = 0x010,
	TRCSTALLCTLR = 0x02c,
	TRCTSCTLR = 0x030,
	TRCSYNCPR = 0x034,
	TRCTRACEIDR = 0x040,
	TRCVICTLR = 0x080,
	TRCVIIECTLR = 0x084,
	TRCVISSCTLR = 0x088,
	TRCIDR0 = 0x1e0,
	TRCOSLAR = 0x300,
	TRCOSLSR = 0x304,
	TRCPDSR = 0x314,
	TRCACVR0 = 0x400,
	TRCACATR0 = 0x480,
};

#define PRGCTLR_ENABLE BIT(0)
#define STATR_IDLE_AND_STABLE 0x3
#define CONFIGR_RES1 BIT(0)
#define CONFIGR_BB BIT(3)
#define CONFIGR_CID BIT(6)
#define CONFIGR_VMID BIT(7)
#define CONFIGR_TS BIT(11)
#define CONFIGR_VMIDOPT BIT(15)
#define STALLCTLR_LEVEL 0xc /* 0 never stalls. A Cortex-A53 lacks the two bits below these. */
#define STALLCTLR_ISTALL BIT(8)
#define VICTLR_STARTED BIT(9)
#define OSLAR_LOCK BIT(0)
#define OSLSR_LOCKED BIT(1)
#define OSLSR_UNLOCKED 0x8
#define OSLSR_USES_LOCK_OF_CPU 0x10
#define PDSR_POWERED BIT(0)
#define AUTHSTATUS_ALLOWED 0x8c
#define AUTHSTATUS_FORBIDDEN 0x88

/* Resource 0 is always false. The other resources are not modelled, and are always true. */
#define EVENT_IS_TRUE(reg) (((reg) & 0xff) != 0)

#define FIFO_THRESHOLD 48
#define ATOMS_PER_OVERFLOW 5000

enum { CORTEX_A53, NEOVERSE_N1, ETE };

static const struct identity {
	uint32_t peripheral_id, devarch, idr[6], oslsr;
	uint32_t configr; /* the bits of TRCCONFIGR that are always set */
	unsigned int vmid_size;
} identities[] = {
	/* The ETMs report no return stack, no cycle counter and only address comparators. */
	[CORTEX_A53] = {
		.peripheral_id = 0x000bb95d,
		.devarch = 0x47704a13,
		.idr = { 0x08000c21, 0x4100f403, 0x00000488, 0x0d7b0000, 0x00070004, 0x2807081e },
		.oslsr = OSLSR_UNLOCKED,
		.vmid_size = 1,
	},
	[NEOVERSE_N1] = {
		.peripheral_id = 0x000bbd0c,
		.devarch = 0x47724a13,
		.idr = { 0x08000c21, 0x4100f423, 0x20001088, 0x0d7b0000, 0x00070004, 0x2807081e },
		.oslsr = OSLSR_UNLOCKED,
		.vmid_size = 4,
	},
	/*
	 * TRCDEVARCH and TRCIDR0 to TRCIDR2 are as in OpenCSD's ETE snapshots. They report a return
	 * stack, whose depth may be zero, and Q elements, which a unit need never generate. They
	 * also report a cycle counter, which is not modelled.
	 */
	[ETE] = {
		.devarch = 0x47705a13,
		.idr = { 0x2801cea1, 0x4100fff0, 0xd0001088, 0x017f0004, 0x11170004, 0x280709ff },
		.oslsr = OSLSR_USES_LOCK_OF_CPU,
		.configr = CONFIGR_RES1 | CONFIGR_VMIDOPT,
		.vmid_size = 4,
	},
};

static const struct identity *identity_of(const struct etm *etm)
{
	if (etm->options.ete)
		return &identities[ETE];
	return &identities[etm->options.el2 ? NEOVERSE_N1 : CORTEX_A53];
}

static struct etm *to_etm(struct component *c)
{
	return container_of(c, struct etm, component);
}

static void send_fifo(struct etm *etm)
{
	struct packets *packets = &etm->tracer.packets;

	if (etm->trbe)
		trbe_receive(etm->trbe, packets->bytes, packets->length);
	else if (packets->length && etm->component.output)
		component_send(&etm->component, etm->trace_id, packets->bytes, packets->length);
	packets->length = 0;
}

/*
 * The FIFO is sent at a threshold. An ETM also sends its FIFO whenever tracing is off. An ETE keeps
 * the rest until a flush, as the architecture allows, so that a missing flush loses trace.
 */
static void send_fifo_if_due(struct etm *etm)
{
	G_STATIC_ASSERT(FIFO_THRESHOLD + TRACER_MAX_BYTES <= sizeof(etm->tracer.packets.bytes));

	if (etm->tracer.packets.length >= FIFO_THRESHOLD || (!etm->tracer.on && !etm->options.ete))
		send_fifo(etm);
}

void etm_run(struct etm *etm, const struct run *run)
{
	pthread_mutex_lock(&etm->lock);
	if (etm->enabled) {
		tracer_run(&etm->tracer, run);
		send_fifo_if_due(etm);
	}
	pthread_mutex_unlock(&etm->lock);
}

void etm_exception(struct etm *etm, const struct exception *exception)
{
	pthread_mutex_lock(&etm->lock);
	if (etm->enabled) {
		tracer_exception(&etm->tracer, exception);
		send_fifo_if_due(etm);
	}
	pthread_mutex_unlock(&etm->lock);
}

void etm_discontinuity(struct etm *etm)
{
	pthread_mutex_lock(&etm->lock);
	tracer_off(&etm->tracer);
	send_fifo_if_due(etm);
	pthread_mutex_unlock(&etm->lock);
}

void etm_set_output(struct etm *etm, struct trbe *trbe)
{
	pthread_mutex_lock(&etm->lock);
	etm->trbe = trbe;
	pthread_mutex_unlock(&etm->lock);
}

void etm_prohibit(struct etm *etm, struct prohibitions prohibited)
{
	pthread_mutex_lock(&etm->lock);
	etm->tracer.prohibited = prohibited;
	pthread_mutex_unlock(&etm->lock);
}

static void flush(struct etm *etm)
{
	if (etm->enabled) {
		tracer_flush(&etm->tracer);
		send_fifo(etm);
	}
}

void etm_flush(struct etm *etm)
{
	pthread_mutex_lock(&etm->lock);
	flush(etm);
	pthread_mutex_unlock(&etm->lock);
}

/* A request from the trace bus does not concern a unit whose trace goes to a TRBE. */
static void flush_to_bus(struct component *c)
{
	struct etm *etm = to_etm(c);

	pthread_mutex_lock(&etm->lock);
	if (!etm->trbe)
		flush(etm);
	pthread_mutex_unlock(&etm->lock);
}

static struct view read_view(const struct etm *etm)
{
	const struct component *c = &etm->component;
	struct view view = {
		.enabled = EVENT_IS_TRUE(REG(c, TRCVICTLR)) && !etm->options.locked,
		.started = REG(c, TRCVICTLR) & VICTLR_STARTED,
		.excluded_levels = REG(c, TRCVICTLR) >> 20 & 0x7,
		.include_pairs = REG(c, TRCVIIECTLR) & 0xf,
		.exclude_pairs = REG(c, TRCVIIECTLR) >> 16 & 0xf,
		.start_comparators = REG(c, TRCVISSCTLR) & 0xff,
		.stop_comparators = REG(c, TRCVISSCTLR) >> 16 & 0xff,
	};

	for (int i = 0; i < NR_COMPARATORS; i++) {
		view.comparators[i].address = (uint64_t)REG(c, TRCACVR0 + 8 * i + 4) << 32 |
					      REG(c, TRCACVR0 + 8 * i);
		view.comparators[i].excluded_levels = REG(c, TRCACATR0 + 8 * i) >> 12 & 0x7;
	}
	return view;
}

static struct tracer_config read_config(const struct etm *etm)
{
	const struct component *c = &etm->component;
	uint32_t configr = REG(c, TRCCONFIGR), period = REG(c, TRCSYNCPR) & 0x1f;
	bool stalls = REG(c, TRCSTALLCTLR) & STALLCTLR_ISTALL &&
		      REG(c, TRCSTALLCTLR) & STALLCTLR_LEVEL;

	return (struct tracer_config){
		.ete = etm->options.ete,
		.kernel_el = etm->options.el2 ? 2 : 1,
		.context_id_size = configr & CONFIGR_CID ? 4 : 0,
		.vmid_size = configr & CONFIGR_VMID ? identity_of(etm)->vmid_size : 0,
		.vmid_is_thread = configr & CONFIGR_VMIDOPT,
		.branch_broadcast = configr & CONFIGR_BB,
		.timestamps = configr & CONFIGR_TS,
		.timestamp_event = EVENT_IS_TRUE(REG(c, TRCTSCTLR)),
		.sync_period = period ? BIT(CLAMP(period, 8, 20)) : 0,
		.overflow_period = etm->options.overflows && !stalls ? ATOMS_PER_OVERFLOW : 0,
	};
}

/* The configuration registers may change only while the unit is idle, so read them once here. */
static void enable(struct etm *etm)
{
	etm->tracer = (struct tracer){
		.config = read_config(etm),
		.view = read_view(etm),
		.prohibited = etm->tracer.prohibited,
	};
	etm->trace_id = REG(&etm->component, TRCTRACEIDR) & 0x7f;
	REG(&etm->component, TRCSTATR) = 0;
}

static void disable(struct etm *etm)
{
	struct component *c = &etm->component;

	flush(etm);
	REG(c, TRCVICTLR) = (REG(c, TRCVICTLR) & ~VICTLR_STARTED) |
			    (etm->tracer.view.started ? VICTLR_STARTED : 0);
	REG(c, TRCSTATR) = STATR_IDLE_AND_STABLE;
}

/* Under the OS lock, a read of a trace register may fault. Here the ID registers read as zero. */
static void set_os_lock(struct etm *etm, bool locked)
{
	const struct identity *identity = identity_of(etm);
	struct component *c = &etm->component;

	for (size_t i = 0; i < G_N_ELEMENTS(identity->idr); i++)
		REG(c, TRCIDR0 + 4 * i) = locked ? 0 : identity->idr[i];
	REG(c, TRCOSLSR) = identity->oslsr | (locked ? OSLSR_LOCKED : 0);
}

void etm_power_down(struct etm *etm)
{
	struct component *c = &etm->component;

	pthread_mutex_lock(&etm->lock);
	__atomic_store_n(&etm->enabled, false, __ATOMIC_RELAXED);
	for (unsigned int offset = 0; offset < TRCOSLAR; offset += 4)
		REG(c, offset) = 0;
	REG(c, TRCSTATR) = STATR_IDLE_AND_STABLE;
	set_os_lock(etm, true);
	pthread_mutex_unlock(&etm->lock);
}

static void etm_written(struct component *c, unsigned int offset, uint32_t value)
{
	bool enabled = value & PRGCTLR_ENABLE;
	struct etm *etm = to_etm(c);

	if (offset == TRCCONFIGR)
		REG(c, TRCCONFIGR) = value | identity_of(etm)->configr;
	if (offset == TRCOSLAR)
		set_os_lock(etm, value & OSLAR_LOCK);
	if (offset != TRCPRGCTLR)
		return;
	pthread_mutex_lock(&etm->lock);
	if (enabled && !etm->enabled)
		enable(etm);
	else if (!enabled && etm->enabled)
		disable(etm);
	__atomic_store_n(&etm->enabled, enabled, __ATOMIC_RELAXED);
	pthread_mutex_unlock(&etm->lock);
}

static void etm_reset(struct component *c)
{
	const struct etm_options *options = &to_etm(c)->options;
	const struct identity *identity = identity_of(to_etm(c));

	set_os_lock(to_etm(c), false);
	REG(c, DEVARCH) = identity->devarch;
	REG(c, AUTHSTATUS) = options->locked ? AUTHSTATUS_FORBIDDEN : AUTHSTATUS_ALLOWED;
	REG(c, TRCSTATR) = STATR_IDLE_AND_STABLE;
	REG(c, TRCCONFIGR) = identity->configr;
	REG(c, TRCPDSR) = PDSR_POWERED;
}

struct etm *etm_new(unsigned int cpu, struct etm_options options)
{
	static const struct component_type etm_type = {
		.name = "etm",
		.compatible = "arm,coresight-etm4x",
		.devtype = 0x13,
		.reset = etm_reset,
		.written = etm_written,
		.flush = flush_to_bus,
	};
	static const struct component_type ete_type = {
		.name = "ete",
		.compatible = "arm,embedded-trace-extension",
		.reset = etm_reset,
		.written = etm_written,
		.flush = flush_to_bus,
	};
	struct etm *etm = g_new0(struct etm, 1);

	etm->options = options;
	etm->component.type = options.ete ? &ete_type : &etm_type;
	etm->component.peripheral_id = identity_of(etm)->peripheral_id;
	etm->component.claim_tags = options.claimed ? CLAIMED_BY_DEBUGGER : 0;
	etm->component.properties = g_strdup_printf("cpu = <&{/cpus/cpu@%u}>;", cpu);
	pthread_mutex_init(&etm->lock, NULL);
	return etm;
}
