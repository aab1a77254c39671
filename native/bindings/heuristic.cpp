// Python bindings for the annealer's line scorers and chains, which `_native.pyi` declares.
#include <nanobind/ndarray.h>

#include <algorithm>

#include "bindings/bindings.hpp"
#include "heuristic/chain.hpp"
#include "heuristic/top_ranks.hpp"
#include "heuristic/winners.hpp"
#include "runtime/threads.hpp"

namespace exactune::heuristic {
namespace {

using Matrix = nb::ndarray<const double, nb::ndim<2>, nb::c_contig>;
template <class Number>
using Array = nb::ndarray<const Number, nb::ndim<1>, nb::c_contig>;

void require(bool holds) {
  if (!holds) throw std::invalid_argument("the sizes do not fit each other");
}

Table table_of(const Matrix& matrix) { return {matrix.data(), matrix.shape(0), matrix.shape(1)}; }

template <class Number>
std::span<const Number> span_of(const Array<Number>& array) {
  return {array.data(), array.size()};
}

template <class Number>
std::vector<Number> vector_of(const Array<Number>& array) {
  return {array.data(), array.data() + array.size()};
}

// Constructs a scorer in place without the GIL, from the arguments and then the interrupts.
template <class Scorer>
void construct(Scorer* self, nb::handle check, auto&&... arguments) {
  Interrupts interrupts = python_interrupts(check);
  nb::gil_scoped_release released;
  new (self) Scorer(arguments..., interrupts);
}

void bind_scorers(nb::module_& module) {
  nb::class_<LineScorer>(module, "LineScorer")
      .def_prop_ro("candidates", &LineScorer::candidates)
      .def("require", &LineScorer::require)
      .def("scores", [](const LineScorer& self, std::vector<double> origin,
                        std::vector<double> direction, const Points& distances) {
        require(origin.size() == self.parameters() && direction.size() == self.parameters());
        LineScorer::Cache cache;
        const Line line{std::move(origin), std::move(direction), distances};
        const Points scores = self.scores(line, cache, /*threads=*/1);
        return std::pair(scores, cache.work);
      });

  nb::class_<Payoffs>(module, "Payoffs")
      .def(
          "__init__",
          [](Payoffs* self, Matrix outcomes, Array<std::int64_t> firsts, Array<double> shares,
             Array<double> bottoms, bool is_a_correlation) {
            require(outcomes.shape(1) == 3 && firsts.size() == shares.size());
            new (self) Payoffs{
                {}, vector_of(firsts), vector_of(shares), vector_of(bottoms), is_a_correlation};
            // Each row is an `Outcome`: the ratio's index, and what its numerator and denominator
            // gain.
            for (std::size_t i = 0; i < outcomes.shape(0); ++i) {
              self->outcomes.push_back(
                  {static_cast<int>(outcomes(i, 0)), outcomes(i, 1), outcomes(i, 2)});
            }
          },
          nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg() = false);

  nb::class_<FirstPlace, LineScorer>(module, "FirstPlace")
      .def("__init__", [](FirstPlace* self, Matrix features, Array<std::int64_t> starts,
                          const Payoffs& payoffs, double tie, bool has_signs, nb::handle check) {
        require(starts.size() == payoffs.shares.size() + 1);
        construct(self, check, table_of(features), span_of(starts), payoffs, tie, has_signs);
      });

  nb::class_<WeightedClasses, LineScorer>(module, "WeightedClasses")
      .def("__init__", [](WeightedClasses* self, Matrix scores, const Payoffs& payoffs, double tie,
                          nb::handle check) {
        require(scores.shape(0) == payoffs.shares.size());
        construct(self, check, table_of(scores), payoffs, tie);
      });

  nb::class_<CutSums, LineScorer>(module, "CutSums")
      .def("__init__", [](CutSums* self, Matrix features, int cuts, const Payoffs& payoffs,
                          Array<double> offsets, nb::handle check) {
        require(features.shape(0) == payoffs.shares.size() && features.shape(0) == offsets.size());
        construct(self, check, table_of(features), cuts, payoffs, vector_of(offsets));
      });

  nb::class_<TopRanks, LineScorer>(module, "TopRanks")
      .def("__init__", [](TopRanks* self, Matrix scores, Array<std::int64_t> starts,
                          Array<double> gains, Counting counting, std::vector<double> discounts,
                          double tie, bool has_signs, nb::handle check) {
        require(scores.shape(0) == gains.size() && !discounts.empty());
        construct(self, check, table_of(scores), span_of(starts), span_of(gains), counting,
                  discounts, tie, has_signs);
      });
}

}  // namespace

void bind_annealing(nb::module_& module) {
  bind_scorers(module);

  nb::class_<Grid>(module, "ChainGrid")
      .def("__init__",
           [](Grid* self, Matrix forms, std::size_t parameters, std::size_t walls,
              std::vector<std::int64_t> weights, std::vector<double> extents,
              std::vector<double> spreads) {
             require(!extents.empty() && forms.shape(0) == extents.size() + 1);
             new (self) Grid{/*forms=*/{},
                             parameters,
                             walls,
                             /*exchange_rates=*/std::move(weights),
                             std::move(extents),
                             std::move(spreads)};
             for (std::size_t i = 0; i < forms.shape(0); ++i) {
               const std::span row = table_of(forms).row(i);
               self->forms.emplace_back(row.begin(), row.end());
             }
           })
      .def("allowed_near", &Chain::allowed_near);

  nb::class_<Chain>(module, "Chain")
      .def(
          nb::init<std::shared_ptr<const LineScorer>, std::shared_ptr<const Grid>, std::uint64_t>())
      .def("restart",
           [](Chain& self, std::vector<double> point, std::size_t lines, double temperature,
              double cooling, double grain) {
             self.restart(std::move(point), {lines, temperature, cooling, grain});
           })
      .def_prop_ro("has_ended", &Chain::has_ended)
      .def_prop_ro("work", &Chain::work)
      .def_prop_ro("point", &Chain::point)
      .def_prop_ro("mean", &Chain::mean)
      .def_prop_ro("best_point", &Chain::best_point)
      .def_prop_ro("best_score", &Chain::best_score);

  module.def(
      "advance_chains",
      [](const std::vector<Chain*>& chains, double work, int threads) {
        // The chains run side by side, and each shares any spare threads among its examples.
        const int at_once = std::clamp<int>(chains.size(), 1, threads);
        Interrupts never([] {});
        share_tasks(chains.size(), at_once, never, [&](std::size_t number, int, Interrupts&) {
          chains[number]->advance(work, threads / at_once);
        });
      },
      WithoutGil());
}

}  // namespace exactune::heuristic
