// The KFD profiler ioctl, which none of the guest's kernels has: this program's ioctl() plays the driver.
#include "device/kfd.hpp"
#include "tests/support/machine.hpp"
#include "tests/support/support.hpp"

#include <linux/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdarg>

using namespace gpuc;
using namespace gpuc::test;

namespace {

const std::string address = "0000:03:00.0";

struct {
    unsigned number = 0; // of the profiler ioctl; 0 where there is none
    int refusal = 0;
    std::string calls;
} driver;

int play_kfd(unsigned number, uint32_t* words) {
    const bool asks_version = words[0] == 2;
    errno = number != driver.number ? ENOTTY : asks_version ? 0 : driver.refusal;
    if (errno)
        return -1;
    if (asks_version)
        words[1] = 1;
    else
        driver.calls +=
            fmt::format("op {} gpu {} lock {} enable {};", words[0], words[1], words[2], words[3]);
    return 0;
}

struct Rocm : FakeMachine {
    Rocm(unsigned number, int refusal) {
        driver = {number, refusal, ""};
        add_kfd();
    }
};

} // namespace

extern "C" int ioctl(int fd, unsigned long command, ...) noexcept {
    va_list arguments;
    va_start(arguments, command);
    void* argument = va_arg(arguments, void*);
    va_end(arguments);
    if (_IOC_TYPE(command) == 'K')
        return play_kfd(_IOC_NR(command), static_cast<uint32_t*>(argument));
    return syscall(SYS_ioctl, fd, command, argument);
}

Test(kfd, the_lock_is_taken_and_given_back_under_either_number) {
    for (const unsigned number : {0x28, 0x86}) {
        const Rocm machine(number, 0);
        cr_expect(KfdProfilerLock(address).held());
        expect_equal(driver.calls, "op 0 gpu 4242 lock 1 enable 1;op 0 gpu 4242 lock 0 enable 0;");
        cr_expect_not(KfdProfilerLock("0000:04:00.0").held());
    }
}

Test(kfd, an_older_kernel_or_a_plain_user_does_without) {
    for (const auto& [number, refusal] : {std::pair(0U, 0), {0x28U, EPERM}}) {
        const Rocm machine(number, refusal);
        cr_expect_not(KfdProfilerLock(address).held());
    }
}

Test(kfd, another_profilers_lock_is_an_error) {
    const Rocm machine(0x28, EBUSY);
    expect_contains(error_of([] { const KfdProfilerLock lock(address); }), "a ROCm profiler");
}
