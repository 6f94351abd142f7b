// A program outside the project: it sees only the installed headers and libingot.so.

#include <ingot/ingot.h>

#include <iostream>
#include <vector>

namespace ig = ingot;

int main() {
  const ig::Array x = ig::array(std::vector<float>{-1, 2}, {2});
  for (const float value : ig::select(x > 0, x, 0.01 * x).to_vector<float>()) {
    std::cout << value << ' ';
  }
  try {
    std::cout << (x + ig::array(std::vector<float>{1, 2, 3}, {3})).size() << '\n';
  } catch (const ig::Error&) {
    std::cout << "caught\n";
  }
}
