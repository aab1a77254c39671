#include "ranking/collection.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace exactune {
namespace {

// A document and the weighted sum of its scores, in floats.
struct Fused {
  double value;
  int document;
};

double fused(const Collection& collection, int document, const double* weights) {
  return std::inner_product(weights, weights + collection.runs, collection.scores_of(document),
                            0.0);
}

// A query's documents that can reach a rank that counts. If no weight is negative, those cannot
// that at least `depth` documents match or beat in every run.
std::vector<int> contenders(const Collection& collection, int query, bool has_negative_weights) {
  if (has_negative_weights) {
    std::vector<int> all(collection.starts[query + 1] - collection.starts[query]);
    std::iota(all.begin(), all.end(), collection.starts[query]);
    return all;
  }
  const std::vector<double> ones(collection.runs, 1);
  std::vector<Fused> order;
  for (int document = collection.starts[query]; document < collection.starts[query + 1];
       ++document) {
    order.push_back({fused(collection, document, ones.data()), document});
  }
  std::ranges::stable_sort(order, std::greater(), &Fused::value);
  std::vector<int> kept;
  for (const Fused& each : order) {
    const std::int64_t* own = collection.scores_of(each.document);
    int above = 0;
    for (std::size_t i = 0; i < kept.size() && above < collection.depth(); ++i) {
      above +=
          std::equal(own, own + collection.runs, collection.scores_of(kept[i]), std::less_equal());
    }
    if (above < collection.depth()) kept.push_back(each.document);
  }
  return kept;
}

// Calls `take` with each query's first `most` documents under whole weights, exactly and in order.
void each_ranking(const Collection& collection, const Row& weights, int most,
                  Interrupts& interrupts, auto take) {
  // The weights in floats, all divided by one power of two so that none is above 1.
  std::vector<double> rough;
  const int bits = bit_length(weights);
  for (const Integer& weight : weights) rough.push_back(weight.to_double(bits));
  std::vector<Fused> order;
  for (int query = 0; query < collection.queries(); ++query) {
    interrupts.poll();
    order.clear();
    double largest = 0;
    for (int document = collection.starts[query]; document < collection.starts[query + 1];
         ++document) {
      double sum = 0, size = 0;
      for (int run = 0; run < collection.runs; ++run) {
        const double term = rough[run] * collection.scores_of(document)[run];
        sum += term;
        size += std::abs(term);
      }
      order.push_back({sum, document});
      largest = std::max(largest, size);
    }
    // A bound on the rounding in the difference of two sums, and on what weights that underflow
    // have lost. Closer sums are compared in integers.
    const double error = 0x1p-50 * (collection.runs + 4) * largest + 0x1p-900;
    const auto ranks_higher = [&](const Fused& a, const Fused& b) {
      if (std::abs(a.value - b.value) > error) return a.value > b.value;
      const std::int64_t *first = collection.scores_of(a.document),
                         *second = collection.scores_of(b.document);
      Integer lead;
      for (int run = 0; run < collection.runs; ++run) {
        if (weights[run].sign() != 0) lead += weights[run] * (first[run] - second[run]);
      }
      return lead.sign() != 0 ? lead.sign() > 0 : a.document < b.document;
    };
    const int depth = std::min<int>(most, order.size());
    if (4 * depth > std::ssize(order)) {
      std::ranges::sort(order, ranks_higher);
    } else {
      std::ranges::partial_sort(order, order.begin() + depth, ranks_higher);
    }
    take(std::span(order).first(depth));
  }
}

}  // namespace

std::vector<std::int64_t> rankings(const Collection& collection, const Row& weights, int most,
                                   Interrupts& interrupts) {
  std::vector<std::int64_t> found;
  each_ranking(collection, weights, most, interrupts, [&](std::span<const Fused> top) {
    for (const Fused& each : top) found.push_back(each.document);
  });
  return found;
}

Row totals(const Collection& collection, const Row& weights, Interrupts& interrupts) {
  Row found;
  each_ranking(collection, weights, collection.depth(), interrupts,
               [&](std::span<const Fused> top) {
                 Integer total;
                 for (int rank = 0, hits = 0; rank < std::ssize(top); ++rank) {
                   const std::int64_t gain = collection.gains[top[rank].document];
                   if (gain > 0)
                     total += collection.discounts[rank] * collection.count(gain, hits++);
                 }
                 found.push_back(std::move(total));
               });
  return found;
}

std::vector<double> rough_totals(const Collection& collection, std::span<const double> weights,
                                 Interrupts& interrupts) {
  std::vector<double> discounts, found;
  for (const Integer& each : collection.discounts) {
    discounts.push_back(approximate_ratio(each, collection.discounts.front()));
  }
  const bool has_negative_weights = std::ranges::any_of(weights, [](double x) { return x < 0; });
  found.reserve(weights.size() / collection.runs * collection.queries());
  for (int query = 0; query < collection.queries(); ++query) {
    const std::vector<int> documents = contenders(collection, query, has_negative_weights);
    const int depth = std::min<int>(collection.depth(), documents.size());
    std::vector<Fused> top(depth + 1);
    for (std::size_t row = 0; row < weights.size(); row += collection.runs) {
      interrupts.poll();
      // The documents come nearly in order, which suits an insertion sort.
      int filled = 0;
      for (const int document : documents) {
        const double value = fused(collection, document, &weights[row]);
        int place = filled;
        for (; place > 0 && top[place - 1].value < value; --place) top[place] = top[place - 1];
        top[place] = {value, document};
        filled += filled < depth;
      }
      double total = 0;
      for (int rank = 0, hits = 0; rank < depth; ++rank) {
        const std::int64_t gain = collection.gains[top[rank].document];
        total += discounts[rank] * collection.count(gain, hits);
        hits += gain > 0;
      }
      found.push_back(total);
    }
  }
  return found;
}

}  // namespace exactune
