// Quick losses in floats, for resampling and pictures. No proof rests on them.
#pragma once

#include <span>

#include "clustering/loss.hpp"
#include "runtime/interrupts.hpp"

namespace exactune::clustering {

// Writes one example's loss at each of many settings into `losses`.
//
// `settings` has a row for each: a weight for each component's integer distances, and then a
// threshold, which only a cut at a threshold reads. Consecutive rows with the same weights share
// one tree.
void rough_losses(const Example& example, const Scoring& scoring, std::span<const double> settings,
                  std::span<double> losses, Interrupts& interrupts);

}  // namespace exactune::clustering
