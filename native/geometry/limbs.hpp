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

  // Without leading zeros.
  Limbs(Limb low, Limb high) : inline_{low, high}, size_(high != 0 ? 2 : low != 0) {}

  Limbs(const Limbs& other) : inline_(other.inline_), size_(other.size_) {
    if (other.heap_) {
      heap_ = std::make_unique_for_overwrite<Limb[]>(size_);
      std::copy_n(other.data(), size_, data());
    }
  }
  Limbs(Limbs&& other) noexcept { *this = std::move(other); }
  Limbs& operator=(const Limbs& other) { return *this = Limbs(other); }

  Limbs& operator=(Limbs&& other) noexcept {
    inline_ = other.inline_;
    // What is left behind must not claim the digits on the heap.
    size_ = other.heap_ ? std::exchange(other.size_, 0) : other.size_;
    heap_ = std::move(other.heap_);
    return *this;
  }

  std::size_t size() const { return size_; }
  Limb* data() { return heap_ ? heap_.get() : inline_.data(); }
  const Limb* data() const { return heap_ ? heap_.get() : inline_.data(); }
  Limb& operator[](std::size_t index) { return data()[index]; }
  Limb operator[](std::size_t index) const { return data()[index]; }
  Limb at_or_zero(std::size_t index) const { return index < size_ ? data()[index] : 0; }

  // The first two digits, if there are no more and leading zeros have been dropped.
  Limb low() const { return inline_[0]; }
  Limb high() const { return inline_[1]; }

  void drop_leading_zeros() {
    const Limb* digits = data();
    while (size_ > 0 && digits[size_ - 1] == 0) --size_;
    if (heap_ && size_ <= kInline) {
      std::copy_n(digits, size_, inline_.begin());
      heap_.reset();
    }
  }

 private:
  static constexpr std::size_t kInline = 4;

  std::array<Limb, kInline> inline_{};
  std::unique_ptr<Limb[]> heap_;
  std::size_t size_ = 0;
};

}  // namespace exactune
