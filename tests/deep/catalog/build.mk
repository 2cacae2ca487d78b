CATALOG_SOURCES := $(wildcard libgpucounter/src/catalog/*.cpp) libgpucounter/src/base/spelling.cpp

$(eval $(call fuzzer,formula,$(CATALOG_SOURCES),,tests/fixtures/names))
$(eval $(call fuzzer,counter-file,$(CATALOG_SOURCES),,tests/fixtures/names))
$(eval $(call fuzzer,import,$(wildcard tools/import/*.cpp) $(CATALOG_SOURCES),,tests/fixtures/import))
