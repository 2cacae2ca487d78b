#pragma once

#include <cstdint>
#include <string>

namespace gpuc::test {

// Would run as a formula, markup, a script, SQL or a terminal command, and is not UTF-8.
inline constexpr std::string_view hostile_name =
    "=cmd|'/c';\"x\",</script><img src=x onerror=document.title='hacked'>'); DROP TABLE "
    "kernels;--\x1b[2J\n\xff";

// A run on a Vega with something of everything: a build with its source, transfers, a range, an API call, and
// `rounds` of three kernels with counts. `tuned` makes transpose four times as fast.
void write_sample_recording(const std::string& path, int rounds = 5, bool tuned = false);

// One kernel, one range and a build's options, each called hostile_name.
void write_hostile_recording(const std::string& path);

} // namespace gpuc::test
