#include "pricing/box.hpp"

namespace exactune::pricing {

bool Box::tighten(const Model& model) {
  for (const Vector& form : model.constraints) {
    // The form's greatest value in the box, which it takes at a corner.
    Int128 most = form[0];
    for (int axis = 0; axis < model.dimension(); ++axis) {
      most += Int128{form[axis + 1]} * (form[axis + 1] > 0 ? high : low)[axis];
    }
    if (most < 0) return false;
    for (int axis = 0; axis < model.dimension(); ++axis) {
      const Int128 slope = std::abs(form[axis + 1]);
      if (slope * width(axis) <= most) continue;
      // A distance d from that corner lowers the form by slope * d, so d <= most / slope. Real
      // coordinates round that up, so that no allowed point is lost.
      const auto room = static_cast<Money>((model.is_real ? most + slope - 1 : most) / slope);
      if (form[axis + 1] > 0) {
        low[axis] = high[axis] - room;
      } else {
        high[axis] = low[axis] + room;
      }
    }
  }
  for (int axis = 0; axis < std::ssize(model.ladders); ++axis) {
    low[axis] = model.ladders[axis].at_least(low[axis]);
    high[axis] = model.ladders[axis].at_most(high[axis]);
    if (low[axis] > high[axis]) return false;
  }
  return true;
}

}  // namespace exactune::pricing
