# SIM_MODEL is the register model, which needs nothing else; tests may link SIM_MODEL_ARCHIVE instead.
SIM_MODEL := $(BUILD)/lib/gpucounter/libgpucounter-sim.so
SIM_MODEL_ARCHIVE := $(BUILD)/obj/libsimmodel.a
SIM_MODEL_OBJECTS := $(call objects,$(call sources,libgpucounter/sim/model))
SIM_LAYOUT_OBJECTS := $(filter %/layout.cpp.o %/register_map.cpp.o %/events.cpp.o,$(SIM_MODEL_OBJECTS))
OCLGRIND_ICD ?= $(firstword $(wildcard /usr/lib*/oclgrind/liboclgrind-rt-icd.so /usr/lib*/liboclgrind-rt-icd.so) \
	/usr/lib/oclgrind/liboclgrind-rt-icd.so)

$(BUILD)/obj/libgpucounter/sim/model/model.cpp.o $(BUILD)/obj/libgpucounter/sim/plugin/icd.cpp.o: \
	FLAGS += -DGPUCSIM_OCLGRIND_ICD=\"$(OCLGRIND_ICD)\"

$(SIM_MODEL_ARCHIVE): $(SIM_MODEL_OBJECTS)
	$(archive)

# It stays loaded, because the model that a process shares with the plugin lives in it.
$(SIM_MODEL): $(SIM_MODEL_OBJECTS) libgpucounter/sim/model/exports.map
	$(call link,$(LINK_GUEST) -z nodelete -Xlinker -soname=$(@F) -Xlinker --version-script=$(filter %.map,$^),-ldl)

PRODUCTS += $(SIM_MODEL)

# The plugin is optional: it is built where Oclgrind's headers are, against the LLVM that Oclgrind uses.
SIM_PLUGIN := $(BUILD)/lib/gpucounter/libgpucounter-oclgrind.so
OCLGRIND_INCLUDE ?= /usr/include
OCLGRIND_LLVM_CONFIG ?= llvm-config-14
ifneq ($(wildcard $(OCLGRIND_INCLUDE)/oclgrind/Plugin.h),)
SIM_PLUGIN_OBJECTS := $(call objects,$(call sources,libgpucounter/sim/plugin))

# Oclgrind is built without type information, so nothing derived from its classes can have any.
$(SIM_PLUGIN_OBJECTS): FLAGS += -fno-rtti -DNDEBUG -idirafter $(OCLGRIND_INCLUDE) \
	-isystem $(shell $(OCLGRIND_LLVM_CONFIG) --includedir)

$(SIM_PLUGIN): $(SIM_PLUGIN_OBJECTS) $(SIM_LAYOUT_OBJECTS) $(SIM_MODEL) libgpucounter/sim/plugin/exports.map
	$(call link,$(LINK) -shared -z nodelete -Xlinker -rpath='$$ORIGIN' -Xlinker --version-script=$(filter %.map,$^),\
		-loclgrind $(shell $(OCLGRIND_LLVM_CONFIG) --ldflags --libs))

PRODUCTS += $(SIM_PLUGIN)
endif
