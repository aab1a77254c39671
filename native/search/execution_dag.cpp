#include "search/execution_dag.hpp"

#include <algorithm>

#include "geometry/clarkson.hpp"
#include "geometry/seidel.hpp"

namespace exactune {
namespace {

// The sums of `form` and of `tie` over a solution's terms.
struct Solution {
  Row form;
  Integer tie;
};

// A convex part of the space, with a point inside it. After `overlay`, a piece has one solution for
// each term of the subproblem. After `subdivide`, it has only the best.
struct Piece {
  Planes facets;
  Row inside;
  std::vector<Solution> solutions;
};

using Pieces = std::vector<Piece>;

class ExecutionDag {
 public:
  ExecutionDag(const CellList& cells, Interrupts& interrupts)
      : walls_(cells.walls()),
        max_cells_(cells.max_cells()),
        base_case_{{walls_, cells.inside(), {{Row(cells.inside().size()), 0}}}},
        interrupts_(interrupts) {}

  Pieces run(const Recurrence& recurrence) {
    // The last subproblem that reads each one, after which its pieces are freed.
    std::vector<std::size_t> last_use(recurrence.size());
    for (std::size_t i = 0; i < recurrence.size(); ++i) {
      for (const Term& term : recurrence[i]) {
        if (term.source != Term::kBaseCase) last_use.at(term.source) = i;
      }
    }
    for (std::size_t i = 0; i < recurrence.size(); ++i) {
      solved_.push_back(merge_equal(subdivide(overlay(recurrence[i]))));
      for (const Term& term : recurrence[i]) {
        if (term.source != Term::kBaseCase && last_use[term.source] == i) solved_[term.source] = {};
      }
    }
    return std::move(solved_.back());
  }

 private:
  // ComputeOverlayDP: the pieces on which every term's subproblem has one solution.
  Pieces overlay(const std::vector<Term>& terms) {
    Pieces pieces{{walls_, base_case_.front().inside, {}}};
    for (const Term& term : terms) {
      const Pieces& source = term.source == Term::kBaseCase ? base_case_ : solved_.at(term.source);
      Pieces refined;
      for (const Piece& piece : pieces) {
        for (const Piece& other : source) {
          interrupts_.poll();
          // A lone piece is the whole space, so intersecting with it changes nothing.
          std::optional<Piece> both = source.size() == 1   ? piece
                                      : pieces.size() == 1 ? other
                                                           : intersection(piece, other);
          if (!both) continue;
          const auto& [form, tie] = other.solutions.front();
          both->solutions = piece.solutions;
          both->solutions.push_back({combination(1, form, 1, term.form), tie + term.tie});
          refined.push_back(std::move(*both));
        }
        if (std::ssize(refined) > max_cells_) throw TooManyCells();
      }
      pieces = std::move(refined);
    }
    return pieces;
  }

  std::optional<Piece> intersection(const Piece& a, const Piece& b) {
    Planes region = a.facets;
    region.insert(region.end(), b.facets.begin(), b.facets.end());
    const auto point = find_inside(region, static_cast<int>(a.inside.size()) - 1);
    if (!point) return std::nullopt;
    Row inside = point->within(region);
    return Piece{without_redundant(region, inside, interrupts_), inside, {}};
  }

  // ComputeSubdivisionDP: within each piece, a walk over the cells on which one term is the least.
  Pieces subdivide(Pieces pieces) {
    Pieces parts;
    for (Piece& piece : pieces) {
      std::vector<Solution>& terms = piece.solutions;
      if (terms.size() == 1) {
        parts.push_back(std::move(piece));
        continue;
      }
      // Of equal forms `LeastForm` takes the first, which must be the one with the least `tie`.
      std::ranges::stable_sort(terms, {}, &Solution::tie);
      // A walked cell's label is the index of the term that is the least on it.
      LeastForm least(static_cast<int>(terms.size()), [&](int a, int b) {
        return combination(1, terms[a].form, -1, terms[b].form);
      });
      for (WalkedCell& cell : walk(least, piece.facets, piece.inside, max_cells_, interrupts_)) {
        parts.push_back({std::move(cell.facets), std::move(cell.inside), {terms[cell.label]}});
      }
    }
    return parts;
  }

  // ResolveDegeneraciesDP: joins the parts that have the same form. Their union is convex, since it
  // is the region where that form is below all the others.
  Pieces merge_equal(Pieces parts) {
    std::map<Row, Pieces> by_form;
    for (Piece& part : parts) by_form[part.solutions.front().form].push_back(std::move(part));
    Pieces merged;
    for (auto& [form, equal] : by_form) {
      Piece& piece = merged.emplace_back(std::move(equal.front()));
      if (equal.size() == 1) continue;
      Planes region = walls_;
      for (const auto& other : by_form) {
        if (other.first != form) region.push_back(share(combination(1, other.first, -1, form)));
      }
      piece.facets = without_redundant(region, piece.inside, interrupts_);
    }
    return merged;
  }

  const Planes& walls_;
  int max_cells_;
  // The pieces of "no subproblem": the whole space, with one solution whose form and `tie` are 0.
  Pieces base_case_;
  Interrupts& interrupts_;
  // The pieces of each subproblem so far.
  std::vector<Pieces> solved_;
};

}  // namespace

void run_execution_dag(const Recurrence& recurrence, const Integer& cost_per_tie, CellList& cells,
                       Interrupts& interrupts) {
  for (Piece& piece : ExecutionDag(cells, interrupts).run(recurrence)) {
    cells.add({/*label=*/cells.size(), std::move(piece.facets), std::move(piece.inside)},
              piece.solutions.front().tie * cost_per_tie);
  }
}

}  // namespace exactune
