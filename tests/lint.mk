# ONLY='tools/report tests/unit/report' narrows format, lint-format and lint-tidy to those paths.
CLANG_FORMAT ?= clang-format-19
CLANG_TIDY ?= clang-tidy-19
ONLY ?= docs kmod libgpucounter packaging tools tests
FORMATTED = $(shell find $(ONLY) -name '*.[ch]' -o -name '*.[ch]pp')
SCRIPTS = .ci/run $(shell find docs kmod libgpucounter tools tests packaging -name '*.sh')

.PHONY: format lint-format lint-tidy lint-shell
format:
	$(Q)$(CLANG_FORMAT) -i $(FORMATTED)
lint-format:
	$(Q)$(CLANG_FORMAT) --dry-run --Werror $(FORMATTED)
lint-shell:
	$(Q)shellcheck --external-sources --source-path=SCRIPTDIR $(SCRIPTS)

# The object carries the header dependencies, and the flags file beside it how it was compiled.
$(BUILD)/obj/%.tidy: $(BUILD)/obj/%.o .clang-tidy
	$(call say,TIDY,$*)
	$(Q)$(CLANG_TIDY) --quiet $* -- $$(cat $(@:.tidy=.flags)) -Wno-error -fno-caret-diagnostics
	@touch $@
lint-tidy: $(patsubst %.o,%.tidy,$(filter $(ONLY:%=$(BUILD)/obj/%%),$(sort $(OBJECTS))))

LINTS += lint-format lint-shell lint-tidy
