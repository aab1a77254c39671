// Python bindings for polytopes and exact linear programming, which `_native.pyi` declares.
#include "bindings/bindings.hpp"
#include "geometry/linear_program.hpp"
#include "geometry/measure.hpp"

namespace exactune {
namespace {

SharedPlane plane_in(const Polytope& polytope, Row form) {
  if (std::ssize(form) != polytope.dimension() + 1) {
    throw std::invalid_argument("the form and the polytope differ in dimension");
  }
  return std::make_shared<Hyperplane>(std::move(form));
}

}  // namespace

void bind_geometry(nb::module_& module) {
  module.attr("MAX_DIMENSION") = kMaxDimension;

  nb::enum_<Side>(module, "Side")
      .value("zero", Side::zero)
      .value("negative", Side::negative)
      .value("positive", Side::positive)
      .value("both", Side::both);

  nb::class_<Polytope>(module, "Polytope")
      .def(nb::init<const Row&, const Row&>())
      .def("side", [](const Polytope& self,
                      Row form) { return self.side(*plane_in(self, std::move(form))); })
      .def("cut",
           [](const Polytope& self, Row form) { return self.cut(plane_in(self, std::move(form))); })
      .def("vertices",
           [](const Polytope& self) {
             std::vector<Row> points;
             for (const SharedVertex& vertex : self.vertices()) points.push_back(vertex->exact());
             return points;
           })
      .def("facets", &facets)
      .def("volume", &volume, WithoutGil());

  module.def("maximize", &maximize);

  // Lets the tests check `Integer` against Python's int.
  module.def("integer_arithmetic", [](const Integer& a, const Integer& b) {
    return Row{a + b, a - b, a * b, a / b, gcd(a, b), a < b};
  });
}

}  // namespace exactune
