# What the tracer is tested with: a driver that does nothing.
NULL_DRIVER := $(BUILD)/tests/libnull_driver.so

$(BUILD)/obj/tests/opencl/null_driver/%.o: CXXFLAGS := -O2
$(NULL_DRIVER): $(call objects,$(call sources,tests/opencl/null_driver))
	$(call link,$(LINK_GUEST) -Xlinker -Bsymbolic)

TEST_PROGRAMS += $(NULL_DRIVER)
