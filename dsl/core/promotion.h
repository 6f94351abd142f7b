// NumPy 2's promotion, with host numbers weak, and the conversions that carry it out.
#pragma once

#include <ingot/array.h>

#include <span>
#include <string_view>

#include "dsl/core/node.h"

namespace ingot::dsl {

/// Refuses a value that is none of the element types.
void check_dtype(std::string_view caller, DType type);

/// The common type of arrays and host numbers.
DType promote(std::span<const Operand> operands);

/// The type of an array and a host number, whose type is `weak`.
DType promote_weak(DType strong, DType weak);

/// The first array's device, or the default. Refuses arrays on different devices.
runtime::Device& common_device(std::string_view caller, std::span<const Operand> operands);

/// A host number as a node of this type. An integer that does not fit is an error.
NodeRef scalar_node(std::string_view caller, const Scalar& value, DType type,
                    runtime::Device& device);

/// The same as the bits of a real type.
std::uint64_t number_bits(std::string_view caller, const Scalar& value, DType type);

/// An operand as a node of this type.
NodeRef convert(std::string_view caller, const Operand& operand, DType type,
                runtime::Device& device);

/// The shape that the operands broadcast to.
Shape common_shape(std::string_view caller, std::span<Node* const> operands);

/// An elementwise node over operands that already have the right types.
NodeRef map_node(std::string_view caller, jit::Op op, DType type, std::span<Node* const> operands);

/// A real host number as a double.
double to_double(const Scalar& value);

/// Throws unless the host integer is in the range of the integer type.
void check_fits(std::string_view caller, const Scalar& value, DType type);

/// A host number, or in a traced function an array that stands for one.
bool is_weak(const Operand& operand);

}  // namespace ingot::dsl
