// Python bindings for users' own functions: the `Expression`s that stand in for their parameters,
// the tracer, and the envelope method around a user's solver. `_native.pyi` declares them.
//
// `custom/_tracing.py` adds two functions to the class `Expression`, which are called from here:
// `_convert` for other types of number, and `_refuse` to raise an error.
#include <cmath>

#include "bindings/bindings.hpp"
#include "custom/expression.hpp"
#include "custom/tracer.hpp"
#include "search/envelope_method.hpp"

namespace exactune::custom {
namespace {

enum class Operation { add, subtract, multiply, divide };

nb::handle expression_type;

// The expression that a Python object is, or null.
const Expression* as_expression(nb::handle number) {
  return number.type().is(expression_type) ? nb::inst_ptr<Expression>(number) : nullptr;
}

// A finite number as an expression. An infinity or a NaN becomes a float, and anything else None.
nb::object as_operand(nb::handle number) {
  if (as_expression(number)) return nb::borrow(number);
  if (PyFloat_Check(number.ptr())) {
    const double value = PyFloat_AS_DOUBLE(number.ptr());
    return std::isfinite(value) ? nb::cast(Expression::from_double(value)) : nb::float_(value);
  }
  if (PyLong_Check(number.ptr())) return nb::cast(Expression(Row{nb::cast<Integer>(number)}));
  return expression_type.attr("_convert")(number);
}

// Raises the error for what cannot be traced. Python words it, since it knows the user's line.
[[noreturn]] void refuse(nb::handle expression, const char* what) {
  expression.attr("_refuse")(what);
  throw std::logic_error("_refuse must raise");
}

// The result of an operation between an expression and an infinity.
double with_infinity(Operation operation, nb::handle left, nb::handle right) {
  const bool is_first = !as_expression(left);
  const nb::handle finite = is_first ? right : left;
  const double infinity = nb::cast<double>(is_first ? left : right);
  if (std::isnan(infinity)) refuse(finite, "nan");
  if (operation == Operation::add) return infinity;
  if (operation == Operation::subtract) return is_first ? infinity : -infinity;
  if (operation == Operation::divide && !is_first) return 0;
  return as_expression(finite)->sign() * infinity;
}

nb::object compute(Operation operation, nb::handle given_left, nb::handle given_right) {
  const nb::object left = as_operand(given_left), right = as_operand(given_right);
  if (left.is_none() || right.is_none()) return nb::not_implemented();
  const Expression *a = as_expression(left), *b = as_expression(right);
  if (!a || !b) return nb::float_(with_infinity(operation, left, right));
  if (operation == Operation::add) return nb::cast(a->add(*b, 1));
  if (operation == Operation::subtract) return nb::cast(a->add(*b, -1));
  if (operation == Operation::multiply) {
    if (!a->is_constant() && !b->is_constant()) refuse(left, "product");
    return nb::cast(b->is_constant() ? a->times(*b) : b->times(*a));
  }
  if (!b->is_constant()) refuse(right, "division");
  if (b->is_zero()) {
    PyErr_SetString(PyExc_ZeroDivisionError, "division by zero");
    throw nb::python_error();
  }
  return nb::cast(a->times(b->inverse()));
}

// A tracer that keeps the operations of the last run, in order. Runs on neighbouring cells do
// nearly the same, so most results are read from this tape and not computed again.
class TapedTracer : public Tracer {
 public:
  using Tracer::Tracer;

  nb::object recall(Operation operation, nb::handle left, nb::handle right) {
    const std::size_t place = next_++;
    if (place < tape_.size()) {
      const Step& step = tape_[place];
      if (step.operation == operation && is_same(step.left, left) && is_same(step.right, right)) {
        return step.result;
      }
    }
    nb::object result = compute(operation, left, right);
    // A product with an infinity depends on the cell, and an array may change in place.
    if (next_ < kLongestTape && as_expression(result) && is_hashable(left) && is_hashable(right)) {
      if (place >= tape_.size()) tape_.resize(place + 1);
      tape_[place] = {operation, nb::borrow(left), nb::borrow(right), result};
    }
    return result;
  }

  void rewind_tape() { next_ = 0; }
  // The tape's expressions refer to the tracer, and Python cannot collect that cycle.
  void discard_tape() {
    next_ = kLongestTape;
    tape_.clear();
  }

 private:
  static constexpr std::size_t kLongestTape = 1 << 16;

  struct Step {
    Operation operation;
    nb::object left, right, result;
  };

  static bool is_hashable(nb::handle number) {
    return Py_TYPE(number.ptr())->tp_hash != PyObject_HashNotImplemented;
  }
  // A function computes its floats anew in each run, so those go by their values.
  static bool is_same(nb::handle kept, nb::handle given) {
    return kept.is(given) || (kept && PyFloat_Check(kept.ptr()) && PyFloat_Check(given.ptr()) &&
                              PyFloat_AS_DOUBLE(kept.ptr()) == PyFloat_AS_DOUBLE(given.ptr()));
  }

  std::vector<Step> tape_;
  std::size_t next_ = 0;
};

// The tracer of an expression that is no constant, or null.
TapedTracer* tracer_of(nb::handle number) {
  const Expression* expression = as_expression(number);
  return expression ? static_cast<TapedTracer*>(expression->tracer()) : nullptr;
}

nb::object operate(Operation operation, nb::handle left, nb::handle right) {
  TapedTracer* tracer = tracer_of(left);
  if (!tracer) tracer = tracer_of(right);
  return tracer ? tracer->recall(operation, left, right) : compute(operation, left, right);
}

// The operators are slots of the type, since calling a bound method takes longer than they do. A
// slot must not throw, so any exception goes through a bound function, which translates it.
template <class Body>
PyObject* as_slot(Body body) noexcept {
  try {
    return body().release().ptr();
  } catch (...) {
    const auto rethrow = [error = std::current_exception()] { std::rethrow_exception(error); };
    return PyObject_CallNoArgs(nb::cpp_function(rethrow).ptr());
  }
}

template <Operation kOperation>
PyObject* arithmetic(PyObject* left, PyObject* right) {
  return as_slot([=] { return operate(kOperation, left, right); });
}

// Compares by the sign of the difference, which may cut the traced cell. A test for equality cuts
// it too. Equality holds on no open cell, but no cell may hide the plane on which it does.
PyObject* compare(PyObject* left, PyObject* right, int relation) {
  return as_slot([=]() -> nb::object {
    const nb::object difference = operate(Operation::subtract, left, right);
    if (difference.is(Py_NotImplemented)) return difference;
    const Expression* exact = as_expression(difference);
    const double sign = exact ? exact->sign() : nb::cast<double>(difference);
    return nb::steal([=]() -> PyObject* { Py_RETURN_RICHCOMPARE(sign, 0, relation); }());
  });
}

void bind_expression(nb::module_& module) {
  static PyType_Slot slots[] = {
      {Py_nb_add, reinterpret_cast<void*>(arithmetic<Operation::add>)},
      {Py_nb_subtract, reinterpret_cast<void*>(arithmetic<Operation::subtract>)},
      {Py_nb_multiply, reinterpret_cast<void*>(arithmetic<Operation::multiply>)},
      {Py_nb_true_divide, reinterpret_cast<void*>(arithmetic<Operation::divide>)},
      {Py_tp_richcompare, reinterpret_cast<void*>(compare)},
      {0, nullptr}};
  expression_type =
      nb::class_<Expression>(module, "Expression", nb::type_slots(slots), nb::is_final())
          .def(nb::init<Row, Integer, std::shared_ptr<TapedTracer>>(), nb::arg("form"),
               nb::arg("denominator"), nb::arg("tracer").none())
          .def("_as_fraction", &Expression::as_fraction)
          .def_prop_ro("_tracer", &tracer_of, nb::rv_policy::none)
          .def("__bool__", [](const Expression& a) { return a.sign() != 0; });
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
  nb::class_<TapedTracer>(module, "Tracer")
      .def(nb::init<std::shared_ptr<CostMap>, int, int>())
      .def("start", &Tracer::start)
      .def("rewind", &Tracer::rewind)
      .def("rewind_tape", &TapedTracer::rewind_tape)
      .def("discard_tape", &TapedTracer::discard_tape)
      .def("finish", &Tracer::finish)
      .def_prop_ro("cell", &Tracer::cell, nb::rv_policy::copy)
      .def_prop_ro("comparisons", &Tracer::comparisons)
      .def_prop_ro("has_repeated_itself", &Tracer::has_repeated_itself);
  bind_expression(module);
  module.def("find_cells", &envelope);
}

}  // namespace exactune::custom
