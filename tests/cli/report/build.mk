# Locales with a decimal comma, built here so that the machine need not have them.
TEST_LOCALES := $(BUILD)/locales/de_DE.UTF-8 $(BUILD)/locales/pt_BR.UTF-8

$(BUILD)/locales/%.UTF-8:
	$(call say,LOCALE,$*)
	@mkdir -p $(@D)
	$(Q)localedef -i $* -f UTF-8 $@

check-cli-report: $(TEST_LOCALES) $(BUILD)/examples/demo
