// The only file that includes CLI11, which is slow to compile.
#include "tools/cli/options.h"

#include <fmt/format.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <cctype>
#include <map>
#include <string_view>

#include <ingot/version.h>
#include "dsl/registry/registry.h"
#include "dsl/text/slips.h"
#include "jit/pipeline.h"
#include "jit/support/fail.h"
#include "runtime/device/backend.h"
#include "runtime/support/environment.h"
#include "tools/cli/completion.h"

namespace ingot::cli {
namespace {

constexpr const char* inputs_help = R"(Inputs:
  x=signal.npy          a NumPy file
  x=data.npz:NAME       that array of an archive
  x=t.csv, x=t.csv:NAME a table of numbers, or one of its columns
  x=w.safetensors:NAME  that array of a safetensors file
  x=photo.jpg           a PNG or JPEG, as (height, width) or (height, width, channels)
  x=0.5                 a number, such as 3, -1e-3, 2j, nan or True
  'x=float32[1024,768]' seeded random values: floats from -1 to 1, integers from 0 to 99

)";

constexpr const char* run_examples = R"(Examples:
  ingot run 'sqrt(arange(5))'
  ingot run 'select(x > 0, x, slope * x)' x=signal.npy slope=0.01 -o out.npy
  ingot run 'select(p > 128, 255 - p, p)' p=photo.jpg -o solarised.png
  ingot run 'a + b, a * b' a=a.npy b=b.npy -o sum.npy -o product.npy)";

constexpr const char* bench_examples = R"(Example:
  ingot bench 'tanh(a * b + 1)' 'a=float32[4096,1024]' 'b=float32[1024]')";

constexpr const char* dump_examples = R"(Stages:
  graph   the operations, as the passes left them
  dot     the same, for Graphviz
  plan    the launches and their buffers
  kernel  each kernel's loops
  source  the code given to the target's compiler (the default)
  asm     the code that comes out of it

Examples:
  ingot dump 'select(x > 0, x, 0.01 * x)' 'x=float32[1024,768]' --stage kernel
  ingot dump 'sum(x)' 'x=float32[100000]' --after split)";

constexpr const char* export_examples = R"(Inputs:
  'x=float32[rows,1024]' an argument, in which a name is a size that may vary
  'gain=float32[]'       an argument that is one number
  w=weights.npy, k=0.5   a constant: any other input that 'ingot run' takes

Example:
  ingot export 'tanh(x @ w)' 'x=float32[rows,64]' w=w.npy --size rows=1:4096 -o layer.o)";

constexpr const char* completion_examples =
    R"(An installed Ingot has these scripts where shells look for them. Otherwise:
  source <(ingot completion bash)    in ~/.bashrc
  source <(ingot completion zsh)     in ~/.zshrc, after compinit
  ingot completion fish | source     in ~/.config/fish/config.fish)";

constexpr const char* main_footer =
    R"(A program is written in a subset of Python's syntax, with NumPy's functions and meaning.
'ingot SUBCOMMAND --help' describes inputs and options.

Examples:
  ingot run 'select(x > 0, x, 0.01 * x)' x=signal.npy -o out.npy
  ingot bench 'exp(-x * x)' 'x=float32[1000000]'
  ingot dump 'exp(-x * x)' 'x=float32[1000000]' --stage asm

Exit status: 0; 1 for a bad program, input or device; 2 for bad usage; 70 for a bug in Ingot.)";

// CLI11 would read the program `-x` as an option and `[a, b]` as a list of two arguments. Such
// arguments get this control character in front until it has sorted them.
constexpr char shield = '\x1f';

bool is_letter(unsigned char c) { return std::isalpha(c) != 0 || c == '_'; }

bool is_option(std::string_view argument) {
  if (argument.starts_with("--")) return argument.size() > 2 && is_letter(argument[2]);
  if (!argument.starts_with("-o")) return argument == "-h";
  return argument == "-o" || argument.ends_with(".npy") || argument.ends_with(".png") ||
         argument.ends_with(".o") || parse_tensor(std::string(argument)) ||
         parse_table(std::string(argument));
}

void add_shields(std::vector<std::string>& arguments) {
  const auto options_end = std::ranges::find(arguments, "--");
  for (auto at = arguments.begin(); at != arguments.end(); ++at) {
    const bool misread = (at->starts_with('-') && !is_option(*at)) || at->starts_with('[');
    if (misread || at > options_end) at->insert(0, 1, shield);
  }
  if (options_end != arguments.end()) arguments.erase(options_end);
}

std::string unshielded(std::string text) {
  std::erase(text, shield);
  return text;
}

Binding parse_binding(const std::string& argument) {
  const std::size_t equals = argument.find('=');
  if (const text::Slip* slip = text::find_pasted(std::string_view(argument).substr(0, equals)))
    fail<UsageError>("'{}' holds a pasted {}: {}", argument, slip->name, slip->fix);
  if (equals == std::string::npos || equals + 1 == argument.size()) {
    fail<UsageError>("expected NAME=INPUT, not '{}'; a program with spaces needs quotes", argument);
  }
  const std::string name = argument.substr(0, equals);
  const auto fits = [](unsigned char c) { return is_letter(c) || std::isdigit(c) != 0; };
  if (!is_letter(name[0]) || !std::ranges::all_of(name, fits)) {
    fail<UsageError>("'{}' in '{}' is not a name that a program can use", name, argument);
  }
  return {name, argument.substr(equals + 1)};
}

ExportSize parse_size(const std::string& text) {
  const std::size_t equals = text.find('=');
  const std::size_t colon = text.find(':', equals);
  if (colon != std::string::npos) {
    const auto least =
        runtime::whole_number<std::int64_t>(text.substr(equals + 1, colon - equals - 1));
    const auto most = runtime::whole_number<std::int64_t>(text.substr(colon + 1));
    if (least && most) return {text.substr(0, equals), *least, *most};
  }
  fail<UsageError>("--size takes NAME=LEAST:MOST, such as rows=1:4096, not '{}'", text);
}

void assign_positionals(std::span<const std::string> words, Options& options) {
  if (!options.program_file) {
    if (words.empty()) throw UsageError("give a PROGRAM, or --file with the name of one");
    options.program = words.front();
    words = words.subspan(1);
  }
  for (const std::string& word : words) {
    Binding binding = parse_binding(word);
    if (std::ranges::count(options.bindings, binding.name, &Binding::name) > 0) {
      fail<UsageError>("the input '{}' is given twice", binding.name);
    }
    options.bindings.push_back(std::move(binding));
  }
}

/// In the order of `Stage`.
std::vector<std::string> stage_names() {
  return {"graph", "dot", "plan", "kernel", "source", "asm"};
}

Stage parse_stage(const std::string& name) {
  const std::vector<std::string> names = stage_names();
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) {
    fail<UsageError>("--stage is one of {}, not '{}'", fmt::join(names, ", "), name);
  }
  return static_cast<Stage>(found - names.begin());
}

std::vector<std::string> pass_names() {
  std::vector<std::string> names;
  for (const std::string_view name : jit::pass_names()) names.emplace_back(name);
  names.emplace_back("all");
  return names;
}

std::vector<std::string> function_names() {
  std::vector<std::string> names;
  for (const auto& [name, function] : registry::functions()) names.emplace_back(name);
  return names;
}

/// With no name, the signatures of all the functions.
std::string function_help(const std::string& name) {
  if (!name.empty()) return registry::describe(registry::find(name));
  std::string text;
  for (const auto& [known, function] : registry::functions())
    text += fmt::format("{}({})\n", known, function->signature());
  return text;
}

std::vector<std::string> target_names() {
  std::vector<std::string> names;
  for (const runtime::Backend* backend : runtime::backends()) {
    if (backend->generator != nullptr) names.emplace_back(backend->generator->name);
  }
  return names;
}

/// What to offer for each option and argument that has a value.
using Offers = std::map<const CLI::Option*, Values>;

CommandSyntax syntax_of(const CLI::App& command, const Offers& offers) {
  CommandSyntax syntax{.name = command.get_parent() == nullptr ? "" : command.get_name(),
                       .help = command.get_description()};
  for (const CLI::Option* option : command.get_options()) {
    const bool takes_value = option->get_items_expected_max() > 0;
    const Values values = takes_value ? offers.at(option) : Values();
    const auto add = [&](const std::string& name) {
      syntax.options.push_back({name, option->get_description(), takes_value, values});
    };
    for (const std::string& name : option->get_snames()) add('-' + name);
    for (const std::string& name : option->get_lnames()) add("--" + name);
    if (option->get_positional()) syntax.arguments = values;
  }
  return syntax;
}

std::optional<Member> parse_member(const std::string& argument,
                                   std::initializer_list<std::string> suffixes) {
  for (const std::string& suffix : suffixes) {
    if (const std::size_t at = argument.find(suffix + ':'); at != std::string::npos)
      return Member{argument.substr(0, at + suffix.size()),
                    argument.substr(at + suffix.size() + 1)};
    if (argument.ends_with(suffix)) return Member{argument, {}};
  }
  return std::nullopt;
}

}  // namespace

std::optional<Member> parse_tensor(const std::string& argument) {
  return parse_member(argument, {".safetensors"});
}

std::optional<Member> parse_table(const std::string& argument) {
  return parse_member(argument, {".csv", ".tsv", ".CSV", ".TSV"});
}

TableOptions table_options(const Options& options) {
  if (!options.decimal) return {};
  return {.decimal = options.decimal == "comma" ? ',' : '.'};
}

Options parse_options(std::vector<std::string> arguments) {
  Options options;
  std::vector<std::string> positionals;
  std::string stage = "source";
  std::string shell;
  std::string function;

  Offers offers;
  const Values files{.kind = Values::Kind::files};
  const auto add_option = [&](CLI::App& command, const char* name, const char* type,
                              const Values& values, auto& value, const char* help) {
    CLI::Option* option = command.add_option(name, value, help);
    offers[option] = values;
    return option->type_name(type)->transform(unshielded);
  };
  const auto add_choice = [&](CLI::App& command, const char* name,
                              const std::vector<std::string>& choices, std::string& value) {
    add_option(command, name, "", {.choices = choices}, value, "")
        ->required()
        ->check(CLI::IsMember(choices));
  };

  CLI::App app("Ingot compiles array expressions into fused kernels, and runs them.", "ingot");
  app.require_subcommand(0, 1)->footer(main_footer);
  app.set_version_flag("--version", fmt::format("ingot {}", version()));
  const auto add_command = [&](const char* name, Command command, const char* summary) {
    return app.add_subcommand(name, summary)->callback([&options, command] {
      options.command = command;
    });
  };
  CLI::App* run = add_command("run", Command::run, "Run a program, and print or save its results");
  CLI::App* bench = add_command("bench", Command::bench, "Time a program for about a second");
  CLI::App* dump = add_command("dump", Command::dump, "Show what a program compiles to");
  CLI::App* exporting =
      add_command("export", Command::export_, "Write a program as an object file and a C header");
  add_command("devices", Command::devices, "List this machine's devices")->footer("");
  CLI::App* cache =
      add_command("cache", Command::cache, "Describe or empty the cache of compiled kernels")
          ->footer("");
  add_choice(*cache, "action", {"info", "clear"}, options.cache_action);
  CLI::App* completion =
      add_command("completion", Command::print, "Print a shell's completion script")
          ->footer(completion_examples);
  add_choice(*completion, "shell", shell_names(), shell);
  CLI::App* help =
      add_command("help", Command::print, "Describe a function, or list them all")->footer("");
  add_option(*help, "function", "", {.choices = function_names()}, function, "Such as sum");
  run->footer(std::string(inputs_help) + run_examples);
  bench->footer(std::string(inputs_help) + bench_examples);
  dump->footer(std::string(inputs_help) + dump_examples);
  exporting->footer(export_examples);

  for (CLI::App* command : {run, bench, dump, exporting}) {
    add_option(*command, "arguments", "", files, positionals,
               "PROGRAM, then NAME=INPUT for each input");
    add_option(*command, "--file", "FILE", files, options.program_file,
               "Read PROGRAM from a file, or with - from standard input");
    add_option(*command, "--functions", "FILE", files, options.function_files,
               "Let PROGRAM call the INGOT_FUNCTIONs of a C++ header")
        ->allow_extra_args(false);
    add_option(*command, "--decimal", "MARK", {.choices = {"point", "comma"}}, options.decimal,
               "The decimal mark of tables, where their numbers leave it in doubt")
        ->check(CLI::IsMember({"point", "comma"}));
    command->add_flag("--fast-math", options.fast_math,
                      "Contract multiplications and additions, and use looser functions");
  }
  for (CLI::App* command : {run, bench}) {
    add_option(*command, "-o,--output", "FILE", files, options.outputs,
               "Save a result as .npy, .png, .csv, .tsv or .safetensors; give one for each")
        ->allow_extra_args(false);
    add_option(*command, "--device", "DEVICE", {.kind = Values::Kind::devices}, options.device,
               "One of 'ingot devices'; by default INGOT_DEVICE or cpu");
    add_option(*command, "--stats", "FILE", files, options.stats_file,
               "Write counts of launches, kernels and bytes as JSON");
  }
  run->add_flag("--check", options.check,
                "Stop at the first operation that makes a NaN or an infinity");
  run->add_flag("--profile", options.profile,
                "List each launch with its time and bytes, on standard error");
  add_option(*run, "--max-bytes", "BYTES", {}, options.max_bytes,
             "Refuse a run that would hold more memory, such as 500000 or 2GiB")
      ->transform(CLI::AsSizeValue(true).description(""));
  add_option(*run, "--max-work", "COUNT", {}, options.max_work,
             "Refuse a run of more operations on elements, such as 1e10");
  add_option(*run, "--max-seconds", "SECONDS", {}, options.max_seconds,
             "Stop a run that takes longer");
  add_option(*dump, "--target", "TARGET", {.choices = target_names()}, options.target,
             "The back end; by default x86");
  CLI::Option* const stages = add_option(*dump, "--stage", "STAGE", {.choices = stage_names()},
                                         stage, "What to show; by default source");
  add_option(*dump, "--after", "PASS", {.choices = pass_names()}, options.after,
             "Show the program after that pass of the compiler, or after all")
      ->check(CLI::IsMember(pass_names()))
      ->excludes(stages);

  std::vector<std::string> sizes;
  add_option(*exporting, "-o,--output", "FILE", files, options.outputs,
             "NAME.o; the header NAME.h goes beside it")
      ->required()
      ->expected(1)
      ->allow_extra_args(false);
  add_option(*exporting, "--name", "NAME", {}, options.exported.name,
             "The C function's; by default the file's");
  add_option(*exporting, "--size", "RANGE", {}, sizes,
             "NAME=LEAST:MOST, the values that a size may take")
      ->allow_extra_args(false);
  add_option(*exporting, "--target", "TARGET", {.choices = {"x86", "aarch64"}}, options.target,
             "The processor; by default x86");
  add_option(*exporting, "--instructions", "SET", {.choices = {"sse4.2", "avx2", "avx512"}},
             options.exported.instructions,
             "Have a version for this instruction set; by default for each")
      ->allow_extra_args(false);

  std::vector<CommandSyntax> commands;
  std::string names;
  for (const CLI::App* command : app.get_subcommands([](CLI::App*) { return true; })) {
    commands.push_back(syntax_of(*command, offers));
    names += (names.empty() ? "" : ", ") + command->get_name();
  }
  if (!arguments.empty() && !is_option(arguments[0]) &&
      std::ranges::count(commands, arguments[0], &CommandSyntax::name) == 0) {
    fail<UsageError>("'{}' is not one of {}", arguments[0], names);
  }
  add_shields(arguments);
  std::ranges::reverse(arguments);
  try {
    app.parse(arguments);
  } catch (const CLI::CallForVersion& answer) {
    return {.text = std::string(answer.what()) + '\n'};
  } catch (const CLI::CallForHelp&) {
    return {.text = app.help()};
  } catch (const CLI::ParseError& error) {
    throw UsageError(unshielded(error.what()));
  }
  if (help->parsed()) return {.text = function_help(function)};
  if (completion->parsed())
    return {.text = completion_script(shell, syntax_of(app, offers), commands)};
  if (options.command == Command::print) fail<UsageError>("expected one of {}", names);
  if (options.command < Command::devices) assign_positionals(positionals, options);
  options.stage = parse_stage(stage);
  options.exported.target = options.target;
  std::ranges::transform(sizes, std::back_inserter(options.exported.sizes), parse_size);
  return options;
}

}  // namespace ingot::cli
