# SIM_MODEL is the register model, which needs nothing else; tests may link SIM_MODEL_ARCHIVE instead.
SIM_MODEL := $(BUILD)/lib/gpucounter/libgpucounter-sim.so
SIM_MODEL_ARCHIVE := $(BUILD)/obj/libsimmodel.a
SIM_MODEL_OBJECTS := $(call objects,$(call sources,libgpucounter/sim/model))
OCLGRIND_ICD ?= $(firstword $(wildcard /usr/lib*/oclgrind/liboclgrind-rt-icd.so /usr/lib*/liboclgrind-rt-icd.so) \
	/usr/lib/oclgrind/liboclgrind-rt-icd.so)

$(BUILD)/obj/libgpucounter/sim/model/model.cpp.o: FLAGS += -DGPUCSIM_OCLGRIND_ICD=\"$(OCLGRIND_ICD)\"

$(SIM_MODEL_ARCHIVE): $(SIM_MODEL_OBJECTS)
	$(archive)

# It stays loaded, because the model that a process shares with the plugin lives in it.
$(SIM_MODEL): $(SIM_MODEL_OBJECTS) libgpucounter/sim/model/exports.map
	$(call link,$(LINK_GUEST) -z nodelete -Xlinker -soname=$(@F) -Xlinker --version-script=$(filter %.map,$^),-ldl)

PRODUCTS += $(SIM_MODEL)
