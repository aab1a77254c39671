#include "geometry/vertex.hpp"

#include <algorithm>

namespace exactune {
namespace {

// Interpolation compounds errors. Past this relative error, a position starts afresh from integers.
constexpr double kWorstError = 0x1p-36;

}  // namespace

Vertex::Vertex(std::vector<Incidence> planes) : planes_(std::move(planes)) {
  position_ = FloatPoint::from_exact(exact());
}

Vertex::Vertex(std::vector<Incidence> planes, const FloatPoint& position)
    : planes_(std::move(planes)), position_(position) {}

const Row& Vertex::exact() const {
  const Row* known = exact_.load(std::memory_order_acquire);
  if (known) return *known;
  std::vector<Row> forms;
  forms.reserve(planes_.size());
  for (const Incidence& incidence : planes_) forms.push_back(incidence.plane->form());
  auto solved = std::make_unique<const Row>(common_zero(std::move(forms)));
  // If another thread was quicker, the exchange fails and sets `known` to that thread's result.
  return exact_.compare_exchange_strong(known, solved.get()) ? *solved.release() : *known;
}

int Vertex::exact_sign(const Hyperplane& plane) const {
  for (const Incidence& incidence : planes_) {
    if (plane.repeats(*incidence.plane)) return 0;
  }
  return dot(plane.form(), exact()).sign();
}

// Interpolates in floats if that is accurate enough, and otherwise solves the planes exactly.
SharedVertex edge_crossing(const Vertex& from, const Vertex& to, std::vector<Incidence> planes) {
  const FloatPoint& start = from.position();
  const FloatPoint& end = to.position();
  const Estimate at_start = planes.back().plane->estimate(start);
  const Estimate at_end = planes.back().plane->estimate(end);
  if (at_start.has_certain_sign() && at_end.has_certain_sign()) {
    const double drop = at_start.value - at_end.value;
    const double fraction = at_start.value / drop;
    // The values a and b have opposite signs, so errors of up to e in each move a / (a - b) by at
    // most e / |a - b|.
    const double fraction_error = std::max(at_start.error, at_end.error) / std::abs(drop);
    FloatPoint crossing;
    double length = 0;
    for (int i = 0; i < kMaxDimension; ++i) {
      crossing.x[i] = start.x[i] + fraction * (end.x[i] - start.x[i]);
      length = std::max(length, std::abs(end.x[i] - start.x[i]));
    }
    const double size = std::max(start.largest(), end.largest());
    // The ends' own error, that of the place along the edge, and the rounding here.
    crossing.error = std::max(start.error, end.error) + fraction_error * length + kRoundoff * size;
    if (std::isfinite(drop) && crossing.error < kWorstError * size) {
      return std::make_shared<Vertex>(std::move(planes), crossing);
    }
  }
  return std::make_shared<Vertex>(std::move(planes));
}

}  // namespace exactune
