check-cli-sim: $(DEMO)
