#include "dsl/control/derivatives.h"

#include <ingot/gradients.h>

#include "dsl/control/body.h"

namespace ingot::dsl {

Flags presence_of(const Maybes& list) {
  Flags flags;
  for (const std::optional<Array>& each : list) flags.push_back(each.has_value());
  return flags;
}

Arrays present(const Maybes& list) {
  Arrays arrays;
  for (const std::optional<Array>& each : list) {
    if (each) arrays.push_back(*each);
  }
  return arrays;
}

Maybes spread_over(const Flags& flags, std::span<const Array> arrays) {
  Maybes list;
  for (auto next = arrays.begin(); const bool flag : flags)
    list.push_back(flag ? std::optional(*next++) : std::nullopt);
  return list;
}

Arrays chosen(const Flags& flags, std::span<const Array> arrays) {
  Arrays kept;
  for (std::size_t k = 0; k < flags.size(); ++k) {
    if (flags[k]) kept.push_back(arrays[k]);
  }
  return kept;
}

detail::ArrayFunction partial(const detail::ArrayFunction& f, const Arrays& arguments,
                              const Flags& flags) {
  return [&](std::span<const Array> changing) {
    Arrays all = arguments;
    for (std::size_t k = 0, next = 0; k < all.size(); ++k) {
      if (flags[k]) all[k] = changing[next++];
    }
    return f(all);
  };
}

Arrays values_and_tangents(const detail::ArrayFunction& f, const Arrays& arguments,
                           const Maybes& tangents) {
  const Flags flags = presence_of(tangents);
  const JvpResult result =
      detail::jvp(partial(f, arguments, flags), chosen(flags, arguments), present(tangents));
  return concatenated(result.values, result.tangents);
}

Arrays cotangents_of(const detail::ArrayFunction& f, const Arrays& arguments,
                     const Maybes& cotangents, const Flags& wanted) {
  const detail::ArrayFunction reached = [&](std::span<const Array> all) {
    return chosen(presence_of(cotangents), f(all));
  };
  return detail::vjp(partial(reached, arguments, wanted), chosen(wanted, arguments))
      .pullback(present(cotangents));
}

}  // namespace ingot::dsl
