#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gpuc {

// ASCII only, whatever the locale.
std::string uppercase(std::string_view text);

// Up to three of `names` that `word` may have meant, in their order: those fewest slips away or, failing
// that, those that contain it. Letter case is ignored.
std::vector<std::string_view> nearest_spellings(std::string_view word,
                                                std::span<const std::string_view> names);

} // namespace gpuc
