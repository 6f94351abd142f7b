// An owning pointer to an object that counts its own references.
#pragma once

#include <utility>

namespace ingot::runtime {

template <class T>
class Ref {
 public:
  Ref() = default;
  /// Takes over a reference that the caller holds.
  static Ref adopt(T* object) {
    Ref result;
    result.object_ = object;
    return result;
  }
  explicit Ref(T& object) : object_(&object) { object.retain(); }
  Ref(const Ref& other) : object_(other.object_) {
    if (object_ != nullptr) object_->retain();
  }
  Ref(Ref&& other) noexcept : object_(other.detach()) {}
  Ref& operator=(Ref other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Ref() {
    if (object_ != nullptr) object_->release();
  }

  /// Hands the reference to the caller.
  [[nodiscard]] T* detach() { return std::exchange(object_, nullptr); }
  [[nodiscard]] T* get() const { return object_; }
  T* operator->() const { return object_; }
  T& operator*() const { return *object_; }

 private:
  T* object_ = nullptr;
};

}  // namespace ingot::runtime
