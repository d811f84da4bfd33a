// SPDX-License-Identifier: GPL-2.0
/*
 * The recorder writes the trace IDs that old kernels always used. Newer kernels
 * choose their own and report them, and since 6.12 each sink has its own set.
 */
#include "input/perf_etm.h"

#define AUXTRACE_CS_ETM 3
#define INFO_VERSION_MAX 2
#define ETMV4_MAGIC 0x4040404040404040ULL
#define ETE_MAGIC 0x5050505050505050ULL
#define ETMV4_NR_REGISTERS 7
#define DEVARCH_ID(devarch) ((devarch) & 0xffff)
#define DEVARCH_ID_ETE 0x5a13

#define HW_ID_TRACE_ID(id) ((id) & 0xff)
#define HW_ID_SINK(id) ((u32)((id) >> 8))
#define HW_ID_MAJOR_VERSION(id) ((id) >> 60)

struct sink {
	const struct source *sources[NR_TRACE_IDS];
	bool contested[NR_TRACE_IDS];
};

struct unit {
	struct source source;
	struct sink *sink;
};

struct perf_etm {
	const char *path;
	GHashTable *units; /* by CPU */
	GHashTable *sinks; /* by the kernel's name for it, else 0 */
	const struct unit *first;
	bool alike; /* all would read the same packets in the same way */
};

struct perf_etm *perf_etm_new(const char *path)
{
	struct perf_etm *etm = g_new0(struct perf_etm, 1);

	etm->path = path;
	etm->units = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	etm->sinks = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	etm->alike = true;
	return etm;
}

void perf_etm_free(struct perf_etm *etm)
{
	g_hash_table_unref(etm->sinks);
	g_hash_table_unref(etm->units);
	g_free(etm);
}

static struct unit *find_unit(const struct perf_etm *etm, u32 cpu)
{
	return g_hash_table_lookup(etm->units, GUINT_TO_POINTER(cpu));
}

static void add_unit(struct perf_etm *etm, u32 cpu, struct cursor registers, bool ete)
{
	struct unit *unit = g_new0(struct unit, 1);
	struct source *source = &unit->source;
	const struct source *first;

	source->cpu = cpu;
	source->trcconfigr = cursor_u64(&registers);
	source->trctraceidr = cursor_u64(&registers) % NR_TRACE_IDS;
	source->trcidr0 = cursor_u64(&registers);
	source->trcidr1 = cursor_u64(&registers);
	source->trcidr2 = cursor_u64(&registers);
	source->trcidr8 = cursor_u64(&registers);
	cursor_u64(&registers); /* TRCAUTHSTATUS */
	source->trcdevarch = cursor_u64(&registers);
	/* simpleperf calls anything with a TRCDEVARCH an ETE. */
	if (!ete || DEVARCH_ID(source->trcdevarch) != DEVARCH_ID_ETE)
		source->trcdevarch = 0;
	g_hash_table_insert(etm->units, GUINT_TO_POINTER(cpu), unit);

	etm->first = etm->first ?: unit;
	first = &etm->first->source;
	etm->alike &= source->trcconfigr == first->trcconfigr &&
		      source->trcidr0 == first->trcidr0 && source->trcidr2 == first->trcidr2 &&
		      source->trcidr8 == first->trcidr8;
}

int perf_etm_add_info(struct perf_etm *etm, struct perf_record *record)
{
	struct cursor *c = &record->body;
	u32 kind = cursor_u64(c);
	u64 version = cursor_u64(c);
	u32 nr_cpus = cursor_u64(c);

	cursor_u64(c); /* snapshot mode, which each AUX record also gives */
	if (kind != AUXTRACE_CS_ETM)
		return fail(ENOTSUP, "%s: its trace is not from CoreSight (cs_etm)", etm->path);
	if (version > INFO_VERSION_MAX)
		return fail(ENOTSUP,
			    "%s: cs_etm version %" PRIu64 "; this profcollectctl reads up to %d",
			    etm->path, version, INFO_VERSION_MAX);

	for (u32 i = 0; i < nr_cpus; i++) {
		u64 magic = cursor_u64(c);
		u32 cpu = cursor_u64(c);
		u64 nr_registers = version ? cursor_u64(c) : ETMV4_NR_REGISTERS;
		struct cursor registers = cursor_take(c, mul_saturating(nr_registers, sizeof(u64)));

		if (!c->overrun && magic != ETMV4_MAGIC && magic != ETE_MAGIC)
			return fail(ENOTSUP, "%s: CPU %u has neither ETMv4 nor ETE", etm->path,
				    cpu);
		if (c->overrun || nr_registers < ETMV4_NR_REGISTERS || find_unit(etm, cpu))
			return fail(EINVAL, "%s: its list of trace units is damaged", etm->path);
		add_unit(etm, cpu, registers, magic == ETE_MAGIC);
	}
	return 0;
}

static void connect_unit(struct perf_etm *etm, struct unit *unit, u32 sink_name, u32 id)
{
	struct sink *sink = g_hash_table_lookup(etm->sinks, GUINT_TO_POINTER(sink_name));

	if (!sink) {
		sink = g_new0(struct sink, 1);
		g_hash_table_insert(etm->sinks, GUINT_TO_POINTER(sink_name), sink);
	}
	unit->sink = sink;
	if (!trace_id_is_valid(id))
		return;
	unit->source.trctraceidr = id;
	sink->contested[id] |= sink->sources[id] && sink->sources[id] != &unit->source;
	sink->sources[id] = sink->contested[id] ? NULL : &unit->source;
}

int perf_etm_add_id(struct perf_etm *etm, struct perf_record *record)
{
	struct unit *unit = find_unit(etm, record->cpu);
	u64 id = cursor_u64(&record->body);

	if (HW_ID_MAJOR_VERSION(id))
		return fail(ENOTSUP, "%s: the kernel gave its trace IDs in an unknown format",
			    etm->path);
	/* Older perf leaves the CPU out. The kernel keeps to the old IDs where it can. */
	if (!unit)
		return 0;
	connect_unit(etm, unit, HW_ID_SINK(id), HW_ID_TRACE_ID(id));
	if (g_hash_table_size(etm->sinks) > g_hash_table_size(etm->units))
		return fail(EINVAL, "%s: names more sinks than trace units", etm->path);
	return 0;
}

int perf_etm_finish(struct perf_etm *etm)
{
	GHashTableIter iter;
	struct unit *unit;

	if (!etm->first)
		return fail(ENODATA, "%s: holds no CoreSight trace; record the event cs_etm",
			    etm->path);
	if (g_hash_table_size(etm->sinks))
		return 0;
	g_hash_table_iter_init(&iter, etm->units);
	while (g_hash_table_iter_next(&iter, NULL, (void **)&unit))
		connect_unit(etm, unit, 0, unit->source.trctraceidr);
	return 0;
}

bool perf_etm_assign(const struct perf_etm *etm, u32 cpu, bool raw, struct block *block)
{
	const struct unit *unit = find_unit(etm, cpu);

	if (cpu == PERF_NONE && (!raw || etm->alike))
		unit = etm->first;
	if (unit && raw)
		block->model.source = &unit->source;
	else if (unit && unit->sink)
		block->sources = unit->sink->sources;
	return block->model.source || block->sources;
}
