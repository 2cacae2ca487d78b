# make install, uninstall: PREFIX, DESTDIR and the folders below. make deb: packages in build/deb.
PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
UDEVDIR ?= $(PREFIX)/lib/udev/rules.d
ZSHDIR ?= $(PREFIX)/share/zsh/site-functions
DKMSDIR ?= $(if $(filter /usr /usr/,$(PREFIX)),/usr/src/gpucounter-$(VERSION),$(PREFIX)/share/gpucounter/dkms)

# The commands, with a main() that describes them instead of running them.
DESCRIBE := $(BUILD)/obj/describe
DESCRIPTIONS := $(BUILD)/share/gpucounter.bash

$(DESCRIBE): $(call objects,$(call sources,packaging/describe) $(filter-out %/main.cpp,$(call sources,tools/cli))) \
		$(TOOLS) $(CORE)
	$(call link,$(LINK),$(TOOLS_LIBS))
$(DESCRIPTIONS): $(DESCRIBE)
	$(call say,GEN,$(@D))
	$(Q)rm -rf $(@D) && mkdir -p $(@D) && $< $(@D)
PRODUCTS += $(DESCRIPTIONS)

.PHONY: install uninstall deb build-deb
# The environment carries any path as it is, where a command line would need quoting.
$(foreach name,DESTDIR PREFIX LIBDIR UDEVDIR ZSHDIR DKMSDIR BUILD VERSION,\
	$(eval install uninstall: export GPUC_$(name) = $$($(name))))
install: all
install uninstall:
	$(Q)packaging/install.sh $@

DKMS_DEB := $(BUILD)/deb/gpucounter-dkms_$(VERSION)_all.deb
deb:
	$(NEED) deb
	$(Q)$(MAKE) build-deb
build-deb: all
	$(call say,DEB,$(BUILD)/deb)
	$(Q)packaging/deb.sh '$(BUILD)' $(VERSION)
