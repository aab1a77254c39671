#pragma once

#include <optional>
#include <vector>

#include "search/map_sum.hpp"

namespace exactune {

// Branch-and-bound for the cheapest cell of a sum of maps, and for a roomy one among equals.
class OptimumSearch {
 public:
  // Past `max_queued` waiting regions the search goes depth first, which needs no more memory.
  OptimumSearch(MapSum sum, std::size_t max_queued);

  // If the watch throws, the best cell and the bound are still valid.
  // It stops once the best cost exceeds the bound by at most `gap` times that cost's size.
  void run(double gap, int threads, Watch& watch);

  const Polytope& best_cell() const { return best_->region.polytope; }
  Ratio best_cost() const { return sum_.exact_excess(sum_.least_costs(best_cell()), {}); }
  // No cell costs less.
  Ratio bound() const;

 private:
  struct Candidate {
    MapSum::Region region;
    double room;

    explicit Candidate(MapSum::Region from);
  };

  static bool is_worse(const Candidate& a, const Candidate& b);
  Integer least_waiting() const;
  bool is_hopeless(const MapSum::Region& region) const;
  bool may_improve(const Candidate& candidate) const;
  void postpone(Candidate candidate);
  Candidate take_next();
  std::vector<Candidate> dive(Candidate candidate) const;
  void take_up(std::vector<Candidate> parts);

  MapSum sum_;
  std::size_t max_queued_;
  std::optional<Candidate> best_;
  std::vector<Candidate> heap_;
  std::vector<Candidate> overflow_;
};

}  // namespace exactune
