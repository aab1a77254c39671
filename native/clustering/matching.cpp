#include "clustering/matching.hpp"

#include <algorithm>
#include <limits>
#include <vector>

namespace exactune::clustering {

// The Hungarian method as an auction: columns have prices, and each matched row holds a column
// that pays it best. A new row finds the cheapest chain of displacements, by Dijkstra's method.
int heaviest_matching(std::span<const int> matrix, int size) {
  struct Column {
    int row = -1;
    int price = 0;
    int chain_cost = 0;
    int previous = -1;
    bool settled = false;
  };
  std::vector<Column> columns(size);
  const auto payoff = [&](int row, int column) {
    return matrix[row * size + column] - columns[column].price;
  };

  for (int row = 0; row < size; ++row) {
    for (Column& column : columns) {
      column.chain_cost = std::numeric_limits<int>::max();
      column.settled = false;
    }
    int last = -1;
    do {
      const int mover = last < 0 ? row : columns[last].row;
      const int given_up = last < 0 ? 0 : columns[last].chain_cost + payoff(mover, last);
      int cheapest = -1;
      for (int j = 0; j < size; ++j) {
        if (columns[j].settled) continue;
        if (const int cost = given_up - payoff(mover, j); cost < columns[j].chain_cost) {
          columns[j].chain_cost = cost;
          columns[j].previous = last;
        }
        if (cheapest < 0 || columns[j].chain_cost < columns[cheapest].chain_cost) cheapest = j;
      }
      last = cheapest;
      columns[last].settled = true;
    } while (columns[last].row >= 0);

    for (Column& column : columns) {
      if (column.settled) column.price += columns[last].chain_cost - column.chain_cost;
    }
    for (int j = last; j >= 0; j = columns[j].previous) {
      columns[j].row = columns[j].previous < 0 ? row : columns[columns[j].previous].row;
    }
  }

  int total = 0;
  for (int j = 0; j < size; ++j) total += matrix[columns[j].row * size + j];
  return total;
}

}  // namespace exactune::clustering
