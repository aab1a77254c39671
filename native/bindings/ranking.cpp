// Python bindings for fusion and rescoring, which `_native.pyi` declares. A `Collection` holds the
// queries' documents and scores one setting. The search refines `OpenRanks` or `OpenLists`.
#include <nanobind/ndarray.h>

#include "bindings/undecided.hpp"
#include "ranking/decimals.hpp"
#include "ranking/open_lists.hpp"
#include "ranking/open_ranks.hpp"

namespace exactune::ranking {
namespace {

using Numbers = nb::ndarray<const std::int64_t, nb::c_contig>;
using Floats = nb::ndarray<const double, nb::c_contig>;

auto copied(const auto& numbers) {
  return std::vector(numbers.data(), numbers.data() + numbers.size());
}

// Numbers in the form that `numpy.frombuffer` takes.
template <class Number>
nb::bytes as_bytes(const std::vector<Number>& numbers) {
  return nb::bytes(numbers.data(), numbers.size() * sizeof(Number));
}

// Calls `work` with the interrupts for `check`, while other Python threads run.
auto without_gil(nb::handle check, auto work) {
  Interrupts interrupts = python_interrupts(check);
  nb::gil_scoped_release released;
  return work(interrupts);
}

void require(bool holds) {
  if (!holds) throw std::invalid_argument("the sizes do not fit the collection");
}

}  // namespace

void bind_family(nb::module_& module) {
  nb::enum_<Counting>(module, "Counting")
      .value("every_hit", Counting::every_hit)
      .value("first_hit", Counting::first_hit)
      .value("hits_so_far", Counting::hits_so_far);

  nb::class_<Collection>(module, "Collection")
      .def("__init__",
           [](Collection* self, Numbers scores, Numbers gains, Numbers starts, Counting counting,
              Row discounts) {
             require(scores.ndim() == 2 && scores.shape(0) == gains.size() && !discounts.empty());
             new (self) Collection{static_cast<int>(scores.shape(1)),
                                   copied(scores),
                                   copied(gains),
                                   copied(starts),
                                   counting,
                                   std::move(discounts)};
           })
      .def(
          "totals",
          [](const Collection& self, const Row& weights, nb::handle check) {
            require(std::ssize(weights) == self.runs);
            Interrupts interrupts = python_interrupts(check);
            return totals(self, weights, interrupts);
          },
          WithoutGil())
      .def("rankings",
           [](const Collection& self, const Row& weights, int most, nb::handle check) {
             require(std::ssize(weights) == self.runs);
             return as_bytes(without_gil(check, [&](Interrupts& interrupts) {
               return rankings(self, weights, most, interrupts);
             }));
           })
      .def("rough_totals", [](const Collection& self, Floats weights, nb::handle check) {
        require(weights.ndim() == 2 && static_cast<int>(weights.shape(1)) == self.runs);
        return as_bytes(without_gil(check, [&](Interrupts& interrupts) {
          return rough_totals(self, {weights.data(), weights.size()}, interrupts);
        }));
      });

  module.def("decimal_parts", [](Floats values) {
    nb::dict parts;
    for (const auto& [exponent, part] : decimal_parts({values.data(), values.size()})) {
      parts[nb::int_(exponent)] = as_bytes(part);
    }
    return parts;
  });

  bind_undecided<OpenLists>(module, "OpenLists")
      .def("__init__",
           [](OpenLists* self, std::shared_ptr<const Collection> collection, Row weights,
              std::vector<std::tuple<Floats, Numbers, Row, std::optional<Integer>>> given,
              Ratio unit) {
             require(std::ssize(weights) == collection->queries() && !given.empty());
             std::vector<Quantity> quantities;
             for (const auto& [values, parts, factors, floor] : given) {
               require(values.size() == collection->gains.size() &&
                       parts.size() == values.size() * factors.size());
               quantities.push_back({copied(values), copied(parts), factors, floor});
             }
             new (self) OpenLists(std::move(collection), std::move(weights), std::move(quantities),
                                  std::move(unit));
           });

  bind_undecided<OpenRanks>(module, "OpenRanks")
      .def("__init__", [](OpenRanks* self, std::shared_ptr<const Collection> collection,
                          Row weights, Row divisors, bool is_a_box) {
        require(std::ssize(weights) == collection->queries() && weights.size() == divisors.size());
        new (self)
            OpenRanks(std::move(collection), std::move(weights), std::move(divisors), is_a_box);
      });
}

}  // namespace exactune::ranking
