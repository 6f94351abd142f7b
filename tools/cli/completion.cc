#include "tools/cli/completion.h"

#include <fmt/format.h>

#include <algorithm>

namespace ingot::cli {
namespace {

using Commands = std::span<const CommandSyntax>;
using enum Values::Kind;

/// All three shells read this, and the quotes below, in the same way.
constexpr const char* list_devices =
    "ingot devices 2>/dev/null | sed -n '/ unavailable: /!s/ .*//p'";

std::string quote(std::string_view text) {
  std::string result = "'";
  for (const char letter : text) result += letter == '\'' ? R"('\'')" : std::string(1, letter);
  return result + "'";
}

std::string spaced(const std::vector<std::string>& words) {
  return fmt::format("{}", fmt::join(words, " "));
}

// Bash cuts its own words at = and :, so this reads the line, and then drops what Bash will keep.
constexpr const char* bash_frame = R"(_ingot() {{
  local line=${{COMP_LINE:0:COMP_POINT}} words choices=
  local word=${{line##*[ =]}}
  line=${{line%"$word"}}
  read -ra words <<<"${{line%=}}"
  case "${{words[1]-}} ${{words[-1]}}" in
{}  esac
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
  COMPREPLY=("${{COMPREPLY[@]#"${{word%"$2"}}"}}")
}}
complete -F _ingot ingot
)";

std::string bash(const CommandSyntax& top, Commands commands) {
  const auto offer = [](const Values& values) -> std::string {
    if (values.kind == files) return "compopt -o default";
    if (values.kind == devices) return fmt::format("choices=$({})", list_devices);
    return "choices=" + quote(spaced(values.choices));
  };
  std::string cases;
  const auto add = [&](const CommandSyntax& command, const Values& arguments) {
    std::vector<std::string> names;
    for (const OptionSyntax& option : command.options) {
      names.push_back(option.name);
      if (option.takes_value)
        cases +=
            fmt::format("    '{} {}') {} ;;\n", command.name, option.name, offer(option.values));
    }
    cases += fmt::format("    '{} '*) if [[ $word == -* ]]; then {}; else {}; fi ;;\n",
                         command.name, offer({.choices = names}), offer(arguments));
  };
  Values subcommands;
  for (const CommandSyntax& command : commands) {
    add(command, command.arguments);
    subcommands.choices.push_back(command.name);
  }
  add(top, subcommands);
  return fmt::format(bash_frame, cases);
}

// Its last line lets it be sourced as well as autoloaded.
constexpr const char* zsh_frame = R"(#compdef ingot
_ingot_devices() {{ compadd -- $({}) }}
_ingot_inputs() {{ compset -P 1 '*='; _files }}
_ingot() {{
  local -a commands=({}
  )
  if (( CURRENT == 2 )); then
    _arguments{} '1: :{{_describe command commands}}'
    return
  fi
  shift words
  (( CURRENT-- ))
  case $words[1] in
{}  esac
}}
if [[ $funcstack[1] == _ingot ]]; then _ingot "$@"; else compdef _ingot ingot; fi
)";

std::string zsh(const CommandSyntax& top, Commands commands) {
  const auto offer = [](const Values& values, const char* for_files) -> std::string {
    if (values.kind == none) return ": :(" + spaced(values.choices) + ")";
    return fmt::format(": :{}", values.kind == files ? for_files : "_ingot_devices");
  };
  const auto options = [&](const CommandSyntax& command) {
    std::string text;
    for (const OptionSyntax& option : command.options) {
      const bool joins = option.takes_value && option.name.starts_with("--");
      text += " \\\n      " +
              quote(fmt::format("*{}{}[{}]{}", option.name, joins ? "=" : "", option.help,
                                option.takes_value ? offer(option.values, "_files") : ""));
    }
    return text;
  };
  std::string names;
  std::string cases;
  for (const CommandSyntax& command : commands) {
    names += "\n    " + quote(command.name + ':' + command.help);
    cases += fmt::format("    {}) _arguments{} {} ;;\n", command.name, options(command),
                         quote('*' + offer(command.arguments, "_ingot_inputs")));
  }
  return fmt::format(zsh_frame, list_devices, names, options(top), cases);
}

std::string fish(const CommandSyntax& top, Commands commands) {
  const auto offer = [](const Values& values) -> std::string {
    if (values.kind == files) return "-F";
    return "-f -a " + quote(values.kind == devices ? fmt::format("({})", list_devices)
                                                   : spaced(values.choices));
  };
  std::string script = "complete -c ingot -f\n";
  const auto add = [&](const std::string& condition, const std::string& rest) {
    script += fmt::format("complete -c ingot -n {} {}\n", quote(condition), rest);
  };
  const auto add_options = [&](const std::string& condition, const CommandSyntax& command) {
    for (const OptionSyntax& option : command.options) {
      const bool is_long = option.name.starts_with("--");
      add(condition,
          fmt::format("-{} {} -d {}{}", is_long ? 'l' : 's', option.name.substr(is_long ? 2 : 1),
                      quote(option.help), option.takes_value ? " -r " + offer(option.values) : ""));
    }
  };
  add_options("__fish_use_subcommand", top);
  for (const CommandSyntax& command : commands) {
    add("__fish_use_subcommand", fmt::format("-a {} -d {}", command.name, quote(command.help)));
    const std::string within = "__fish_seen_subcommand_from " + command.name;
    add(within, offer(command.arguments));
    add_options(within, command);
  }
  return script;
}

struct Shell {
  std::string_view name;
  std::string (*script)(const CommandSyntax&, Commands);
};

constexpr Shell shells[] = {{"bash", bash}, {"zsh", zsh}, {"fish", fish}};

}  // namespace

std::vector<std::string> shell_names() {
  std::vector<std::string> names;
  for (const Shell& shell : shells) names.emplace_back(shell.name);
  return names;
}

std::string completion_script(const std::string& shell, const CommandSyntax& top,
                              Commands commands) {
  return std::ranges::find(shells, shell, &Shell::name)->script(top, commands);
}

}  // namespace ingot::cli
