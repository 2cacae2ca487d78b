# What the tracer is tested with: a driver that does nothing, programs, and a layer of the user's.
NULL_DRIVER := $(BUILD)/tests/libnull_driver.so
TRACE_FIXTURES := $(NULL_DRIVER) $(addprefix $(BUILD)/tests/,workload unloader libuser_layer.so)

$(BUILD)/obj/tests/opencl/null_driver/%.o: CXXFLAGS := -O2
$(NULL_DRIVER): $(call objects,$(call sources,tests/opencl/null_driver))
	$(call link,$(LINK_GUEST) -Xlinker -Bsymbolic)

$(BUILD)/tests/workload: $(call objects,$(call sources,tests/opencl/workload)) $(LIBRARY)
	$(call link,$(LINK) -Xlinker -rpath='$$ORIGIN/../lib',-lOpenCL)

$(BUILD)/tests/unloader: $(call objects,tests/opencl/unloader.cpp)
	$(call link,$(LINK))

$(BUILD)/tests/libuser_layer.so: $(call objects,tests/opencl/user_layer.cpp)
	$(call link,$(LINK_GUEST))

check-cli-record: $(TRACE_FIXTURES)
TEST_PROGRAMS += $(TRACE_FIXTURES)
