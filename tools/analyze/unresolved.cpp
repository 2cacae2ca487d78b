#include "tools/analyze/unresolved.hpp"

#include "base/error.hpp"
#include "tools/analyze/lines.hpp"

#include <set>

namespace gpuc::analyze {
namespace {

// The name that the programmer wrote: read_imagef for _Z11read_imagef14ocl_image2d_ro11ocl_samplerDv2_i.
std::string_view source_name(std::string_view symbol) {
    if (symbol == "__printf_alloc")
        return "printf";
    if (symbol == "__translate_sampler_initializer")
        return "a constant sampler";
    const std::optional<uint64_t> length =
        symbol.starts_with("_Z") ? leading_number(symbol.substr(2)) : std::nullopt;
    if (!length)
        return symbol;
    return symbol.substr(std::min(symbol.size(), symbol.find_first_not_of("0123456789", 2)), *length);
}

} // namespace

void fail_unresolved(std::string_view caller, const std::vector<std::string>& symbols) {
    std::set<std::string_view> names;
    for (const std::string& symbol : symbols)
        names.insert(source_name(symbol));
    fail(ENOENT,
         "unresolved in {}: {}. Neither the source nor the installed libclc defines it for this target, so "
         "any count would be too low. Define it in the source, or leave it out with #ifdef.",
         caller, join(names, ", "));
}

} // namespace gpuc::analyze
