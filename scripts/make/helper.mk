# SPDX-License-Identifier: GPL-2.0
# Builds profcollectctl in the directory O. CC and PKG_CONFIG select the target machine.

O ?= build/host
PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g

HELPER_PACKAGES := glib-2.0 inih jansson libbpf libdw libelf liblz4 libmnl libprotobuf-c libzip \
	libzstd sqlite3 uuid zlib
package_flags = $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(HELPER_PACKAGES)))
# Expanded once, and only when needed: "make test" starts before the packages are installed.
PACKAGE_FLAGS = $(eval PACKAGE_FLAGS := $(package_flags))$(PACKAGE_FLAGS)

HELPER_CPPFLAGS = -D_GNU_SOURCE -DVERSION='"$(VERSION)"' -I. -Iuserspace -isystem $(O)/generated \
	-DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_74 $(PACKAGE_FLAGS) $(CPPFLAGS)
HELPER_CFLAGS = -std=gnu11 -pthread -Wall -Wextra -Werror -Wno-unused-parameter -Wshadow \
	-Wmissing-prototypes -Wdeclaration-after-statement -Wvla -Wno-psabi $(CFLAGS)
HELPER_LIBS = $(shell $(PKG_CONFIG) --libs $(HELPER_PACKAGES)) -lopencsd_c_api -liberty -lm

PROTOS := $(wildcard userspace/*/*.proto)
PROTO_SOURCES := $(PROTOS:userspace/%.proto=$(O)/generated/%.pb-c.c)
CLI_OBJECTS := $(patsubst %.c,$(O)/%.o,$(sort $(wildcard userspace/cli/*.c)))
LIB_OBJECTS := $(patsubst %.c,$(O)/%.o,$(filter-out userspace/cli/%,$(wildcard userspace/*/*.c))) \
	$(PROTO_SOURCES:.c=.o)

.PHONY: helper generated
all: helper
helper: $(O)/profcollectctl ## Build profcollectctl for this machine

# Every file in $(O)/generated must be a prerequisite of this target.
generated: $(PROTO_SOURCES)

$(O)/profcollectctl: $(CLI_OBJECTS) $(O)/libprofcollect.a
	$(call say,LINK,$@)
	$(Q)$(CC) $(HELPER_CFLAGS) $(LDFLAGS) -o $@ $^ $(HELPER_LIBS)

$(O)/libprofcollect.a: $(LIB_OBJECTS)
	$(call say,AR,$@)
	$(Q)rm -f $@ && $(AR) qcs $@ $^

$(O)/%.o: %.c | generated
	$(call say,CC,$<)
	$(Q)mkdir -p $(@D)
	$(Q)$(CC) $(HELPER_CPPFLAGS) $(HELPER_CFLAGS) -MD -MP -c -o $@ $<

$(O)/userspace/export/flame_graph.o: $(addprefix userspace/export/flame_graph.,html css js)

$(O)/generated/%.pb-c.o: $(O)/generated/%.pb-c.c
	$(Q)$(CC) $(HELPER_CPPFLAGS) $(CFLAGS) -c -o $@ $<

$(O)/generated/%.pb-c.c: userspace/%.proto
	$(call say,PROTOC,$<)
	$(Q)mkdir -p $(O)/generated
	$(Q)protoc-c -Iuserspace --c_out=$(O)/generated $<

-include $(wildcard $(O)/userspace/*/*.d $(O)/tools/testing/*/*.d $(O)/tools/testing/*/*/*.d)
