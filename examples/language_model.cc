// Continues a text with GPT-2, or with a relative such as distilbert/distilgpt2:
//
//   language_model FOLDER COUNT TOKEN...
//
// FOLDER has the model's model.safetensors. It prints the ids of the next COUNT tokens, each the
// likeliest after those before it.
#include <fmt/format.h>
#include <ingot/ingot.h>

#include <cmath>
#include <cstdio>
#include <map>
#include <numbers>
#include <string>
#include <vector>

namespace ig = ingot;
using ig::Array;
using ig::Slice;

namespace {

class Gpt2 {
 public:
  explicit Gpt2(const std::string& folder) {
    for (const auto& [name, x] : ig::load_safetensors(folder + "/model.safetensors"))
      weights_[name.starts_with("transformer.") ? name.substr(name.find('.') + 1) : name] = x;
    while (weights_.contains(fmt::format("h.{}.ln_1.weight", seen_.size()))) seen_.emplace_back();
  }

  /// Reads more tokens, and gives the scores of the one that follows.
  Array read(const std::vector<int>& tokens) {
    const Array places = ig::arange(length_, length_ + std::ssize(tokens));
    length_ += std::ssize(tokens);
    const Array visible = ig::arange(length_) <= places(Slice{}, ig::newaxis);
    const Array& words = weights_.at("wte.weight");
    Array x = ig::astype(words(ig::array(tokens)), ig::float32) + weights_.at("wpe.weight")(places);
    for (std::size_t layer = 0; layer < seen_.size(); ++layer) {
      const std::string h = fmt::format("h.{}.", layer);
      const Array mixed =
          attend(linear(h + "attn.c_attn", normalise(h + "ln_1", x)), visible, seen_[layer]);
      x = x + linear(h + "attn.c_proj", mixed);
      x = x + linear(h + "mlp.c_proj", gelu(linear(h + "mlp.c_fc", normalise(h + "ln_2", x))));
    }
    return ig::matmul(words, normalise("ln_f", x(-1)));
  }

 private:
  static constexpr int head_size = 64;

  static Array gelu(const Array& x) {
    return 0.5 * x * (1 + ig::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x)));
  }

  /// `seen` has the axes (keys or values, head, token, element).
  static Array attend(const Array& x, const Array& visible, std::optional<Array>& seen) {
    const std::int64_t count = x.shape()[0];
    const Array parts = ig::moveaxis(ig::reshape(x, {count, 3, -1, head_size}), 0, 2);
    seen = seen ? ig::concat({*seen, parts(Slice{1, 3})}, {.axis = 2}) : parts(Slice{1, 3});
    const Array products = ig::matmul(parts(0), ig::matrix_transpose((*seen)(0)));
    const Array scores = ig::select(visible, products / std::sqrt(head_size), -INFINITY);
    const Array e = ig::exp(scores - ig::max(scores, {.axis = -1, .keepdims = true}));
    const Array heads = ig::matmul(e / ig::sum(e, {.axis = -1, .keepdims = true}), (*seen)(1));
    return ig::reshape(ig::moveaxis(heads, 0, 1), {count, -1});
  }

  [[nodiscard]] Array linear(const std::string& name, const Array& x) const {
    return ig::matmul(x, weights_.at(name + ".weight")) + weights_.at(name + ".bias");
  }

  [[nodiscard]] Array normalise(const std::string& name, const Array& x) const {
    const Array centred = x - ig::mean(x, {.axis = -1, .keepdims = true});
    const Array variance = ig::mean(centred * centred, {.axis = -1, .keepdims = true});
    return centred / ig::sqrt(variance + 1e-5) * weights_.at(name + ".weight") +
           weights_.at(name + ".bias");
  }

  std::map<std::string, Array> weights_;
  std::vector<std::optional<Array>> seen_;
  std::int64_t length_ = 0;
};

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 4) throw std::invalid_argument("give a FOLDER, a COUNT, and the ids of some tokens");
  Gpt2 model(argv[1]);
  std::vector<int> tokens;
  for (int k = 3; k < argc; ++k) tokens.push_back(std::stoi(argv[k]));
  for (int left = std::stoi(argv[2]); left > 0; --left) {
    tokens = {static_cast<int>(ig::argmax(model.read(tokens)).item<std::int64_t>())};
    fmt::print("{}{}", tokens[0], left > 1 ? ' ' : '\n');
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "language_model: %s\n", error.what());
  return 1;
}
