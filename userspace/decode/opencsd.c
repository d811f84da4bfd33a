// SPDX-License-Identifier: GPL-2.0
/*
 * OpenCSD reports ranges that never ran in two cases. After an exception or a Trace On packet, it
 * continues from a stale address. Before an exception, it walks to the exception's address even
 * past branches. Its output elements do not say whether an address came from the trace.
 *
 * So this file keeps a mark for each packet that matters, with the packet's index in OpenCSD's
 * input. Each output element carries the index of its packet, and thereby shows which marks have
 * taken effect.
 */
#include <opencsd/c_api/opencsd_c_api.h>

#include "decode/new_branches.h"
#include "decode/opencsd.h"
#include "decode/opencsd_input.h"

/* For a read that wraps around past the highest address, OpenCSD would read outside its cache. */
#define LAST_ADDRESS (UINT64_MAX - A64_SIZE)
#define FLUSH_SIZE 16384
/* The most marks that may wait for an output element. */
#define MARKS_MAX SPECULATION_MAX
#define RETURN_STACK_SIZE 16 /* of OpenCSD's return stack */

struct mark {
	u32 index;
	enum packet_kind kind;
	u64 value; /* the packet's address or, for PACKET_OTHER, its timestamp */
	u8 exception_type;
	bool has_context;
	enum level level;
	bool has_tid;
	u32 tid;
};

struct opencsd_decoder {
	dcd_tree_handle_t tree;
	const struct packet_config *config;
	bool m_profile;
	struct locator *locator;
	struct opencsd_input input;
	GArray *marks;
	guint nr_applied; /* marks whose packets precede the latest output element */

	bool has_context;
	bool is_64bit;
	bool has_address; /* OpenCSD's current address follows from the trace */
	u64 address; /* that address, or 0 if only OpenCSD knows it */
	/*
	 * The entries at the top of OpenCSD's return stack that were pushed since we last lost track.
	 * Code that was not followed may have pushed or popped others, so older entries are stale.
	 */
	unsigned int known_returns;
	bool returning; /* unless an address follows, @pending goes to the top of the return stack */
	/* A taken branch that awaits its target, unless its code is NULL. */
	struct code_branch pending;
};

/* OpenCSD keeps global lists of trees and decoders, and does not lock them. */
static GRWLock library_lock;

static void add_branch(struct opencsd_decoder *decoder, const struct code_branch *branch)
{
	events_add_branch(&decoder->locator->context->events, decoder->locator->log, branch, 1);
}

/* Reports the pending branch, if there is one. @mapped is empty if the target is unknown. */
static void report_pending_branch(struct opencsd_decoder *decoder, struct mapped_code mapped,
				  u64 address)
{
	struct code_branch *branch = &decoder->pending;

	if (!branch->code)
		return;
	branch->target = mapped.code;
	branch->to = address - mapped.start;
	/* A profile has no way to count a direct branch whose target is not in the same code. */
	if (branch->counts_as == COUNT_DIRECT && branch->target != branch->code)
		branch->counts_as = COUNT_NOTHING;
	add_branch(decoder, branch);
	branch->code = NULL;
}

/* Ignores OpenCSD's ranges until the trace gives an address. */
static void await_address(struct opencsd_decoder *decoder)
{
	report_pending_branch(decoder, (struct mapped_code){}, 0);
	decoder->has_address = false;
	decoder->returning = false;
}

/* Like await_address(), where instructions may have run that we cannot report. */
static void lose_track(struct opencsd_decoder *decoder)
{
	await_address(decoder);
	decoder->known_returns = 0;
}

/* Like lose_track(), where no loss has been counted that would tell the log. */
static void mark_gap(struct opencsd_decoder *decoder)
{
	lose_track(decoder);
	run_log_lose_track(decoder->locator->log, STEP_GAP);
}

static void count_inconsistency(struct opencsd_decoder *decoder)
{
	locator_count_loss(decoder->locator, LOSS_INCONSISTENT);
	lose_track(decoder);
}

static void lose_track_at(struct opencsd_decoder *decoder, u64 address)
{
	locator_count_loss_at(decoder->locator, address);
	lose_track(decoder);
}

/* For 32-bit code, which only OpenCSD can disassemble. */
static enum flow_kind flow_kind_of(const ocsd_generic_trace_elem *range)
{
	if (range->last_i_subtype == OCSD_S_INSTR_BR_LINK)
		return FLOW_CALL;
	return range->last_i_subtype == OCSD_S_INSTR_V7_IMPLIED_RET ? FLOW_RETURN : FLOW_JUMP;
}

/* Follows the taken branch that ends @range. */
static void take_branch(struct opencsd_decoder *decoder, struct mapped_code mapped,
			const ocsd_generic_trace_elem *range)
{
	bool direct = range->last_i_type == OCSD_INSTR_BR;
	const struct code *code = mapped.code;
	struct code_branch branch = {
		.code = code,
		.from = range->en_addr - range->last_instr_sz - mapped.start,
		.counts_as = direct ? COUNT_DIRECT : COUNT_INDIRECT,
		.is_short = range->last_instr_sz < A64_SIZE,
	};
	s64 distance;

	branch.kind = decoder->is_64bit ? a64_flow_kind(code_word(code, branch.from)) :
					  flow_kind_of(range);
	decoder->address = 0;
	if (branch.kind == FLOW_CALL)
		decoder->known_returns = MIN(decoder->known_returns + 1, RETURN_STACK_SIZE);
	if (!direct || !decoder->is_64bit) {
		decoder->pending = branch;
		decoder->has_address = direct;
		decoder->returning = !direct && decoder->config->has_return_stack;
		return;
	}
	distance = a64_branch_offset(code_word(code, branch.from));
	branch.target = code;
	branch.to = branch.from + distance;
	decoder->address = mapped.start + branch.to;
	if (code_knows_target(code, distance))
		add_branch(decoder, &branch);
	else
		count_inconsistency(decoder);
}

/* Call before each element that OpenCSD derived from its current address. */
static void follow_return(struct opencsd_decoder *decoder, const ocsd_generic_trace_elem *element,
			  const struct mark *mark)
{
	if (!decoder->returning)
		return;
	decoder->returning = false;
	if (element->elem_type == OCSD_GEN_TRC_ELEM_EXCEPTION && element->excep_ret_addr_br_tgt) {
		/* The exception gives the target, but OpenCSD has popped an entry anyway. */
		decoder->known_returns = 0;
	} else if (decoder->known_returns && decoder->pending.kind != FLOW_CALL &&
		   (mark->kind == PACKET_ATOMS || mark->kind == PACKET_EXCEPTION)) {
		decoder->known_returns--;
		decoder->has_address = true;
	} else {
		mark_gap(decoder);
	}
}

static void count_range(struct opencsd_decoder *decoder, struct mapped_code mapped,
			const ocsd_generic_trace_elem *range, enum count_kind ending)
{
	struct locator *locator = decoder->locator;
	struct code_range offsets = {
		.code = mapped.code,
		.ending = ending,
		.first = range->st_addr - mapped.start,
		.last = range->en_addr - range->last_instr_sz - mapped.start,
		.instructions = range->num_instr_range,
	};

	events_add_range(&locator->context->events, locator->log, &offsets, 1);
	locator_add_instructions(locator, range->num_instr_range);
	decoder->address = range->en_addr;
}

static void take_whole_range(struct opencsd_decoder *decoder, struct mapped_code mapped,
			     const ocsd_generic_trace_elem *range)
{
	bool is_branch = range->last_i_type == OCSD_INSTR_BR ||
			 range->last_i_type == OCSD_INSTR_BR_INDIRECT;
	bool taken = is_branch && range->last_instr_exec;

	if (range->num_instr_range > BLOCK_LENGTH_MAX ||
	    (is_branch && !taken && !range->last_instr_cond && code_checks_atoms(mapped.code))) {
		count_inconsistency(decoder);
		return;
	}
	count_range(decoder, mapped, range, taken ? COUNT_TAKEN : COUNT_NOT_TAKEN);
	if (taken)
		take_branch(decoder, mapped, range);
}

static void take_range(struct opencsd_decoder *decoder, const ocsd_generic_trace_elem *range,
		       const struct mark *mark)
{
	struct mapped_code mapped =
		locator_find(decoder->locator, range->st_addr, decoder->is_64bit);
	bool inside = mapped_code_contains(mapped, range->en_addr - 1);

	if (mark->kind == PACKET_SOURCE_ADDRESS &&
	    (!mapped.size || locator_find(decoder->locator, mark->value, decoder->is_64bit).start !=
				     mapped.start)) {
		lose_track_at(decoder, mark->value);
		return;
	}
	if (!mapped.size) {
		lose_track_at(decoder, range->st_addr);
		return;
	}
	report_pending_branch(decoder, mapped, range->st_addr);
	if (inside && mark->kind == PACKET_Q) {
		count_range(decoder, mapped, range, COUNT_CUT);
	} else if (inside && range->last_i_type != OCSD_INSTR_OTHER) {
		take_whole_range(decoder, mapped, range);
	} else if (mark->kind == PACKET_ATOMS && decoder->is_64bit) {
		ocsd_generic_trace_elem rest = *range;
		u64 length = locator_run_to_end(decoder->locator, mapped, range->st_addr);

		rest.st_addr += length * A64_SIZE;
		rest.num_instr_range -= length;
		if (length && rest.num_instr_range)
			take_range(decoder, &rest, mark);
		else
			lose_track(decoder);
	} else {
		count_inconsistency(decoder);
	}
}

/*
 * Handles the elements of an exception packet. For A64, only the start of OpenCSD's range is
 * trusted, and the code up to the exception is checked for branches. For 32-bit code, which we
 * cannot disassemble, the range counts if it ends at the exception's address.
 */
static void take_interrupted(struct opencsd_decoder *decoder,
			     const ocsd_generic_trace_elem *element, const struct mark *mark)
{
	bool is_last = element->elem_type == OCSD_GEN_TRC_ELEM_EXCEPTION;
	u64 start = is_last ? mark->value : element->st_addr;
	struct mapped_code mapped;

	if (is_last && element->excep_ret_addr_br_tgt)
		decoder->has_address = true;
	else if (is_last && !decoder->config->max_speculation)
		/* OpenCSD 1.5 gives no range if the exception is before its current address. */
		start = MAX(start, decoder->address);
	if (!decoder->has_address || !decoder->has_context)
		goto out;
	mapped = locator_find(decoder->locator, start, decoder->is_64bit);
	report_pending_branch(decoder, mapped, start);
	if (decoder->is_64bit)
		locator_run_to_exception(decoder->locator, start, mark->value);
	else if (element->elem_type == OCSD_GEN_TRC_ELEM_INSTR_RANGE &&
		 element->en_addr == mark->value && mapped_code_contains(mapped, mark->value - 1))
		count_range(decoder, mapped, element, COUNT_CUT);
	else if (!is_last)
		locator_count_loss_at(decoder->locator, start);
out:
	await_address(decoder);
	if (is_last)
		run_log_exception(decoder->locator->log, mark->value, mark->exception_type);
}

static u32 read_memory(const void *context, ocsd_vaddr_t address, ocsd_mem_space_acc_t space,
		       u32 wanted, u8 *bytes)
{
	const struct opencsd_decoder *decoder = context;
	struct mapped_code mapped = locator_find(decoder->locator, address, false);
	u32 size = MIN(wanted, mapped.start + mapped.size - address);

	if (!mapped.size)
		return 0;
	memcpy(bytes, mapped.code->bytes + (address - mapped.start), size);
	if (decoder->m_profile)
		return replace_new_t32_branches(bytes, size);
	if (decoder->is_64bit && !(address % A64_SIZE))
		replace_new_a64_branches(bytes, size);
	return size;
}

/* Replacing the memory accessor is the only way to empty OpenCSD's cache of code. */
void opencsd_forget_mappings(struct opencsd_decoder *decoder)
{
	ocsd_dt_remove_mem_acc(decoder->tree, 0, OCSD_MEM_SPACE_ANY);
	ocsd_dt_add_callback_mem_acc(decoder->tree, 0, LAST_ADDRESS, OCSD_MEM_SPACE_ANY,
				     read_memory, decoder);
}

/*
 * Takes the thread and the exception level from the mark. OpenCSD's own survives a reset, and
 * misses the changes that the fast path has decoded.
 */
static void take_thread(struct opencsd_decoder *decoder, const struct mark *mark)
{
	bool changed = mark->has_tid && locator_set_thread(decoder->locator, mark->tid);

	changed |= mark->has_context && locator_set_level(decoder->locator, mark->level);
	if (changed) {
		report_pending_branch(decoder, (struct mapped_code){}, 0);
		opencsd_forget_mappings(decoder);
	}
}

static void take_context(struct opencsd_decoder *decoder, const ocsd_pe_context *context)
{
	if (decoder->has_context && decoder->is_64bit != context->bits64)
		lose_track(decoder);
	/* What read_memory() returns depends on the instruction set. */
	if (decoder->is_64bit != context->bits64)
		opencsd_forget_mappings(decoder);
	decoder->has_context = true;
	decoder->is_64bit = context->bits64;
}

/*
 * Applies the marks of the packets before @index, and returns the mark of the packet at @index. An
 * atom packet has a mark only before the first context, where OpenCSD skips atoms but keeps its
 * address.
 */
static struct mark apply_marks(struct opencsd_decoder *decoder, u32 index)
{
	for (; decoder->nr_applied < decoder->marks->len; decoder->nr_applied++) {
		struct mark mark = g_array_index(decoder->marks, struct mark, decoder->nr_applied);

		if (mark.index == index)
			return mark;
		if ((s32)(mark.index - index) > 0)
			break;
		if (mark.kind == PACKET_OTHER)
			run_log_timestamp(decoder->locator->log, mark.value);
		if (mark.kind == PACKET_ATOMS || mark.kind == PACKET_Q)
			mark_gap(decoder);
		if (mark.kind == PACKET_TRACE_INFO)
			decoder->known_returns = 0;
		if (mark.kind == PACKET_Q)
			take_thread(decoder, &mark);
		if (mark.kind == PACKET_ADDRESS || mark.kind == PACKET_Q) {
			decoder->has_address = true;
			decoder->address = mark.value;
			decoder->returning = false;
			run_log_address(decoder->locator->log, mark.value);
		}
	}
	return (struct mark){ .kind = PACKET_ATOMS };
}

static ocsd_datapath_resp_t take_element(const void *context, ocsd_trc_index_t index, u8 trace_id,
					 const ocsd_generic_trace_elem *element)
{
	struct opencsd_decoder *decoder = (struct opencsd_decoder *)context;
	struct mark mark = apply_marks(decoder, index);
	bool is_range = element->elem_type == OCSD_GEN_TRC_ELEM_INSTR_RANGE;

	switch (element->elem_type) {
	case OCSD_GEN_TRC_ELEM_PE_CONTEXT:
		take_context(decoder, &element->context);
		take_thread(decoder, &mark);
		break;
	case OCSD_GEN_TRC_ELEM_NO_SYNC:
		/* OpenCSD 1.5 resets itself after some errors, and reports that only here. */
		if (element->unsync_eot_info == UNSYNC_BAD_PACKET)
			locator_count_loss(decoder->locator, LOSS_BAD_PACKETS);
		lose_track(decoder);
		break;
	case OCSD_GEN_TRC_ELEM_TRACE_ON:
		lose_track(decoder);
		run_log_trace_on(decoder->locator->log);
		break;
	case OCSD_GEN_TRC_ELEM_MEMTRANS:
		if (element->mem_trans == OCSD_MEM_TRANS_FAIL)
			mark_gap(decoder);
		break;
	case OCSD_GEN_TRC_ELEM_EXCEPTION:
		follow_return(decoder, element, &mark);
		take_interrupted(decoder, element, &mark);
		break;
	case OCSD_GEN_TRC_ELEM_INSTR_RANGE:
	case OCSD_GEN_TRC_ELEM_ADDR_NACC:
		follow_return(decoder, element, &mark);
		if (!decoder->has_address)
			decoder->known_returns = 0;
		if (mark.kind == PACKET_EXCEPTION)
			take_interrupted(decoder, element, &mark);
		else if (!decoder->has_context)
			mark_gap(decoder);
		else if (decoder->has_address && is_range)
			take_range(decoder, element, &mark);
		else if (decoder->has_address)
			lose_track_at(decoder, element->st_addr);
		break;
	default:
		break;
	}
	return OCSD_RESP_CONT;
}

static void reset(struct opencsd_decoder *decoder)
{
	ocsd_dt_process_data(decoder->tree, OCSD_OP_RESET, 0, 0, NULL, NULL);
	lose_track(decoder);
	decoder->has_context = false;
	decoder->input.has_trace_info = false;
}

static void lock_and_reset(struct opencsd_decoder *decoder)
{
	g_rw_lock_reader_lock(&library_lock);
	reset(decoder);
	g_rw_lock_reader_unlock(&library_lock);
}

void opencsd_flush(struct opencsd_decoder *decoder)
{
	struct opencsd_input *input = &decoder->input;
	GArray *marks = decoder->marks;
	u32 used;

	g_rw_lock_reader_lock(&library_lock);
	if (input->bytes->len && OCSD_DATA_RESP_IS_FATAL(ocsd_dt_process_data(
					 decoder->tree, OCSD_OP_DATA, input->index,
					 input->bytes->len, input->bytes->data, &used))) {
		locator_count_loss(decoder->locator, LOSS_BAD_PACKETS);
		reset(decoder);
	}
	g_rw_lock_reader_unlock(&library_lock);
	input->index += input->bytes->len;
	g_byte_array_set_size(input->bytes, 0);

	if (marks->len - decoder->nr_applied > MARKS_MAX)
		apply_marks(decoder,
			    g_array_index(marks, struct mark, marks->len - MARKS_MAX).index);
	g_array_remove_range(marks, 0, decoder->nr_applied);
	decoder->nr_applied = 0;
}

void opencsd_settle(struct opencsd_decoder *decoder)
{
	opencsd_flush(decoder);
	report_pending_branch(decoder, (struct mapped_code){}, 0);
}

void opencsd_end(struct opencsd_decoder *decoder)
{
	opencsd_flush(decoder);
	lose_track(decoder);
}

void opencsd_take(struct opencsd_decoder *decoder, const struct scanner *scanner,
		  const struct packet *packet, const u8 *data)
{
	struct mark mark = {
		.index = decoder->input.index + decoder->input.bytes->len,
		.kind = packet->atoms.count ? PACKET_ATOMS : packet->kind,
		.value = packet->has_timestamp ? scanner->timestamp : scanner->recent_addresses[0],
		.exception_type = packet->exception_type,
		.has_context = scanner->has_context,
		.level = scanner->level,
		.has_tid = scanner->has_tid,
		.tid = scanner->tid,
	};

	if (!opencsd_input_accepts(&decoder->input, packet, data[0])) {
		opencsd_flush(decoder);
		locator_count_loss(decoder->locator, LOSS_BAD_PACKETS);
		lock_and_reset(decoder);
	} else if (packet->kind == PACKET_SOURCE_ADDRESS && !scanner->has_context) {
		/* OpenCSD would use an uninitialised instruction set for this packet. */
		opencsd_input_add_address(&decoder->input, scanner);
	} else {
		if (packet->kind >= PACKET_CONTEXT || packet->kind == PACKET_TRACE_INFO ||
		    packet->has_timestamp || (packet->atoms.count && !scanner->has_context))
			g_array_append_val(decoder->marks, mark);
		opencsd_input_add_packet(&decoder->input, packet, data);
	}
	if (decoder->input.bytes->len >= FLUSH_SIZE)
		opencsd_flush(decoder);
}

void opencsd_begin(struct opencsd_decoder *decoder)
{
	lock_and_reset(decoder);
	opencsd_forget_mappings(decoder);
	g_array_set_size(decoder->marks, 0);
	g_byte_array_append(decoder->input.bytes, sync_packet, sizeof(sync_packet));
}

void opencsd_resume(struct opencsd_decoder *decoder, const struct scanner *scanner)
{
	opencsd_begin(decoder);
	opencsd_input_add_state(&decoder->input, scanner);
}

static ocsd_err_t create_decoder(dcd_tree_handle_t tree, const struct trace_unit *unit)
{
	const int flags = OCSD_CREATE_FLG_FULL_DECODER | ETE_OPFLG_PKTDEC_SRCADDR_N_ATOMS;
	/* ARCH_AA64 is needed for OpenCSD to recognise the branches of pointer authentication. */
	const ocsd_etmv4_cfg etm = {
		.reg_idr0 = unit->trcidr0,
		.reg_idr1 = unit->trcidr1,
		.reg_idr2 = unit->trcidr2,
		.reg_idr8 = unit->trcidr8,
		.reg_configr = unit->trcconfigr,
		.reg_traceidr = 1,
		.arch_ver = ARCH_AA64,
		.core_prof = profile_CortexA,
	};
	const ocsd_ete_cfg ete = {
		.reg_idr0 = unit->trcidr0,
		.reg_idr1 = unit->trcidr1,
		.reg_idr2 = unit->trcidr2,
		.reg_idr8 = unit->trcidr8,
		.reg_devarch = unit->trcdevarch,
		.reg_configr = unit->trcconfigr,
		.reg_traceidr = 1,
		.arch_ver = ARCH_AA64,
		.core_prof = profile_CortexA,
	};
	u8 id;

	if (unit->trcdevarch)
		return ocsd_dt_create_decoder(tree, OCSD_BUILTIN_DCD_ETE, flags, &ete, &id);
	return ocsd_dt_create_decoder(tree, OCSD_BUILTIN_DCD_ETMV4I, flags, &etm, &id);
}

struct opencsd_decoder *opencsd_new(const struct trace_unit *unit,
				    const struct packet_config *config, struct locator *locator)
{
	struct opencsd_decoder *decoder = g_new0(struct opencsd_decoder, 1);
	bool failed;

	decoder->config = config;
	decoder->m_profile = unit->m_profile;
	decoder->locator = locator;
	decoder->input.bytes = g_byte_array_new();
	decoder->marks = g_array_new(false, false, sizeof(struct mark));

	g_rw_lock_writer_lock(&library_lock);
	ocsd_def_errlog_init(OCSD_ERR_SEV_NONE, 0);
	decoder->tree = ocsd_create_dcd_tree(OCSD_TRC_SRC_SINGLE, 0);
	failed = !decoder->tree || create_decoder(decoder->tree, unit) ||
		 ocsd_dt_set_gen_elem_outfn(decoder->tree, take_element, decoder) ||
		 ocsd_dt_add_callback_mem_acc(decoder->tree, 0, LAST_ADDRESS, OCSD_MEM_SPACE_ANY,
					      read_memory, decoder);
	g_rw_lock_writer_unlock(&library_lock);
	if (!failed)
		return decoder;
	opencsd_free(decoder);
	return NULL;
}

void opencsd_free(struct opencsd_decoder *decoder)
{
	if (!decoder)
		return;
	g_rw_lock_writer_lock(&library_lock);
	ocsd_destroy_dcd_tree(decoder->tree);
	g_rw_lock_writer_unlock(&library_lock);
	g_byte_array_unref(decoder->input.bytes);
	g_array_unref(decoder->marks);
	g_free(decoder);
}
