# TOOLS holds what the commands are made of, so that tests can link it; the commands register themselves.
GPUCOUNTER := $(BUILD)/bin/gpucounter
TOOLS := $(BUILD)/obj/libtools.a
TOOLS_LIBS := -lsqlite3 -lcsv -lelf -lncursesw -ltinfo $(CORE_LIBS)

$(TOOLS): $(call objects,$(filter-out tools/cli/% tools/layer/%,$(call sources,tools)))
	$(archive)

$(GPUCOUNTER): $(call objects,$(call sources,tools/cli)) $(TOOLS) $(CORE)
	$(call link,$(LINK),$(TOOLS_LIBS))

# Runs once per command line; optimising CLI11 only makes the build slower.
$(BUILD)/obj/tools/cli/main.cpp.o: CXXFLAGS += -O1

PRODUCTS += $(GPUCOUNTER)
