// What all of the Python bindings share: their entry points, interrupts, and conversions of
// numbers. `_native.pyi` declares the bound names as Python sees them.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <bit>
#include <cstring>

#include "geometry/integer.hpp"
#include "runtime/interrupts.hpp"

namespace nb = nanobind;

namespace exactune {

void bind_geometry(nb::module_& module);
void bind_search(nb::module_& module);
void bind_cells(nb::module_& module);
namespace heuristic {
void bind_annealing(nb::module_& module);
}
namespace classification {
void bind_family(nb::module_& module);
}
namespace clustering {
void bind_family(nb::module_& module);
}
namespace alignment {
void bind_family(nb::module_& module);
}
namespace pricing {
void bind_family(nb::module_& module);
}
namespace ranking {
void bind_family(nb::module_& module);
}
namespace custom {
void bind_family(nb::module_& module);
}

// Releases the GIL for a whole call, so that other Python threads run meanwhile.
using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

// Interrupts that pass on Ctrl-C, and whatever the Python function `check` raises. Every long call
// takes such a `check`, through which Python enforces its limits.
inline Interrupts python_interrupts(nb::handle check) {
  return Interrupts([check] {
    nb::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    check();
  });
}

}  // namespace exactune

// Converts between `Integer` and Python's int.
template <>
struct nanobind::detail::type_caster<exactune::Integer> {
  NB_TYPE_CASTER(exactune::Integer, const_name("int"))
  static_assert(std::endian::native == std::endian::little, "limbs are copied as bytes");
  static constexpr std::size_t kLimbBytes = sizeof(exactune::Limb);

  bool from_python(handle source, uint32_t, cleanup_list*) noexcept {
    if (!PyLong_Check(source.ptr())) return false;
    int overflow = 0;
    value = PyLong_AsLongLongAndOverflow(source.ptr(), &overflow);
    if (overflow == 0) return true;
    // A number beyond 64 bits passes as the bytes of its magnitude. `overflow` holds its sign.
    try {
      const object size = source.attr("__abs__")();
      exactune::Limbs limbs(cast<std::size_t>(size.attr("bit_length")()) / (8 * kLimbBytes) + 1);
      const bytes digits(size.attr("to_bytes")(limbs.size() * kLimbBytes, "little"));
      std::memcpy(limbs.data(), digits.c_str(), digits.size());
      value = {std::move(limbs), overflow < 0};
      return true;
    } catch (const std::exception&) {
      return false;
    }
  }

  static handle from_cpp(const exactune::Integer& number, rv_policy, cleanup_list*) noexcept {
    try {
      const exactune::Limbs& limbs = number.magnitude();
      const bytes digits(limbs.data(), limbs.size() * kLimbBytes);
      object size =
          handle(reinterpret_cast<PyObject*>(&PyLong_Type)).attr("from_bytes")(digits, "little");
      return (number.sign() < 0 ? -size : size).release();
    } catch (python_error& error) {
      error.restore();
      return {};
    }
  }
};

// Converts between `Ratio` and Python's Fraction.
template <>
struct nanobind::detail::type_caster<exactune::Ratio> {
  NB_TYPE_CASTER(exactune::Ratio, const_name("fractions.Fraction"))

  bool from_python(handle source, uint32_t, cleanup_list*) noexcept {
    return try_cast(getattr(source, "numerator", none()), value.numerator) &&
           try_cast(getattr(source, "denominator", none()), value.denominator);
  }

  static handle from_cpp(const exactune::Ratio& ratio, rv_policy, cleanup_list*) noexcept {
    try {
      const object fraction = module_::import_("fractions").attr("Fraction");
      return fraction(ratio.numerator, ratio.denominator).release();
    } catch (python_error& error) {
      error.restore();
      return {};
    }
  }
};
