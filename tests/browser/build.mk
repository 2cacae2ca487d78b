# Opens the HTML report in headless Chromium, and leaves screenshots under build/screenshots.
$(BUILD)/tests/browser: $(call objects,tests/browser/page.cpp) $(TEST_SUPPORT) $(TOOLS) $(CORE)
	$(call link,$(LINK) -Xlinker --no-gc-sections,-lcriterion $(TOOLS_LIBS))

.PHONY: check-browser
check-browser: $(BUILD)/tests/browser $(GPUCOUNTER)
	@mkdir -p $(BUILD)/screenshots
	$(Q)$(TEST_ENV) $< --jobs 1 $(if $(FILTER),--filter '$(FILTER)')
DEEP_CHECKS += check-browser
