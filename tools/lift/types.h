// C++ types as runs of cells.
#pragma once

#include <clang/AST/APValue.h>
#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclCXX.h>

#include <map>

#include "tools/lift/cells.h"

namespace ingot::lift {

[[noreturn]] void refuse_pointers();

/// Whether it is `std::name` or one of its specialisations.
bool is_std(clang::QualType type, llvm::StringRef name);

struct TableType {
  DType element;
  int rank;
};

/// One number of a parameter or a result, or one table, as the arrays' side sees it.
struct Member {
  jit::Routine::Named named;
  int cell;
};

class Types {
 public:
  explicit Types(clang::ASTContext& context) : context_(context) {}

  /// Throws for a type outside the subset.
  const std::vector<LeafType>& layout(clang::QualType type);
  int size(clang::QualType type) { return static_cast<int>(layout(type).size()); }
  /// Of a bool, an integer, an enumeration or a float.
  DType scalar(clang::QualType type) const;
  /// Of an `ingot::Table` or a `std::span`.
  std::optional<TableType> table(clang::QualType type) const;

  int offset(const clang::FieldDecl* field);
  int offset(const clang::CXXRecordDecl* derived, const clang::CXXRecordDecl* base);

  Leaves zeros(clang::QualType type);
  void flatten(const clang::APValue& value, clang::QualType type, Leaves& leaves);
  /// In the order of declaration. Their names follow `name`.
  void list_members(clang::QualType type, const std::string& name, int cell,
                    std::vector<Member>& members);

 private:
  std::vector<LeafType> record_layout(clang::QualType type);
  std::optional<DType> complex_type(clang::QualType type) const;
  int bases_size(const clang::CXXRecordDecl* record, const clang::CXXRecordDecl* until = nullptr);
  const std::vector<LeafType>& field_layout(const clang::FieldDecl* field);

  clang::ASTContext& context_;
  std::map<const clang::Type*, std::vector<LeafType>> layouts_;
};

}  // namespace ingot::lift
