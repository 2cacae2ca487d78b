// Numbers for people to read, the same in every locale. NaN, which means not measured, reads "n/a".
#pragma once

#include <string>
#include <string_view>

namespace gpuc::render {

inline constexpr std::string_view not_available = "n/a";

std::string format_number(double value);    // 16384, 8208.75, 0.00123
std::string format_percent(double percent); // 12.5%
std::string format_duration(double ns);     // 850 ns, 1.70 ms
std::string format_bytes(double bytes);     // 324 B, 8.00 MiB
// Powers of 1000: format_si(1.31e8) is "131 M", and format_si(1.2e9, "B/s") is "1.20 GB/s".
std::string format_si(double value, std::string_view unit = {});
// "1 kernel", "2 kernels"; "dispatch" takes "es".
std::string format_count(size_t count, std::string_view noun);

} // namespace gpuc::render
