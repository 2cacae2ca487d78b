$(BUILD)/tests/caller32: tests/qemu/compat/caller.c kmod/uapi/gpucounter.h
	$(call say,CC,$<)
	@mkdir -p $(@D)
	$(Q)$(CC) $(FLAGS_32) -O1 -Wall -Wextra $(if $(WERROR),-Werror) -nostdlib -static -fno-pie -no-pie \
		-fno-stack-protector -o $@ $<
guest-programs: $(BUILD)/tests/caller32
