// Man pages and shell completion, made from the option tables that --help is made from.
#pragma once

#include "tools/cli/command.hpp"

#include <string_view>

namespace gpuc::describe {

struct CommandDescription {
    cli::CommandInfo info;
    std::vector<cli::Option> options; // with --help
};
using Commands = std::vector<CommandDescription>;

std::string overview_page(const Commands& commands);
std::string command_page(const CommandDescription& command);

std::string bash_completion(const Commands& commands);
std::string zsh_completion(const Commands& commands);

inline bool is_positional(const cli::Option& option) {
    return !option.names.starts_with('-');
}

inline bool is_flag(const cli::Option& option) {
    return std::holds_alternative<bool*>(option.value);
}

inline bool repeats(const cli::Option& option) {
    return std::holds_alternative<std::vector<std::string>*>(option.value);
}

// `text` with `before` in front of each of the `special` characters.
std::string escaped(std::string_view text, std::string_view special, std::string_view before = "\\");

} // namespace gpuc::describe
