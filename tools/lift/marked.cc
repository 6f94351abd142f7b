#include "tools/lift/marked.h"

#include <clang/AST/Attr.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/Basic/Diagnostic.h>
#include <clang/Basic/SourceManager.h>
#include <fmt/core.h>
#include <ingot/error.h>

#include <cmath>

#include "jit/support/types.h"
#include "tools/lift/lifter.h"

namespace ingot::lift {
namespace {

using namespace clang;

bool is_marked(const FunctionDecl* function) {
  const auto is_ours = [](const AnnotateAttr* mark) {
    return mark->getAnnotation() == "ingot_function";
  };
  return llvm::any_of(function->specific_attrs<AnnotateAttr>(), is_ours);
}

void find_marked(const DeclContext* scope, const SourceManager& sources,
                 std::vector<const FunctionDecl*>& found) {
  for (const Decl* declaration : scope->decls()) {
    if (!sources.isInMainFile(sources.getExpansionLoc(declaration->getLocation()))) continue;
    if (const FunctionDecl* function = declaration->getAsFunction()) {
      if (is_marked(function) &&
          (function->isThisDeclarationADefinition() || !function->isDefined()))
        found.push_back(function);
    } else if (const auto* inner = dyn_cast<DeclContext>(declaration)) {
      find_marked(inner, sources, found);
    }
  }
}

bool is_number(QualType type) { return !type->isRecordType() || is_std(type, "complex"); }

std::string literal(const llvm::APFloat& value) {
  const double number = value.convertToDouble();
  if (std::isfinite(number)) return fmt::format("{:#}", number);
  return fmt::format("{}::std::numeric_limits<double>::{}()", value.isNegative() ? "-" : "",
                     value.isNaN() ? "quiet_NaN" : "infinity");
}

/// Empty unless it is a number.
std::string literal(const APValue& value) {
  if (value.isFloat()) return literal(value.getFloat());
  if (value.isComplexFloat()) {
    return fmt::format("::std::complex<double>({}, {})", literal(value.getComplexFloatReal()),
                       literal(value.getComplexFloatImag()));
  }
  if (!value.isInt()) return "";
  const llvm::APSInt& whole = value.getInt();
  return whole.isNegative() ? fmt::format("{} - 1", whole.getExtValue() + 1)
                            : fmt::format("{}U", whole.getZExtValue());
}

bool are_distinct_names(const std::vector<std::string>& names) {
  const auto is_name = [](const std::string& name) { return std::isdigit(name[0]) == 0; };
  return std::ranges::all_of(names, is_name) &&
         std::set(names.begin(), names.end()).size() == names.size();
}

class Job {
 public:
  Job(ASTContext& context, const FunctionDecl* function) : context_(context), function_(function) {}

  LiftedFunction run() && {
    check_kind();
    for (const DeclContext* scope = function_->getDeclContext(); scope != nullptr;
         scope = scope->getParent()) {
      if (const auto* space = dyn_cast<NamespaceDecl>(scope)) {
        result_.namespaces.insert(
            result_.namespaces.begin(),
            (space->isInline() ? "inline namespace " : "namespace ") + space->getNameAsString());
      }
    }
    std::vector<Place> parameters;
    for (const ParmVarDecl* parameter : function_->parameters()) {
      try {
        parameters.push_back(add_parameter(parameter));
      } catch (const Unliftable& problem) {
        throw Refusal{parameter->getLocation(), problem.message};
      }
    }
    Lifter(context_, writer_, cells_, types_).lift(function_, parameters, add_result());
    result_.routine = std::move(writer_).finish();
    const jit::Routine& routine = result_.routine;
    if (routine.inputs + routine.outputs + std::ssize(routine.tables) > jit::most_routine_arrays) {
      throw Unliftable{fmt::format(
          "a function has at most {} numbers and tables among its parameters, results and large "
          "constants; split it, or pass a table",
          jit::most_routine_arrays)};
    }
    try {
      jit::parse_routine(to_string(result_.routine));
    } catch (const Error& error) {
      throw Unliftable{error.what()};
    }
    return std::move(result_);
  }

 private:
  void check_kind() const {
    if (function_->isTemplated())
      throw Unliftable{"a template has no one type to lift; mark a plain function that calls it"};
    if (isa<CXXMethodDecl>(function_) || function_->getIdentifier() == nullptr) {
      throw Unliftable{
          "a member or an operator cannot be marked; mark a free function that calls it"};
    }
    if (!function_->hasBody())
      throw Unliftable{"a marked function needs its definition here; move it into this header"};
    if (function_->isVariadic())
      throw Unliftable{"a lifted function cannot use C's variable arguments; name each parameter"};
  }

  [[nodiscard]] std::string fallback_of(const ParmVarDecl* parameter) const {
    Expr::EvalResult known;
    if (!parameter->hasDefaultArg() ||
        !parameter->getDefaultArg()->EvaluateAsRValue(known, context_))
      return "";
    const bool is_complex = is_std(parameter->getType(), "complex");
    return literal(is_complex ? known.Val.getStructField(0) : known.Val);
  }

  /// Points the member's cells at the variables or the table that were added last.
  void connect(const Member& member, Leaves& leaves) const {
    const int parts = jit::parts_of(member.named.type);
    if (member.named.rank > 0) {
      leaves[member.cell] = TableName{static_cast<int>(writer_.routine.tables.size()) - parts};
      return;
    }
    for (int part = 0; part < parts; ++part) {
      leaves[member.cell + part] =
          writer_.variable(static_cast<int>(writer_.routine.variables.size()) - parts + part);
    }
  }

  Place add_parameter(const ParmVarDecl* parameter) {
    const QualType type = parameter->getType().getNonReferenceType();
    if (parameter->getType()->isLValueReferenceType() && !type.isConstQualified()) {
      throw Unliftable{
          "a marked function cannot change its arguments; return a struct, a pair or a tuple"};
    }
    const std::string name = parameter->getName().empty()
                                 ? fmt::format("argument{}", parameter->getFunctionScopeIndex())
                                 : parameter->getNameAsString();
    std::vector<Member> members;
    types_.list_members(type, name, 0, members);
    Leaves leaves(types_.size(type));
    for (Member& member : members) {
      member.named.name = writer_.unique(member.named.name);
      writer_.routine.add_parameter(member.named);
      connect(member, leaves);
    }
    const bool is_one = (is_number(type) && !type->isArrayType()) || types_.table(type);
    const std::string fallback = is_one ? fallback_of(parameter) : "";
    for (LiftedFunction::Parameter& earlier : result_.parameters) {
      if (fallback.empty()) earlier.fallback.clear();
    }
    result_.parameters.push_back({name == result_.name ? name + "_" : name,
                                  is_one ? std::nullopt : std::optional<int>(members.size()),
                                  fallback, type->isEnumeralType()});
    return cells_.adopt(leaves);
  }

  Place add_result() {
    const QualType type = function_->getReturnType();
    if (types_.size(type) == 0)
      throw Unliftable{
          "a marked function must return something; return a number, a struct, a pair or a tuple"};
    const std::string stem = "result";
    std::vector<Member> members;
    types_.list_members(type, stem, 0, members);
    result_.returns_number = is_number(type);
    Leaves leaves(types_.size(type));
    for (Member& member : members) {
      if (member.named.rank > 0)
        throw Unliftable{"a table cannot be a result; return one of its elements"};
      if (!is_number(type) && !is_std(type, "tuple") && !is_std(type, "array"))
        result_.result_fields.push_back(member.named.name.substr(stem.size() + 1));
      member.named.name = writer_.unique(member.named.name);
      writer_.routine.add_result(member.named);
      connect(member, leaves);
    }
    if (!are_distinct_names(result_.result_fields)) result_.result_fields.clear();
    return cells_.adopt(leaves);
  }

  ASTContext& context_;
  const FunctionDecl* function_;
  Writer writer_{function_->getNameAsString()};
  Cells cells_{writer_};
  Types types_{context_};
  LiftedFunction result_ = {.namespaces = {},
                            .name = function_->getNameAsString(),
                            .parameters = {},
                            .result_fields = {},
                            .routine = {}};
};

}  // namespace

std::vector<LiftedFunction> lift_marked(ASTContext& context) {
  DiagnosticsEngine& diagnostics = context.getDiagnostics();
  const SourceManager& sources = context.getSourceManager();
  const auto report = [&](DiagnosticsEngine::Level level, SourceLocation location,
                          const std::string& message) {
    diagnostics.Report(location, diagnostics.getCustomDiagID(level, "%0")) << message;
  };
  std::vector<const FunctionDecl*> marked;
  find_marked(context.getTranslationUnitDecl(), sources, marked);
  if (marked.empty()) {
    report(DiagnosticsEngine::Error, sources.getLocForStartOfFile(sources.getMainFileID()),
           "this file marks no function; write INGOT_FUNCTION before each one to lift");
  }
  std::vector<LiftedFunction> lifted;
  std::set<std::string> names;
  for (const FunctionDecl* function : marked) {
    try {
      if (!names.insert(function->getQualifiedNameAsString()).second)
        throw Unliftable{
            "arrays cannot choose between overloads; give each marked function its own name"};
      lifted.push_back(Job(context, function).run());
    } catch (const Unliftable& problem) {
      report(DiagnosticsEngine::Error, function->getLocation(), problem.message);
    } catch (const Refusal& refusal) {
      report(DiagnosticsEngine::Error, refusal.location, refusal.message);
      if (sources.isPointWithin(refusal.location, function->getBeginLoc(), function->getEndLoc()))
        continue;
      report(DiagnosticsEngine::Note, function->getLocation(),
             "reached from '" + function->getNameAsString() + "'");
    }
  }
  return lifted;
}

}  // namespace ingot::lift
