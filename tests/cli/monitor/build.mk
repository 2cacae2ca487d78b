check-cli-monitor: $(DEMO)
