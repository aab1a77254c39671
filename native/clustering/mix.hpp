// The weights of a mix and its threshold, as functions of the parameters that are tuned.
#pragma once

#include "clustering/linkage_table.hpp"
#include "geometry/linear_algebra.hpp"

namespace exactune::clustering {

// Stands in for a pair of clusters whose value is the height at which the merging stops.
inline constexpr Pair kThreshold{-1, -1};

// The parameters as affine forms on one scale. No weight is negative on the space.
struct Mix {
  std::vector<Row> weights;
  // Empty unless the cut is at a threshold.
  Row threshold;

  // The mixed value of p less that of q, times a positive factor. Only q may be the threshold.
  Row excess(const LinkageTable& table, Pair p, Pair q) const {
    if (q != kThreshold) return weighted(table.differences(p, q), Row(weights.front().size()));
    const auto [values, denominator] = table.exact_values(p);
    Row form = threshold;
    for (Integer& entry : form) entry = entry * -denominator;
    return weighted(values, std::move(form));
  }

  // The form plus the weighted sum of the values.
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
