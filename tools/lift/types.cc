#include "tools/lift/types.h"

#include <clang/AST/DeclTemplate.h>

#include "jit/support/types.h"

namespace ingot::lift {
namespace {

using clang::QualType;

constexpr std::size_t most_cells = 1 << 20;

[[noreturn]] void refuse_type(QualType type, const std::string& why) {
  throw Unliftable{"'" + type.getUnqualifiedType().getAsString() + "' " + why};
}

const clang::TemplateArgument& argument_of(const clang::CXXRecordDecl* record, unsigned number) {
  return llvm::cast<clang::ClassTemplateSpecializationDecl>(record)->getTemplateArgs()[number];
}

void append(std::vector<LeafType>& to, const std::vector<LeafType>& part,
            const std::string& suffix) {
  if (to.size() + part.size() > most_cells)
    throw Unliftable{"this array is too large; pass it as an ingot::Table"};
  for (const LeafType& leaf : part) to.push_back({leaf.type, suffix + leaf.suffix});
}

/// The standard library's own names say nothing to a reader.
std::string suffix_of(const clang::FieldDecl* field) {
  const clang::RecordDecl* const parent = field->getParent();
  if (parent->isInStdNamespace() && parent->getName() == "_Head_base") {
    return "_" + std::to_string(argument_of(llvm::cast<clang::CXXRecordDecl>(parent), 0)
                                    .getAsIntegral()
                                    .getZExtValue());
  }
  return field->getName().empty() || field->getName().starts_with("_M_")
             ? ""
             : "_" + field->getNameAsString();
}

}  // namespace

void refuse_pointers() {
  throw Unliftable{
      "a lifted function cannot use pointers; take a reference, or an ingot::Table for a whole "
      "array"};
}

bool is_std(QualType type, llvm::StringRef name) {
  const clang::CXXRecordDecl* const record = type.getNonReferenceType()->getAsCXXRecordDecl();
  return record != nullptr && record->isInStdNamespace() && record->getName() == name;
}

DType Types::scalar(QualType type) const {
  if (const clang::EnumDecl* enumeration = type->getAsEnumDecl())
    return scalar(enumeration->getIntegerType());
  if (type->isBooleanType()) return bool_;
  if (type->isSpecificBuiltinType(clang::BuiltinType::Float)) return float32;
  if (type->isSpecificBuiltinType(clang::BuiltinType::Double)) return float64;
  if (type->isIntegerType() && !type->isBitIntType() && context_.getTypeSize(type) <= 64) {
    return jit::integer_type(static_cast<int>(context_.getTypeSize(type) / 8),
                             type->isSignedIntegerType());
  }
  if (type->isFunctionPointerType())
    throw Unliftable{"a lifted function cannot use a function as a value; pass a lambda"};
  if (type->isPointerType() || type->isMemberPointerType() || type->isNullPtrType())
    refuse_pointers();
  refuse_type(
      type,
      "is not a type that devices compute in; use float, double, or an integer of up to 64 bits");
}

std::optional<DType> Types::complex_type(QualType type) const {
  if (!is_std(type, "complex")) return std::nullopt;
  const DType part = scalar(argument_of(type->getAsCXXRecordDecl(), 0).getAsType());
  if (!jit::is_float(part))
    refuse_type(type, "is not a complex type that arrays hold; use float or double parts");
  return part == float32 ? complex64 : complex128;
}

std::optional<TableType> Types::table(QualType type) const {
  const clang::CXXRecordDecl* const record = type.getNonReferenceType()->getAsCXXRecordDecl();
  const bool is_span = is_std(type, "span");
  if (!is_span && (record == nullptr || record->getQualifiedNameAsString() != "ingot::Table"))
    return std::nullopt;
  const QualType element = argument_of(record, 0).getAsType();
  if (is_span && !element.isConstQualified())
    refuse_type(type, "could be written to; make its elements const");
  if (element->isRecordType() && !is_std(element, "complex"))
    refuse_type(type, "does not hold numbers; pass a table for each member");
  const std::optional<DType> complex = complex_type(element);
  return TableType{
      complex ? *complex : scalar(element),
      is_span ? 1 : static_cast<int>(argument_of(record, 1).getAsIntegral().getExtValue())};
}

// A lambda keeps `this` as it keeps a reference.
const std::vector<LeafType>& Types::field_layout(const clang::FieldDecl* field) {
  const bool is_this = field->getParent()->isLambda() && field->getType()->isPointerType();
  return layout(is_this ? context_.getLValueReferenceType(context_.IntTy) : field->getType());
}

std::vector<LeafType> Types::record_layout(QualType type) {
  const clang::CXXRecordDecl* const record = type->getAsCXXRecordDecl()->getDefinition();
  if (record == nullptr) refuse_type(type, "is incomplete; include its definition");
  if (!record->hasTrivialDestructor())
    refuse_type(type,
                "has a destructor, as types that allocate do; use a std::array or a plain struct");
  if (record->isUnion())
    refuse_type(type, "is a union; use a struct, or std::bit_cast to read the bits of a number");
  if (record->isDynamicClass())
    refuse_type(type, "has virtual members; use a template or a switch");
  std::vector<LeafType> leaves;
  for (const clang::CXXBaseSpecifier& base : record->bases())
    append(leaves, layout(base.getType()), "");
  for (const clang::FieldDecl* field : record->fields()) {
    if (field->isBitField()) refuse_type(type, "has a bit-field; use shifts and masks");
    append(leaves, field_layout(field), suffix_of(field));
  }
  return leaves;
}

const std::vector<LeafType>& Types::layout(QualType type) {
  const clang::Type* const key = type.getCanonicalType().getTypePtr();
  if (const auto found = layouts_.find(key); found != layouts_.end()) return found->second;
  std::vector<LeafType> leaves;
  if (type->isReferenceType() || table(type)) {
    leaves = {LeafType()};
  } else if (const auto* complex = type->getAs<clang::ComplexType>();
             complex != nullptr && type->isComplexType()) {
    leaves = {{scalar(complex->getElementType()), "_re"},
              {scalar(complex->getElementType()), "_im"}};
  } else if (const clang::ConstantArrayType* array = context_.getAsConstantArrayType(type)) {
    for (std::uint64_t k = 0; k < array->getZExtSize(); ++k)
      append(leaves, layout(array->getElementType()), "_" + std::to_string(k));
  } else if (type->isArrayType()) {
    refuse_type(type, "has no fixed size; give it a constant one");
  } else if (type->isRecordType()) {
    leaves = record_layout(type);
  } else if (!type->isVoidType()) {
    leaves = {{scalar(type)}};
  }
  return layouts_[key] = std::move(leaves);
}

int Types::bases_size(const clang::CXXRecordDecl* record, const clang::CXXRecordDecl* until) {
  int cells = 0;
  for (const clang::CXXBaseSpecifier& base : record->bases()) {
    if (until != nullptr &&
        base.getType()->getAsCXXRecordDecl()->getCanonicalDecl() == until->getCanonicalDecl())
      break;
    cells += size(base.getType());
  }
  return cells;
}

int Types::offset(const clang::CXXRecordDecl* derived, const clang::CXXRecordDecl* base) {
  return bases_size(derived, base);
}

int Types::offset(const clang::FieldDecl* field) {
  const auto* const record = llvm::cast<clang::CXXRecordDecl>(field->getParent());
  int cells = bases_size(record);
  for (const clang::FieldDecl* earlier : record->fields()) {
    if (earlier == field) break;
    cells += static_cast<int>(field_layout(earlier).size());
  }
  return cells;
}

Leaves Types::zeros(QualType type) {
  Leaves leaves;
  for (const LeafType& leaf : layout(type)) {
    if (!leaf.type) refuse_type(type, "refers to nothing yet; initialise it where it is declared");
    leaves.emplace_back(constant(*leaf.type, 0));
  }
  return leaves;
}

void Types::flatten(const clang::APValue& value, QualType type, Leaves& leaves) {
  layout(type);
  const auto add_float = [&](const llvm::APFloat& number, QualType of) {
    leaves.emplace_back(constant(scalar(of), number.bitcastToAPInt().getZExtValue()));
  };
  if (table(type)) refuse_type(type, "must be a parameter; index a constexpr array directly");
  if (value.isInt()) {
    leaves.emplace_back(constant(scalar(type), value.getInt().getZExtValue()));
  } else if (value.isFloat()) {
    add_float(value.getFloat(), type);
  } else if (value.isComplexFloat()) {
    add_float(value.getComplexFloatReal(), type->castAs<clang::ComplexType>()->getElementType());
    add_float(value.getComplexFloatImag(), type->castAs<clang::ComplexType>()->getElementType());
  } else if (value.isArray()) {
    const QualType element = context_.getAsArrayType(type)->getElementType();
    for (unsigned k = 0; k < value.getArraySize(); ++k) {
      flatten(k < value.getArrayInitializedElts() ? value.getArrayInitializedElt(k)
                                                  : value.getArrayFiller(),
              element, leaves);
    }
  } else if (value.isStruct()) {
    const clang::CXXRecordDecl* const record = type->getAsCXXRecordDecl();
    for (unsigned k = 0; const clang::CXXBaseSpecifier& base : record->bases())
      flatten(value.getStructBase(k++), base.getType(), leaves);
    for (const clang::FieldDecl* field : record->fields())
      flatten(value.getStructField(field->getFieldIndex()), field->getType(), leaves);
  } else if (value.isLValue()) {
    refuse_pointers();
  } else {
    std::ranges::move(zeros(type), std::back_inserter(leaves));
  }
}

void Types::list_members(QualType type, const std::string& name, int cell,
                         std::vector<Member>& members) {
  layout(type);
  if (type->isReferenceType())
    refuse_type(type, "is a reference, and arrays hold values; use the value's own type");
  if (const std::optional<TableType> whole = table(type)) {
    members.push_back({{name, whole->element, whole->rank}, cell});
  } else if (const std::optional<DType> complex = complex_type(type)) {
    members.push_back({{name, *complex}, cell});
  } else if (const clang::ConstantArrayType* array = context_.getAsConstantArrayType(type)) {
    const QualType element = array->getElementType();
    for (int k = 0; std::cmp_less(k, array->getZExtSize()); ++k)
      list_members(element, name + "_" + std::to_string(k), cell + k * size(element), members);
  } else if (const clang::CXXRecordDecl* record = type->getAsCXXRecordDecl()) {
    // libstdc++ keeps a tuple's first element in its last base.
    std::vector<QualType> bases;
    for (const clang::CXXBaseSpecifier& base : record->bases())
      bases.insert(is_std(type, "_Tuple_impl") ? bases.begin() : bases.end(), base.getType());
    for (const QualType base : bases)
      list_members(base, name, cell + offset(record, base->getAsCXXRecordDecl()), members);
    for (const clang::FieldDecl* field : record->fields())
      list_members(field->getType(), name + suffix_of(field), cell + offset(field), members);
  } else {
    members.push_back({{name, scalar(type)}, cell});
  }
}

}  // namespace ingot::lift
