// Python bindings for tuning classifiers: cuts, blends and class weights. `_native.pyi` declares
// them.
#include <nanobind/ndarray.h>

#include "bindings/undecided.hpp"
#include "classification/argmax_rule.hpp"
#include "classification/mixed_cuts.hpp"

namespace exactune::classification {
namespace {

// For each row, its true class, and the low and the high word of its weight.
using Truth = nb::ndarray<const std::uint64_t, nb::shape<-1, 3>, nb::c_contig>;
using Numbers = nb::ndarray<const std::int64_t, nb::c_contig>;

std::vector<Labelled> rows_from(const Truth& truth) {
  std::vector<Labelled> rows(truth.shape(0));
  for (std::size_t row = 0; row < rows.size(); ++row) {
    rows[row] = {static_cast<int>(truth(row, 0)), (Count{truth(row, 2)} << 64) | truth(row, 1)};
  }
  return rows;
}

template <class Number>
std::vector<Number> flat(const Numbers& numbers) {
  return {numbers.data(), numbers.data() + numbers.size()};
}

}  // namespace

void bind_family(nb::module_& module) {
  nb::class_<Metric>(module, "Metric")
      .def(nb::init<const Row&, std::vector<Row>, std::vector<Row>, bool, std::vector<Row>>())
      .def("ideal_merit", &Metric::ideal_merit);

  module.def("best_cuts", [](const Metric& metric, const Truth& truth, const Numbers& places,
                             const std::vector<std::pair<std::size_t, std::size_t>>& spans,
                             nb::handle check) {
    Interrupts interrupts = python_interrupts(check);
    nb::gil_scoped_release released;
    // The rows are sorted by value. `places` has the number of rows below each possible
    // cut, and `spans` the first and last place that each cut may take.
    SortedRows sorted{rows_from(truth), flat<std::size_t>(places), {}, metric.empty_statistics()};
    for (const auto& [first, last] : spans) sorted.spans.push_back({first, last});
    // A first guess at the best score, which affects only the time taken.
    const Ratio usual_merit{3, 4};
    Cuts cuts = best_cuts(metric, sorted, usual_merit, interrupts);
    return std::pair(std::move(cuts.places), std::move(cuts.merit));
  });

  bind_undecided<ArgmaxRule>(module, "ArgmaxRule")
      .def("__init__",
           [](ArgmaxRule* self, Metric metric, const Truth& truth, const Numbers& scores) {
             // A blend's scores go by row, class and model. Class weights have no third axis, which
             // 0 models stands for.
             const int models = scores.ndim() == 3 ? scores.shape(2) : 0;
             new (self) ArgmaxRule(std::move(metric), rows_from(truth), flat<std::int64_t>(scores),
                                   models);
           });

  bind_undecided<MixedCuts>(module, "MixedCuts")
      .def("__init__",
           [](MixedCuts* self, Metric metric, const Truth& truth, const Numbers& scores) {
             new (self) MixedCuts(std::move(metric), rows_from(truth), flat<std::int64_t>(scores),
                                  scores.shape(1));
           });
}

}  // namespace exactune::classification
