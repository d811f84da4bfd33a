// SPDX-License-Identifier: GPL-2.0
#include <linux/mm_types.h>
#include <linux/sched.h>
#include <linux/sizes.h>
#include <linux/uaccess.h>

#include "sampling/signal_frame.h"

#define read_user(to, address) \
	(!copy_from_user_nofault(to, (const void __user *)(address), sizeof(*(to))))

#ifdef CONFIG_ARM64
/* "mov x8, #__NR_rt_sigreturn; svc #0" */
#define SIGRETURN 0xd4000001d2801168ULL
/* The vDSO's code is at most this long. */
#define VDSO_SIZE SZ_64K
/* SVE's registers make a signal frame up to this much larger. The search stops short of SME's. */
#define MAX_EXTRA_SIZE SZ_16K

/* The vDSO's trampoline cannot be read before it has first run, because its page is not mapped. */
static bool may_be_trampoline(unsigned long address)
{
	u64 code;

	return read_user(&code, address) ?
		       code == SIGRETURN :
		       address - (unsigned long)current->mm->context.vdso < VDSO_SIZE;
}

/*
 * The handler is entered with a frame record that repeats the saved x29 and x30. The saved
 * registers lie below that record, at a distance that depends on the CPU's extensions.
 */
bool pc_signal_frame_read(unsigned long trampoline, unsigned long below,
			  unsigned long frame_pointer, struct pc_interrupted *code)
{
	unsigned long context = frame_pointer - sizeof(struct sigcontext);
	struct {
		u64 x29, x30;
	} record;
	struct {
		u64 x29, x30, sp, pc;
	} saved;

	if (!may_be_trampoline(trampoline) || !read_user(&record, frame_pointer))
		return false;
	for (unsigned long extra = 0; extra <= MAX_EXTRA_SIZE && context - extra > below;
	     extra += 16) {
		if (!read_user(&saved, context - extra + offsetof(struct sigcontext, regs[29])))
			break;
		if (saved.x29 != record.x29 || saved.x30 != record.x30)
			continue;
		*code = (struct pc_interrupted){ saved.pc, saved.x30, saved.x29 };
		return true;
	}
	return false;
}
#else
/* The first eight bytes of "mov $__NR_rt_sigreturn, %rax; syscall". */
#define SIGRETURN 0x0f0000000fc0c748ULL

/*
 * The saved registers follow the handler's return address. The trampoline cannot be read before its
 * page has been mapped, and the saved frame pointer then has to be proof enough.
 */
bool pc_signal_frame_read(unsigned long trampoline, unsigned long below,
			  unsigned long frame_pointer, struct pc_interrupted *code)
{
	unsigned long context = below + 2 * sizeof(long) + offsetof(struct ucontext, uc_mcontext);
	u64 instructions;
	u16 segment;

	*code = (struct pc_interrupted){};
	return (!read_user(&instructions, trampoline) || instructions == SIGRETURN) &&
	       read_user(&code->frame_pointer, context + offsetof(struct sigcontext, bp)) &&
	       code->frame_pointer == frame_pointer &&
	       read_user(&segment, context + offsetof(struct sigcontext, cs)) &&
	       segment == __USER_CS &&
	       read_user(&code->pc, context + offsetof(struct sigcontext, ip));
}
#endif
