// Python bindings for the searches over prices, which `_native.pyi` declares. The searches read
// the table of buyers' values in place, so `keep_alive` holds it, and `noconvert` forbids a
// temporary copy.
#include <nanobind/ndarray.h>

#include "bindings/branch_and_bound.hpp"
#include "pricing/buyers.hpp"
#include "pricing/markets.hpp"
#include "pricing/objective.hpp"
#include "pricing/tariff_sweep.hpp"

namespace exactune::pricing {
namespace {

using Table = nb::ndarray<const std::int64_t, nb::ndim<2>, nb::c_contig>;
using List = nb::ndarray<const std::int64_t, nb::ndim<1>, nb::c_contig>;

// Each row of the table is a weight's high and low 62 bits.
Weights weights_from(const Table& halves) {
  Weights weights;
  weights.exact.reserve(halves.shape(0));
  weights.rounded.reserve(halves.shape(0));
  for (std::size_t row = 0; row < halves.shape(0); ++row) {
    const std::int64_t high = halves(row, 0), low = halves(row, 1);
    weights.exact.push_back((Int128{high} << 62) | low);
    weights.rounded.push_back(static_cast<double>(high) * 0x1p62 + static_cast<double>(low));
  }
  return weights;
}

// Where stock is limited: the first buyer of each market, the supply of each item, and the most
// combinations of tied choices to follow.
using Supply = std::optional<std::tuple<Vector, Vector, std::size_t>>;

// A function that makes a `Demand`: independent buyers, or markets if the supply is limited.
Objective::DemandMaker demand_for(const Model& model, Values values, Weights weights,
                                  Supply supply) {
  // The demands refer to what is captured here, which the objective keeps.
  return [&model, directions = Directions(model), values = std::move(values),
          weights = std::move(weights), supply = std::move(supply)]() -> std::unique_ptr<Demand> {
    if (!supply) return std::make_unique<Buyers>(model, directions, values, weights);
    const auto& [starts, stock, max_paths] = *supply;
    return std::make_unique<Markets>(model, directions, values, weights, starts, stock, max_paths);
  };
}

using Search = BranchAndBound<Objective>;

// No prices earn more than both this bound and the incumbent. The bound is minus infinity once the
// incumbent is proved best.
double bound(const Search& search) {
  if (!search.has_started()) return kInfinity;
  const Objective::Node* node = search.most_promising();
  if (!node || (search.best() && !search.objective().may_beat(*node, *search.best()))) {
    return -kInfinity;
  }
  return node->state.bound;
}

}  // namespace

void bind_family(nb::module_& module) {
  using Rows = std::vector<Vector>;
  nb::class_<Model>(module, "PriceModel")
      .def(
          "__init__",
          [](Model* self, Rows prices, Vector costs, Rows options, Vector low, Vector high,
             Rows constraints, bool is_real, bool ties_help,
             const std::vector<std::pair<Money, Money>>& ladders, const Integer& least_served,
             bool compares_all_pairs) {
            new (self) Model{prices,
                             costs,
                             options,
                             low,
                             high,
                             constraints,
                             is_real,
                             ties_help,
                             {},
                             least_served.to_int128(),
                             compares_all_pairs};
            for (const auto& [period, phase] : ladders) self->ladders.push_back({period, phase});
          },
          nb::arg("prices"), nb::arg("costs"), nb::arg("options"), nb::arg("low"), nb::arg("high"),
          nb::arg("constraints"), nb::arg("is_real"), nb::arg("ties_help"), nb::arg("ladders"),
          nb::arg("least_served"), nb::arg("compares_all_pairs"));

  bind_branch_and_bound<Objective>(module, "PriceSearch")
      .def(
          "__init__",
          [](Search* self, const Model& model, const Table& table, std::vector<int> columns,
             const Table& weights, const Supply& supply, double gap, std::size_t max_bytes) {
            Values values{table.data(), table.shape(1), std::move(columns)};
            new (self) Search({model, demand_for(model, values, weights_from(weights), supply)},
                              gap, max_bytes);
          },
          nb::arg("model"), nb::arg("values").noconvert(), nb::arg("columns"), nb::arg("weights"),
          nb::arg("supply").none(), nb::arg("gap"), nb::arg("max_bytes"), nb::keep_alive<1, 2>(),
          nb::keep_alive<1, 3>())
      .def("offer", [](Search& self, Row point,
                       Integer profit) { self.offer(self.objective().answer({point, profit})); })
      .def_prop_ro("incumbent",
                   [](const Search& self) -> std::optional<Ratio> {
                     if (!self.best()) return std::nullopt;
                     // `point[0]` is the denominator of the point, and of its profit.
                     return Ratio{self.best()->offer.profit, self.best()->offer.point[0]};
                   })
      .def_prop_ro("point", [](const Search& self) { return self.best()->offer.point; })
      .def_prop_ro("bound", &bound);

  nb::class_<TariffSweep>(module, "TariffSweep")
      .def(
          "__init__",
          [](TariffSweep* self, const Table& values, const List& weights, Vector quantities,
             Money top_value, Money step, Money unit_cost, std::array<Money, 4> ends,
             bool ties_help) {
            const auto [least_fee, most_fee, least_unit, most_unit] = ends;
            new (self) TariffSweep(
                {step, unit_cost, least_fee, most_fee, least_unit, most_unit, ties_help},
                values.data(), std::move(quantities), top_value, weights.data(), weights.size());
          },
          nb::arg("values").noconvert(), nb::arg("weights").noconvert(), nb::arg("quantities"),
          nb::arg("top_value"), nb::arg("step"), nb::arg("unit_cost"), nb::arg("ends"),
          nb::arg("ties_help"), nb::keep_alive<1, 2>(), nb::keep_alive<1, 3>())
      .def(
          "run",
          [](TariffSweep& self, nb::handle check) {
            Interrupts interrupts = python_interrupts(check);
            self.run(interrupts);
          },
          WithoutGil())
      .def_prop_ro("best", [](const TariffSweep& self) -> std::optional<Row> {
        if (!self.best()) return std::nullopt;
        return Row{self.best()->fee, self.best()->unit, self.best()->profit};
      });
}

}  // namespace exactune::pricing
