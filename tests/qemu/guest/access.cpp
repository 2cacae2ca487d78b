// Who may count: CAP_PERFMON, or a group that the administrator admits, on a card that passed its self-test.
#include "support/guest.hpp"

#include <fcntl.h>
#include <grp.h>
#include <linux/capability.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

using namespace gpuc;
using namespace gpuc::guest;

namespace {

constexpr gid_t profilers = 4321;

struct User {
    bool perfmon = false;
    std::vector<gid_t> groups = {};
};

void become(const User& user) {
    const unsigned id = plain_user();
    __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3, .pid = 0};
    __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {};
    auto& set = sets[CAP_TO_INDEX(CAP_PERFMON)];
    set.effective = set.permitted = user.perfmon ? CAP_TO_MASK(CAP_PERFMON) : 0;
    if (prctl(PR_SET_KEEPCAPS, 1) || setgroups(user.groups.size(), user.groups.data()) || setgid(id) ||
        setuid(id) || syscall(SYS_capset, &header, sets))
        fail_errno("cannot become a plain user");
}

// Runs `action` in a child. Gives what it returns, or the errno of the Error that it throws.
int as(const User& user, const std::function<int()>& action) {
    const pid_t child = fork();
    if (child)
        return wait_for(child);
    try {
        become(user);
        _exit(action());
    } catch (const Error& error) {
        _exit(error.code());
    }
}

// 0 if a whole measurement gives the right values.
int measure_as(const User& user, const Card& card) {
    return as(user, [&] {
        Measurement measurement(card);
        require(measurement.start_and_work());
        require(measurement.read());
        return measurement.difference().empty() ? 0 : EDOM;
    });
}

// So that only the module's own check is left.
void open_nodes_to_all(const Card& card) {
    cr_assert_eq(chmod(card.node().c_str(), 0666) | chmod(card.render_node().c_str(), 0666), 0);
}

// Writes a kernel setting, and puts the old value back at the end.
class Setting {
public:
    Setting(std::string path, const std::string& value) : path_(std::move(path)), old_(read_file(path_)) {
        write_file(path_, value);
    }
    ~Setting() { write_file(path_, old_); }

private:
    std::string path_, old_;
};

Setting admit(gid_t group) {
    return {"/sys/module/gpucounter/parameters/group", std::to_string(group)};
}

} // namespace

Test(access, starts_with_a_node_for_root_and_a_reason_for_anyone) {
    const Card card("gfx900", {.unlock = false});
    reload_module();
    struct stat node{};
    cr_assert_eq(stat(card.node().c_str(), &node), 0);
    expect_equal(node.st_mode & ALLPERMS, 0600);
    expect_equal(as({}, [&] { return card.reason(); }), int{GPUC_REASON_NOT_SELF_TESTED});
}

Test(access, needs_cap_perfmon) {
    const Card card("gfx900");
    open_nodes_to_all(card);
    expect_equal(measure_as({.groups = {profilers}}, card), EACCES);
    expect_equal(card.accesses(), 0);
    expect_equal(measure_as({.perfmon = true}, card), 0);
}

Test(access, admits_the_members_of_one_group) {
    const Card card("gfx900");
    open_nodes_to_all(card);
    const Setting admitted = admit(profilers);
    expect_equal(measure_as({.groups = {profilers + 1}}, card), EACCES);
    expect_equal(measure_as({.groups = {profilers}}, card), 0);
}

Test(access, travels_with_an_open_file) {
    const Card card("gfx900");
    const Measurement launcher(card);
    expect_equal(as({}, [&] { return launcher.start().error; }), 0);
}

Test(access, through_perf_follows_the_same_rule) {
    const Card card("gfx900");
    const Setting lax("/proc/sys/kernel/perf_event_paranoid", "-1");
    const Setting admitted = admit(profilers);
    const auto open_event = [&] { return PerfEvent(card, GPUC_BLOCK_GRBM, 0).error(); };
    expect_equal(as({}, open_event), EACCES);
    expect_equal(card.accesses(), 0);
    expect_equal(as({.groups = {profilers}}, open_event), 0);
    expect_equal(as({.perfmon = true}, open_event), 0);
}

Test(access, to_the_self_test_needs_an_administrator) {
    const Card card("gfx900", {.unlock = false});
    reload_module();
    const Client client(card);
    const int not_admin = GPUC_REASON_NOT_ADMIN;
    expect_equal(as({.perfmon = true}, [&] { return client.lease(GPUC_LEASE_SELFTEST).reason; }), not_admin);
    require(client.lease(GPUC_LEASE_SELFTEST));
    expect_equal(as({.perfmon = true}, [&] { return client.unlock().reason; }), not_admin);
    expect_equal(card.reason(), unsigned{GPUC_REASON_NOT_SELF_TESTED});
}

Test(access, remembers_a_pass_for_one_model_in_one_slot) {
    const Card card("gfx900", {.unlock = false});
    const std::string model = read_attribute(card.sysfs("device")).value().substr(2);
    const std::string others = fmt::format("{0}/0001,0000:77:00.0/{1},{0}/{1}0", card.address(), model);
    reload_module({"passed=" + others});
    expect_equal(card.reason(), unsigned{GPUC_REASON_NOT_SELF_TESTED});

    reload_module({fmt::format("passed={},{}/{}", others, card.address(), model)});
    expect_equal(card.accesses(), 0);
    Measurement(card).expect_exact();
    reload_module();
}

Test(access, takes_btf_only_from_the_kernel) {
    const Card card("gfx900");
    const char* const real = "/sys/kernel/btf/amdgpu";
    const TempDir folder;
    write_file(folder / "amdgpu", read_file(real));
    for (const std::string& cover : {folder / "amdgpu", std::string("/sys/kernel/btf/vmlinux")}) {
        card.unbind();
        cr_assert_eq(mount(cover.c_str(), real, nullptr, MS_BIND, nullptr), 0);
        card.bind();
        umount2(real, MNT_DETACH);
        expect_equal(card.reason(), unsigned{GPUC_REASON_NO_AMDGPU_BTF});
        expect_contains(card.detail(), "mounted over");
    }
}
