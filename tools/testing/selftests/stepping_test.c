// SPDX-License-Identifier: GPL-2.0
// more board: --no-coresight --no-pmu
/*
 * Steps through a program, and unwinds a copy of its stack at every instruction. Sampling cannot
 * test that, because the emulator takes interrupts only between basic blocks.
 */
#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>

#include "harness.h"
#include "load/user_stack.h"
#include "profile/a64.h"

#define BREAKPOINT 0xd4200000

struct tracee {
	pid_t pid;
	struct user_regs_struct regs;
	GArray *regions; /* struct region, one for each executable mapping of a file */
};

static void access_registers(struct tracee *tracee, int request)
{
	if (ptrace(request, tracee->pid, NT_PRSTATUS,
		   &(struct iovec){ &tracee->regs, sizeof(tracee->regs) }))
		fail_case("cannot access the registers: %m");
}

static void await_trap(struct tracee *tracee)
{
	int status;

	if (waitpid(tracee->pid, &status, 0) < 0 || !WIFSTOPPED(status) ||
	    WSTOPSIG(status) != SIGTRAP)
		fail_case("the program did not stop with SIGTRAP");
	access_registers(tracee, PTRACE_GETREGSET);
}

static void resume(struct tracee *tracee, int request)
{
	if (ptrace(request, tracee->pid, NULL, NULL))
		fail_case("cannot resume the program: %m");
	await_trap(tracee);
}

static void read_regions(struct tracee *tracee)
{
	char **lines = g_strsplit(read_file(argf("/proc/%d/maps", tracee->pid)), "\n", 0);

	tracee->regions = g_array_new(false, false, sizeof(struct region));
	for (char **line = lines; *line; line++) {
		struct region region = { .kind = REGION_BINARY };
		char *path = strchr(*line, '/'), *next;

		if (!path || !strstr(*line, " r-xp "))
			continue;
		region.start = strtoull(*line, &next, 16);
		region.end = strtoull(next + 1, &next, 16);
		region.offset = strtoull(next + strlen(" r-xp "), NULL, 16);
		region.binary = binary_copy(&(struct binary){ .path = path });
		g_array_append_val(tracee->regions, region);
	}
}

/* Runs @path until it has passed its first breakpoint. */
static void start(struct tracee *tracee, const char *path)
{
	tracee->pid = fork();
	if (!tracee->pid) {
		ptrace(PTRACE_TRACEME, 0, NULL, NULL);
		execl(path, path, NULL);
		_exit(127);
	}
	await_trap(tracee);
	resume(tracee, PTRACE_CONT);
	tracee->regs.pc += A64_SIZE;
	access_registers(tracee, PTRACE_SETREGSET);
	read_regions(tracee);
}

static u32 next_instruction(const struct tracee *tracee)
{
	return ptrace(PTRACE_PEEKTEXT, tracee->pid, tracee->regs.pc, NULL);
}

static const struct region *region_at(void *context, u64 address)
{
	const struct tracee *tracee = context;

	for (guint i = 0; i < tracee->regions->len; i++) {
		const struct region *region = &g_array_index(tracee->regions, struct region, i);

		if (address >= region->start && address < region->end)
			return region;
	}
	return NULL;
}

/* Returns the return addresses, outermost first, or NULL if the stack is truncated. */
static GArray *unwind_tracee(struct unwinder *unwinder, const struct tracee *tracee)
{
	static u8 data[PROFCOLLECT_STACK_COPY_MAX];
	struct stack_copy copy = { .data = data };
	u64 pc = tracee->regs.pc;
	/* There are no frame pointers to fall back on. */
	struct sample sample = { .user = { &pc, 1, true }, .is_a64 = true, .copy = &copy };
	struct iovec from = { (void *)tracee->regs.sp, sizeof(data) };
	struct user_stack stack;
	GArray *callers;
	ssize_t size;

	size = process_vm_readv(tracee->pid, &(struct iovec){ data, sizeof(data) }, 1, &from, 1, 0);
	if (size < 0)
		fail_case("cannot read the stack: %m");
	copy.size = size;
	/* The stack pointer follows x30, as in DWARF's numbering. */
	memcpy(copy.registers, &tracee->regs, sizeof(copy.registers));
	user_stack_of(unwinder, &sample, &stack);
	if (stack.truncated)
		return NULL;
	callers = g_array_new(false, false, sizeof(u64));
	for (size_t i = stack.depth; --i;)
		g_array_append_vals(callers, &(u64){ stack.frames[i].address + 1 }, 1);
	return callers;
}

TEST(every_instruction_unwinds_to_the_calls_that_were_made)
{
	struct tracee tracee = {};
	struct unwinder unwinder = { images_new(), region_at, &tracee };
	unsigned int steps = 0, in_linker = 0, wrong = 0;
	GArray *calls;

	start(&tracee, PROGRAMS "/stepped");
	calls = unwind_tracee(&unwinder, &tracee);
	ASSERT_TRUE(calls && calls->len);
	for (u32 word; (word = next_instruction(&tracee)) != BREAKPOINT; steps++) {
		const struct region *region = region_at(&tracee, tracee.regs.pc);
		GArray *found = unwind_tracee(&unwinder, &tracee);
		u64 next = tracee.regs.pc + A64_SIZE;

		if (!found || found->len != calls->len ||
		    memcmp(found->data, calls->data, calls->len * sizeof(u64)) != 0) {
			if (wrong++ < 20)
				TH_LOG("wrong callers at offset %#llx of %s",
				       tracee.regs.pc - region->start + region->offset,
				       region->binary->path);
		}
		in_linker += !!strstr(region->binary->path, "ld-linux");
		resume(&tracee, PTRACE_SINGLESTEP);
		if (!a64_branch(word, false))
			continue;
		if (a64_flow_kind(word) == FLOW_CALL)
			g_array_append_val(calls, next);
		else if (a64_flow_kind(word) == FLOW_RETURN)
			g_array_set_size(calls, calls->len - 1);
	}
	TH_LOG("%u instructions, %u of them in the dynamic linker", steps, in_linker);
	EXPECT_LT(500, in_linker);
	EXPECT_LT(500, steps - in_linker);
	EXPECT_EQ(0, wrong);
}

TEST_HARNESS_MAIN
