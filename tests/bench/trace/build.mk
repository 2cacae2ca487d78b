# `make bench PEER=path/to/cliloader` also measures Intel's opencl-intercept-layer, side by side.
$(BUILD)/tests/dispatcher: $(call objects,tests/bench/trace/dispatcher.cpp)
	$(call link,$(LINK),-lOpenCL)

$(BUILD)/tests/bench-trace: $(call objects,tests/bench/trace/overhead.cpp) $(CORE)
	$(call link,$(LINK),$(CORE_LIBS))

.PHONY: bench-trace
bench-trace: all $(addprefix $(BUILD)/tests/,bench-trace dispatcher libnull_driver.so)
	$(Q)$(BUILD)/tests/bench-trace $(abspath $(BUILD)) $(PEER)
BENCHES += bench-trace
