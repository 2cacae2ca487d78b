$(BUILD)/obj/libgpucounter/src/catalog/events.cpp.o $(BUILD)/fuzz/libgpucounter/src/catalog/events.cpp.o: \
	$(wildcard libgpucounter/data/events/*.txt) libgpucounter/data/descriptions.txt
$(BUILD)/obj/libgpucounter/src/catalog/metrics.cpp.o $(BUILD)/fuzz/libgpucounter/src/catalog/metrics.cpp.o: \
	$(wildcard libgpucounter/data/*.toml)
