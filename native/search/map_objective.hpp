#pragma once

#include "search/findings.hpp"
#include "search/map_sum.hpp"
#include "search/patch.hpp"

namespace exactune {

// A sum of maps as an objective for `BranchAndBound`: its cheapest cell, and a roomy one among
// equals.
class MapObjective {
 public:
  struct Region {
    MapSum::Region part;
    // No cell here that is yet to be seen costs less. It is never below the part's own bound.
    Integer bound;
    double room;
  };

  struct Answer {
    Polytope cell;
    // Rounded down by less than the sum's slack.
    Integer cost;
    double room;
  };

  class Refiner {
   public:
    explicit Refiner(const MapSum& sum) : sum_(sum) {}

    void start(Findings<MapObjective>& found, Watch&) const;
    void refine(const Region& region, Findings<MapObjective>& found, Watch& watch) const;

   private:
    void take_up(MapSum::Region part, Integer bound, Findings<MapObjective>& found) const;

    const MapSum& sum_;
  };

  explicit MapObjective(MapSum sum) : sum_(std::move(sum)) {}

  const MapSum& sum() const { return sum_; }
  int dimension() const { return sum_.space().dimension(); }
  Refiner refiner() const { return Refiner(sum_); }
  // Dives find good cells early enough.
  void explore(Refiner&, std::size_t, Findings<MapObjective>&, Watch&) const {}

  bool precedes(const Region& a, const Region& b) const;
  bool beats(const Answer& a, const Answer& b) const;
  bool may_beat(const Region& region, const Answer& answer) const;
  double promise(const Region& region) const { return -sum_.in_floats(region.bound); }
  double merit(const Answer& answer) const { return -sum_.in_floats(answer.cost + sum_.slack()); }
  void cap(Region& region, const Region& part) const { region.bound = part.bound; }
  std::size_t bytes(const Region& region) const;

  Ratio exact_merit(const Answer& answer) const { return {-answer.cost}; }
  Ratio exact_promise(const Region& region) const { return {-region.bound}; }
  Ratio merit_unit() const { return {sum_.float_unit()}; }
  Row centre_of(const Answer& answer) const { return Patch(answer.cell).centre(); }
  Polytope cell_of(const Answer& answer, Watch&) const { return answer.cell; }

 private:
  bool is_cheaper(const Polytope& polytope, const Integer& cost, double room,
                  const Answer& answer) const;

  MapSum sum_;
};

}  // namespace exactune
