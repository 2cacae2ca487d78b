// Measures a kernel, keeps the result in a file for `gpucounter report`, and reads it back.
#include "saxpy.h"

#include <gpucounter.hpp>

#include <cstdio>

int main(int argc, char** argv) try {
    const char* path = argc > 1 ? argv[1] : "saxpy.data";
    const gpucounter::Device device;
    gpucounter::Profile profile(device, "Wavefronts,FetchSize,WriteSize,VALUBusy,Moved=FetchSize+WriteSize");
    run_saxpy(); // keeps setting up out of the measurement
    profile.measure("saxpy", run_saxpy);

    std::printf("%s\n", device.info().name);
    for (const std::string& name : profile.names()) {
        if (const std::optional<double> value = profile.value(name))
            std::printf("%s %g\n", name.c_str(), *value);
        else
            std::printf("%s\n", gpucounter::last_error());
    }

    gpucounter::RecordingWriter writer(path);
    writer.append(profile);
    writer.close();

    const gpucounter::Recording recording(path);
    for (uint64_t index = 0; const auto command = recording.command(index); ++index)
        if (const std::optional<double> waves = recording.value(index, "SQ_WAVES"))
            std::printf("recorded %s: SQ_WAVES %g\n", command->name, *waves);
} catch (const gpucounter::Error& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
