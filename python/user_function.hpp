// A Python function as part of a model.
#pragma once

#include <pybind11/pybind11.h>

#include "common/run_context.hpp"
#include "pirp/function.hpp"
#include "python/callbacks.hpp"

namespace pirp {

/// `call(points, width, into)` takes two buffers of doubles, and returns what went wrong, or None.
inline UserFunction::Batch as_batch(const pybind11::object& call) {
  namespace py = pybind11;
  if (call.is_none()) return nullptr;
  // Models and reports are copied and dropped without the GIL.
  const std::shared_ptr<py::object> held(new py::object(call), [](const py::object* object) {
    const py::gil_scoped_acquire locked;
    delete object;
  });
  return [held](const MatrixView& points, std::span<double> into) {
    std::optional<py::gil_scoped_acquire> locked;
    Unlocked::lock_or_sleep([&] { locked.emplace(); });
    try {
      const py::object fault = (*held)(
          py::memoryview::from_memory(points.values, points.rows * points.columns * Index{sizeof(double)}),
          points.columns, py::memoryview::from_memory(into.data(), static_cast<Index>(into.size_bytes())));
      if (!fault.is_none()) throw std::runtime_error(fault.cast<std::string>());
    } catch (const py::error_already_set& error) {
      // Only what is no Exception comes here, as KeyboardInterrupt does. It is raised again once the run has
      // wound up.
      if (Callbacks::current == nullptr) throw;
      Callbacks::current->keep(error);
      throw Stopped{Shortfall::kInterrupted};
    }
  };
}

}  // namespace pirp
