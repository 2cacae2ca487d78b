OLD_LOADER := $(BUILD)/tests/old-loader/libOpenCL.so.1
$(OLD_LOADER): $(call objects,tests/cli/doctor/old_loader/loader.c)
	$(call link,$(LINK) -shared)

TEST_PROGRAMS += $(OLD_LOADER)
check-cli-doctor: $(OLD_LOADER) $(BUILD)/tests/libnull_driver.so
guest-programs: $(BUILD)/tests/libnull_driver.so
