#include "base/error.hpp"
#include "catalog/names.hpp"

#include <cstdint>
#include <cstdlib>

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    try {
        for (const std::string& name :
             gpuc::parse_counter_file({reinterpret_cast<const char*>(data), size}, "fuzz").names)
            if (name.empty())
                std::abort();
    } catch (const gpuc::Error&) {
    }
    return 0;
}
