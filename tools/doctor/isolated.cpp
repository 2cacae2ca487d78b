#include "tools/doctor/isolated.hpp"

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/process.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

namespace gpuc::doctor {
namespace {

// A runtime's first build can take many seconds on a busy machine.
constexpr unsigned patience_seconds = 120;
constexpr int threw = 113;

[[noreturn]] void run_child(const std::function<std::string()>& work, int answer) {
    alarm(patience_seconds);
    const Fd nowhere(open("/dev/null", O_WRONLY));
    dup2(nowhere.get(), STDOUT_FILENO);
    dup2(nowhere.get(), STDERR_FILENO);
    std::string text;
    int status = 0;
    try {
        text = work();
    } catch (const std::exception& error) {
        text = error.what();
        status = threw;
    }
    _exit(pwrite(answer, text.data(), text.size(), 0) < 0 ? 1 : status);
}

} // namespace

std::string isolated(const std::function<std::string()>& work) {
    const Fd answer(memfd_create("answer", MFD_CLOEXEC));
    const pid_t child = answer ? fork() : -1;
    if (child < 0)
        fail_errno("cannot start a process");
    if (child == 0)
        run_child(work, answer.get());

    const int status = wait_for(child);
    std::string text = read_all(answer.get(), "a child's answer");
    if (status == 0)
        return text;
    if (status == threw)
        throw Error(EIO, text);
    if (status == 128 + SIGALRM)
        fail(ETIMEDOUT, "it gave no answer in {} seconds", patience_seconds);
    if (status > 128)
        fail(EIO, "it crashed ({})", strsignal(status - 128));
    fail(EIO, "it ended the process with status {}", status);
}

} // namespace gpuc::doctor
