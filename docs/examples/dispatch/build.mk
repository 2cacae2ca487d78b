DISPATCH_EXAMPLE := $(BUILD)/examples/dispatch

$(DISPATCH_EXAMPLE): $(call objects,docs/examples/dispatch/dispatch.cpp) $(LIBRARY)
	$(call link,$(LINK) -Xlinker -rpath='$$ORIGIN/../lib',-lOpenCL)
$(BUILD)/obj/docs/examples/dispatch/%.o: FLAGS += -UCL_TARGET_OPENCL_VERSION

TEST_PROGRAMS += $(DISPATCH_EXAMPLE)
check-cli-meter: $(DISPATCH_EXAMPLE)
