// The information in independent statistics as a formula in the parameters and the data, such as X' W X. pirp
// runs it for `limit`, and prints it for a sampler.
#pragma once

#include "host/asymptotics/stated/information.hpp"
#include "host/expr/gradient.hpp"

namespace pirp::asymptotics {

/// Where a quadrature rule misses more of a row's mass than this, J is not given.
inline constexpr double kUsableMassError = 1e-7;

/// J = copies * (the sum over the blocks of B' B, plus the information in each multi_normal). Parameter i is
/// input i.
struct InformationFormula {
  /// Row i of B is weight(i) times the sum of the slopes. All are in row_index(), and a slope's `across` is
  /// in column_index() too.
  struct Block {
    Index rows;
    model::Expr weight;
    std::vector<model::Slope> slopes;
    const model::Formula* source;
  };
  struct Normal {
    model::MultiNormal law;
    const model::Formula* source;
  };

  std::vector<Block> blocks;
  std::vector<Normal> normals;
  double copies = 1;
  model::Mask mask = 0;  ///< The inputs that it is about.
  /// Arrays that the laws depend on the parameters through, each behind a monotone link at most.
  std::vector<model::Array> predictors;

  /// Where a block comes from a quadrature rule: by how much each row's nodes miss its mass.
  std::vector<model::Array> mass_errors;

  /// Whether the predictors are linear in the parameters. Then a J of full rank identifies them everywhere.
  [[nodiscard]] bool is_linear() const;
};

/// Nothing unless the laws that count have closed forms, or are vectors with a rule_formula(), and no
/// statistic is tied to them.
std::optional<InformationFormula> information_formula(const model::Instance& instance,
                                                      const InformationQuery& query);

/// Throws InputError if the predictors are linear in the parameters of interest, and some column of their
/// design is a combination of others.
void refuse_deficient_design(const InformationFormula& formula, const model::Instance& instance,
                             const RunContext& context);

/// It keeps a reference to the instance.
std::unique_ptr<StatedInformation> formula_information(InformationFormula formula,
                                                       const model::Instance& instance);

/// The derivative of a formula with respect to each input that it depends on, by the input's number.
std::map<Index, model::Expr> partial_derivatives(const model::Expr& formula, model::Mask mask);

}  // namespace pirp::asymptotics
