#include "geometry/walk.hpp"

#include <algorithm>
#include <queue>
#include <unordered_map>

#include "geometry/clarkson.hpp"
#include "geometry/seidel.hpp"

namespace exactune {
namespace {

class Walk {
 public:
  Walk(Separators& separators, const Planes& walls, int max_cells, Interrupts& interrupts)
      : separators_(separators), walls_(walls), max_cells_(max_cells), interrupts_(interrupts) {}

  std::vector<WalkedCell> run(const Row& start) {
    visit(SymbolicPoint::beside(start), Separators::kNoCell);
    for (int cell = 0; cell < std::ssize(cells_); ++cell) {
      for (const Exit& exit : exits_.front()) {
        if (separators_.meet_face_to_face()) {
          cross(cell, exit.plane, exit.target);
        } else {
          cover(cell, exit.plane);
        }
      }
      exits_.pop();
    }
    return std::move(cells_);
  }

 private:
  // A facet through which the walk can leave a cell, since it is no wall of the space.
  struct Exit {
    SharedPlane plane;
    // The ray from the cell's inner point toward this one passes through the facet.
    SymbolicPoint target;
  };

  // Returns the index of the point's cell, which joins the queue if it is new.
  int visit(const SymbolicPoint& point, int from_label) {
    interrupts_.poll();
    const int label = separators_.locate(point, from_label);
    const auto [found, is_new] = index_of_label_.try_emplace(label, std::ssize(cells_));
    if (!is_new) return found->second;
    if (std::ssize(cells_) >= max_cells_) throw TooManyCells();

    Planes region = walls_;
    std::ranges::move(separators_.around(label), std::back_inserter(region));
    WalkedCell& cell = cells_.emplace_back(WalkedCell{label, {}, point.within(region)});
    std::vector<Exit>& exits = exits_.emplace();
    for (auto& [index, target] : find_facets(region, cell.inside, interrupts_)) {
      cell.facets.push_back(region[index]);
      if (index >= std::ssize(walls_)) exits.push_back({region[index], std::move(target)});
    }
    return found->second;
  }

  // Steps out of a cell through the plane, toward the target. Records and returns the neighbour
  // there.
  int cross(int cell, const SharedPlane& plane, const SymbolicPoint& target) {
    const int neighbour =
        visit(step_across(plane->form(), cells_[cell].inside, target), cells_[cell].label);
    cells_[cell].neighbours.push_back(neighbour);
    return neighbour;
  }

  // Finds all neighbours across a facet that may have several. The facet is crossed again wherever
  // the neighbours found so far leave part of it uncovered.
  void cover(int cell, const SharedPlane& plane) {
    const int dimension = static_cast<int>(plane->form().size()) - 1;
    std::vector<Planes> uncovered{cells_[cell].facets};
    std::erase(uncovered.front(), plane);
    while (!uncovered.empty()) {
      Planes part = std::move(uncovered.back());
      uncovered.pop_back();
      std::optional<SymbolicPoint> target = find_inside(part, dimension, &plane->form());
      if (!target) continue;
      target->move_off_every_hyperplane();
      const int neighbour = cross(cell, plane, *target);
      // What the neighbour leaves of the part is split into convex pieces: outside its first side,
      // inside the first but outside the second, and so on.
      for (const SharedPlane& side : cells_[neighbour].facets) {
        if (is_same_plane(side->form(), plane->form(), cells_[cell].inside)) continue;
        uncovered.emplace_back(part).push_back(share(negated(side->form())));
        part.push_back(side);
      }
    }
    std::vector<int>& neighbours = cells_[cell].neighbours;
    std::ranges::sort(neighbours);
    neighbours.erase(std::ranges::unique(neighbours).begin(), neighbours.end());
  }

  // Whether two forms have the same plane. The point must not lie on `b`.
  static bool is_same_plane(const Row& a, const Row& b, const Row& point) {
    return is_zero(combination(dot(b, point), a, -dot(a, point), b));
  }

  Separators& separators_;
  const Planes& walls_;
  int max_cells_;
  Interrupts& interrupts_;
  std::vector<WalkedCell> cells_;
  // For each label, the cell's index in `cells_`.
  std::unordered_map<int, int> index_of_label_;
  // The exits of the cells that are still to be explored, in the order of those cells.
  std::queue<std::vector<Exit>> exits_;
};

}  // namespace

std::vector<WalkedCell> walk(Separators& separators, const Planes& walls, const Row& start,
                             int max_cells, Interrupts& interrupts) {
  return Walk(separators, walls, max_cells, interrupts).run(start);
}

}  // namespace exactune
