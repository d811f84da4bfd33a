/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finds the registers that the kernel saved on the user stack when it delivered a signal. Safe in
 * an NMI.
 */
#ifndef KMOD_SAMPLING_SIGNAL_FRAME_H
#define KMOD_SAMPLING_SIGNAL_FRAME_H

#include <linux/signal.h>
#include <asm/ucontext.h>

struct pc_interrupted {
	unsigned long pc;
	unsigned long link; /* 0 on x86-64 */
	unsigned long frame_pointer;
};

/*
 * A signal frame is larger than most other frames, so this rules out most frames without a read.
 * The arguments are as below.
 */
static inline bool pc_signal_frame_may_fit(unsigned long below, unsigned long frame_pointer)
{
	/*
	 * On x86-64, the handler is entered with the interrupted code's value, which can be
	 * anything.
	 */
	return frame_pointer - below >= sizeof(struct ucontext) &&
	       (frame_pointer > below || !IS_ENABLED(CONFIG_ARM64));
}

/*
 * Returns false unless @trampoline is code that ends a signal handler. @frame_pointer is the value
 * that the handler was entered with. @below is the handler's frame record or, on arm64, any
 * address in its frame.
 */
bool pc_signal_frame_read(unsigned long trampoline, unsigned long below,
			  unsigned long frame_pointer, struct pc_interrupted *code);

#endif /* KMOD_SAMPLING_SIGNAL_FRAME_H */
