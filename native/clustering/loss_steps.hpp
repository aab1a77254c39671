// The loss after every merge of a tree, in one pass. One run thus scores every threshold.
#pragma once

#include "clustering/loss.hpp"
#include "clustering/plain_run.hpp"

namespace exactune::clustering {

// The errors from some threshold on.
struct LossStep {
  Ratio threshold;
  Errors errors;
};

// Returns the errors before any merge, and after each merge that changes them. Merging stops at the
// first height above the threshold, so a step's threshold is the greatest height so far. It is 0 if
// the tree has no heights.
std::vector<LossStep> loss_steps(const Dendrogram& tree, const Scoring& scoring,
                                 Interrupts& interrupts);

// An example that can be scored in floats, for the heuristic, resampling and pictures. No proof
// rests on those scores.
struct RoughExample {
  Example example;
  Scoring scoring;
  // For each component, the height that a whole distance of 1 stands for.
  std::vector<double> factors;
  // Under the pooled loss, the true pairs that lead out of the example.
  std::int64_t pairs_across;

  // Appends three numbers for each step up to `highest`: its threshold, and what it adds to the
  // loss's numerator and denominator. Only the pooled loss has a denominator.
  void add_steps(std::span<const double> weights, double highest,
                 std::vector<std::array<double, 3>>& steps, Interrupts& interrupts) const;
};

}  // namespace exactune::clustering
