check-cli-monitor guest-programs: $(DEMO)
