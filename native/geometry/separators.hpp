// The divisions of a space into cells that `walk` can explore.
//
// Each class implements `Separators`, and names its cells by numbers, called labels:
//
//   locate(point, from)   the label of the cell that holds the point. `from` is only a hint: the
//                         label of a neighbouring cell, or `kNoCell`.
//   around(label)         the cell's inequalities, as planes whose forms are positive inside it
//   meet_face_to_face()   true if each facet of a cell borders just one other cell
#pragma once

#include <functional>
#include <map>

#include "geometry/walk.hpp"

namespace exactune {

// Numbers the distinct lists of integers 0, 1, 2 and so on, for cells that such a list identifies.
// `of` gives a list's label, and `[]` gives the list back.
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

// The cells of a user's routine. Given a point, the routine returns the inequalities of the point's
// cell, as forms that are not negative there. If one is zero, the point is on a boundary and the
// forms need not describe a cell.
//
// The routine cannot take a symbolic point, so `locate` calls it at ordinary points nearby, the
// probes.
class Probing : public Separators {
 public:
  using Routine = std::function<std::vector<Row>(const Row&)>;

  Probing(Routine routine, Planes walls) : routine_(std::move(routine)), walls_(std::move(walls)) {}

  int locate(const SymbolicPoint& point, int from) override;
  Planes around(int label) override { return cells_[label]; }

 private:
  Routine routine_;
  // The boundary of the whole space.
  Planes walls_;
  // The inequalities of each cell found so far, by label.
  std::vector<Planes> cells_;
};

// The common refinement of several divisions, the layers, as in the paper's Theorem 2.3. Each of
// its cells is the intersection of one cell from every layer.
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
