/* SPDX-License-Identifier: GPL-2.0 */
/*
 * LLVM emits pseudo probes for calls only on x86. Without them, llvm-profgen writes no call targets,
 * and cuts every context off at its first call. But each call's probe number is still in its DWARF
 * discriminator, so the missing probes can be added to a copy of the binary.
 */
#ifndef EXPORT_LLVM_CALL_PROBES_H
#define EXPORT_LLVM_CALL_PROBES_H

#include "profile/profile.h"
#include "symbols/elf_file.h"
#include "symbols/function_table.h"

/*
 * Unless *@code has probes for calls, replaces it by a copy that has one for each call in @entry.
 * @debug has the debug information.
 */
int llvm_add_call_probes(struct elf_file **code, const struct elf_file *debug,
			 const struct binary_profile *entry, const struct functions *functions);

#endif /* EXPORT_LLVM_CALL_PROBES_H */
