// Runs a program under the layer.
#pragma once

#include "trace/settings.hpp"

namespace gpuc::record {

struct Request {
    std::vector<std::string> command;
    std::string output;              // a pattern; empty for the default
    std::vector<std::string> events; // each -e
    std::string user;
    // The launcher fills in the recording, the layers and the counters.
    trace::Settings settings;
};

// Returns the program's exit status, or 128 + its signal. Throws only before the program has started.
int launch(Request request);

} // namespace gpuc::record
