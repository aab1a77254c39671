#include "geometry/separators.hpp"

#include <algorithm>
#include <stdexcept>

namespace exactune {
namespace {

// The index of the cell that holds the point. The cell `last`, which held the previous point, and
// its neighbours are the likeliest, and are tried first.
int find_cell(const Overlay::Division& cells, const SymbolicPoint& point, int last) {
  const auto holds = [&](int cell) { return point.lies_in(cells[cell].facets); };
  if (holds(last)) return last;
  for (const int cell : cells[last].neighbours) {
    if (holds(cell)) return cell;
  }
  for (int cell = 0; cell < std::ssize(cells); ++cell) {
    if (holds(cell)) return cell;
  }
  throw std::logic_error("the cells do not cover the space");
}

}  // namespace

int LeastForm::locate(const SymbolicPoint& point, int) {
  int least = 0;
  for (int form = 1; form < count_; ++form) {
    if (point.sign(difference_(form, least)) < 0) least = form;
  }
  return least;
}

Planes LeastForm::around(int label) {
  std::vector<Row> leads;
  for (int form = 0; form < count_; ++form) leads.push_back(difference_(form, label));
  return as_planes(std::move(leads));
}

// `near` is a region around the point, from which each probe is taken. A form that is negative at
// the point shows that the probe was in another cell, and a form that is zero at the probe shows
// that it was on a boundary. Either plane then joins `near`, facing the point. A probe that adds no
// plane is inside the point's own cell.
int Probing::locate(const SymbolicPoint& point, int) {
  for (int label = 0; label < std::ssize(cells_); ++label) {
    if (point.lies_in(cells_[label])) return label;
  }
  for (Planes near = walls_;;) {
    const Row probe = point.within(near);
    Planes planes = as_planes(routine_(probe));
    const std::size_t known = near.size();
    for (const SharedPlane& plane : planes) {
      const Row& form = plane->form();
      const int at_probe = dot(form, probe).sign();
      if (at_probe < 0) throw std::logic_error("a separator is negative at its own point");
      if (point.sign(form) < 0) {
        near.push_back(share(negated(form)));
      } else if (at_probe == 0) {
        near.push_back(plane);
      }
    }
    if (near.size() == known) {
      cells_.push_back(std::move(planes));
      return static_cast<int>(cells_.size()) - 1;
    }
  }
}

int Overlay::locate(const SymbolicPoint& point, int from) {
  std::vector<int> cells = from == kNoCell ? std::vector<int>(layers_.size()) : labels_[from];
  for (std::size_t i = 0; i < cells.size(); ++i) cells[i] = find_cell(*layers_[i], point, cells[i]);
  return labels_.of(std::move(cells));
}

Planes Overlay::around(int label) {
  Planes planes;
  for (std::size_t i = 0; i < layers_.size(); ++i) {
    std::ranges::copy((*layers_[i])[labels_[label][i]].facets, std::back_inserter(planes));
  }
  return planes;
}

}  // namespace exactune
