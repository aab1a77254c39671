#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

namespace exactune {

using Limb = std::uint64_t;

// The digits of a magnitude, least significant first. Short ones need no allocation.
class Limbs {
 public:
  Limbs() = default;

  // All zero.
  explicit Limbs(std::size_t size) : size_(size) {
    if (size > kInline) heap_ = std::make_unique<Limb[]>(size);
  }

  Limbs(const Limbs& other) : Limbs(other.size_) { std::copy_n(other.data(), size_, data()); }
  Limbs(Limbs&& other) noexcept { *this = std::move(other); }
  Limbs& operator=(const Limbs& other) { return *this = Limbs(other); }

  Limbs& operator=(Limbs&& other) noexcept {
    inline_ = other.inline_;
    heap_ = std::move(other.heap_);
    size_ = std::exchange(other.size_, 0);
    return *this;
  }

  std::size_t size() const { return size_; }
  Limb* data() { return heap_ ? heap_.get() : inline_.data(); }
  const Limb* data() const { return heap_ ? heap_.get() : inline_.data(); }
  Limb& operator[](std::size_t index) { return data()[index]; }
  Limb operator[](std::size_t index) const { return data()[index]; }
  Limb at_or_zero(std::size_t index) const { return index < size_ ? data()[index] : 0; }

  void drop_leading_zeros() {
    while (size_ > 0 && data()[size_ - 1] == 0) --size_;
  }

 private:
  static constexpr std::size_t kInline = 4;

  std::array<Limb, kInline> inline_{};
  std::unique_ptr<Limb[]> heap_;
  std::size_t size_ = 0;
};

}  // namespace exactune
