// Where a recording goes.
#pragma once

#include "recording/writer.hpp"

namespace gpuc::record {

inline constexpr const char* default_output = "gpucounter.data";

// Replaces %h by the host's name, %p by this process's id, %q{VAR} by that variable and %% by %.
std::string expand_output(std::string_view pattern);

// Starts the recording. An earlier file is replaced or, with `keep_earlier`, renamed to <path>.old.
std::unique_ptr<recording::Writer> create_output(const std::string& path, bool keep_earlier,
                                                 const std::vector<std::string>& command);

} // namespace gpuc::record
