#pragma once

#include <algorithm>
#include <memory>

#include "pricing/climber.hpp"
#include "pricing/relaxation.hpp"

namespace exactune::pricing {

// Branch-and-bound for the most profitable point. Boxes are halved while that settles choices.
// Where it does not, on a ridge or around a tie, the cuts follow the buyers' own boundaries and
// exact linear programs give the bounds.
class Search {
 public:
  // It stops once the bound exceeds the best profit by at most `gap`, up to 1, times the profit's
  // size. Past `max_bytes` of waiting regions it goes depth first, which needs no more memory.
  Search(const Model& model, std::unique_ptr<Demand> demand, double gap, std::size_t max_bytes);

  // Makes an offer the best so far, if it is. The true profit there must be no lower.
  void consider(Offer offer);

  // Weighs about `work` more options, and says whether any regions are left. If the watch throws,
  // the best offer and the bound are still valid, but the search cannot go on.
  bool run(Watch& watch, std::size_t work);

  const std::optional<Offer>& best() const { return best_; }
  // No point earns more than the greater of this and the best offer.
  double bound() const;

 private:
  struct Node {
    Outlook outlook;
    // Halvings in a row that settled nothing.
    int stalls = 0;
    bool is_exact = false;

    bool operator<(const Node& other) const { return outlook.bound < other.outlook.bound; }
    std::size_t bytes() const;
  };
  using Nodes = std::vector<Node>;

  bool is_worth_searching(double bound);
  void postpone(Node node);
  void dive(Node node, Watch& watch);
  void probe(Node node, Watch& watch);
  void climb(Watch& watch);
  // For work that takes time, but must not shift the balance between climbing and branching.
  void shorten_run(std::size_t work) { max_work_ -= std::min(max_work_, work); }

  // Appends the parts that are worth searching, the most promising last.
  void branch(const Node& node, Nodes& parts, Watch& watch);
  bool needs_exactness(const Node& node) const;
  std::vector<Region> exact_parts(const Outlook& outlook, double& bound);
  Outlook narrow(const Outlook& whole, Region part, Watch& watch);

  const Model& model_;
  std::unique_ptr<Demand> demand_;
  double gap_;
  std::size_t max_bytes_;
  Outlook everything_;
  Climber climber_;

  std::optional<Offer> best_;
  // A bound up to the first holds nothing better, and up to the second nothing that matters.
  double settled_ = -kInfinity;
  double cutoff_ = -kInfinity;

  Nodes heap_;
  std::size_t heap_bytes_ = 0;
  bool has_started_ = false;
  // The bound of the region in hand, and the highest of those that the gap let go.
  double in_hand_ = kInfinity;
  double let_go_ = -kInfinity;
  std::size_t work_ = 0;
  std::size_t max_work_ = 0;
  std::size_t climbing_work_ = 0;
};

}  // namespace exactune::pricing
