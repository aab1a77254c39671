// A pair's similarity is the missing distance less its own, so an unlisted pair has 0. An edge
// joins two clusters that have listed pairs between them, and is full if all their pairs are
// listed. The edge of greatest similarity merges next, for as long as that is above 0.
//
// A merge changes the similarity of every edge of the union, which would make hubs quadratic. So
// each edge lies in the heap of one end, its owner, which is the end that changed last. When the
// owner grows, the keys in its heap stay upper bounds, and only the first is brought up to date.
// When the other end grows, it takes the edge over. That end is said to watch the edge.
#include "clustering/sparse_run.hpp"

#include <bit>
#include <cmath>

#include "clustering/indexed_heap.hpp"
#include "geometry/hyperplane.hpp"

namespace exactune::clustering {
namespace {

class SparseRun {
 public:
  SparseRun(const Example& example, const Row& weights, const Stop& stop, Interrupts& interrupts)
      : example_(example),
        weights_(weights),
        stop_(stop),
        interrupts_(interrupts),
        width_(static_cast<int>(weights.size())),
        clusters_(example.points),
        buckets_(std::bit_ceil(example.partners.size() + 2), kNowhere),
        hash_shift_(64 - std::countr_zero(buckets_.size())) {
    const int bits = bit_length(weights);
    for (int j = 0; j < width_; ++j) {
      linkages_[j] = example.components[j].linkage;
      has_single_ |= linkages_[j] == Linkage::single;
      has_average_ |= linkages_[j] == Linkage::average;
      float_weights_[j] = weights[j].to_double(bits);
      missing_height_ += weights[j] * example.components[j].distances.back();
    }
    if (stop_.is_below({missing_height_})) {
      const auto& [above, below] = *stop.highest;
      least_similarity_ = (1 - kRoundoff) * approximate_ratio(missing_height_ * below - above,
                                                              below * power_of_two(bits));
    }
    add_edges();
  }

  std::optional<Dendrogram> run() {
    while (wants_merges() && !leaders_.empty()) {
      interrupts_.poll();
      const Index edge = first_edge(leaders_.front().item);
      Ratio height = height_of(edge);
      if (stop_.is_below(height) || height.numerator >= missing_height_ * height.denominator) break;
      merge(edge, std::move(height));
    }
    if (wants_merges() && !stop_.is_below({missing_height_})) {
      if (has_far_pairs_) return std::nullopt;
      merge_the_rest();
    }
    return std::move(tree_);
  }

 private:
  using Index = std::uint32_t;

  struct Edge {
    int owner;
    int other;
    // The number of listed pairs between the two clusters, or 0 once the edge is gone.
    Index listed = 1;
    // The owner's size when the edge got its key.
    int owner_size = 1;
    Index next_in_bucket = kNowhere;
    Index place = kNowhere;
    // Whether the owner watches the edge too, since its key may not stay an upper bound.
    bool is_watched_by_owner = true;
  };

  // An edge in its owner's heap, or a cluster among the leaders. The key is right to within
  // `error`.
  struct Entry {
    double key;
    float error;
    Index item;
  };

  struct Cluster {
    int size = 1;
    int first_point;
    // The cluster's node in the tree, or -1 once it has gone into another.
    int node;
    Index place = kNowhere;
    // Both lists may hold edges that are gone. A single point watches all its edges, unlisted.
    std::vector<Index> edges;
    std::vector<Index> watched;
    std::vector<Entry> heap;
  };

  // A weighted sum over the components, in two parts.
  struct Sums {
    Integer of_averages;
    Integer of_extremes;
  };

  void add_edges() {
    const auto& [starts, partners] = std::tie(example_.starts, example_.partners);
    std::vector<int> degrees(example_.points);
    for (const int partner : partners) ++degrees[partner];
    for (int point = 0; point < example_.points; ++point) {
      clusters_[point].first_point = clusters_[point].node = point;
      clusters_[point].edges.reserve(degrees[point] + starts[point + 1] - starts[point]);
    }
    edges_.reserve(partners.size());
    similarities_.reserve(partners.size() * width_);
    for (int point = 0; point < example_.points; ++point) {
      interrupts_.poll();
      for (int edge = starts[point]; edge < starts[point + 1]; ++edge) {
        edges_.push_back({point, partners[edge]});
        for (const auto& [linkage, distances] : example_.components) {
          has_far_pairs_ |= similarities_.emplace_back(distances.back() - distances[edge]) < 0;
        }
        clusters_[point].edges.push_back(edge);
        clusters_[partners[edge]].edges.push_back(edge);
        add_to_bucket(edge);
        enqueue(edge);
      }
      nominate(point);
    }
  }

  bool wants_merges() const { return example_.points - std::ssize(tree_.merges) > stop_.clusters; }

  // The hash table that finds an edge by its ends.

  Index& bucket(int a, int b) {
    const std::uint64_t ends = static_cast<std::uint64_t>(std::min(a, b)) << 32 | std::max(a, b);
    return buckets_[ends * 0x9e3779b97f4a7c15 >> hash_shift_];
  }
  // Returns the link that holds the edge between two clusters, or else kNowhere.
  Index& find(int a, int b) {
    Index* link = &bucket(a, b);
    while (*link != kNowhere) {
      Edge& edge = edges_[*link];
      if (std::minmax(edge.owner, edge.other) == std::minmax(a, b)) break;
      link = &edge.next_in_bucket;
    }
    return *link;
  }
  void add_to_bucket(Index index) {
    Edge& edge = edges_[index];
    edge.next_in_bucket = std::exchange(bucket(edge.owner, edge.other), index);
  }
  void remove_from_bucket(const Edge& edge) { find(edge.owner, edge.other) = edge.next_in_bucket; }

  // Similarities, as they were when the edge got its key.

  std::int64_t pair_count(const Edge& edge) const {
    return std::int64_t{edge.owner_size} * clusters_[edge.other].size;
  }

  // One component's similarity, with the unlisted pairs counted in. For an average it is the sum.
  std::int64_t similarity(Index edge, int j) const {
    const std::int64_t listed = similarities_[std::size_t{edge} * width_ + j];
    if (linkages_[j] == Linkage::average || edges_[edge].listed == pair_count(edges_[edge])) {
      return listed;
    }
    return (listed > 0) == (linkages_[j] == Linkage::single) ? listed : 0;
  }

  Entry estimate(Index edge, Index item) const {
    const double share = 1 / static_cast<double>(pair_count(edges_[edge]));
    double sum = 0, size = 0;
    bool may_be_positive = false;
    for (int j = 0; j < width_; ++j) {
      const auto own = static_cast<double>(similarity(edge, j));
      const double term = float_weights_[j] * own * (linkages_[j] == Linkage::average ? share : 1);
      sum += term;
      size += std::abs(term);
      may_be_positive |= own > 0;
    }
    // The constant covers underflow.
    return {may_be_positive ? sum : -INFINITY, static_cast<float>(2 * kRoundoff * size + 0x1p-100),
            item};
  }

  // `term(j, is_average)` is the number that component j's weight is multiplied by.
  Sums weighted(auto term) const {
    Sums sums;
    for (int j = 0; j < width_; ++j) {
      const bool is_average = linkages_[j] == Linkage::average;
      if (const Int128 own = term(j, is_average); own != 0) {
        (is_average ? sums.of_averages : sums.of_extremes) += weights_[j] * own;
      }
    }
    return sums;
  }

  Ratio height_of(Index edge) const {
    const auto [averages, extremes] = weighted([&](int j, bool) { return similarity(edge, j); });
    const Integer pairs = has_average_ ? pair_count(edges_[edge]) : 1;
    return {(missing_height_ - extremes) * pairs - averages, pairs};
  }

  // The exact order of two edges by their similarity, times the owner's size if `is_scaled`, and
  // then by the tie rule.
  bool exactly_before(Index p, Index q, bool is_scaled) const {
    const Edge &a = edges_[p], &b = edges_[q];
    const Int128 a_scale = is_scaled ? a.owner_size : 1, b_scale = is_scaled ? b.owner_size : 1;
    const Int128 a_pairs = is_scaled ? clusters_[a.other].size : pair_count(a);
    const Int128 b_pairs = is_scaled ? clusters_[b.other].size : pair_count(b);
    const auto [averages, extremes] = weighted([&](int j, bool is_average) {
      return similarity(p, j) * (is_average ? b_pairs : a_scale) -
             similarity(q, j) * (is_average ? a_pairs : b_scale);
    });
    const int sign = (averages + extremes * (a_pairs * b_pairs)).sign();
    const auto names = [&](const Edge& edge) {
      return std::minmax(clusters_[edge.owner].first_point, clusters_[edge.other].first_point);
    };
    return sign != 0 ? sign > 0 : names(a) < names(b);
  }

  // The heaps.

  static bool are_apart(Entry p, Entry q) { return std::abs(p.key - q.key) > p.error + q.error; }
  Index first_edge(Index cluster) const { return clusters_[cluster].heap.front().item; }

  // A key in a cluster's heap is the similarity times the owner's size. For averages that does not
  // change as the owner grows. With a single linkage it would rise, so the key is then not scaled.
  auto heap_of(int cluster) {
    return IndexedHeap{clusters_[cluster].heap,
                       [this](Entry p, Entry q) {
                         return are_apart(p, q) ? p.key > q.key
                                                : exactly_before(p.item, q.item, !has_single_);
                       },
                       [this](Entry entry) -> Index& { return edges_[entry.item].place; }};
  }

  // The clusters, by the similarity of the first edge in their heaps.
  auto leaders() {
    return IndexedHeap{leaders_,
                       [this](Entry p, Entry q) {
                         if (are_apart(p, q)) return p.key > q.key;
                         return exactly_before(first_edge(p.item), first_edge(q.item), false);
                       },
                       [this](Entry entry) -> Index& { return clusters_[entry.item].place; }};
  }

  // Gives an edge its key. One that is too high to merge stays out of the heap until it is taken.
  void enqueue(Index index) {
    Edge& edge = edges_[index];
    edge.owner_size = clusters_[edge.owner].size;
    const auto [key, error, item] = estimate(index, index);
    if (key + error < least_similarity_) return;
    const int scale = has_single_ ? 1 : edge.owner_size;
    heap_of(edge.owner).push({key * scale, error * static_cast<float>(scale), item});
  }

  // Takes an edge out of its heap, which must happen before anything that its key depends on.
  void dequeue(const Edge& edge) {
    if (edge.place == 0) withdraw(edge.owner);
    if (edge.place != kNowhere) heap_of(edge.owner).erase(edge.place);
  }

  void withdraw(int cluster) {
    if (clusters_[cluster].place != kNowhere) leaders().erase(clusters_[cluster].place);
    withdrawn_.push_back(cluster);
  }

  // Brings the first key in a cluster's heap up to date, and enters the cluster among the leaders.
  void nominate(int index) {
    Cluster& cluster = clusters_[index];
    while (cluster.place == kNowhere && !cluster.heap.empty()) {
      if (const Index edge = first_edge(index); edges_[edge].owner_size == cluster.size) {
        leaders().push(estimate(edge, index));
      } else {
        heap_of(index).erase(0);
        enqueue(edge);
      }
    }
  }

  // Merging.

  // The cluster with the longer list of edges stays, so that each edge moves only a few times.
  void merge(Index joining, Ratio height) {
    int kept = edges_[joining].owner, gone = edges_[joining].other;
    if (clusters_[kept].edges.size() < clusters_[gone].edges.size()) std::swap(kept, gone);
    withdraw(kept);
    dequeue(edges_[joining]);
    remove_from_bucket(edges_[joining]);
    edges_[joining].listed = 0;

    Cluster& cluster = clusters_[kept];
    changed_.clear();
    for (const Index edge : cluster.size == 1 ? cluster.edges : cluster.watched) {
      if (edges_[edge].listed == 0) continue;
      dequeue(edges_[edge]);
      changed_.push_back(edge);
    }
    cluster.watched.clear();
    for (const Index edge : clusters_[gone].edges) {
      if (edges_[edge].listed > 0) move(edge, gone, kept);
    }
    record(cluster, clusters_[gone], std::move(height));
    for (const Index edge : changed_) take(edge, kept);
    for (const int each : withdrawn_) nominate(each);
    withdrawn_.clear();
  }

  // Moves one end of an edge, or adds the edge to the one that is there already.
  void move(Index index, int from, int to) {
    Edge& edge = edges_[index];
    dequeue(edge);
    remove_from_bucket(edge);
    (edge.owner == from ? edge.owner : edge.other) = to;
    const Index twin = find(edge.owner, edge.other);
    if (twin == kNowhere) {
      add_to_bucket(index);
      clusters_[to].edges.push_back(index);
      changed_.push_back(index);
      return;
    }
    // The edges that `to` watches are among the changed ones already.
    if (edges_[twin].owner == to && !edges_[twin].is_watched_by_owner) {
      dequeue(edges_[twin]);
      changed_.push_back(twin);
    }
    edges_[twin].listed += std::exchange(edge.listed, 0);
    for (int j = 0; j < width_; ++j) {
      std::int64_t& both = similarities_[std::size_t{twin} * width_ + j];
      const std::int64_t own = similarities_[std::size_t{index} * width_ + j];
      both = linkages_[j] == Linkage::average  ? both + own
             : linkages_[j] == Linkage::single ? std::max(both, own)
                                               : std::min(both, own);
    }
  }

  // Makes a cluster that has just grown the owner of one of its edges.
  void take(Index index, int owner) {
    Edge& edge = edges_[index];
    if (edge.owner != owner) {
      if (!edge.is_watched_by_owner) clusters_[edge.owner].watched.push_back(index);
      std::swap(edge.owner, edge.other);
    }
    enqueue(index);
    // A key can rise when the edge stops being full, or, unscaled, as a negative average fades.
    edge.is_watched_by_owner = edge.listed == pair_count(edge);
    for (int j = 0; has_single_ && j < width_; ++j) {
      edge.is_watched_by_owner |= linkages_[j] == Linkage::average && similarity(index, j) < 0;
    }
    if (edge.is_watched_by_owner) clusters_[owner].watched.push_back(index);
  }

  void record(Cluster& kept, Cluster& gone, Ratio height) {
    tree_.merges.push_back({kept.node, gone.node});
    if (stop_.with_heights) tree_.heights.push_back(std::move(height));
    kept.node = example_.points + static_cast<int>(tree_.merges.size()) - 1;
    kept.size += gone.size;
    kept.first_point = std::min(kept.first_point, gone.first_point);
    gone = {0, 0, -1, kNowhere, {}, {}, {}};
  }

  // Every pair of clusters is now at the missing height, so the tie rule has the first take all.
  void merge_the_rest() {
    std::erase_if(clusters_, [](const Cluster& each) { return each.node < 0; });
    std::ranges::sort(clusters_, {}, &Cluster::first_point);
    for (int next = 1; wants_merges(); ++next) {
      record(clusters_.front(), clusters_[next], {missing_height_});
    }
  }

  const Example& example_;
  const Row& weights_;
  const Stop& stop_;
  Interrupts& interrupts_;
  int width_;
  std::array<Linkage, kMaxComponents> linkages_{};
  std::array<double, kMaxComponents> float_weights_{};
  bool has_single_ = false;
  bool has_average_ = false;
  // Whether any listed pair is further apart than the unlisted ones.
  bool has_far_pairs_ = false;
  // The height between two clusters with no edge.
  Integer missing_height_;
  // No edge below this similarity, in the unit of the float weights, is low enough to merge.
  double least_similarity_ = 0;

  std::vector<Cluster> clusters_;
  std::vector<Edge> edges_;
  // By edge and component, the greatest, least or total similarity of the listed pairs.
  std::vector<std::int64_t> similarities_;
  std::vector<Index> buckets_;
  int hash_shift_;
  std::vector<Entry> leaders_;
  // During a merge, the edges that need a new key and the clusters that have left the leaders.
  std::vector<Index> changed_;
  std::vector<int> withdrawn_;
  Dendrogram tree_{example_.points};
};

}  // namespace

std::optional<Dendrogram> link_sparse(const Example& example, const Row& weights, const Stop& stop,
                                      Interrupts& interrupts) {
  return SparseRun(example, weights, stop, interrupts).run();
}

}  // namespace exactune::clustering
