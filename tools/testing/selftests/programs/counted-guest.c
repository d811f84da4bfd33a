// SPDX-License-Identifier: GPL-2.0
// build: -static
/*
 * usage: counted-guest ROUNDS
 *
 * Calls counted_work() in a KVM guest, and never in the host. The guest has the code at the same
 * address as the host, so a decoder that mistakes the guest for the host counts those calls.
 */
#include <elf.h>
#include <err.h>
#include <fcntl.h>
#include <linux/kvm.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "counted.h"

#ifdef __aarch64__
/* The guest's memory starts at 0. It holds a copy of this program, and ends with the stack. */
#define MEMORY_SIZE (16ul << 20)

static int check(int result, const char *what)
{
	if (result < 0)
		err(1, "%s", what);
	return result;
}

static void guest_main(long rounds)
{
	counted_work(rounds);
	/* A write outside the memory returns to the host. */
	*(volatile int *)MEMORY_SIZE = 0;
}

static void set_register(int vcpu, size_t offset, uint64_t value)
{
	struct kvm_one_reg reg = {
		.id = KVM_REG_ARM64 | KVM_REG_SIZE_U64 | KVM_REG_ARM_CORE | offset / sizeof(__u32),
		.addr = (uintptr_t)&value,
	};

	check(ioctl(vcpu, KVM_SET_ONE_REG, &reg), "KVM_SET_ONE_REG");
}

static void add_memory(int vm)
{
	const Elf64_Phdr *segments = (void *)getauxval(AT_PHDR);
	char *memory =
		mmap(NULL, MEMORY_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct kvm_userspace_memory_region region = {
		.memory_size = MEMORY_SIZE,
		.userspace_addr = (uintptr_t)memory,
	};

	if (memory == MAP_FAILED)
		err(1, "mmap");
	for (size_t i = 0; i < getauxval(AT_PHNUM); i++)
		if (segments[i].p_type == PT_LOAD)
			memcpy(memory + segments[i].p_vaddr, (void *)segments[i].p_vaddr,
			       segments[i].p_filesz);
	check(ioctl(vm, KVM_SET_USER_MEMORY_REGION, &region), "KVM_SET_USER_MEMORY_REGION");
}

int main(int argc, char **argv)
{
	int kvm = check(open("/dev/kvm", O_RDWR), "/dev/kvm");
	int vm = check(ioctl(kvm, KVM_CREATE_VM, 0), "KVM_CREATE_VM");
	int vcpu = check(ioctl(vm, KVM_CREATE_VCPU, 0), "KVM_CREATE_VCPU");
	struct kvm_vcpu_init init;

	if (argc != 2)
		errx(2, "usage: counted-guest ROUNDS");
	add_memory(vm);
	check(ioctl(vm, KVM_ARM_PREFERRED_TARGET, &init), "KVM_ARM_PREFERRED_TARGET");
	check(ioctl(vcpu, KVM_ARM_VCPU_INIT, &init), "KVM_ARM_VCPU_INIT");
	set_register(vcpu, offsetof(struct kvm_regs, regs.pstate), PSR_MODE_EL0t);
	set_register(vcpu, offsetof(struct kvm_regs, regs.pc), (uintptr_t)guest_main);
	set_register(vcpu, offsetof(struct kvm_regs, regs.sp), MEMORY_SIZE);
	set_register(vcpu, offsetof(struct kvm_regs, regs.regs[0]), strtol(argv[1], NULL, 10));
	check(ioctl(vcpu, KVM_RUN, 0), "KVM_RUN");
	return 0;
}
#else
int main(void)
{
	errx(1, "this program is for arm64");
}
#endif
