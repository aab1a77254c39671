#include "pricing/directions.hpp"

#include <functional>

namespace exactune::pricing {

Directions::Directions(const Model& model)
    : model_(model),
      option_count_(static_cast<int>(model.options.size())),
      by_pair_(option_count_ * option_count_, -1),
      payments_(option_count_) {}

int Directions::of(const Vector& units) {
  if (const auto known = by_units_.find(units); known != by_units_.end()) return known->second;
  {
    const std::lock_guard lock(shared_->mutex);
    if (shared_->known.insert(units).second) {
      shared_->units.push_back(units);
      ++shared_->count;
    }
  }
  copy_new();
  return by_units_.at(units);
}

void Directions::copy_new() {
  const std::lock_guard lock(shared_->mutex);
  while (directions_.size() < shared_->units.size()) {
    const Vector& units = shared_->units[directions_.size()];
    Direction direction{units, Vector(model_.dimension() + 1), 0};
    for (std::size_t price = 0; price < units.size(); ++price) {
      direction.cost += units[price] * model_.costs[price];
      for (std::size_t i = 0; i < direction.form.size(); ++i) {
        direction.form[i] += units[price] * model_.prices[price][i];
      }
    }
    by_units_.emplace(units, std::ssize(directions_));
    directions_.push_back(std::move(direction));
    measures_.emplace_back();
  }
}

int Directions::difference(Vector units, const Vector& less) {
  std::ranges::transform(units, less, units.begin(), std::minus());
  return of(units);
}

void Directions::focus(const Box& box) {
  catch_up();
  box_ = &box;
  ++focus_;
  for (int option = 1; option < option_count_; ++option) {
    const int direction = between(0, option);
    const Span paid = span_in_box(direction);
    payments_[option] = {paid.least_amount(), paid.most_amount(), directions_[direction].cost};
  }
}

Span Directions::span_in_box(int direction) const {
  const Vector& form = directions_[direction].form;
  Money least = form[0];
  Money most = form[0];
  for (int axis = 0; axis < model_.dimension(); ++axis) {
    const Money at_low = form[axis + 1] * box_->low[axis];
    const Money at_high = form[axis + 1] * box_->high[axis];
    least += std::min(at_low, at_high);
    most += std::max(at_low, at_high);
  }
  return {2 * least, 2 * most};
}

Span Directions::measure(int direction) const {
  Span span = span_in_box(direction);
  for (const Box::Slab& slab : box_->slabs) {
    if (slab.direction != direction) continue;
    span = {std::max(span.first, slab.span.first), std::min(span.last, slab.span.last)};
  }
  return span;
}

}  // namespace exactune::pricing
