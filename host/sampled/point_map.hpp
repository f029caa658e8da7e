// Formulas on the side of the point, as a list of numbers with its derivatives.
#pragma once

#include "host/expr/array_function.hpp"
#include "host/sampled/random_vectors.hpp"

namespace pirp::sampled {

/// A number, or a vector, among a map's results.
struct MapEntry {
  Expr element;
  Index rows = 0;
  Index first = 0;         ///< Its place in the list.
  bool is_summed = false;  ///< All of its rows add to that one place.
};

/// The inputs are the parameters, those of interest first, and then the results of the user's functions.
struct InputLayout {
  int dimension = 0;
  Index parameters = 0, results = 0;

  [[nodiscard]] Index size() const { return parameters + results; }
};

/// One thread may use it at a time.
class PointMap {
 public:
  /// The first `sloped` numbers of the list have derivatives.
  PointMap(std::vector<MapEntry> entries, Index sloped, const InputLayout& layout);

  [[nodiscard]] Index size() const { return size_; }

  void operator()(std::span<const double> inputs, std::span<double> values);
  /// `tangents` and `slopes` hold the gradient, in the parameters of interest, of each of the functions'
  /// results and of each sloped number. A derivative that is not finite becomes 0.
  void operator()(std::span<const double> inputs, std::span<const double> tangents, std::span<double> values,
                  std::span<double> slopes);

 private:
  /// A Slope of an entry. Its factor, and then its component or its `across`, are two of the arrays.
  struct SlopeTerm {
    std::size_t entry;
    Index offset, length;  ///< Of its source.
    bool has_component;
  };

  [[nodiscard]] std::vector<Array> value_arrays() const;
  void compile_slopes();
  void add_values(std::span<const ArrayView> views, std::span<double> values) const;

  std::vector<MapEntry> entries_;
  Index size_ = 0, sloped_;
  InputLayout layout_;
  std::optional<ArrayFunction> values_, values_and_slopes_;
  std::vector<SlopeTerm> terms_;
};

}  // namespace pirp::sampled
