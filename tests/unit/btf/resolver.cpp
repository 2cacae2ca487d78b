// The resolver on small BTF files, written here type by type.
#include "tests/support/support.hpp"
#include "tests/unit/btf/file.hpp"

#include <linux/btf.h>

#include <random>

using gpuc::test::BtfFile;

namespace {

struct Field {
    std::string name;
    uint32_t type;
    uint32_t bit_offset;
};

class Builder {
public:
    Builder() = default;
    // Split BTF that continues `base`.
    explicit Builder(const Builder* base)
        : strings_(), first_string_(base->strings_.size()), next_id_(base->next_id_) {}

    uint32_t next_id() const { return next_id_; }

    uint32_t add(uint32_t kind, const std::string& name, uint32_t size_or_type, uint32_t entries = 0) {
        words_.insert(words_.end(), {intern(name), kind << 24 | entries, size_or_type});
        return next_id_++;
    }

    uint32_t integer(uint32_t bytes, uint32_t bits = 0) {
        const uint32_t id = add(BTF_KIND_INT, "unsigned", bytes);
        words_.push_back(bits ? bits : bytes * 8);
        return id;
    }

    uint32_t array(uint32_t element, uint32_t length) {
        const uint32_t id = add(BTF_KIND_ARRAY, "", 0);
        words_.insert(words_.end(), {element, element, length});
        return id;
    }

    uint32_t structure(const std::string& name, uint32_t bytes, const std::vector<Field>& fields,
                       bool has_bit_fields = false) {
        const uint32_t id = add(BTF_KIND_STRUCT | (has_bit_fields ? 0x80 : 0), name, bytes, fields.size());
        for (const Field& field : fields)
            words_.insert(words_.end(), {intern(field.name), field.type, field.bit_offset});
        return id;
    }

    void enumeration(const std::string& name, const std::vector<std::pair<std::string, uint32_t>>& entries) {
        add(BTF_KIND_ENUM, name, 4, entries.size());
        for (const auto& [enumerator, value] : entries)
            words_.insert(words_.end(), {intern(enumerator), value});
    }

    std::string bytes() const {
        const auto types_size = static_cast<uint32_t>(words_.size() * sizeof(uint32_t));
        const btf_header header{.magic = BTF_MAGIC,
                                .version = BTF_VERSION,
                                .flags = 0,
                                .hdr_len = sizeof header,
                                .type_off = 0,
                                .type_len = types_size,
                                .str_off = types_size,
                                .str_len = static_cast<uint32_t>(strings_.size())};
        return std::string(reinterpret_cast<const char*>(&header), sizeof header) +
               std::string(reinterpret_cast<const char*>(words_.data()), types_size) + strings_;
    }

private:
    uint32_t intern(const std::string& name) {
        if (name.empty())
            return 0;
        const auto offset = static_cast<uint32_t>(first_string_ + strings_.size());
        strings_.append(name).push_back('\0');
        return offset;
    }

    std::vector<uint32_t> words_;
    std::string strings_ = std::string(1, '\0');
    size_t first_string_ = 0;
    uint32_t next_id_ = 1;
};

gpuc_btf_query integer_query(const char* path, uint32_t size = 4) {
    gpuc_btf_query query{};
    query.root = "device";
    query.path = path;
    query.kind = GPUC_BTF_INT;
    query.size = size;
    return query;
}

gpuc_btf_query array_query(const char* path) {
    gpuc_btf_query query = integer_query(path);
    query.array = true;
    return query;
}

gpuc_btf_query struct_query(const char* path, const char* type_name, bool pointer = false) {
    gpuc_btf_query query = integer_query(path, 0);
    query.kind = GPUC_BTF_STRUCT;
    query.type_name = type_name;
    query.pointer = pointer;
    return query;
}

struct Found : gpuc_btf_member {
    int error;
};

Found find(const BtfFile& file, const gpuc_btf_query& query) {
    cr_assert_eq(file.error(), 0);
    Found found{};
    found.error = gpuc_btf_find(file.get(), &query, &found);
    return found;
}

Found find(const Builder& builder, const gpuc_btf_query& query) {
    return find(BtfFile(builder.bytes()), query);
}

// struct device { ...; struct { ...; u32 count_max; const u32 count; } gfx; }, with count at byte 24.
Builder nested() {
    Builder btf;
    const uint32_t u32 = btf.add(BTF_KIND_TYPEDEF, "u32", btf.integer(4));
    const uint32_t constant = btf.add(BTF_KIND_CONST, "", u32);
    const uint32_t gfx = btf.structure("gfx", 16, {{"count_max", u32, 32}, {"count", constant, 64}});
    btf.structure("device", 32, {{"gfx", gfx, 128}});
    return btf;
}

} // namespace

Test(btf, adds_offsets_along_a_path_through_typedefs) {
    const Found found = find(nested(), integer_query("gfx.count"));
    expect_equal(found.error, 0);
    expect_equal(found.offset, 24);
    expect_equal(found.size, 4);
}

Test(btf, tells_a_missing_struct_from_a_missing_member) {
    gpuc_btf_query elsewhere = integer_query("gfx.count");
    elsewhere.root = "other";
    expect_equal(find(nested(), elsewhere).error, -ESRCH);
    expect_equal(find(nested(), integer_query("gfx.coun")).error, -ENOENT);
    expect_equal(find(nested(), integer_query("gf.count")).error, -ENOENT);
}

Test(btf, refuses_a_member_of_another_type) {
    expect_equal(find(nested(), integer_query("gfx.count", 8)).error, -EPROTO);
    expect_equal(find(nested(), integer_query("gfx")).error, -EPROTO);
    expect_equal(find(nested(), integer_query("gfx.count.low")).error, -EPROTO);
    expect_equal(find(nested(), struct_query("gfx", "mutex")).error, -EPROTO);
    expect_equal(find(nested(), struct_query("gfx", "gfx", true)).error, -EPROTO);
    expect_equal(find(nested(), struct_query("gfx", "gfx")).error, 0);
}

Test(btf, a_lock_that_became_a_pointer_is_refused) {
    Builder btf;
    const uint32_t pointer = btf.add(BTF_KIND_PTR, "", btf.add(BTF_KIND_FWD, "mutex", 0));
    btf.structure("device", 64, {{"lock", pointer, 0}});
    expect_equal(find(btf, struct_query("lock", "mutex")).error, -EPROTO);
    expect_equal(find(btf, struct_query("lock", "mutex", true)).size, sizeof(void*));
}

Test(btf, knows_an_anonymous_struct_by_its_typedef) {
    Builder btf;
    const uint32_t anonymous = btf.structure("", 4, {{"counter", btf.integer(4), 0}});
    btf.structure("device", 8, {{"resets", btf.add(BTF_KIND_TYPEDEF, "atomic_t", anonymous), 32}});
    expect_equal(find(btf, struct_query("resets", "atomic_t")).offset, 4);
}

Test(btf, refuses_bit_fields_in_both_encodings) {
    Builder in_member, in_type;
    in_member.structure("device", 4, {{"flag", in_member.integer(1), 1 << 24 | 8}}, true);
    in_type.structure("device", 4, {{"flag", in_type.integer(1, 1), 8}});
    expect_equal(find(in_member, integer_query("flag", 1)).error, -EPROTO);
    expect_equal(find(in_type, integer_query("flag", 1)).error, -EPROTO);
}

Test(btf, an_array_is_the_same_flattened_or_not) {
    Builder btf;
    const uint32_t u32 = btf.integer(4);
    const uint32_t nested = btf.array(btf.array(u32, 5), 3), flat = btf.array(u32, 15);
    btf.structure("device", 60, {{"nested", nested, 0}, {"flat", flat, 0}, {"scalar", u32, 0}});
    for (const char* path : {"nested", "flat"}) {
        expect_equal(find(btf, array_query(path)).size, 60);
        expect_equal(find(btf, array_query(path)).elements, 15);
        expect_equal(find(btf, integer_query(path)).error, -EPROTO);
    }
    expect_equal(find(btf, array_query("scalar")).error, -EPROTO);
}

Test(btf, finds_an_enumerator) {
    Builder btf;
    btf.enumeration("device", {{"FIRST", 1}, {"LAST", 33}});
    gpuc_btf_query query = integer_query("LAST");
    expect_equal(find(btf, query).error, -ESRCH);
    query.kind = GPUC_BTF_ENUMERATOR;
    expect_equal(find(btf, query).value, 33);
    query.path = "MIDDLE";
    expect_equal(find(btf, query).error, -ENOENT);
}

Test(btf, refuses_a_member_that_leaves_its_struct) {
    Builder btf;
    const uint32_t u32 = btf.integer(4);
    const uint32_t inner = btf.structure("inner", 64, {{"value", u32, 0}});
    const uint32_t wrapping = btf.array(btf.array(u32, 1U << 31), 1U << 31);
    btf.structure("device", 8,
                  {{"across", u32, 48}, {"beyond", u32, 800}, {"inner", inner, 0}, {"huge", wrapping, 0}});
    expect_equal(find(btf, integer_query("across")).error, -EPROTO);
    expect_equal(find(btf, integer_query("beyond")).error, -EPROTO);
    expect_equal(find(btf, integer_query("inner.value")).error, -EPROTO);
    expect_equal(find(btf, array_query("huge")).error, -EPROTO);
}

Test(btf, copies_of_a_struct_must_agree) {
    const auto with_copy = [](const std::string& name, uint32_t bit_offset) {
        Builder btf;
        const uint32_t u32 = btf.integer(4);
        btf.structure("device", 8, {{"count", u32, 32}});
        btf.structure("device", 8, {{name, u32, bit_offset}});
        return find(btf, integer_query("count"));
    };
    expect_equal(with_copy("count", 32).offset, 4);
    expect_equal(with_copy("count", 0).error, -ENOTUNIQ);
    expect_equal(with_copy("other", 32).error, -ENOTUNIQ);
}

Test(btf, split_btf_borrows_types_but_not_structs_from_its_base) {
    Builder base;
    const uint32_t mutex = base.structure("mutex", 32, {});
    base.structure("device", 64, {{"lock", mutex, 0}});
    Builder module(&base);
    module.structure("device", 64, {{"lock", mutex, 64}});

    const BtfFile base_file(base.bytes());
    const Found found = find(BtfFile(module.bytes(), &base_file), struct_query("lock", "mutex"));
    expect_equal(found.offset, 8);
    expect_equal(found.size, 32);
}

Test(btf, ends_on_cycles_and_stray_ids) {
    Builder btf;
    const uint32_t cycle = btf.add(BTF_KIND_TYPEDEF, "self", btf.next_id());
    const uint32_t ring = btf.array(btf.next_id(), 1);
    btf.structure("device", 8,
                  {{"cycle", cycle, 0}, {"ring", ring, 0}, {"stray", 1000, 0}, {"nothing", 0, 0}});
    expect_equal(find(btf, array_query("ring")).error, -EPROTO);
    for (const char* path : {"cycle", "cycle.count", "stray", "nothing"})
        expect_equal(find(btf, integer_query(path)).error, -EBADMSG);
}

Test(btf, refuses_a_cut_file_and_an_unknown_kind) {
    const std::string whole = nested().bytes();
    for (size_t size = 0; size < whole.size(); size++)
        expect_equal(BtfFile(whole.substr(0, size)).error(), -EBADMSG);

    Builder future;
    future.add(31, "new", 0);
    expect_equal(BtfFile(future.bytes()).error(), -EBADMSG);
}

Test(btf, damage_never_gives_a_member_of_the_wrong_size) {
    std::mt19937 random(1);
    const gpuc_btf_query query = integer_query("gfx.count");
    int survivors = 0;
    for (int round = 0; round < 20000; round++) {
        std::string bytes = nested().bytes();
        bytes[random() % bytes.size()] = static_cast<char>(random());
        const BtfFile file(bytes);
        if (file.error())
            continue;
        const Found found = find(file, query);
        cr_assert_eq(found.size, found.error ? 0U : 4U);
        survivors++;
    }
    cr_expect_gt(survivors, 1000);
}
