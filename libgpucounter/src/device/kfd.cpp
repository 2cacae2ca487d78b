#include "device/kfd.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "device/system.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

namespace gpuc {
namespace {

// struct kfd_ioctl_profiler_args, as far as we use it. Its size differs between drivers, but KFD picks the
// handler by number alone and fills a short argument with zeros.
struct ProfilerArguments {
    uint32_t op;
    uint32_t gpu_id; // or, from version_op, the version
    uint32_t lock;
    uint32_t perfcount_enable;
};
constexpr uint32_t counters_op = 0;
constexpr uint32_t version_op = 2;

// AMD's packaged driver comes first: there, the mainline number may belong to another ioctl.
constexpr unsigned long profiler_commands[] = {_IOWR('K', 0x86, ProfilerArguments),
                                               _IOWR('K', 0x28, ProfilerArguments)};

std::optional<uint64_t> property(std::string_view properties, std::string_view name) {
    for (const std::string_view line : split(properties, '\n')) {
        const auto fields = split(line, ' ');
        if (fields.size() == 2 && fields[0] == name)
            return parse_number<uint64_t>(fields[1]);
    }
    return std::nullopt;
}

std::string address_of(std::string_view properties) {
    const uint64_t location = property(properties, "location_id").value_or(0);
    return fmt::format("{:04x}:{:02x}:{:02x}.{:x}", property(properties, "domain").value_or(0), location >> 8,
                       (location >> 3) & 0x1f, location & 7);
}

bool answers(int kfd, unsigned long command) {
    ProfilerArguments arguments{};
    arguments.op = version_op;
    return ioctl(kfd, command, &arguments) == 0 && arguments.gpu_id > 0;
}

} // namespace

std::optional<uint32_t> kfd_gpu_id(std::string_view address) {
    const std::string nodes = system_path("/sys/class/kfd/kfd/topology/nodes/");
    for (const std::string& node : list_folder(nodes)) {
        const auto id = parse_number<uint32_t>(read_attribute(nodes + node + "/gpu_id").value_or(""));
        if (id > 0U && address_of(read_attribute(nodes + node + "/properties").value_or("")) == address)
            return id;
    }
    return std::nullopt;
}

KfdProfilerLock::KfdProfilerLock(std::string_view address) : gpu_id_(kfd_gpu_id(address).value_or(0)) {
    if (!gpu_id_)
        return;
    kfd_ = Fd(open(system_path("/dev/kfd").c_str(), O_RDWR | O_CLOEXEC));
    for (const unsigned long command : profiler_commands) {
        if (!kfd_ || !answers(kfd_.get(), command))
            continue;
        const int error = set(command, true);
        if (error == EBUSY)
            fail(EBUSY, "{}: a ROCm profiler has locked the counters; wait until it ends", address);
        command_ = error ? 0 : command;
        break;
    }
    if (!held())
        kfd_ = Fd();
}

// In a forked child KFD refuses the call, which leaves the parent's lock alone.
KfdProfilerLock::~KfdProfilerLock() {
    if (held())
        set(command_, false);
}

int KfdProfilerLock::set(unsigned long command, bool on) const {
    ProfilerArguments arguments{.op = counters_op, .gpu_id = gpu_id_, .lock = on, .perfcount_enable = on};
    return TEMP_FAILURE_RETRY(ioctl(kfd_.get(), command, &arguments)) == 0 ? 0 : errno;
}

} // namespace gpuc
