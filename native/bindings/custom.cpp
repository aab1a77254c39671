// Python bindings for users' own functions: the `Expression`s that stand in for their parameters,
// the tracer, and the envelope method around a user's solver. `_native.pyi` declares them.
//
// `custom/_tracing.py` adds two functions to the class `Expression`, which are called from here:
// `_convert` for other types of number, and `_refuse` to raise an error.
#include <bit>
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

// A tracer that remembers the results of operations. Runs on neighbouring cells do nearly the same,
// though perhaps in another order, so most results are looked up and not computed again.
class MemoTracer : public Tracer {
 public:
  using Tracer::Tracer;

  nb::object recall(Operation operation, nb::handle left, nb::handle right) {
    Key key{.kinds = static_cast<int>(operation)};
    key.left = identity(left, key.kinds);
    key.right = identity(right, key.kinds);
    if (const Entry& entry = slot(key); entry.result) return entry.result;
    nb::object result = compute(operation, left, right);
    // A product with an infinity depends on the cell, and an array may change in place.
    if (!is_closed_ && as_expression(result) && is_hashable(left) && is_hashable(right)) {
      if (2 * operands_.size() >= slots_.size())
        start_anew(std::min(4 * slots_.size(), kMostSlots));
      slot(key) = {key, result};
      operands_.emplace_back(nb::borrow(left), nb::borrow(right));
    }
    return result;
  }

  // The remembered expressions refer to the tracer, and Python cannot collect that cycle.
  void forget() {
    is_closed_ = true;
    start_anew(1);
  }

 private:
  // A table that is half full is emptied, which drops the results of cells long finished, and grows
  // up to this size.
  static constexpr std::size_t kMostSlots = 1 << 15;

  struct Key {
    std::uint64_t left = 0, right = 0;
    // The operation, and then a digit in base 4 for the type of each operand.
    int kinds;

    bool operator==(const Key&) const = default;
  };

  struct Entry {
    Key key;
    nb::object result;
  };

  // A number's address. But a function computes its floats and integers anew in each run, so those
  // go by their values. Appends the digit for its type to `kinds`.
  static std::uint64_t identity(nb::handle number, int& kinds) {
    PyObject* object = number.ptr();
    kinds *= 4;
    if (number.type().is(expression_type)) return reinterpret_cast<std::uintptr_t>(object);
    if (int overflow = 0; PyLong_Check(object)) {
      const long long value = PyLong_AsLongLongAndOverflow(object, &overflow);
      kinds += !overflow;
      if (!overflow) return static_cast<std::uint64_t>(value);
    } else if (PyFloat_Check(object)) {
      kinds += 2;
      return std::bit_cast<std::uint64_t>(PyFloat_AS_DOUBLE(object));
    }
    return reinterpret_cast<std::uintptr_t>(object);
  }

  static bool is_hashable(nb::handle number) {
    return Py_TYPE(number.ptr())->tp_hash != PyObject_HashNotImplemented;
  }

  // The key's entry, or the empty one that it would take: open addressing with linear probing.
  Entry& slot(const Key& key) {
    for (std::size_t at = hashed(hashed(key.left, key.kinds), key.right) >> 40;;) {
      Entry& entry = slots_[at++ & (slots_.size() - 1)];
      if (!entry.result || entry.key == key) return entry;
    }
  }

  void start_anew(std::size_t size) {
    std::vector<Entry>(size).swap(slots_);
    operands_.clear();
  }

  std::vector<Entry> slots_ = std::vector<Entry>(32);
  // The entries' operands are held, so that no other object can take their addresses.
  std::vector<std::pair<nb::object, nb::object>> operands_;
  bool is_closed_ = false;
};

// The tracer of an expression that is no constant, or null.
MemoTracer* tracer_of(nb::handle number) {
  const Expression* expression = as_expression(number);
  return expression ? static_cast<MemoTracer*>(expression->tracer()) : nullptr;
}

nb::object operate(Operation operation, nb::handle left, nb::handle right) {
  MemoTracer* tracer = tracer_of(left);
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
          .def(nb::init<Row, Integer, std::shared_ptr<MemoTracer>>(), nb::arg("form"),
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
  nb::class_<MemoTracer>(module, "Tracer")
      .def(nb::init<std::shared_ptr<CostMap>, int, int>())
      .def("start", &Tracer::start)
      .def("rewind", &Tracer::rewind)
      .def("forget", &MemoTracer::forget)
      .def("finish", &Tracer::finish)
      .def_prop_ro("cell", &Tracer::cell, nb::rv_policy::copy)
      .def_prop_ro("comparisons", &Tracer::comparisons)
      .def_prop_ro("has_repeated_itself", &Tracer::has_repeated_itself);
  bind_expression(module);
  module.def("find_cells", &envelope);
}

}  // namespace exactune::custom
