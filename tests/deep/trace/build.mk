$(BUILD)/tests/deep-trace: $(call objects,$(wildcard tests/deep/trace/*.cpp) tests/cli/record/support.cpp) $(TEST_SUPPORT) $(CORE)
	$(call link,$(LINK) -Xlinker --no-gc-sections,-lcriterion $(CORE_LIBS))

SANITIZED_TRACERS := sanitized-tracer-address sanitized-tracer-thread
.PHONY: check-deep-trace $(SANITIZED_TRACERS)
$(SANITIZED_TRACERS): sanitized-tracer-%:
	$(Q)$(MAKE) SANITIZE=$* BUILD=$(BUILD)/$* CXXFLAGS=-O1 \
		$(addprefix $(BUILD)/$*/,lib/gpucounter/libgpucounter_layer.so lib/gpucounter/libgpucounter-sim.so \
			tests/workload tests/libnull_driver.so)

check-deep-trace: all $(BUILD)/tests/deep-trace $(BUILD)/tests/workload $(SANITIZED_TRACERS)
	$(Q)$(TEST_ENV) $(BUILD)/tests/deep-trace $(if $(FILTER),--filter '$(FILTER)')
DEEP_CHECKS += check-deep-trace
