LIBRARY_EXAMPLES := $(BUILD)/examples/region $(BUILD)/examples/recording

$(BUILD)/examples/region: $(call objects,docs/examples/library/region.c)
$(BUILD)/examples/recording: $(call objects,docs/examples/library/recording.cpp)
$(LIBRARY_EXAMPLES): $(call objects,docs/examples/library/saxpy.c) $(LIBRARY)
	$(call link,$(LINK) -Xlinker -rpath='$$ORIGIN/../lib',-lOpenCL)

TEST_PROGRAMS += $(LIBRARY_EXAMPLES)
check-cli-library: $(LIBRARY_EXAMPLES)
