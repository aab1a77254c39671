// Python bindings for users' own functions: the `Expression`s that stand in for their parameters,
// the tracer, and the envelope method around a user's solver. `_native.pyi` declares them.
//
// `custom/_tracing.py` adds two functions to the class `Expression`, which are called from here:
// `_convert` for other types of number, and `_refuse` to raise an error.
#include <cmath>
#include <variant>

#include "bindings/bindings.hpp"
#include "custom/expression.hpp"
#include "custom/tracer.hpp"
#include "search/envelope_method.hpp"

namespace exactune::custom {
namespace {

// An exact number, or a double for an infinity or a NaN.
using Operand = std::variant<Expression, double>;

// The operand for a Python object, or nothing if the object is not a number.
std::optional<Operand> as_operand(nb::handle number) {
  if (nb::isinstance<Expression>(number)) return nb::cast<const Expression&>(number);
  if (PyFloat_Check(number.ptr())) {
    const double value = PyFloat_AS_DOUBLE(number.ptr());
    return std::isfinite(value) ? Operand(Expression::from_double(value)) : value;
  }
  if (PyLong_Check(number.ptr())) return Expression(Row{nb::cast<Integer>(number)});
  const nb::object converted = nb::type<Expression>().attr("_convert")(number);
  return converted.is_none() ? std::nullopt : as_operand(converted);
}

// Raises the error for an operation that cannot be traced. Python words it, since it knows the
// user's line.
[[noreturn]] void refuse(const char* operation) {
  nb::type<Expression>().attr("_refuse")(operation);
  throw std::logic_error("_refuse must raise");
}

// Binds an operator. `finite` takes two expressions, and `infinite` one and an infinity.
template <class Finite, class Infinite>
void define(nb::class_<Expression>& type, const char* name, Finite finite, Infinite infinite) {
  const auto apply = [=](const Expression& self, nb::handle other) -> nb::object {
    if (nb::isinstance<Expression>(other)) {
      return nb::cast(finite(self, nb::cast<const Expression&>(other)));
    }
    const std::optional<Operand> operand = as_operand(other);
    if (!operand) return nb::not_implemented();
    if (const Expression* exact = std::get_if<Expression>(&*operand)) {
      return nb::cast(finite(self, *exact));
    }
    if (std::isnan(std::get<double>(*operand))) refuse("nan");
    return nb::cast(infinite(self, std::get<double>(*operand)));
  };
  type.def(name, apply, nb::arg("other").none());
}

// Binds a comparison, by the sign of the difference, which may cut the traced cell. Against an
// infinity any finite number compares as 0 does.
template <class Compare>
void define_order(nb::class_<Expression>& type, const char* name, Compare compare) {
  define(
      type, name,
      [=](const Expression& a, const Expression& b) { return compare(a.add(b, -1).sign(), 0); },
      [=](const Expression&, double infinity) { return compare(0.0, infinity); });
}

Expression multiply(const Expression& a, const Expression& b) {
  if (!a.is_constant() && !b.is_constant()) refuse("product");
  return b.is_constant() ? a.times(b) : b.times(a);
}

Expression divide(const Expression& a, const Expression& b) {
  if (!b.is_constant()) refuse("division");
  if (b.is_zero()) {
    PyErr_SetString(PyExc_ZeroDivisionError, "division by zero");
    throw nb::python_error();
  }
  return a.times(b.inverse());
}

void bind_expression(nb::module_& module) {
  using Self = const Expression&;
  nb::class_<Expression> type(module, "Expression");
  type.def(nb::init<Row, Integer, std::shared_ptr<Tracer>>(), nb::arg("form"),
           nb::arg("denominator"), nb::arg("tracer").none())
      .def("_as_fraction", &Expression::as_fraction)
      .def("__bool__", [](Self a) { return a.sign() != 0; });

  const auto same = [](Self, double infinity) { return infinity; };
  const auto signed_by = [](Self a, double infinity) { return a.sign() * infinity; };
  for (const char* name : {"__add__", "__radd__"}) {
    define(type, name, [](Self a, Self b) { return a.add(b, 1); }, same);
  }
  define(
      type, "__sub__", [](Self a, Self b) { return a.add(b, -1); },
      [](Self, double infinity) { return -infinity; });
  define(type, "__rsub__", [](Self a, Self b) { return b.add(a, -1); }, same);
  for (const char* name : {"__mul__", "__rmul__"}) define(type, name, multiply, signed_by);
  define(type, "__truediv__", divide, [](Self, double) { return 0.0; });
  define(type, "__rtruediv__", [](Self a, Self b) { return divide(b, a); }, signed_by);

  // A test for equality cuts the cell too. Equality holds on no open cell, but no cell may hide the
  // plane on which it does.
  define_order(type, "__eq__", std::equal_to{});
  define_order(type, "__ne__", std::not_equal_to{});
  define_order(type, "__lt__", std::less{});
  define_order(type, "__le__", std::less_equal{});
  define_order(type, "__gt__", std::greater{});
  define_order(type, "__ge__", std::greater_equal{});
}

// A user's solver. `routine` takes a point, and returns an optimal form and its cost.
class PythonSolver : public LinearSolver {
 public:
  explicit PythonSolver(nb::handle routine) : routine_(routine) {}

  int batch_size() const override { return 1; }

  std::vector<Solution> solve(std::span<const Row> points, Interrupts&) override {
    auto [form, cost] = nb::cast<std::pair<Row, Integer>>(routine_(points.front()));
    return {{std::move(form), std::move(cost)}};
  }

 private:
  nb::handle routine_;
};

SolutionCells envelope(nb::handle routine, const Polytope& space, int max_cells, nb::handle check) {
  Interrupts interrupts = python_interrupts(check);
  PythonSolver solver(routine);
  return find_cells(solver, space, max_cells, interrupts);
}

}  // namespace

void bind_family(nb::module_& module) {
  nb::exception<StaleExpression>(module, "StaleExpressionError");
  nb::class_<Tracer>(module, "Tracer")
      .def(nb::init<std::shared_ptr<CostMap>, int, int>())
      .def("start", &Tracer::start)
      .def("rewind", &Tracer::rewind)
      .def("finish", &Tracer::finish)
      .def_prop_ro("cell", &Tracer::cell, nb::rv_policy::copy)
      .def_prop_ro("comparisons", &Tracer::comparisons)
      .def_prop_ro("has_repeated_itself", &Tracer::has_repeated_itself);
  bind_expression(module);
  module.def("find_cells", &envelope);
}

}  // namespace exactune::custom
