$(eval $(call fuzzer,recording,$(call sources,libgpucounter/src/recording),,tests/fixtures/recordings))
