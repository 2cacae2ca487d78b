// Any bytes as a BTF file, and again as split BTF on top of themselves.
#include "tests/unit/btf/file.hpp"

#include <cstdint>
#include <cstdlib>

using gpuc::test::BtfFile;

namespace {

// Asks for each member, where gpuc_layout_resolve() would stop at the first that is missing.
void find_all(const BtfFile& file) {
    for (const gpuc_btf_query& query : gpuc_layout_queries) {
        gpuc_btf_member member;
        if (gpuc_btf_find(file.get(), &query, &member) != 0)
            continue;
        if (member.size == 0 || uint64_t{member.offset} + member.size > UINT32_MAX)
            std::abort();
    }
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    const std::string_view bytes(reinterpret_cast<const char*>(data), size);
    const BtfFile base(bytes);
    if (base.error())
        return 0;
    find_all(base);

    const BtfFile split(bytes, &base);
    if (!split.error())
        find_all(split);
    return 0;
}
