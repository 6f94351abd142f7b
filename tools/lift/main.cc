// The `ingot-lift` command. See docs/functions.md.
#include <clang/AST/ASTConsumer.h>
#include <clang/AST/ASTContext.h>
#include <clang/Tooling/CompilationDatabase.h>
#include <clang/Tooling/Tooling.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/Error.h>
#include <llvm/Support/raw_ostream.h>
#include <sysexits.h>

#include <filesystem>

#include "tools/lift/marked.h"

namespace ingot::lift {
namespace {

namespace cl = llvm::cl;
namespace fs = std::filesystem;
namespace tooling = clang::tooling;

constexpr const char* overview =
    R"(Turns each INGOT_FUNCTION of a header into an operation on arrays.

  ingot-lift model.h -o model.ingot.h
  ingot-lift model.h -o model.ingot.h -- -Iinclude -DORDER=4    with compiler flags
  ingot-lift model.h -o model.ingot.h -p build                  with a compilation database

Exit status: 0; 1 if something cannot be lifted, and then nothing is written; 2 for bad usage.
)";

constexpr char marking_header[] = {
#embed "dsl/include/ingot/function.h" suffix(, 0)
};
constexpr char library_header[] = {
#embed "tools/lift/library.inc" suffix(, 0)
};

struct Options {
  cl::OptionCategory category{"Options"};
  cl::opt<std::string> input{cl::Positional, cl::Required, cl::desc("FILE.h [-- COMPILER FLAGS]"),
                             cl::cat(category)};
  cl::opt<std::string> output{"o", cl::init("-"), cl::value_desc("FILE"),
                              cl::desc("Where to write; by default standard output"),
                              cl::cat(category)};
  cl::opt<std::string> database{"p", cl::value_desc("FOLDER"),
                                cl::desc("Take the flags from this folder's compile_commands.json"),
                                cl::cat(category)};
  cl::opt<std::string> include{
      "include-as", cl::value_desc("PATH"),
      cl::desc("How the header includes FILE.h; by default from its own folder"),
      cl::cat(category)};
  cl::opt<bool> text{"text", cl::desc("Write only the functions' text, for ingot::Function"),
                     cl::cat(category)};
};

class Lifting {
 public:
  /// The name is the one that Clang's tools look for.
  std::unique_ptr<clang::ASTConsumer> newASTConsumer() {
    return std::make_unique<Consumer>(functions);
  }

  std::vector<LiftedFunction> functions;

 private:
  class Consumer final : public clang::ASTConsumer {
   public:
    explicit Consumer(std::vector<LiftedFunction>& functions) : functions_(functions) {}

    // No exception may pass through Clang's own frames.
    void HandleTranslationUnit(clang::ASTContext& context) override try {
      if (!context.getDiagnostics().hasErrorOccurred()) functions_ = lift_marked(context);
    } catch (const std::exception& error) {
      llvm::errs() << "ingot-lift: " << error.what() << "\nThis is a bug in Ingot.\n";
      std::_Exit(EX_SOFTWARE);
    }

   private:
    std::vector<LiftedFunction>& functions_;
  };
};

int refuse(const std::string& message, int status = 1) {
  llvm::errs() << "ingot-lift: " << message << "\n";
  return status;
}

bool parse(const tooling::CompilationDatabase& database, const std::string& file,
           const std::vector<std::string>& flags, Lifting& lifting) {
  tooling::ClangTool tool(database, {file});
  tool.setPrintErrorMessage(false);
  tool.mapVirtualFile("/ingot-lift/ingot/function.h", marking_header);
  tool.mapVirtualFile("/ingot-lift/library.h", library_header);
  std::error_code ignored;
  const fs::path installed =
      fs::read_symlink("/proc/self/exe", ignored).parent_path() / "../include";
  tool.appendArgumentsAdjuster(tooling::getInsertArgumentAdjuster(
      {"-xc++", "-std=c++20", "-ferror-limit=0", "-resource-dir=" INGOT_CLANG_RESOURCES},
      tooling::ArgumentInsertPosition::BEGIN));
  tool.appendArgumentsAdjuster(
      tooling::getInsertArgumentAdjuster(flags, tooling::ArgumentInsertPosition::END));
  tool.appendArgumentsAdjuster(tooling::getInsertArgumentAdjuster(
      {"-w", "-DINGOT_LIFTING", "-idirafter/ingot-lift", "-idirafter" + installed.string(),
       "-include", "/ingot-lift/library.h"},
      tooling::ArgumentInsertPosition::END));
  return tool.run(tooling::newFrontendActionFactory(&lifting).get()) == 0;
}

int run(std::vector<const char*> arguments) {
  const auto dashes = std::ranges::find(arguments, std::string_view("--"));
  const std::vector<std::string> flags(dashes + (dashes != arguments.end() ? 1 : 0),
                                       arguments.end());
  arguments.erase(dashes, arguments.end());
  Options options;
  cl::HideUnrelatedOptions(options.category);
  if (!cl::ParseCommandLineOptions(static_cast<int>(arguments.size()), arguments.data(), overview,
                                   &llvm::errs()))
    return 2;

  const fs::path input = options.input.getValue();
  const fs::path output = options.output.getValue();
  std::error_code error;
  if (!fs::is_regular_file(input, error))
    return refuse("cannot read '" + input.string() +
                  "': " + (error ? error.message() : "it is not a file"));
  if (fs::equivalent(input, output, error))
    return refuse("the output would overwrite '" + input.string() + "'", 2);
  std::string problem;
  const std::unique_ptr<tooling::CompilationDatabase> database =
      options.database.empty()
          ? std::make_unique<tooling::FixedCompilationDatabase>(".", std::vector<std::string>())
          : tooling::CompilationDatabase::autoDetectFromDirectory(options.database, problem);
  if (database == nullptr) return refuse(problem);
  Lifting lifting;
  if (!parse(*database, input, flags, lifting) || lifting.functions.empty()) return 1;

  std::string text;
  for (const LiftedFunction& function : lifting.functions) text += to_string(function.routine);
  if (!options.text) {
    const std::string source =
        options.include.empty() ? fs::proximate(input, fs::absolute(output).parent_path()).string()
                                : options.include;
    text = header_text(lifting.functions, source);
  }
  llvm::Error failure = llvm::writeToOutput(output.string(), [&](llvm::raw_ostream& out) {
    out << text;
    return llvm::Error::success();
  });
  return failure ? refuse("cannot write " + llvm::toString(std::move(failure))) : 0;
}

}  // namespace
}  // namespace ingot::lift

/// Clang's library keeps a few strings to the end, and a sanitizer's build runs this tool too.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" const char* __lsan_default_suppressions() { return "leak:libclang-cpp"; }

int main(int argc, char** argv) { return ingot::lift::run({argv, argv + argc}); }
