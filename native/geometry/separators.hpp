// The divisions of a space into cells that `walk` can explore.
#pragma once

#include <functional>
#include <map>

#include "geometry/walk.hpp"

namespace exactune {

// Gives a number to each cell that is identified by a list of choices.
class Labels {
 public:
  int of(std::vector<int> choices) {
    const auto [found, is_new] = numbers_.try_emplace(std::move(choices), std::ssize(choices_));
    if (is_new) choices_.push_back(&found->first);
    return found->second;
  }
  const std::vector<int>& operator[](int label) const { return *choices_[label]; }

 private:
  std::map<std::vector<int>, int> numbers_;
  std::vector<const std::vector<int>*> choices_;
};

// The cells on which each of some affine forms is the least. The label is the form's number.
class LeastForm : public Separators {
 public:
  // Returns one form less another, given their indices, times any positive factor.
  using Difference = std::function<Row(int, int)>;

  // Of equal forms, the first counts.
  LeastForm(int count, Difference difference) : count_(count), difference_(std::move(difference)) {}

  int locate(const SymbolicPoint& point, int from) override;
  Planes around(int label) override;
  bool meet_face_to_face() const override { return true; }

 private:
  int count_;
  Difference difference_;
};

// The cells of a user's routine, which takes ordinary points and not symbolic ones. No form that
// the routine returns is negative at the point. If none is zero there, the forms bound the point's
// cell.
class Probing : public Separators {
 public:
  using Routine = std::function<std::vector<Row>(const Row&)>;

  Probing(Routine routine, Planes walls) : routine_(std::move(routine)), walls_(std::move(walls)) {}

  int locate(const SymbolicPoint& point, int from) override;
  Planes around(int label) override { return cells_[label]; }

 private:
  Routine routine_;
  Planes walls_;
  std::vector<Planes> cells_;
};

// The common refinement of several divisions, as in the paper's Theorem 2.3.
class Overlay : public Separators {
 public:
  using Division = std::vector<WalkedCell>;

  explicit Overlay(std::vector<const Division*> layers) : layers_(std::move(layers)) {}

  int locate(const SymbolicPoint& point, int from) override;
  Planes around(int label) override;

  // For each layer, the index of the cell that holds the labelled cell of the overlay.
  const std::vector<int>& parts(int label) const { return labels_[label]; }

 private:
  std::vector<const Division*> layers_;
  Labels labels_;
};

}  // namespace exactune
