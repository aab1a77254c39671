// The one branch-and-bound search, which all families share.
#pragma once

#include <algorithm>
#include <limits>

#include "runtime/threads.hpp"
#include "search/node_pool.hpp"

namespace exactune {

// Finds the best answer of any objective that can be refined. The search splits the space into
// nodes, and prunes each node whose bound shows that it cannot beat the incumbent, which is the
// best answer so far.
//
// The search never adds scores up. The objective compares them, so a score may be a mean or any
// function of pooled counts. An objective has these members:
//
//   Node                 a part of the space, with what is undecided there and a bound
//   Answer               a cell or a point, with its score
//   precedes(m, n)       whether node m has the better bound, or an equal one and goes first
//   beats(a, b)          whether answer a is better than b
//   may_beat(n, a)       false only if nothing in the node is better than the answer
//   merit(a)             the answer's score as a float, higher being better, for gaps and steering
//   merit_bound(n)       the node's bound on the same scale
//   cap(n, part)         makes a node's bound no better than that of a part of it
//   bytes(n)             the memory that a node takes
//   dimension()          the dimension of the space
//   Refiner, refiner()   one thread's scratch space, with these methods:
//     start(nodes, interrupts)       adds the whole space to a `NodePool`
//     refine(n, nodes, interrupts)   adds the node's children, or offers its answer
//   run_heuristic(refiner, work, nodes, interrupts)
//                        a primal heuristic, which may offer answers, given the work done so far
//
// The search goes in rounds. A round takes the most promising nodes, and runs one task from each: a
// dive, which follows the best children down to an answer, or, once the memory is full, a probe,
// which only tightens the node's bound. The tasks of a round do not see each other, and work is
// counted and never timed. So the answer is the same on any number of threads.
template <class Objective>
class BranchAndBound {
 public:
  using Node = Objective::Node;
  using Answer = Objective::Answer;
  // An amount of work that is never reached.
  static constexpr std::size_t kAllWork = std::size_t{1} << 62;

  // Nodes are dropped whose bound is within the relative `gap` of the incumbent's score. Once the
  // waiting nodes take `max_bytes`, the search goes depth first, which needs no more memory.
  BranchAndBound(Objective objective, double gap, std::size_t max_bytes)
      : objective_(std::move(objective)), max_bytes_(max_bytes), nodes_(objective_, gap) {}
  BranchAndBound(const BranchAndBound&) = delete;

  const Objective& objective() const { return objective_; }
  // The incumbent, or null until there is one.
  const Answer* best() const { return nodes_.incumbent(); }
  // Makes an answer that was found elsewhere the incumbent, if it is better.
  void offer(Answer answer) { nodes_.offer(std::move(answer)); }
  // Drops the nodes that cannot reach this merit. They still count toward the bound.
  void set_cutoff(double merit) { nodes_.set_cutoff(merit); }

  // Until the search has started, nothing is known of the bound.
  bool has_started() const { return has_started_; }
  // The work so far, in units of about 10 ns.
  std::size_t work() const { return nodes_.work; }
  // The open node with the best bound, or null once the incumbent is proved best. No answer is
  // better than both the incumbent and that bound.
  const Node* most_promising() const;

  // Does about `work` more, and returns whether any nodes are left. After an interrupt, the
  // incumbent and the bound are still valid, and the search can go on.
  bool run(int threads, Interrupts& interrupts, std::size_t work = kAllWork);

 private:
  using Nodes = NodePool<Objective>;
  using Refiner = Objective::Refiner;

  static constexpr std::size_t kMostDivesPerRound = 128;
  static constexpr std::size_t kProbesPerRound = 8;
  // A smaller round would be over before a new thread had started.
  static constexpr std::size_t kWorkWorthAThread = 40'000;

  void run_round(int threads, Interrupts& interrupts, std::size_t work);
  void dive(const Node& start, Refiner& refiner, Nodes& nodes, Interrupts& interrupts,
            std::size_t work) const;
  void probe(const Node& start, Refiner& refiner, Nodes& nodes, Interrupts& interrupts) const;
  void refine(const Node& node, Refiner& refiner, Nodes& nodes, Interrupts& interrupts) const;
  // Puts a node on the heap, unless it can be pruned.
  void postpone(Node node);
  // Takes the most promising node off the heap.
  Node take_next();

  auto comes_later() const {
    return [this](const Node& a, const Node& b) { return objective_.precedes(b, a); };
  }

  Objective objective_;
  std::size_t max_bytes_;
  // The incumbent and the work of the whole search. Each task works on a fork of this pool.
  Nodes nodes_;
  // One for each thread.
  std::vector<Refiner> refiners_;
  bool has_started_ = false;

  // The open nodes, as a heap with the most promising first.
  std::vector<Node> waiting_;
  std::size_t waiting_bytes_ = 0;
  // The nodes from which the present round's tasks started, the most promising first.
  std::vector<Node> in_hand_;
  std::size_t tasks_done_ = 0;
  std::size_t last_rounds_work_ = 0;
};

template <class Objective>
auto BranchAndBound<Objective>::most_promising() const -> const Node* {
  const Node* first = nodes_.best_dropped() ? &*nodes_.best_dropped() : nullptr;
  for (const std::vector<Node>* list : {&waiting_, &in_hand_}) {
    if (list->empty()) continue;
    if (!first || objective_.precedes(list->front(), *first)) first = &list->front();
  }
  return first;
}

template <class Objective>
bool BranchAndBound<Objective>::run(int threads, Interrupts& interrupts, std::size_t work) {
  if (refiners_.empty()) refiners_.push_back(objective_.refiner());
  if (!has_started_) {
    Nodes nodes = nodes_.fork();
    refiners_.front().start(nodes, interrupts);
    nodes_.join(nodes);
    for (Node& node : nodes.open) postpone(std::move(node));
    has_started_ = true;
  }
  for (const std::size_t end = nodes_.work + work; !waiting_.empty() && nodes_.work < end;) {
    const std::size_t before = nodes_.work;
    run_round(last_rounds_work_ < kWorkWorthAThread ? 1 : threads, interrupts, end - before);
    last_rounds_work_ = nodes_.work - before;
  }
  // The scratch space grows with the examples, and working out the best cell needs as much again.
  if (waiting_.empty()) refiners_.clear();
  return !waiting_.empty();
}

template <class Objective>
void BranchAndBound<Objective>::run_round(int threads, Interrupts& interrupts, std::size_t work) {
  const bool has_room = waiting_bytes_ < max_bytes_;
  // Early rounds are small, since each of their answers spares much of the next round's work.
  const std::size_t most = has_room ? kMostDivesPerRound : kProbesPerRound;
  const std::size_t size = std::min(tasks_done_ / 4 + 1, most);
  while (in_hand_.size() < size && !waiting_.empty()) {
    if (Node next = take_next(); nodes_.is_worth_searching(next)) {
      in_hand_.push_back(std::move(next));
    }
  }
  if (in_hand_.empty()) return;

  // Task 0 runs the primal heuristic, and each of the others has a node.
  std::vector<Nodes> results(in_hand_.size() + 1, nodes_.fork());
  threads = std::min<int>(threads, results.size());
  while (std::ssize(refiners_) < threads) refiners_.push_back(objective_.refiner());
  const auto run_task = [&](std::size_t task, int thread, Interrupts& own_interrupts) {
    Refiner& refiner = refiners_[thread];
    if (task == 0) {
      objective_.run_heuristic(refiner, nodes_.work, results[task], own_interrupts);
    } else if (has_room) {
      dive(in_hand_[task - 1], refiner, results[task], own_interrupts, work / in_hand_.size());
    } else {
      probe(in_hand_[task - 1], refiner, results[task], own_interrupts);
    }
  };
  const auto join_all = [&] {
    for (const Nodes& result : results) nodes_.join(result);
  };
  try {
    share_tasks(results.size(), threads, interrupts, run_task);
  } catch (...) {
    // After an interrupt, the round's answers are kept, and its nodes go back on the heap
    // unrefined.
    join_all();
    for (Node& node : std::exchange(in_hand_, {})) postpone(std::move(node));
    throw;
  }
  join_all();
  tasks_done_ += in_hand_.size();
  in_hand_.clear();
  for (Nodes& result : results) {
    for (Node& node : result.open) postpone(std::move(node));
  }
}

// Follows the most promising child down the tree, so that good answers come early. The other
// children stay in the pool.
template <class Objective>
void BranchAndBound<Objective>::dive(const Node& start, Refiner& refiner, Nodes& nodes,
                                     Interrupts& interrupts, std::size_t work) const {
  // The number of nodes in the pool before the last refinement. Any beyond those are its children.
  std::size_t left_behind = 0;
  refine(start, refiner, nodes, interrupts);
  while (nodes.open.size() > left_behind && nodes.work < work) {
    const Node next = std::move(nodes.open.back());
    nodes.open.pop_back();
    left_behind = nodes.open.size();
    refine(next, refiner, nodes, interrupts);
  }
}

// Tightens a node's bound part of the way, depth first, and keeps none of its descendants. So the
// overall bound keeps improving after the memory is full.
template <class Objective>
void BranchAndBound<Objective>::probe(const Node& start, Refiner& refiner, Nodes& nodes,
                                      Interrupts& interrupts) const {
  // Descendants are refined until their bounds are down to `goal`, which keeps a share of the
  // node's lead over the incumbent. The share is larger in more dimensions, where tightening takes
  // more nodes. If it would leave under 1% of the merit, the node is searched to the end.
  double goal = -std::numeric_limits<double>::infinity();
  if (nodes.incumbent()) {
    const double merit = objective_.merit(*nodes.incumbent());
    const double kept_share = std::max(0.3, 1 - 3.0 / objective_.dimension());
    const double excess = kept_share * (objective_.merit_bound(start) - merit);
    if (excess > 0.01 * std::abs(merit)) goal = merit + excess;
  }
  // The most promising descendant that was left unrefined, whose bound the node takes on.
  std::optional<Node> reached;
  refine(start, refiner, nodes, interrupts);
  while (!nodes.open.empty()) {
    Node next = std::move(nodes.open.back());
    nodes.open.pop_back();
    if (objective_.merit_bound(next) > goal) {
      if (nodes.is_worth_searching(next)) refine(next, refiner, nodes, interrupts);
    } else if (!reached || objective_.precedes(next, *reached)) {
      reached = std::move(next);
    }
  }
  if (!reached) return;
  Node again = start;
  objective_.cap(again, *reached);
  nodes.add(std::move(again));
}

// Adds a node's children to the pool, with the most promising one last.
template <class Objective>
void BranchAndBound<Objective>::refine(const Node& node, Refiner& refiner, Nodes& nodes,
                                       Interrupts& interrupts) const {
  interrupts.poll();
  const std::size_t first = nodes.open.size();
  refiner.refine(node, nodes, interrupts);
  std::vector<Node>& parts = nodes.open;
  for (std::size_t part = first; part + 1 < parts.size(); ++part) {
    if (objective_.precedes(parts[part], parts.back())) std::swap(parts[part], parts.back());
  }
}

template <class Objective>
void BranchAndBound<Objective>::postpone(Node node) {
  if (!nodes_.is_worth_searching(node)) return;
  waiting_bytes_ += objective_.bytes(node);
  waiting_.push_back(std::move(node));
  std::ranges::push_heap(waiting_, comes_later());
}

template <class Objective>
auto BranchAndBound<Objective>::take_next() -> Node {
  std::ranges::pop_heap(waiting_, comes_later());
  Node next = std::move(waiting_.back());
  waiting_.pop_back();
  waiting_bytes_ -= objective_.bytes(next);
  return next;
}

}  // namespace exactune
