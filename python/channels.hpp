// What pirp.capacity() is given: matrices, or lists of observations. Arrays arrive through the buffer
// protocol, in the layouts that pirp/_inputs.py and pirp/_observations.py give them.
#pragma once

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "pirp/pirp.hpp"
#include "python/ctrl_c.hpp"
#include "python/unlocked.hpp"

namespace pirp {

class Channels {
 public:
  std::vector<Matrix> matrices;
  std::vector<Observations> lists;

  static void bind(pybind11::module_& module) {
    pybind11::class_<Channels>(module, "Channels")
        .def(pybind11::init())
        .def("__len__", [](const Channels& all) { return all.matrices.size() + all.lists.size(); })
        .def("add_dense", &Channels::add_dense)
        .def("name_frame", &Channels::name_frame)
        .def("add_sparse", &Channels::add_sparse)
        .def("add_file", &Channels::add_file)
        .def("add_list", &Channels::add_list)
        .def("add_list_file", &Channels::add_list_file)
        .def("names", &Channels::names)
        .def("read_costs",
             [](const Channels& all, const std::string& path) { return read_costs(path, all.shared(false)); })
        .def("read_groups", [](const Channels& all, const std::string& path) {
          return read_groups(path, all.shared(true));
        });
  }

  /// Gives the members of a batch that came from no file a name.
  void number_members() {
    const auto number = [](auto& members, const std::string& noun) {
      for (size_t k = 0; k < members.size() && members.size() > 1; ++k) {
        if (members[k].name.empty()) members[k].name = noun + " #" + std::to_string(k + 1);
      }
    };
    number(matrices, "matrix");
    number(lists, "list");
  }

 private:
  using Names = std::vector<std::string>;
  /// A name, doubles, and the categories of which they are places.
  using Columns = std::vector<std::tuple<std::string, pybind11::buffer, Names>>;

  template <class T>
  const T* hold(const pybind11::buffer& array) {
    return static_cast<const T*>(buffers_.emplace_back(array.request()).ptr);
  }

  static std::vector<double> copy_of(const pybind11::buffer& array) {
    const pybind11::buffer_info from = array.request();
    const auto* values = static_cast<const double*>(from.ptr);
    return {values, values + from.size};
  }

  /// Calls read(stop) without the GIL. Ctrl-C ends it.
  static void interruptibly(const auto& read) {
    std::atomic<bool> stop = false;
    try {
      const CtrlC ctrl_c(stop);
      const Unlocked unlocked(&stop);
      read(&stop);
    } catch (const ReadInterrupted&) {
      Unlocked::leave_if_exiting();
      if (PyErr_CheckSignals() == 0) PyErr_SetNone(PyExc_KeyboardInterrupt);
      throw pybind11::error_already_set();
    }
  }

  void add_dense(const pybind11::buffer& array, double rounding) {
    const auto* values = hold<double>(array);
    const auto& shape = buffers_.back().shape;
    const Index count = shape.size() == 3 ? shape[0] : 1, rows = shape.end()[-2], columns = shape.back();
    for (Index k = 0; k < count; ++k) {
      Matrix& matrix = matrices.emplace_back(Matrix{{rows, columns, values + k * rows * columns}});
      if (rounding > 0) matrix.rounding.assign(rows, rounding);
    }
  }

  /// Of the matrix that was added last.
  void name_frame(Names labels, Names column_labels, std::optional<bool> totals) {
    Matrix& matrix = matrices.at(matrices.size() - 1);
    matrix.labels = std::move(labels);
    matrix.column_labels = std::move(column_labels);
    drop_totals(matrix, totals);
  }

  void add_sparse(Index rows, Index columns, const pybind11::buffer& values, const pybind11::buffer& starts,
                  const pybind11::buffer& column_of) {
    matrices.push_back({{rows, columns, hold<double>(values), hold<Index>(starts), hold<Index>(column_of)}});
  }

  void add_file(const std::string& path, bool transpose, std::optional<bool> header,
                std::optional<bool> labels, std::optional<bool> totals, bool normalize) {
    interruptibly([&](const std::atomic<bool>* stop) {
      std::ranges::move(read_matrices(path, {transpose, header, labels, stop, totals, normalize}),
                        std::back_inserter(matrices));
    });
  }

  void add_list(const Columns& input, const Columns& output, const Columns& given,
                const std::optional<pybind11::buffer>& count) {
    const auto copied = [](const Columns& columns) {
      std::vector<ObservedColumn> copies;
      for (const auto& [name, values, categories] : columns)
        copies.push_back({name, copy_of(values), categories});
      return copies;
    };
    lists.push_back(
        {copied(input), copied(output), copied(given), count ? copy_of(*count) : std::vector<double>()});
  }

  void add_list_file(const std::string& path, const Names& input, const Names& output, const Names& given,
                     const Names& categories, const std::string& count, std::optional<bool> header) {
    interruptibly([&](const std::atomic<bool>* stop) {
      lists.push_back(read_observations(path, {input, output, given, categories, count, header, stop}));
    });
  }

  /// A channel whose labels, of its rows or of its columns, stand for those of all.
  [[nodiscard]] Matrix shared(bool of_columns) const {
    std::vector<Matrix> inputs;
    for (const Observations& list : lists) inputs.push_back(inputs_of(list));
    const std::vector<Matrix>& all = lists.empty() ? matrices : inputs;
    const auto labels = of_columns ? &Matrix::column_labels : &Matrix::labels;
    const Matrix* labelled = &all.at(0);
    for (const Matrix& other : all) {
      if ((labelled->*labels).empty()) labelled = &other;
      if (!(other.*labels).empty() && other.*labels != labelled->*labels)
        throw InputError(
            "the channels differ in their labels, so one list of costs or groups cannot serve them all");
    }
    return *labelled;
  }

  /// How many rows or columns there are, and their labels if they have any.
  [[nodiscard]] std::pair<Index, Names> names(bool of_columns) const {
    const Matrix matrix = shared(of_columns);
    return of_columns ? std::pair(matrix.columns, matrix.column_labels)
                      : std::pair(matrix.rows, matrix.labels);
  }

  std::vector<pybind11::buffer_info> buffers_;  ///< They keep the matrices' numbers alive.
};

}  // namespace pirp
