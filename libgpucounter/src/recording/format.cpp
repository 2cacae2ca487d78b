#include "recording/format.hpp"

#include <algorithm>
#include <cstring>

namespace gpuc::recording::format {

uint64_t payload_checksum(std::string_view bytes) {
    uint64_t sum = checksum(bytes.size());
    for (size_t at = 0; at < bytes.size(); at += sizeof(uint64_t)) {
        uint64_t word = 0;
        std::memcpy(&word, bytes.data() + at, std::min(sizeof word, bytes.size() - at));
        sum = mix(sum, word);
    }
    return sum;
}

} // namespace gpuc::recording::format
