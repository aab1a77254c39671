#include "clustering/rough_losses.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "clustering/plain_run.hpp"

namespace exactune::clustering {
namespace {

// The plain run takes positive integers, so the weights are scaled until the largest has this many
// bits, and rounded.
constexpr int kWeightBits = 40;

// The tree under one set of weights, with the losses of those cuts that have been asked for.
class ScoredTree {
 public:
  ScoredTree(const Example& example, std::span<const double> weights, Loss& loss,
             Interrupts& interrupts)
      : loss_(loss), losses_(example.points) {
    int exponent;
    std::frexp(std::ranges::max(weights), &exponent);
    Row whole;
    for (const double weight : weights) {
      whole.emplace_back(
          std::max<std::int64_t>(std::llround(std::ldexp(weight, kWeightBits - exponent)), 1));
    }
    tree_ = link(example, whole, loss.cut() == Cut::threshold, interrupts);
    double highest = 0;
    for (const auto& [numerator, denominator] : tree_.heights) {
      highest = std::max(highest, approximate_ratio(numerator, denominator));
      highest_so_far_.push_back(std::ldexp(highest, exponent - kWeightBits));
    }
  }

  double loss_at(double threshold) {
    // A run stops before its first merge above the threshold, or else at one cluster per label.
    const std::size_t merges =
        loss_.cut() == Cut::threshold
            ? std::ranges::upper_bound(highest_so_far_, threshold) - highest_so_far_.begin()
            : losses_.size() - std::max(loss_.label_count(), 1);
    if (!losses_[merges]) {
      const auto [part, whole] = loss_.of_merges(std::span(tree_.merges).first(merges));
      losses_[merges] = approximate_ratio(part, whole);
    }
    return *losses_[merges];
  }

 private:
  Loss& loss_;
  Dendrogram tree_;
  // For each merge, the greatest height up to it.
  std::vector<double> highest_so_far_;
  // The loss after each number of merges.
  std::vector<std::optional<double>> losses_;
};

}  // namespace

void rough_losses(const Example& example, const Scoring& scoring, std::span<const double> settings,
                  std::span<double> losses, Interrupts& interrupts) {
  const std::size_t width = example.components.size();
  Loss loss(scoring);
  std::optional<ScoredTree> tree;
  std::span<const double> weights;
  for (std::size_t row = 0; row < losses.size(); ++row) {
    const std::span setting = settings.subspan(row * (width + 1), width + 1);
    if (!std::ranges::equal(weights, setting.first(width))) {
      weights = setting.first(width);
      tree.emplace(example, weights, loss, interrupts);
    }
    losses[row] = tree->loss_at(setting.back());
  }
}

}  // namespace exactune::clustering
