// Python bindings for fusing rankings, which `_native.pyi` declares. A `Collection` holds the
// queries' documents and scores one setting, and `OpenRanks` is what the search refines.
#include <nanobind/ndarray.h>

#include "bindings/undecided.hpp"
#include "ranking/open_ranks.hpp"

namespace exactune::ranking {
namespace {

using Numbers = nb::ndarray<const std::int64_t, nb::c_contig>;

std::vector<std::int64_t> copied(const Numbers& numbers) {
  return {numbers.data(), numbers.data() + numbers.size()};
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
      .def("rough_totals",
           [](const Collection& self, nb::ndarray<const double, nb::ndim<2>, nb::c_contig> weights,
              nb::handle check) {
             require(static_cast<int>(weights.shape(1)) == self.runs);
             Interrupts interrupts = python_interrupts(check);
             std::vector<double> found;
             {
               nb::gil_scoped_release released;
               found = rough_totals(self, {weights.data(), weights.size()}, interrupts);
             }
             // The bytes of a table of doubles, with a row per query and a column per setting.
             return nb::bytes(found.data(), found.size() * sizeof(double));
           });

  bind_undecided<OpenRanks>(module, "OpenRanks")
      .def("__init__", [](OpenRanks* self, std::shared_ptr<const Collection> collection,
                          Row weights, Row divisors) {
        require(std::ssize(weights) == collection->queries() && weights.size() == divisors.size());
        new (self) OpenRanks(std::move(collection), std::move(weights), std::move(divisors));
      });
}

}  // namespace exactune::ranking
