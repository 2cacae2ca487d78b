#include "client.hpp"

#include <amdgpu_drm.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

namespace gpuc::guest {
namespace {

constexpr gpuc_header header = {GPUC_ABI_VERSION, 0};

drm_amdgpu_ctx_out context_call(int render, uint32_t operation, uint32_t context, uint32_t flags) {
    drm_amdgpu_ctx argument = {.in = {.op = operation, .flags = flags, .ctx_id = context, .priority = 0}};
    if (ioctl(render, DRM_IOCTL_AMDGPU_CTX, &argument) != 0)
        fail_errno("amdgpu refused context operation {}", operation);
    return argument.out;
}

} // namespace

void require(Outcome outcome) {
    if (outcome.failed())
        fail(outcome.error, "an ioctl failed with {}, reason {}", errno_text(outcome.error), outcome.reason);
}

Client::Client(const Card& card) : node_(open_file(card.node(), O_RDWR)) {
    if (const std::string render = card.render_node(); !render.empty())
        render_ = open_file(render, O_RDWR);
}

void Client::hold_power(bool hold) {
    if (!context_)
        context_ = context_call(render_.get(), AMDGPU_CTX_OP_ALLOC_CTX, 0, 0).alloc.ctx_id;
    context_call(render_.get(), AMDGPU_CTX_OP_SET_STABLE_PSTATE, context_,
                 hold ? AMDGPU_CTX_STABLE_PSTATE_PEAK : AMDGPU_CTX_STABLE_PSTATE_NONE);
}

Outcome Client::call(unsigned long command, void* argument) const {
    const int error = ioctl(node_.get(), command, argument) == 0 ? 0 : errno;
    return {error, static_cast<gpuc_header*>(argument)->reason};
}

template <typename Argument>
Outcome Client::send(unsigned long command, Argument&& argument) const {
    std::memcpy(&argument, &header, sizeof header);
    return call(command, &argument);
}

Outcome Client::info(gpuc_info& info) const {
    return send(GPUC_IOC_INFO, info = {});
}

Outcome Client::lease(uint32_t flags) const {
    return send(GPUC_IOC_LEASE, gpuc_lease{header, render_.get(), flags});
}

Outcome Client::configure(const Counters& counters) {
    gpuc_configure argument{};
    argument.counters = reinterpret_cast<uintptr_t>(counters.data());
    argument.num_counters = counters.size();
    const Outcome outcome = send(GPUC_IOC_CONFIGURE, argument);
    values_.assign(argument.num_values, 0);
    return outcome;
}

Outcome Client::start(uint32_t flags) const {
    return send(GPUC_IOC_START, gpuc_start{header, flags, 0});
}

Outcome Client::read() {
    gpuc_read argument{};
    argument.values = reinterpret_cast<uintptr_t>(values_.data());
    argument.num_values = values_.size();
    return send(GPUC_IOC_READ, argument);
}

Outcome Client::stop() const {
    return send(GPUC_IOC_STOP, gpuc_header{});
}

Outcome Client::probe() const {
    return send(GPUC_IOC_PROBE, gpuc_probe{});
}

Outcome Client::unlock() const {
    return send(GPUC_IOC_UNLOCK, gpuc_header{});
}

std::vector<gpuc_access> Client::take_log() const {
    std::vector<gpuc_access> accesses(GPUC_MAX_LOG);
    gpuc_log argument = {header, reinterpret_cast<uintptr_t>(accesses.data()), GPUC_MAX_LOG, 0};
    require(send(GPUC_IOC_LOG, argument));
    accesses.resize(argument.num_accesses);
    return accesses;
}

PerfEvent::PerfEvent(const Card& card, unsigned block, unsigned event) {
    std::string pmu = "gpucounter_" + card.address();
    std::ranges::replace(pmu, ':', '_');
    perf_event_attr attributes{};
    attributes.size = sizeof attributes;
    attributes.type = std::stoul(read_file("/sys/bus/event_source/devices/" + pmu + "/type"));
    attributes.config = block << 16 | event;
    const long file = syscall(SYS_perf_event_open, &attributes, -1, 0, -1, PERF_FLAG_FD_CLOEXEC);
    error_ = file < 0 ? errno : 0;
    file_ = Fd(static_cast<int>(file));
}

uint64_t PerfEvent::count() const {
    uint64_t count = 0;
    if (::read(file_.get(), &count, sizeof count) != sizeof count)
        fail_errno("cannot read a perf event (opening it gave errno {})", error_);
    return count;
}

} // namespace gpuc::guest
