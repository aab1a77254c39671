#include "search/envelope_method.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <optional>
#include <random>

namespace exactune {
namespace {

// A cut across an axis is worth making if neither side keeps more than this share of the pieces.
constexpr double kWorstBalance = 0.75;
// With no more pieces than this, a part is cut only along their own boundaries.
constexpr std::size_t kFewPieces = 6;
// The significant bits in the position of a cut across an axis.
constexpr int kAxisCutBits = 30;

// Splits regions until one piece, or one cost, is left. Cuts across an axis keep the tree shallow
// and its regions compact; the pieces' own boundaries finish the work.
class MapBuilder {
 public:
  MapBuilder(const SolutionCells& cells, CostMap& map)
      : cells_(cells), envelope_(cells.envelope), map_(map), extents_(cells.costs.size()) {
    for (const LowerEnvelope::Corner& corner : envelope_.corners()) {
      positions_.push_back(corner.is_gone ? FloatPoint{} : FloatPoint::from_exact(corner.point));
    }
    // All forms share one scale in floats, so that their values can be compared.
    int shift = 0;
    for (const auto& piece : envelope_.pieces()) shift = std::max(shift, bit_length(piece.form));
    for (int piece = 0; piece < std::ssize(extents_); ++piece) {
      forms_.emplace_back(envelope_.pieces()[piece].form, shift);
      for (const int corner : envelope_.pieces()[piece].corners)
        extents_[piece].add(positions_[corner]);
    }
  }

  void fill(Interrupts& interrupts) {
    std::vector<Part> pending;
    pending.push_back({CostMap::kRoot, map_.space(), envelope_.pieces_with_volume()});
    while (!pending.empty()) {
      interrupts.poll();
      Part part = std::move(pending.back());
      pending.pop_back();
      const SharedPlane plane = choose_cut(part);
      if (!plane) {
        map_.finish(part.node, cells_.costs[part.pieces.front()]);
        continue;
      }
      const int child = map_.split(part.node, plane);
      auto [negative_cell, positive_cell] = part.cell.cut(plane);
      Part negative{child, std::move(negative_cell), {}};
      Part positive{child + 1, std::move(positive_cell), {}};
      for (Part* half : {&negative, &positive}) half->pieces.reserve(part.pieces.size());
      for (const int piece : part.pieces) {
        const Side side = side_of(piece, *plane);
        if (side != Side::positive) negative.pieces.push_back(piece);
        if (side != Side::negative) positive.pieces.push_back(piece);
      }
      pending.push_back(std::move(negative));
      pending.push_back(std::move(positive));
    }
  }

 private:
  // A leaf of the map that is still to be cut or finished.
  struct Part {
    int node;
    Polytope cell;
    // Every piece that overlaps the cell, and maybe a few more.
    std::vector<int> pieces;
  };

  // A bounding box in floats, which only guides the choice of cuts.
  struct Extent {
    std::array<double, kMaxDimension> low;
    std::array<double, kMaxDimension> high;

    Extent() {
      low.fill(std::numeric_limits<double>::infinity());
      high.fill(-std::numeric_limits<double>::infinity());
    }

    void add(const FloatPoint& point) {
      for (int axis = 0; axis < kMaxDimension; ++axis) {
        low[axis] = std::min(low[axis], point.x[axis]);
        high[axis] = std::max(high[axis], point.x[axis]);
      }
    }
  };

  // The side of the plane on which a piece lies, exactly, from its corners.
  Side side_of(int piece, const Hyperplane& plane) const {
    bool negative = false;
    bool positive = false;
    for (const int corner : envelope_.pieces()[piece].corners) {
      const int sign = plane.sign(positions_[corner], envelope_.corners()[corner].point);
      negative |= sign < 0;
      positive |= sign > 0;
      if (negative && positive) return Side::both;
    }
    return negative ? Side::negative : Side::positive;
  }

  // The plane at which to cut a part, or null if the part is a leaf. Drops the pieces that turn out
  // not to overlap the part.
  SharedPlane choose_cut(Part& part) const {
    std::vector<int>& pieces = part.pieces;
    const auto is_settled = [&] {
      const auto like_first = [&](int piece) {
        return cells_.costs[piece] == cells_.costs[pieces[0]];
      };
      return pieces.size() == 1 || (map_.collapses() && std::ranges::all_of(pieces, like_first));
    };
    if (pieces.size() > kFewPieces && !is_settled()) {
      if (SharedPlane plane = axis_cut(part)) return plane;
    }
    sort_by_value_at_centre(part);
    while (!is_settled()) {
      Hyperplane plane = envelope_.boundary(pieces[0], pieces[1]);
      const Side side = part.cell.side(plane);
      if (side == Side::both) return std::make_shared<const Hyperplane>(std::move(plane));
      // One of the two pieces is the higher all over the part, and is dropped. The plane's form is
      // negative where the first piece is the lower.
      pieces.erase(pieces.begin() + (side == Side::negative));
    }
    return nullptr;
  }

  void sort_by_value_at_centre(Part& part) const {
    FloatPoint centre;
    for (const SharedVertex& vertex : part.cell.vertices()) {
      for (int axis = 0; axis < kMaxDimension; ++axis) {
        centre.x[axis] += vertex->position().x[axis] / std::ssize(part.cell.vertices());
      }
    }
    std::ranges::sort(part.pieces, {}, [&](int piece) {
      return std::pair(forms_[piece].estimate(centre).value, piece);
    });
  }

  // Tries on each axis a cut at the median of the pieces' middles, and returns the one whose fuller
  // side keeps the fewest pieces. Returns null if none is balanced enough.
  SharedPlane axis_cut(const Part& part) const {
    Extent bounds;
    for (const SharedVertex& vertex : part.cell.vertices()) bounds.add(vertex->position());
    std::optional<std::pair<int, double>> best;
    double least_kept = kWorstBalance * static_cast<double>(part.pieces.size());
    std::vector<double> middles(part.pieces.size());
    for (int axis = 0; axis < part.cell.dimension(); ++axis) {
      std::ranges::transform(part.pieces, middles.begin(), [&](int piece) {
        return std::midpoint(std::max(extents_[piece].low[axis], bounds.low[axis]),
                             std::min(extents_[piece].high[axis], bounds.high[axis]));
      });
      std::ranges::nth_element(middles, middles.begin() + middles.size() / 2);
      const double at = middles[middles.size() / 2];
      const auto below = [&](int piece) { return extents_[piece].low[axis] < at; };
      const auto above = [&](int piece) { return extents_[piece].high[axis] > at; };
      const auto kept = static_cast<double>(std::max(std::ranges::count_if(part.pieces, below),
                                                     std::ranges::count_if(part.pieces, above)));
      if (kept < least_kept && std::isnormal(at)) {
        least_kept = kept;
        best = {axis, at};
      }
    }
    if (!best) return nullptr;
    auto plane = std::make_shared<const Hyperplane>(
        axis_form(part.cell.dimension(), best->first, best->second));
    return part.cell.side(*plane) == Side::both ? plane : nullptr;
  }

  // The form of the plane x[axis] = at, with `at` rounded to an odd number times a power of two.
  // The odd number keeps the cut off round settings, such as the multiples of a step.
  static Row axis_form(int dimension, int axis, double at) {
    int exponent = 0;
    const double mantissa = std::ldexp(std::frexp(at, &exponent), kAxisCutBits);
    exponent -= kAxisCutBits;
    Row form(dimension + 1);
    form[0] = power_of_two(std::max(exponent, 0)) * -(static_cast<std::int64_t>(mantissa) | 1);
    form[axis + 1] = power_of_two(std::max(-exponent, 0));
    return form;
  }

  const SolutionCells& cells_;
  const LowerEnvelope& envelope_;
  CostMap& map_;
  // In floats: each piece's bounding box, each corner's position, and each piece's form.
  std::vector<Extent> extents_;
  std::vector<FloatPoint> positions_;
  std::vector<Hyperplane> forms_;
};

}  // namespace

SolutionCells find_cells(LinearSolver& solver, const Polytope& space, int max_cells,
                         Interrupts& interrupts) {
  // The envelope starts as the one solution that is optimal at the space's first vertex.
  std::vector<Row> points{in_lowest_terms(space.vertices().front()->exact())};
  LinearSolver::Solution first = std::move(solver.solve(points, interrupts).front());
  SolutionCells cells{LowerEnvelope(space, std::move(first.form)), {std::move(first.cost)}};
  const std::vector<LowerEnvelope::Corner>& corners = cells.envelope.corners();

  // Corners made together lie close, and one solution often cuts them all off. So batches are drawn
  // from all over, by a generator whose sequence the standard fixes.
  std::minstd_rand scatter;
  // The corners at which the solver has not been run yet.
  std::vector<int> unconfirmed;
  std::vector<int> batch;
  for (int listed = 0;;) {
    interrupts.poll();
    while (listed < std::ssize(corners)) unconfirmed.push_back(listed++);
    batch.clear();
    points.clear();
    while (!unconfirmed.empty() && std::ssize(batch) < solver.batch_size()) {
      std::swap(unconfirmed[scatter() % unconfirmed.size()], unconfirmed.back());
      if (const int corner = unconfirmed.back(); !corners[corner].is_gone) {
        batch.push_back(corner);
        points.push_back(corners[corner].point);
      }
      unconfirmed.pop_back();
    }
    if (batch.empty()) return cells;

    std::vector<LinearSolver::Solution> solutions = solver.solve(points, interrupts);
    for (std::size_t i = 0; i < batch.size(); ++i) {
      if (corners[batch[i]].is_gone) continue;
      if (cells.envelope.add_if_lower(std::move(solutions[i].form), batch[i])) {
        cells.costs.push_back(std::move(solutions[i].cost));
      }
    }
    if (std::ssize(cells.costs) > max_cells) throw TooManyCells();
    solver.learn_from(cells.envelope, interrupts);
  }
}

void fill_map(const SolutionCells& cells, CostMap& map, Interrupts& interrupts) {
  MapBuilder(cells, map).fill(interrupts);
}

}  // namespace exactune
