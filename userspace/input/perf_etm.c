// SPDX-License-Identifier: GPL-2.0
/*
 * The recorder writes the fixed trace IDs that old kernels always used. Newer
 * kernels allocate trace IDs and report them in records. Since Linux 6.12, each
 * sink has its own set of IDs.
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
	const struct trace_unit *units[NR_TRACE_IDS];
	bool id_conflict[NR_TRACE_IDS]; /* several trace units claim the ID, so it has no unit */
};

struct cpu_trace {
	struct trace_unit unit;
	struct sink *sink;
};

struct perf_etm {
	const char *path;
	GHashTable *cpus; /* CPU -> struct cpu_trace */
	GHashTable *sinks; /* the kernel's sink ID, or 0 if it gives none -> struct sink */
	const struct cpu_trace *first;
	bool same_encoding; /* all trace units encode their packets in the same way */
};

struct perf_etm *perf_etm_new(const char *path)
{
	struct perf_etm *etm = g_new0(struct perf_etm, 1);

	etm->path = path;
	etm->cpus = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	etm->sinks = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	etm->same_encoding = true;
	return etm;
}

void perf_etm_free(struct perf_etm *etm)
{
	g_hash_table_unref(etm->sinks);
	g_hash_table_unref(etm->cpus);
	g_free(etm);
}

static struct cpu_trace *find_cpu(const struct perf_etm *etm, u32 cpu)
{
	return g_hash_table_lookup(etm->cpus, GUINT_TO_POINTER(cpu));
}

static void add_unit(struct perf_etm *etm, u32 cpu, struct cursor registers, bool ete)
{
	struct cpu_trace *trace = g_new0(struct cpu_trace, 1);
	struct trace_unit *unit = &trace->unit;
	const struct trace_unit *first;

	unit->cpu = cpu;
	unit->trcconfigr = cursor_u64(&registers);
	unit->trctraceidr = cursor_u64(&registers) % NR_TRACE_IDS;
	unit->trcidr0 = cursor_u64(&registers);
	unit->trcidr1 = cursor_u64(&registers);
	unit->trcidr2 = cursor_u64(&registers);
	unit->trcidr8 = cursor_u64(&registers);
	cursor_u64(&registers); /* TRCAUTHSTATUS */
	unit->trcdevarch = cursor_u64(&registers);
	/* simpleperf labels every trace unit that has a TRCDEVARCH as an ETE. */
	if (!ete || DEVARCH_ID(unit->trcdevarch) != DEVARCH_ID_ETE)
		unit->trcdevarch = 0;
	g_hash_table_insert(etm->cpus, GUINT_TO_POINTER(cpu), trace);

	etm->first = etm->first ?: trace;
	first = &etm->first->unit;
	etm->same_encoding &= unit->trcconfigr == first->trcconfigr &&
			      unit->trcidr0 == first->trcidr0 && unit->trcidr2 == first->trcidr2 &&
			      unit->trcidr8 == first->trcidr8;
}

int perf_etm_add_info(struct perf_etm *etm, struct perf_record *record)
{
	struct cursor *c = &record->body;
	u32 kind = cursor_u64(c);
	u64 version = cursor_u64(c);
	u32 nr_cpus = cursor_u64(c);

	cursor_u64(c); /* snapshot mode, which each AUX record also gives */
	if (kind != AUXTRACE_CS_ETM)
		return fail(ENOTSUP, "%s: the trace is not from CoreSight (cs_etm)", etm->path);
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
		if (c->overrun || nr_registers < ETMV4_NR_REGISTERS || find_cpu(etm, cpu))
			return fail(EINVAL, "%s: the list of trace units is damaged", etm->path);
		add_unit(etm, cpu, registers, magic == ETE_MAGIC);
	}
	return 0;
}

static void connect_unit(struct perf_etm *etm, struct cpu_trace *trace, u32 sink_id, u32 id)
{
	struct sink *sink = g_hash_table_lookup(etm->sinks, GUINT_TO_POINTER(sink_id));

	if (!sink) {
		sink = g_new0(struct sink, 1);
		g_hash_table_insert(etm->sinks, GUINT_TO_POINTER(sink_id), sink);
	}
	trace->sink = sink;
	if (!trace_id_is_valid(id))
		return;
	trace->unit.trctraceidr = id;
	sink->id_conflict[id] |= sink->units[id] && sink->units[id] != &trace->unit;
	sink->units[id] = sink->id_conflict[id] ? NULL : &trace->unit;
}

int perf_etm_add_id(struct perf_etm *etm, struct perf_record *record)
{
	struct cpu_trace *trace = find_cpu(etm, record->cpu);
	u64 id = cursor_u64(&record->body);

	if (HW_ID_MAJOR_VERSION(id))
		return fail(ENOTSUP, "%s: the kernel reported trace IDs in an unknown format",
			    etm->path);
	/*
	 * Older perf omits the CPU. Ignore the record: the kernel uses the fixed IDs where
	 * it can.
	 */
	if (!trace)
		return 0;
	connect_unit(etm, trace, HW_ID_SINK(id), HW_ID_TRACE_ID(id));
	if (g_hash_table_size(etm->sinks) > g_hash_table_size(etm->cpus))
		return fail(EINVAL, "%s: names more sinks than trace units", etm->path);
	return 0;
}

bool perf_etm_is_present(const struct perf_etm *etm)
{
	return etm->first;
}

int perf_etm_finish(struct perf_etm *etm)
{
	GHashTableIter iter;
	struct cpu_trace *trace;

	if (!etm->first)
		return fail(ENODATA, "%s: holds no CoreSight trace, and no samples", etm->path);
	if (g_hash_table_size(etm->sinks))
		return 0;
	g_hash_table_iter_init(&iter, etm->cpus);
	while (g_hash_table_iter_next(&iter, NULL, (void **)&trace))
		connect_unit(etm, trace, 0, trace->unit.trctraceidr);
	return 0;
}

bool perf_etm_assign(const struct perf_etm *etm, u32 cpu, bool raw, struct trace_extent *extent)
{
	const struct cpu_trace *trace = find_cpu(etm, cpu);

	if (cpu == PERF_NONE && (!raw || etm->same_encoding))
		trace = etm->first;
	if (trace && raw)
		extent->model.unit = &trace->unit;
	else if (trace && trace->sink)
		extent->units = trace->sink->units;
	return extent->model.unit || extent->units;
}
