# The HTML page carries Chart.js, so that it works offline.
CHART_JS ?= /usr/share/javascript/chart.js/chart.min.js

$(BUILD)/obj/tools/formats/html_page.cpp.o: FLAGS += -DGPUC_CHART_JS='"$(CHART_JS)"'
$(BUILD)/obj/tools/formats/html_page.cpp.o: $(CHART_JS) $(wildcard tools/formats/page/*)
