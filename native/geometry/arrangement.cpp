#include "geometry/arrangement.hpp"

#include <algorithm>
#include <random>

namespace exactune {

CutCells::CutCells(const Polytope& space, std::vector<Row> forms, int max_cells,
                   Interrupts& interrupts)
    : nodes_{{/*parent=*/-1, /*form=*/-1, /*sign=*/0}} {
  Planes planes;
  std::vector<int> all;
  // In a random order the tree stays shallow. The standard fixes this generator's sequence.
  std::minstd_rand shuffler;
  for (Row& form : forms) {
    all.push_back(static_cast<int>(planes.size()));
    std::swap(all.back(), all[shuffler() % all.size()]);
    planes.push_back(share(std::move(form)));
  }

  struct Part {
    int node;
    Polytope polytope;
    // The indices of the planes that may cross the polytope.
    std::vector<int> candidates;
  };
  SideFinder sides;
  std::vector<Part> pending;
  pending.push_back({0, space, std::move(all)});
  while (!pending.empty()) {
    interrupts.poll();
    auto [node, polytope, crossing] = std::move(pending.back());
    pending.pop_back();
    sides.focus(polytope);
    std::erase_if(crossing, [&](int form) { return sides.side(*planes[form]) != Side::both; });
    if (crossing.empty()) {
      leaves_.push_back(node);
    } else {
      const int form = crossing.back();
      crossing.pop_back();
      const int child = static_cast<int>(nodes_.size());
      nodes_.insert(nodes_.end(), {{node, form, -1}, {node, form, 1}});
      if (crossing.empty()) {
        leaves_.insert(leaves_.end(), {child, child + 1});
      } else {
        auto [negative, positive] = polytope.cut(planes[form]);
        pending.push_back({child, std::move(negative), crossing});
        pending.push_back({child + 1, std::move(positive), std::move(crossing)});
      }
    }
    if (size() > max_cells) throw TooManyCells();
  }
}

std::vector<std::pair<int, int>> CutCells::bounds(int cell) const {
  std::vector<std::pair<int, int>> path;
  for (int node = leaves_.at(cell); node != 0; node = nodes_[node].parent) {
    path.emplace_back(nodes_[node].form, nodes_[node].sign);
  }
  return path;
}

ParallelClasses::ParallelClasses(const std::vector<Row>& forms) {
  std::map<Row, std::vector<Row>> by_normal;
  for (const Row& form : forms) {
    // A form is [b, a1, ..., ad], meaning b + a.x, so its normal starts at entry 1.
    const Row normal(form.begin() + 1, form.end());
    if (is_zero(normal)) continue;
    // Parallel planes get the same key: the normal in lowest terms, with its first nonzero entry
    // positive.
    const bool is_flipped = normal < negated(normal);
    by_normal[in_lowest_terms(is_flipped ? negated(normal) : normal)].push_back(
        is_flipped ? negated(form) : form);
  }
  for (auto& [normal, parallel] : by_normal) {
    // Sort the planes by where they meet an axis that crosses them, which is -form[0] / form[axis].
    const std::size_t axis =
        1 + std::ranges::find_if(normal, [](const Integer& a) { return a != 0; }) - normal.begin();
    std::ranges::sort(parallel,
                      [&](const Row& a, const Row& b) { return a[0] * b[axis] > b[0] * a[axis]; });
    std::vector<Sides>& planes = classes_.emplace_back();
    for (const Row& form : parallel) planes.push_back({share(form), share(negated(form))});
  }
}

int ParallelClasses::locate(const SymbolicPoint& point, int) {
  const auto is_passed = [&](const Sides& plane) { return point.sign(plane.beyond->form()) > 0; };
  std::vector<int> passed;
  for (const std::vector<Sides>& planes : classes_) {
    passed.push_back(
        static_cast<int>(std::ranges::partition_point(planes, is_passed) - planes.begin()));
  }
  return labels_.of(std::move(passed));
}

Planes ParallelClasses::around(int label) {
  Planes nearest;
  for (std::size_t i = 0; i < classes_.size(); ++i) {
    const std::size_t passed = labels_[label][i];
    if (passed > 0) nearest.push_back(classes_[i][passed - 1].beyond);
    if (passed < classes_[i].size()) nearest.push_back(classes_[i][passed].before);
  }
  return nearest;
}

}  // namespace exactune
