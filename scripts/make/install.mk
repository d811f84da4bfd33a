# SPDX-License-Identifier: GPL-2.0
# "make install", which honours PREFIX and DESTDIR.

BINDIR ?= $(PREFIX)/bin
INCLUDEDIR ?= $(PREFIX)/include
LIBEXECDIR ?= $(PREFIX)/libexec
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
MODPROBEDIR ?= $(PREFIX)/lib/modprobe.d
UNITDIR ?= $(PREFIX)/lib/systemd/system

# $(call install_template,NAME,DIRECTORY,MODE) fills in and installs scripts/system/NAME.in.
install_template = sed -e 's|@BINDIR@|$(BINDIR)|g' -e 's|@LIBEXECDIR@|$(LIBEXECDIR)|g' \
	scripts/system/$(1).in | install -D -m $(3) /dev/stdin '$(DESTDIR)$(2)/$(1)'

# The man pages are generated from the user's pages in Documentation/.
MAN_PAGES := $(addprefix build/man/,profcollectctl.1 profcollect-knobs.7 profcollect-filter.7 \
	$(patsubst %,profcollectctl-%.1,inject query summary) \
	$(patsubst %,profcollect-%.7,decoding fleet formats kernel pgo real-board recording sampling))

define make_man_page
	$(call say,MAN,$@)
	$(Q)mkdir -p $(@D)
	$(Q)scripts/package/man-page $< $(@F) $(VERSION) > $@
endef

build/man/profcollectctl.1: Documentation/commands.md scripts/package/man-page
	$(make_man_page)

build/man/profcollectctl-%.1: Documentation/%.md scripts/package/man-page
	$(make_man_page)

build/man/profcollect-%.7: Documentation/%.md scripts/package/man-page
	$(make_man_page)

all: $(MAN_PAGES)

.PHONY: install install-helper install-system
install: install-helper install-system ## Install profcollectctl, the service and the module

install-helper: $(O)/profcollectctl $(MAN_PAGES)
	$(call say,INSTALL,'$(DESTDIR)$(BINDIR)/profcollectctl')
	$(Q)install -D -m 755 -t '$(DESTDIR)$(BINDIR)' $<
	$(Q)install -D -m 644 -t '$(DESTDIR)$(INCLUDEDIR)/profcollect' uapi/*.h
	$(Q)install -D -m 644 -t '$(DESTDIR)$(DATADIR)/doc/profcollect' Documentation/*.*
	$(Q)install -D -m 644 -t '$(DESTDIR)$(DATADIR)/doc/profcollect/ABI' Documentation/ABI/*
	$(Q)install -D -m 644 -t '$(DESTDIR)$(MANDIR)/man1' $(filter %.1,$^)
	$(Q)install -D -m 644 -t '$(DESTDIR)$(MANDIR)/man7' $(filter %.7,$^)
	$(Q)install -D -m 644 scripts/system/profcollectctl.bash \
		'$(DESTDIR)$(DATADIR)/bash-completion/completions/profcollectctl'

install-system:
	$(call say,INSTALL,'$(DESTDIR)$(UNITDIR)/profcollect.service')
	$(Q)$(call install_template,profcollect.service,$(UNITDIR),644)
	$(Q)$(call install_template,50-profcollect.conf,$(MODPROBEDIR),644)
	$(Q)$(call install_template,profcollect-module,$(LIBEXECDIR),755)
	$(Q)install -D -m 644 -t '$(DESTDIR)$(DATADIR)/profcollect' scripts/system/profcollect.rc
	$(Q)install -D -m 755 -t '$(DESTDIR)$(DATADIR)/profcollect' scripts/spark-merge.py
