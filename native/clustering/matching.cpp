#include "clustering/matching.hpp"

#include <algorithm>
#include <limits>
#include <tuple>
#include <utility>

namespace exactune::clustering {
namespace {

constexpr int kUnreached = std::numeric_limits<int>::max();

struct Column {
  // The row that holds the column or -1, their overlap, and the column's price.
  int row = -1;
  int size = 0;
  int price = 0;
  // The cheapest chain that ends by taking this column: its cost, the column that the taking row
  // leaves (-1 for the new row), and that row's overlap with this column.
  int chain_cost = kUnreached;
  int previous = -1;
  int offered = 0;
};

}  // namespace

// The Hungarian method as an auction. Columns have prices, a row's profit from a column is their
// overlap less the price, and each matched row holds a column of greatest profit.
//
// Rows are added one at a time. The new row takes a column, whose holder takes another, and so on,
// until the chain ends at a free column or with a row that drops out. A chain's cost is the profit
// that it loses, so a useful one is negative. Dijkstra's method finds the cheapest.
int heaviest_matching(const std::vector<std::vector<Overlap>>& rows, int column_count) {
  std::vector<Column> columns(column_count);
  std::vector<int> reached;
  for (int row = 0; row < std::ssize(rows); ++row) {
    // The columns in `reached` before this index are settled.
    std::size_t open = 0;
    // The best complete chain and its last column. At first that is to leave the new row unmatched.
    int best_cost = 0;
    int best_end = -1;
    // `last` is the column just settled, and `given_up` the chain's cost if its holder drops out.
    for (int last = -1, given_up = 0;;) {
      for (const auto [index, size] : rows[last < 0 ? row : columns[last].row]) {
        Column& column = columns[index];
        const int cost = given_up - (size - column.price);
        if (cost >= column.chain_cost) continue;
        if (column.chain_cost == kUnreached) reached.push_back(index);
        column.chain_cost = cost;
        column.previous = last;
        column.offered = size;
      }
      const auto cheapest = std::min_element(
          reached.begin() + open, reached.end(),
          [&](int a, int b) { return columns[a].chain_cost < columns[b].chain_cost; });
      if (cheapest == reached.end() || columns[*cheapest].chain_cost >= best_cost) break;
      std::swap(*cheapest, reached[open]);
      last = reached[open++];
      given_up = columns[last].chain_cost + columns[last].size - columns[last].price;
      if (given_up < best_cost) std::tie(best_cost, best_end) = std::pair(given_up, last);
      if (columns[last].row < 0) break;
    }

    // Moves each row of the best chain to its new column.
    for (int index = best_end; index >= 0; index = columns[index].previous) {
      Column& column = columns[index];
      column.row = column.previous < 0 ? row : columns[column.previous].row;
      column.size = column.offered;
    }
    // Raises the prices so that each row again holds a column of greatest profit.
    for (const int index : reached) {
      Column& column = columns[index];
      column.price += std::max(best_cost - std::exchange(column.chain_cost, kUnreached), 0);
    }
    reached.clear();
  }

  int total = 0;
  for (const Column& column : columns) total += column.size;
  return total;
}

}  // namespace exactune::clustering
