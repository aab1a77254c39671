// Quick losses in floats, for resampling and pictures. No proof rests on them.
#pragma once

#include <span>

#include "clustering/loss.hpp"
#include "runtime/interrupts.hpp"

namespace exactune::clustering {

// Writes one example's loss at each of many settings into `losses`.
//
// A setting is a weight for each component's whole distances, and then a threshold. Settings that
// follow each other with the same weights share one tree.
void rough_losses(const Example& example, const Scoring& scoring, std::span<const double> settings,
                  std::span<double> losses, Interrupts& interrupts);

}  // namespace exactune::clustering
