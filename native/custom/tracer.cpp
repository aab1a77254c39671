#include "custom/tracer.hpp"

#include "runtime/interrupts.hpp"

namespace exactune::custom {

Tracer::Tracer(std::shared_ptr<CostMap> map, int max_paths, int max_depth)
    : map_(std::move(map)),
      paths_left_(max_paths - 1),
      max_depth_(max_depth),
      waiting_{{CostMap::kRoot, map_->space(), /*expected=*/{}, /*depth=*/0}} {}

bool Tracer::start() {
  present_.reset();
  if (waiting_.empty()) return false;
  present_ = std::move(waiting_.back());
  waiting_.pop_back();
  // `rewind` takes the expected comparisons from `history_`.
  history_ = present_->expected;
  rewind();
  return true;
}

void Tracer::rewind() {
  present_->expected = std::exchange(history_, {});
  has_reached_expected_ = present_->expected.length == 0;
}

int Tracer::sign(const SharedPlane& plane, std::uint64_t digest) {
  if (!present_) throw StaleExpression();
  history_ = {history_.length + 1, hashed(history_.digest, digest)};
  if (history_.length == present_->expected.length) {
    has_reached_expected_ = true;
    has_diverged_ |= history_.digest != present_->expected.digest;
  }
  const Side side = present_->cell.side(*plane);
  if (side != Side::both) return side == Side::negative ? -1 : 1;

  // The expected comparisons are all decided on this cell, so one that cuts it is a different one.
  has_diverged_ |= history_.length <= present_->expected.length;
  if (++present_->depth > max_depth_) paths_left_ = 0;
  if (--paths_left_ < 0) throw TooManyCells();
  auto [negative, positive] = present_->cell.cut(plane);
  // `split` returns the node of the negative side, and the next node is the positive side's.
  present_->node = map_->split(present_->node, plane);
  present_->cell = std::move(negative);
  waiting_.push_back({present_->node + 1, std::move(positive), history_, present_->depth});
  return -1;
}

void Tracer::finish(Integer cost) {
  // The user's function may have caught the exception that `sign` threw.
  if (paths_left_ < 0) throw TooManyCells();
  map_->finish(present_->node, std::move(cost));
}

}  // namespace exactune::custom
