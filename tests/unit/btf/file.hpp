// The module's resolver, as its tests and its fuzz target hold it.
#pragma once

extern "C" {
#include "kmod/layout.h"
}

#include <cstring>
#include <memory>
#include <string_view>
#include <vector>

namespace gpuc::test {

// A BTF file in storage of exactly its size, so that a sanitizer sees any read past the end.
class BtfFile {
public:
    explicit BtfFile(std::string_view bytes, const BtfFile* base = nullptr) : data_(new char[bytes.size()]) {
        bytes.copy(data_.get(), bytes.size());
        error_ = gpuc_btf_open(&btf_, data_.get(), bytes.size(), base ? base->get() : nullptr);
        if (error_)
            return;
        index_.resize(btf_.count);
        gpuc_btf_index(&btf_, index_.data());
    }

    int error() const { return error_; }
    const gpuc_btf* get() const { return &btf_; }

private:
    std::unique_ptr<char[]> data_;
    std::vector<__u32> index_;
    gpuc_btf btf_{};
    int error_;
};

} // namespace gpuc::test
