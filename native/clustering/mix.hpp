// The weights of a mix and its threshold, as functions of the parameters that are tuned.
#pragma once

#include "clustering/linkage_table.hpp"
#include "geometry/linear_algebra.hpp"

namespace exactune::clustering {

// Stands in for a pair of clusters whose value is the height at which the merging stops.
inline constexpr Pair kThreshold{-1, -1};

// Each component's weight and the threshold, as affine forms in the tuned parameters, all times one
// positive factor. A pair of clusters has the mixed value sum(weight[j] * value[j]). No weight is
// negative on the space.
struct Mix {
  std::vector<Row> weights;
  // Empty unless the cut is at a threshold.
  Row threshold;

  // The mixed value of p less that of q, as an affine form times a positive factor. Only q may be
  // `kThreshold`.
  Row excess(const LinkageTable& table, Pair p, Pair q) const {
    if (q != kThreshold) return weighted(table.differences(p, q), Row(weights.front().size()));
    const auto [values, denominator] = table.exact_values(p);
    Row form = threshold;
    for (Integer& entry : form) entry = entry * -denominator;
    return weighted(values, std::move(form));
  }

  // Returns form + sum(values[j] * weights[j]).
  Row weighted(const LinkageTable::Differences& values, Row form) const {
    for (std::size_t j = 0; j < weights.size(); ++j) {
      const Integer value = values[j];
      for (std::size_t i = 0; i < form.size(); ++i) {
        if (weights[j][i].sign() != 0) form[i] += value * weights[j][i];
      }
    }
    return form;
  }
};

}  // namespace exactune::clustering
