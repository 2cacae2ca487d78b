# Each folder under tests/unit and tests/cli is one Criterion program: `make check-unit-base` runs
# tests/unit/base, and FILTER='suite/name*' narrows it. A folder's build.mk adds what else it needs,
# as prerequisites of its check-* target, and lists programs to build beforehand in TEST_PROGRAMS.
TEST_SUPPORT := $(BUILD)/obj/libtestsupport.a
TEST_ENV := GPUC_TEST_SOURCE='$(CURDIR)' GPUC_TEST_BUILD='$(abspath $(BUILD))'
TEST_PROGRAMS :=

$(TEST_SUPPORT): $(call objects,$(call sources,tests/support))
	$(archive)

$(BUILD)/obj/tests/%.o: CXXFLAGS := -O0
$(BUILD)/obj/tests/bench/%.o: CXXFLAGS := -O2

# $(call suite,FOLDER,NAME). Criterion finds tests by section, so none may be collected as garbage.
define suite
$(BUILD)/tests/$2: $(call objects,$(wildcard $1/*.cpp)) $(TEST_SUPPORT) $(TOOLS) $(CORE)
	$$(call link,$$(LINK) -Xlinker --no-gc-sections,-lcriterion -lOpenCL $$(TOOLS_LIBS))
.PHONY: check-$2
check-$2: $(BUILD)/tests/$2
	$(Q)$(TEST_ENV) $(BUILD)/tests/$2 $$(if $$(FILTER),--filter '$$(FILTER)')
TEST_PROGRAMS += $(BUILD)/tests/$2
CHECKS += check-$2
endef
SUITES := $(patsubst tests/%/,%,$(sort $(dir $(wildcard tests/unit/*/*.cpp tests/cli/*/*.cpp))))
$(foreach folder,$(SUITES),$(eval $(call suite,tests/$(folder),$(subst /,-,$(folder)))))

$(filter check-cli-%,$(CHECKS)): all

# tests/fuzz/NAME.cpp is a libFuzzer target. `$(eval $(call fuzzer,NAME,SOURCES,LIBRARIES,SEED_FOLDER))` builds it
# with the sources under test, and makes `fuzz-NAME` run it for FUZZ_SECONDS.
FUZZ_SECONDS ?= 30
FUZZ_FLAGS = $(FLAGS) -O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=undefined
$(BUILD)/fuzz/%.cpp.o: %.cpp
	$(call compile,clang++-19,-std=c++20 $(FUZZ_FLAGS))
$(BUILD)/fuzz/%.c.o: %.c
	$(call compile,clang-19,-std=gnu11 $(FUZZ_FLAGS))
define fuzzer
FUZZ_OBJECTS_$1 := $(patsubst %,$(BUILD)/fuzz/%.o,tests/fuzz/$1.cpp $2)
-include $$(FUZZ_OBJECTS_$1:.o=.d)
OBJECTS += $(BUILD)/obj/tests/fuzz/$1.cpp.o
$(BUILD)/fuzz/$1: $$(FUZZ_OBJECTS_$1) $(TOOLS) $(CORE)
	$$(call link,clang++-19 -fsanitize=fuzzer -fsanitize=address -fsanitize=undefined,$3 $$(TOOLS_LIBS))
.PHONY: fuzz-$1
fuzz-$1: $(BUILD)/fuzz/$1
	@mkdir -p $(BUILD)/fuzz/corpus/$1
	$(Q)$(BUILD)/fuzz/$1 -seed=1 -verbosity=0 -timeout=10 -max_total_time=$(FUZZ_SECONDS) \
		-artifact_prefix=$(BUILD)/fuzz/ $(BUILD)/fuzz/corpus/$1 $4
DEEP_CHECKS += fuzz-$1
endef
