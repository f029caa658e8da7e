// Runs an InformationFormula.
//
// For y ~ multi_normal(mu, Sigma), with Sigma = L L' (Mardia and Marshall, 1984),
//
//     J[j, k] = (L^-1 mu_j) . (L^-1 mu_k) + <L^-1 Sigma_j L^-T, L^-1 Sigma_k L^-T> / 2.
#include <numbers>

#include "host/asymptotics/stated/formula.hpp"
#include "host/numerics/matrices.hpp"
#include "host/numerics/vectors.hpp"

namespace pirp::asymptotics {
namespace {

using namespace model;

constexpr double kOne = 1;
constexpr ArrayView kOnes{&kOne};
/// In nanoseconds: of one operation of the bytecode, of one product in a tile, and of a call as such.
constexpr double kOperationWork = 0.5, kProductWork = 0.05, kCallWork = 2000;

/// Each column of the array is a row of the table.
Table columns_in(const ArrayView& view, Index rows, Index columns) {
  Table table = numerics::zeros(columns, rows);
  for (Index j = 0; j < columns; ++j) {
    for (Index i = 0; i < rows; ++i) table[j][i] = view(i, j);
  }
  return table;
}

ArrayView column_of(const ArrayView& matrix, Index column) {
  return {matrix.values + column * matrix.column_step, matrix.row_step};
}

class FormulaInformation final : public StatedInformation {
 public:
  FormulaInformation(InformationFormula formula, const Instance& instance)
      : formula_(std::move(formula)), instance_(instance), arrays_(list_arrays()) {}

  void add(std::span<const double> parameters, double weight, InformationSum& into) override {
    const ArrayView* next = arrays_(parameters).data();
    for (const Array& errors : formula_.mass_errors) refuse_inexact(*next++, errors.shape.rows, parameters);
    const double scale = std::sqrt(weight * formula_.copies);
    for (const InformationFormula::Block& block : formula_.blocks)
      into.add(terms_of(block, next), block.rows, scale);
    for (std::size_t k = 0; k < formula_.normals.size(); ++k) add_normal(k, next, parameters, scale, into);
  }

  std::vector<double> signature(std::span<const double> parameters, int count) override {
    if (!predictors_) predictors_.emplace(formula_.predictors);
    const ArrayView* view = (*predictors_)(parameters).data();
    std::vector<double> numbers;
    for (const Array& predictor : formula_.predictors) {
      const Table columns =
          columns_in(*view++, predictor.shape.rows, larger(predictor.shape.columns, Index{1}));
      std::ranges::copy(projections(columns.values, count), std::back_inserter(numbers));
    }
    return numbers;
  }

  [[nodiscard]] double work() const override {
    double products = 0;
    for (const InformationFormula::Block& block : formula_.blocks) {
      double width = 0;
      for (const Slope& slope : block.slopes)
        width += slope.component ? 1 : static_cast<double>(slope.source->rows);
      products += static_cast<double>(block.rows) * width * (width + 4);
    }
    for (std::size_t k = 0; k < formula_.normals.size(); ++k) {
      products += 4 * std::pow(formula_.normals[k].law.mean.shape.rows, 3) *
                  static_cast<double>(1 + covariance_columns_[k].size());
    }
    return kCallWork + kOperationWork * arrays_.work() +
           kProductWork * (products + std::pow(instance_.dimension, 3));
  }

  [[nodiscard]] bool is_exact() const override { return true; }

 private:
  /// In the order in which add() takes them.
  std::vector<Array> list_arrays() {
    std::vector<Array> arrays = formula_.mass_errors;
    for (const InformationFormula::Block& block : formula_.blocks) {
      for (const Slope& slope : block.slopes) {
        arrays.push_back({block.weight * slope.factor, {block.rows}});
        arrays.push_back(slope.component ? Array{*slope.component, {block.rows}}
                                         : Array{slope.across, {block.rows, slope.source->rows}});
      }
    }
    const auto add_slopes = [&](const Array& array, std::vector<Index>& columns) {
      for (const auto& [column, slope] : partial_derivatives(array.element, formula_.mask)) {
        columns.push_back(column);
        arrays.push_back({slope, array.shape});
      }
    };
    for (const InformationFormula::Normal& normal : formula_.normals) {
      arrays.push_back(normal.law.covariance);
      add_slopes(normal.law.mean, mean_columns_.emplace_back());
      add_slopes(normal.law.covariance, covariance_columns_.emplace_back());
    }
    return arrays;
  }

  void refuse_inexact(const ArrayView& errors, Index rows, std::span<const double> parameters) const {
    for (Index row = 0; row < rows; ++row) {
      if (errors(row) > kUsableMassError)
        throw numerics::NotComputable("its quadrature misses a part of the law at " +
                                      instance_.describe(parameters));
    }
  }

  static std::vector<ColumnTerm> terms_of(const InformationFormula::Block& block, const ArrayView*& next) {
    std::vector<ColumnTerm> terms;
    for (const Slope& slope : block.slopes) {
      const ArrayView &factor = *next++, &second = *next++;
      const Index first = slope.source->offset;
      if (!slope.component) {
        for (Index k = 0; k < slope.source->rows; ++k)
          terms.push_back({first + k, factor, column_of(second, k)});
      } else if (slope.component->is_constant()) {
        terms.push_back({first + static_cast<Index>(second(0)), factor, kOnes});
      } else {
        terms.push_back({first, factor, kOnes, second});
      }
    }
    return terms;
  }

  void add_normal(std::size_t number, const ArrayView*& next, std::span<const double> parameters,
                  double scale, InformationSum& into) const {
    const Index count = formula_.normals[number].law.mean.shape.rows;
    Table covariance = columns_in(*next++, count, count);
    const bool is_symmetric = numerics::is_symmetric(covariance, MultiNormal::kAsymmetry);
    const std::optional<Table> lower = numerics::cholesky(std::move(covariance));
    if (!lower || !is_symmetric) {
      formula_.normals[number].source->fail(std::string("the covariance of multi_normal must be ") +
                                            (is_symmetric ? "positive definite" : "symmetric") +
                                            ", but it is not so at " +
                                            instance_.describe(parameters, kAnyInput));
    }
    const auto add_whitened = [&](const std::vector<Index>& columns, bool is_matrix) {
      std::vector<Table> whitened(columns.size());
      std::vector<ColumnTerm> terms;
      for (std::size_t k = 0; k < columns.size(); ++k) {
        whitened[k] = columns_in(*next++, count, is_matrix ? count : 1);
        numerics::solve_lower(*lower, whitened[k].values);
        if (is_matrix) {
          whitened[k] = numerics::transposed(whitened[k]);
          numerics::solve_lower(*lower, whitened[k].values);
        }
        terms.push_back({columns[k], kOnes, {whitened[k].values.data(), 1}});
      }
      into.add(terms, is_matrix ? count * count : count, is_matrix ? scale / std::numbers::sqrt2 : scale);
    };
    add_whitened(mean_columns_[number], false);
    add_whitened(covariance_columns_[number], true);
  }

  InformationFormula formula_;
  const Instance& instance_;
  /// For each multi_normal, the parameters that move its mean, and those that move its covariance.
  std::vector<std::vector<Index>> mean_columns_, covariance_columns_;
  ArrayFunction arrays_;
  std::optional<ArrayFunction> predictors_;
};

}  // namespace

std::unique_ptr<StatedInformation> formula_information(InformationFormula formula, const Instance& instance) {
  return std::make_unique<FormulaInformation>(std::move(formula), instance);
}

}  // namespace pirp::asymptotics
