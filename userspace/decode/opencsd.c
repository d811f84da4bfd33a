// SPDX-License-Identifier: GPL-2.0
/*
 * OpenCSD goes on from a stale address after an exception or a Trace On, and walks
 * to an exception's address through any branch. Its output does not show when it
 * has a real address, so we mark the packets as we pass them on, and match each
 * element with its packet by index.
 */
#include <opencsd/c_api/opencsd_c_api.h>

#include "decode/opencsd.h"

#define FLUSH_SIZE 16384
/* Far beyond any depth of speculation. */
#define MOST_MARKS 4096

struct mark {
	u32 index;
	enum packet_kind kind;
	u64 value; /* the packet's address or, for PACKET_OTHER, its timestamp */
	bool has_tid;
	u32 tid;
};

struct opencsd {
	dcd_tree_handle_t tree;
	const struct packet_config *config;
	struct locator *locator;
	GByteArray *input;
	u32 index; /* of the first byte of @input */
	GArray *marks;
	guint nr_passed; /* marks that lie behind the last element */

	bool has_context;
	bool is_64bit;
	bool located; /* OpenCSD's address comes from the trace */
	u64 address; /* that address, or 0 where we cannot tell it */
	bool stack_is_right; /* it has seen every call since its return stack was emptied */
	struct code_branch
		pending; /* a taken branch that awaits its target, unless its code is NULL */
	u64 plain_atoms; /* a bit for each late element, the last lowest: see is_unsafe() */
};

/* The library's lists of trees and decoders have no lock of their own. */
static GRWLock library_lock;

static void add_branch(struct opencsd *decoder, const struct code_branch *branch)
{
	events_add_branch(&decoder->locator->context->events, &decoder->locator->sequence, branch,
			  1);
}

/* Reports the pending branch, if there is one. @place is empty if the target is unknown. */
static void settle(struct opencsd *decoder, struct mapped_code place, u64 address)
{
	struct code_branch *branch = &decoder->pending;

	if (!branch->code)
		return;
	branch->target = place.code;
	branch->to = address - place.start;
	/* A profile has no way to count a direct branch whose target is not in the same code. */
	if (branch->counts_as == COUNT_DIRECT && branch->target != branch->code)
		branch->counts_as = COUNT_NOTHING;
	add_branch(decoder, branch);
	branch->code = NULL;
}

/* Ignores OpenCSD's ranges until the trace gives an address. */
static void await_address(struct opencsd *decoder)
{
	settle(decoder, (struct mapped_code){}, 0);
	decoder->located = false;
}

/* Like await_address(), where instructions may have run that we cannot report. */
static void lose_track(struct opencsd *decoder)
{
	await_address(decoder);
	decoder->locator->sequence.gap = true;
}

static void give_up(struct opencsd *decoder)
{
	locator_count_loss(decoder->locator, LOSS_INCONSISTENT);
	lose_track(decoder);
}

static void lose_at(struct opencsd *decoder, u64 address)
{
	locator_lose(decoder->locator, address);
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
static void take_branch(struct opencsd *decoder, struct mapped_code place,
			const ocsd_generic_trace_elem *range)
{
	bool direct = range->last_i_type == OCSD_INSTR_BR;
	const struct code *code = place.code;
	struct code_branch branch = {
		.code = code,
		.from = range->en_addr - range->last_instr_sz - place.start,
		.counts_as = direct ? COUNT_DIRECT : COUNT_INDIRECT,
	};
	s64 distance;

	branch.kind = decoder->is_64bit ? a64_flow_kind(code_word(code, branch.from)) :
					  flow_kind_of(range);
	decoder->address = 0;
	if (!direct || !decoder->is_64bit) {
		decoder->pending = branch;
		decoder->located = direct ||
				   (decoder->config->has_return_stack && decoder->stack_is_right);
		return;
	}
	distance = a64_distance(code_word(code, branch.from));
	branch.target = code;
	branch.to = branch.from + distance;
	decoder->address = place.start + branch.to;
	if (code_knows_target(code, distance))
		add_branch(decoder, &branch);
	else
		give_up(decoder);
}

static void count_range(struct opencsd *decoder, struct mapped_code place,
			const ocsd_generic_trace_elem *range, enum count_kind ending)
{
	struct locator *locator = decoder->locator;
	struct code_range offsets = {
		.code = place.code,
		.ending = ending,
		.first = range->st_addr - place.start,
		.last = range->en_addr - range->last_instr_sz - place.start,
		.instructions = range->num_instr_range,
	};

	events_add_range(&locator->context->events, &locator->sequence, &offsets, 1);
	locator_credit(locator, range->num_instr_range);
	decoder->address = range->en_addr;
}

static void take_whole_range(struct opencsd *decoder, struct mapped_code place,
			     const ocsd_generic_trace_elem *range)
{
	bool is_branch = range->last_i_type == OCSD_INSTR_BR ||
			 range->last_i_type == OCSD_INSTR_BR_INDIRECT;
	bool taken = is_branch && range->last_instr_exec;

	if (range->num_instr_range > LONGEST_BLOCK ||
	    (is_branch && !taken && !range->last_instr_cond && code_is_checked(place.code))) {
		give_up(decoder);
		return;
	}
	count_range(decoder, place, range, taken ? COUNT_TAKEN : COUNT_NOT_TAKEN);
	if (taken)
		take_branch(decoder, place, range);
}

static void take_range(struct opencsd *decoder, const ocsd_generic_trace_elem *range,
		       const struct mark *mark)
{
	struct mapped_code place =
		locator_find(decoder->locator, range->st_addr, decoder->is_64bit);
	bool inside = place_holds(place, range->en_addr - 1);

	if (mark->kind == PACKET_SOURCE_ADDRESS &&
	    (!place.size ||
	     locator_find(decoder->locator, mark->value, decoder->is_64bit).start != place.start)) {
		lose_at(decoder, mark->value);
		return;
	}
	if (!place.size) {
		lose_at(decoder, range->st_addr);
		return;
	}
	settle(decoder, place, range->st_addr);
	if (inside && mark->kind == PACKET_Q) {
		count_range(decoder, place, range, COUNT_CUT);
	} else if (inside && range->last_i_type != OCSD_INSTR_OTHER) {
		take_whole_range(decoder, place, range);
	} else if (mark->kind == PACKET_ATOMS && decoder->is_64bit) {
		ocsd_generic_trace_elem rest = *range;
		u64 length = locator_run_off(decoder->locator, place, range->st_addr);

		rest.st_addr += length * A64_SIZE;
		rest.num_instr_range -= length;
		if (length && rest.num_instr_range)
			take_range(decoder, &rest, mark);
		else
			lose_track(decoder);
	} else {
		give_up(decoder);
	}
}

/* Of an exception's range we believe only where it starts, unless we cannot read the code. */
static void take_interrupted(struct opencsd *decoder, const ocsd_generic_trace_elem *element,
			     const struct mark *mark)
{
	bool is_last = element->elem_type == OCSD_GEN_TRC_ELEM_EXCEPTION;
	u64 start = is_last ? mark->value : element->st_addr;
	struct mapped_code place;

	if (is_last && element->excep_ret_addr_br_tgt)
		decoder->located = true;
	else if (is_last && !decoder->config->speculates)
		/* OpenCSD 1.5 gives no range for an exception that lies behind its address. */
		start = MAX(start, decoder->address);
	if (!decoder->located || !decoder->has_context) {
		decoder->locator->sequence.gap |= !is_last;
		goto out;
	}
	place = locator_find(decoder->locator, start, decoder->is_64bit);
	settle(decoder, place, start);
	if (decoder->is_64bit)
		locator_interrupt(decoder->locator, start, mark->value);
	else if (element->elem_type == OCSD_GEN_TRC_ELEM_INSTR_RANGE &&
		 element->en_addr == mark->value && place_holds(place, mark->value - 1))
		count_range(decoder, place, element, COUNT_CUT);
	else if (!is_last)
		locator_lose(decoder->locator, start);
out:
	await_address(decoder);
	if (is_last)
		events_add_exception(&decoder->locator->context->events,
				     &decoder->locator->sequence);
}

static u32 read_memory(const void *context, ocsd_vaddr_t address, ocsd_mem_space_acc_t space,
		       u32 wanted, u8 *bytes)
{
	const struct opencsd *decoder = context;
	struct mapped_code place = locator_find(decoder->locator, address, false);
	u32 size = MIN(wanted, place.start + place.size - address);

	if (!place.size)
		return 0;
	memcpy(bytes, place.code->bytes + (address - place.start), size);
	return size;
}

/* Nothing else empties its cache of memory. */
void opencsd_leave_place(struct opencsd *decoder)
{
	ocsd_dt_remove_mem_acc(decoder->tree, 0, OCSD_MEM_SPACE_ANY);
	ocsd_dt_add_callback_mem_acc(decoder->tree, 0, UINT64_MAX, OCSD_MEM_SPACE_ANY, read_memory,
				     decoder);
}

/* OpenCSD's own thread ID outlives a reset, and knows nothing of what the fast path has seen. */
static void take_thread(struct opencsd *decoder, const struct mark *mark)
{
	if (mark->has_tid && locator_set_thread(decoder->locator, mark->tid)) {
		settle(decoder, (struct mapped_code){}, 0);
		opencsd_leave_place(decoder);
	}
}

static void take_context(struct opencsd *decoder, const ocsd_pe_context *context)
{
	if (decoder->has_context && decoder->is_64bit != context->bits64)
		lose_track(decoder);
	decoder->has_context = true;
	decoder->is_64bit = context->bits64;
}

/*
 * Passes the marks before @index, and returns that of the packet there. Atoms have one only
 * before the first context, where OpenCSD skips them and keeps its address.
 */
static struct mark pass_marks(struct opencsd *decoder, u32 index)
{
	for (; decoder->nr_passed < decoder->marks->len; decoder->nr_passed++) {
		struct mark mark = g_array_index(decoder->marks, struct mark, decoder->nr_passed);

		if (mark.index == index)
			return mark;
		if ((s32)(mark.index - index) > 0)
			break;
		if (mark.kind == PACKET_OTHER)
			decoder->locator->sequence.now.timestamp = mark.value;
		if (mark.kind == PACKET_ATOMS || mark.kind == PACKET_Q)
			lose_track(decoder);
		if (mark.kind == PACKET_Q)
			take_thread(decoder, &mark);
		if (mark.kind == PACKET_ADDRESS || mark.kind == PACKET_Q) {
			decoder->located = true;
			decoder->address = mark.value;
		}
	}
	return (struct mark){ .kind = PACKET_ATOMS };
}

static ocsd_datapath_resp_t take_element(const void *context, ocsd_trc_index_t index, u8 trace_id,
					 const ocsd_generic_trace_elem *element)
{
	struct opencsd *decoder = (struct opencsd *)context;
	struct mark mark = pass_marks(decoder, index);
	bool is_range = element->elem_type == OCSD_GEN_TRC_ELEM_INSTR_RANGE;

	switch (element->elem_type) {
	case OCSD_GEN_TRC_ELEM_PE_CONTEXT:
		take_context(decoder, &element->context);
		take_thread(decoder, &mark);
		break;
	case OCSD_GEN_TRC_ELEM_NO_SYNC:
		/* OpenCSD 1.5 resets itself after some errors, and says so only here. */
		if (element->unsync_eot_info == UNSYNC_BAD_PACKET)
			locator_count_loss(decoder->locator, LOSS_BAD_PACKETS);
		__attribute__((fallthrough));
	case OCSD_GEN_TRC_ELEM_TRACE_ON:
		decoder->stack_is_right = true;
		lose_track(decoder);
		break;
	case OCSD_GEN_TRC_ELEM_EXCEPTION:
		take_interrupted(decoder, element, &mark);
		break;
	case OCSD_GEN_TRC_ELEM_INSTR_RANGE:
	case OCSD_GEN_TRC_ELEM_ADDR_NACC:
		decoder->stack_is_right &= is_range && decoder->located;
		if (mark.kind == PACKET_EXCEPTION)
			take_interrupted(decoder, element, &mark);
		else if (!decoder->has_context)
			lose_track(decoder);
		else if (decoder->located && is_range)
			take_range(decoder, element, &mark);
		else if (decoder->located)
			lose_at(decoder, element->st_addr);
		else
			decoder->locator->sequence.gap = true;
		break;
	default:
		break;
	}
	return OCSD_RESP_CONT;
}

static void reset(struct opencsd *decoder)
{
	ocsd_dt_process_data(decoder->tree, OCSD_OP_RESET, 0, 0, NULL, NULL);
	lose_track(decoder);
	decoder->has_context = false;
}

static void lock_and_reset(struct opencsd *decoder)
{
	g_rw_lock_reader_lock(&library_lock);
	reset(decoder);
	g_rw_lock_reader_unlock(&library_lock);
}

void opencsd_flush(struct opencsd *decoder)
{
	GArray *marks = decoder->marks;
	u32 used;

	g_rw_lock_reader_lock(&library_lock);
	if (decoder->input->len && OCSD_DATA_RESP_IS_FATAL(ocsd_dt_process_data(
					   decoder->tree, OCSD_OP_DATA, decoder->index,
					   decoder->input->len, decoder->input->data, &used))) {
		locator_count_loss(decoder->locator, LOSS_BAD_PACKETS);
		reset(decoder);
	}
	g_rw_lock_reader_unlock(&library_lock);
	decoder->index += decoder->input->len;
	g_byte_array_set_size(decoder->input, 0);

	if (marks->len - decoder->nr_passed > MOST_MARKS)
		pass_marks(decoder,
			   g_array_index(marks, struct mark, marks->len - MOST_MARKS).index);
	g_array_remove_range(marks, 0, decoder->nr_passed);
	decoder->nr_passed = 0;
}

void opencsd_end(struct opencsd *decoder)
{
	opencsd_flush(decoder);
	lose_track(decoder);
}

/*
 * To mispredict an atom, OpenCSD first erases the addresses that came after it. Before 1.4.1 it
 * then uses a stale iterator, and if it finds no atom, 1.5 goes by a field that it never set. So
 * note which elements are atoms that no address follows.
 */
static bool is_unsafe(struct opencsd *decoder, const struct packet *packet, u8 header)
{
	u64 plain = (decoder->plain_atoms + 1) * BIT(packet->atoms.count) - 1;

	plain = packet->cancels < 64 ? plain >> packet->cancels : 0;
	if (packet->kind == PACKET_ADDRESS)
		plain &= ~1ULL;
	else if (packet->kind > PACKET_ADDRESS)
		plain <<= 1;
	else if (header == HEADER_TRANSACTION_START) /* which may or may not be an element */
		plain = 0;
	decoder->plain_atoms = plain;
	return packet->mispredicts && !(plain & 1);
}

/* Makes up a packet for entry @i of the history. */
static void append_address(struct opencsd *decoder, const struct scanner *scanner, int i)
{
	bool thumb = scanner->thumbs & BIT(i);
	u64 at = scanner->recent_addresses[i];
	u64 payload = htole64(thumb ? (at & ~0xffULL) | (at & 0xff) >> 1 :
				      (at & ~0xffffULL) | (at >> 1 & 0x7f00) | (at >> 2 & 0x7f));

	g_byte_array_append(decoder->input, &(u8){ HEADER_ADDRESS_64 + thumb }, 1);
	g_byte_array_append(decoder->input, (u8 *)&payload, sizeof(payload));
}

void opencsd_take(struct opencsd *decoder, const struct scanner *scanner,
		  const struct packet *packet, const u8 *data)
{
	struct mark mark = {
		.index = decoder->index + decoder->input->len,
		.kind = packet->atoms.count ? PACKET_ATOMS : packet->kind,
		.value = packet->has_timestamp ? scanner->timestamp : scanner->recent_addresses[0],
		.has_tid = scanner->has_tid,
		.tid = scanner->tid,
	};

	if (is_unsafe(decoder, packet, data[0])) {
		opencsd_flush(decoder);
		locator_count_loss(decoder->locator, LOSS_BAD_PACKETS);
		lock_and_reset(decoder);
	} else if (packet->kind == PACKET_SOURCE_ADDRESS && !scanner->has_context) {
		/* OpenCSD would use an uninitialised instruction set. Keep only its history. */
		append_address(decoder, scanner, 0);
		g_byte_array_append(decoder->input, &(u8){ HEADER_TRACE_ON }, 1);
	} else {
		if (packet->kind >= PACKET_CONTEXT || packet->has_timestamp ||
		    (packet->atoms.count && !scanner->has_context))
			g_array_append_val(decoder->marks, mark);
		g_byte_array_append(decoder->input, data, packet->size);
	}
	if (decoder->input->len >= FLUSH_SIZE)
		opencsd_flush(decoder);
}

void opencsd_begin(struct opencsd *decoder)
{
	lock_and_reset(decoder);
	opencsd_leave_place(decoder);
	g_array_set_size(decoder->marks, 0);
	g_byte_array_append(decoder->input, sync_packet, sizeof(sync_packet));
}

void opencsd_resume(struct opencsd *decoder, const struct scanner *scanner)
{
	static const u8 trace_info[] = { 0x01, 0x00 }, context_64bit[] = { 0x81, 0x10 };

	opencsd_begin(decoder);
	g_byte_array_append(decoder->input, trace_info, sizeof(trace_info));
	if (scanner->has_context)
		g_byte_array_append(decoder->input, context_64bit, sizeof(context_64bit));
	for (int i = NR_RECENT_ADDRESSES - 1; i >= 0; i--)
		append_address(decoder, scanner, i);
}

static ocsd_err_t create_decoder(dcd_tree_handle_t tree, const struct trace_unit *unit)
{
	const int flags = OCSD_CREATE_FLG_FULL_DECODER | ETE_OPFLG_PKTDEC_SRCADDR_N_ATOMS;
	/* With an older architecture, the branches of pointer authentication would not be branches. */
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

struct opencsd *opencsd_new(const struct trace_unit *unit, const struct packet_config *config,
			    struct locator *locator)
{
	struct opencsd *decoder = g_new0(struct opencsd, 1);
	bool failed;

	decoder->config = config;
	decoder->locator = locator;
	decoder->input = g_byte_array_new();
	decoder->marks = g_array_new(false, false, sizeof(struct mark));

	g_rw_lock_writer_lock(&library_lock);
	ocsd_def_errlog_init(OCSD_ERR_SEV_NONE, 0);
	decoder->tree = ocsd_create_dcd_tree(OCSD_TRC_SRC_SINGLE, 0);
	failed = !decoder->tree || create_decoder(decoder->tree, unit) ||
		 ocsd_dt_set_gen_elem_outfn(decoder->tree, take_element, decoder) ||
		 ocsd_dt_add_callback_mem_acc(decoder->tree, 0, UINT64_MAX, OCSD_MEM_SPACE_ANY,
					      read_memory, decoder);
	g_rw_lock_writer_unlock(&library_lock);
	if (!failed)
		return decoder;
	opencsd_free(decoder);
	return NULL;
}

void opencsd_free(struct opencsd *decoder)
{
	if (!decoder)
		return;
	g_rw_lock_writer_lock(&library_lock);
	ocsd_destroy_dcd_tree(decoder->tree);
	g_rw_lock_writer_unlock(&library_lock);
	g_byte_array_unref(decoder->input);
	g_array_unref(decoder->marks);
	g_free(decoder);
}
