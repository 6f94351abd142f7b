// A program outside the project: it sees only the installed headers and libingot.so.

#include <ingot/ingot.h>

#include <iostream>
#include <vector>

#ifdef LIFTED
#include "leaky.ingot.h"
#else
static ingot::Array leaky(const ingot::Array& x) { return select(x > 0, x, 0.01 * x); }
#endif

namespace ig = ingot;

// A global is made before `main`, and ends after it.
const ig::Array x =
    ig::array(std::vector<float>{-1, 2}, {2});  // NOLINT(bugprone-throwing-static-initialization)

int main() {
  ig::Prepared prepared = ig::compile([](const ig::Array& a) { return leaky(a); });
  for (const float value : prepared({x})[0].to_vector<float>()) {
    std::cout << value << ' ';
  }
  try {
    std::cout << (x + ig::array(std::vector<float>{1, 2, 3}, {3})).size() << '\n';
  } catch (const ig::Error&) {
    std::cout << "caught\n";
  }
}
