#pragma once

#include <functional>
#include <memory>

#include "pricing/climber.hpp"
#include "pricing/relaxation.hpp"
#include "search/findings.hpp"

namespace exactune::pricing {

// Profit as an objective for `BranchAndBound`. Boxes are halved while that settles choices. Where
// it does not, on a ridge or around a tie, the cuts follow the buyers' own boundaries and exact
// linear programs give the bounds.
class Objective {
 public:
  struct Region {
    Outlook outlook;
    // Halvings in a row that settled nothing.
    int stalls = 0;
    bool is_exact = false;
  };

  // The true profit at the offer's point must be no lower than the offer says.
  struct Answer {
    Offer offer;
    double profit;
    // A bound up to this holds nothing better.
    double settled;
  };

  using Found = Findings<Objective>;

  class Refiner {
   public:
    Refiner(const Objective& objective, std::unique_ptr<Demand> demand)
        : objective_(objective), model_(objective.model_), demand_(std::move(demand)) {}

    void start(Found& found, Watch& watch);
    void refine(const Region& region, Found& found, Watch& watch);
    Outlook narrow(const Outlook& whole, Box part, double to_beat, Found& found, Watch& watch);

   private:
    bool needs_exactness(const Region& region, const Found& found) const;
    std::vector<Box> exact_parts(const Outlook& outlook, double& bound, Found& found);

    const Objective& objective_;
    const Model& model_;
    std::unique_ptr<Demand> demand_;
  };

  // Gives each thread its own `Demand`.
  using DemandMaker = std::function<std::unique_ptr<Demand>()>;
  Objective(const Model& model, DemandMaker make_demand);

  Answer answer(Offer offer) const;

  int dimension() const { return model_.dimension(); }
  Refiner refiner() const { return {*this, make_demand_()}; }
  // Lets the climber take its share of the work.
  void explore(Refiner& refiner, std::size_t work, Found& found, Watch& watch);

  bool precedes(const Region& a, const Region& b) const { return promise(a) > promise(b); }
  bool beats(const Answer& a, const Answer& b) const {
    return a.offer.profit * b.offer.point[0] > b.offer.profit * a.offer.point[0];
  }
  bool may_beat(const Region& region, const Answer& answer) const {
    return promise(region) > answer.settled;
  }
  double promise(const Region& region) const { return region.outlook.bound; }
  double merit(const Answer& answer) const { return answer.profit; }
  void cap(Region& region, const Region& part) const { region.outlook.bound = promise(part); }
  std::size_t bytes(const Region& region) const;

 private:
  const Model& model_;
  DemandMaker make_demand_;
  Outlook everything_;
  Climber climber_;
  std::size_t climbing_work_ = 0;
};

}  // namespace exactune::pricing
