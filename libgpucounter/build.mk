# CORE is the whole library with its C++ insides, for the command-line tool and the tests.
# LIBRARY is the same code behind the C ABI.
CORE := $(BUILD)/obj/libcore.a
CORE_LIBS := -lpci -ldrm_amdgpu -ldrm -ldl
CORE_OBJECTS := $(call objects,$(call sources,libgpucounter/src kmod/hw))
SONAME := libgpucounter.so.1
LIBRARY := $(BUILD)/lib/libgpucounter.so

$(CORE): $(CORE_OBJECTS)
	$(archive)

$(BUILD)/lib/$(SONAME): $(CORE_OBJECTS) libgpucounter/libgpucounter.map
	$(call link,$(LINK_GUEST) -Xlinker -soname=$(SONAME) -Xlinker --version-script=$(filter %.map,$^),$(CORE_LIBS))
$(LIBRARY): $(BUILD)/lib/$(SONAME)
	$(Q)ln -sf $(SONAME) $@

$(BUILD)/obj/libgpucounter/src/base/version.cpp.o: FLAGS += -DGPUC_VERSION=$(VERSION)
$(BUILD)/obj/libgpucounter/src/base/version.cpp.o: Makefile

PRODUCTS += $(LIBRARY)
