// Arrays in pairs, tuples, `std::array`s and vectors, to any depth, as flat lists.
#pragma once

#include <ingot/array.h>

#include <span>
#include <tuple>
#include <vector>

namespace ingot::detail {

template <class T>
inline constexpr bool is_vector = false;
template <class T>
inline constexpr bool is_vector<std::vector<T>> = true;

template <class Tree, class Visit>
void for_each_leaf(Tree& tree, const Visit& visit) {
  if constexpr (std::is_same_v<std::remove_const_t<Tree>, Array>) {
    visit(tree);
  } else if constexpr (is_vector<std::remove_const_t<Tree>>) {
    for (auto& branch : tree) for_each_leaf(branch, visit);
  } else {
    std::apply([&](auto&... branches) { (for_each_leaf(branches, visit), ...); }, tree);
  }
}

template <class... Trees>
std::vector<Array> leaves(const Trees&... trees) {
  std::vector<Array> all;
  (for_each_leaf(trees, [&](const Array& x) { all.push_back(x); }), ...);
  return all;
}

[[noreturn]] void refuse_nesting();

/// The model with other leaves.
template <class Tree>
Tree shaped_like(Tree model, std::span<const Array> all) {
  for_each_leaf(model, [&](Array& x) {
    if (all.empty()) refuse_nesting();
    x = all.front();
    all = all.subspan(1);
  });
  return model;
}

}  // namespace ingot::detail
