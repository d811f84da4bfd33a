/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Builds the sample programs, and gets their exact profiles from QEMU's execution log. None of the
 * helper's decoding is involved, so the profiles are an independent reference.
 */
#ifndef UNIT_EMULATED_H
#define UNIT_EMULATED_H

#include "commands.h"
#include "profile/profile.h"

#define SAMPLE_SOURCES "tools/testing/unit/programs"
#define SAMPLE_CC args("clang-19", "--target=aarch64-linux-gnu")
#define SAMPLE_CXX args("clang++-19", "--target=aarch64-linux-gnu")
#define SAMPLE_FLAGS args("-O2", "-g", "-fdebug-info-for-profiling", "-Wl,--build-id=sha1")
#define EMULATOR args("qemu-aarch64", "-L", "/usr/aarch64-linux-gnu")

/*
 * Builds "libshapes.so" in a new scratch directory, with SAMPLE_FLAGS and the space-separated
 * @flags. Returns the directory's path, which the caller frees.
 */
char *sample_build_library(const char *flags);
/*
 * Builds @dir/app, linked with the library in @library_dir.
 * @compile is an args() list: the compiler, its flags and its input.
 */
void sample_build_app(const char *dir, const char *library_dir, const char *compile);
/*
 * Like sample_build_library(), but also builds "app" from @source (app.c or app.cc) in the same
 * directory. @flags apply to both binaries, and @app_flags only to the program.
 */
char *sample_build(const char *source, const char *flags, const char *app_flags);

/* Returns the address of the first symbol in @dir/@name whose whole name matches @pattern. */
u64 symbol_address(const char *dir, const char *name, const char *pattern);

/* Runs @dir/app, and returns the profile of the program and of its libraries in @dir. */
struct profile *emulated_profile(const char *dir);
/* The same, with calling contexts. They are right only if every call ends in its own return. */
struct profile *emulated_profile_with_contexts(const char *dir);

/* Returns the counts of the binary whose base name is @name. Fails the test if there are none. */
struct binary_profile *profile_entry(const struct profile *profile, const char *name);

/*
 * Calls messages_reset(), and exports a file for each binary into @dir/@format/.
 * @symdir may be NULL. Returns the result of export_profile().
 */
int export_to(struct profile *profile, const char *format, const char *dir, const char *symdir);

#endif /* UNIT_EMULATED_H */
