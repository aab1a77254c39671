#include "ranking/pool.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace exactune {
namespace {

struct Fused {
  double value;
  int document;
};

double fused(const Pool& pool, int document, const double* weights) {
  return std::inner_product(weights, weights + pool.runs, pool.scores_of(document), 0.0);
}

// A query's documents without those that too many others beat under any weights.
std::vector<int> contenders(const Pool& pool, int query) {
  const std::vector<double> ones(pool.runs, 1);
  std::vector<Fused> order;
  for (int document = pool.starts[query]; document < pool.starts[query + 1]; ++document) {
    order.push_back({fused(pool, document, ones.data()), document});
  }
  std::ranges::stable_sort(order, std::greater(), &Fused::value);
  std::vector<int> kept;
  for (const Fused& each : order) {
    const std::int64_t* own = pool.scores_of(each.document);
    int above = 0;
    for (std::size_t i = 0; i < kept.size() && above < pool.depth(); ++i) {
      above += std::equal(own, own + pool.runs, pool.scores_of(kept[i]), std::less_equal());
    }
    if (above < pool.depth()) kept.push_back(each.document);
  }
  return kept;
}

}  // namespace

Row totals(const Pool& pool, const Row& weights, Watch& watch) {
  std::vector<double> rough;
  for (const Integer& weight : weights) rough.push_back(weight.to_double(bit_length(weights)));
  Row found;
  std::vector<Fused> order;
  for (int query = 0; query < pool.queries(); ++query) {
    watch.tick();
    order.clear();
    std::int64_t largest = 0;
    for (int document = pool.starts[query]; document < pool.starts[query + 1]; ++document) {
      order.push_back({fused(pool, document, rough.data()), document});
      for (const std::int64_t score : std::span(pool.scores_of(document), pool.runs)) {
        largest = std::max(largest, std::abs(score));
      }
    }
    const double error = 0x1p-50 * (pool.runs + 4) * pool.runs * largest;
    const auto ranks_higher = [&](const Fused& a, const Fused& b) {
      if (std::abs(a.value - b.value) > error) return a.value > b.value;
      const std::int64_t *first = pool.scores_of(a.document), *second = pool.scores_of(b.document);
      Integer lead;
      for (int run = 0; run < pool.runs; ++run) lead += weights[run] * (first[run] - second[run]);
      return lead.sign() != 0 ? lead.sign() > 0 : a.document < b.document;
    };
    const int depth = std::min<int>(pool.depth(), order.size());
    std::partial_sort(order.begin(), order.begin() + depth, order.end(), ranks_higher);
    Integer total;
    for (int rank = 0, hits = 0; rank < depth; ++rank) {
      const std::int64_t gain = pool.gains[order[rank].document];
      if (gain > 0) total += pool.discounts[rank] * pool.count(gain, hits++);
    }
    found.push_back(std::move(total));
  }
  return found;
}

std::vector<double> rough_totals(const Pool& pool, std::span<const double> weights, Watch& watch) {
  std::vector<double> discounts, found;
  for (const Integer& each : pool.discounts) {
    discounts.push_back(approximate_ratio(each, pool.discounts.front()));
  }
  found.reserve(weights.size() / pool.runs * pool.queries());
  for (int query = 0; query < pool.queries(); ++query) {
    const std::vector<int> documents = contenders(pool, query);
    const int depth = std::min<int>(pool.depth(), documents.size());
    std::vector<Fused> top(depth + 1);
    for (std::size_t row = 0; row < weights.size(); row += pool.runs) {
      watch.tick();
      // The documents come nearly in order, which suits an insertion sort.
      int filled = 0;
      for (const int document : documents) {
        const double value = fused(pool, document, &weights[row]);
        int place = filled;
        for (; place > 0 && top[place - 1].value < value; --place) top[place] = top[place - 1];
        top[place] = {value, document};
        filled += filled < depth;
      }
      double total = 0;
      for (int rank = 0, hits = 0; rank < depth; ++rank) {
        const std::int64_t gain = pool.gains[top[rank].document];
        total += discounts[rank] * pool.count(gain, hits);
        hits += gain > 0;
      }
      found.push_back(total);
    }
  }
  return found;
}

}  // namespace exactune
