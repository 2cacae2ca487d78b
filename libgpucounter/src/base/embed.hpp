#pragma once

#include <string_view>

// Defines `std::string_view name()` as a file's bytes. The path is relative to the source root, and a
// build.mk must name the file as a prerequisite of the object.
#define GPUC_EMBED(name, path)                                                                               \
    asm(".pushsection .rodata.embed_" #name ",\"a\"\n"                                                       \
        "embed_" #name "_begin: .incbin \"" path "\"\n"                                                      \
        "embed_" #name "_end: .byte 0\n"                                                                     \
        ".popsection");                                                                                      \
    extern "C" __attribute__((visibility("hidden"))) const char embed_##name##_begin[],                      \
        embed_##name##_end[];                                                                                \
    static std::string_view name() {                                                                         \
        return {embed_##name##_begin, embed_##name##_end};                                                   \
    }
