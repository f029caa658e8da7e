// The Fisher information that each group of parameters has, once the later groups have explained what they
// can.
//
// With the groups in reverse order, J = R' R for an upper triangular R, and
//
//     h_j = |J over groups j ... m| / |J over groups j + 1 ... m|
//
// is the square of the product of R's diagonal over group j.
#pragma once

#include "host/asymptotics/fisher.hpp"
#include "host/asymptotics/growing_information.hpp"
#include "host/asymptotics/jeffreys.hpp"
#include "host/asymptotics/ordered/probes.hpp"

namespace pirp::asymptotics {

/// The information as a formula that a sampler can run.
struct PrintableInformation {
  InformationFormula formula;
  const model::Instance* instance;
  DiscreteMeasure nuisances;  ///< It is averaged over these values of the instance's other parameters.
  std::vector<int> order;     ///< Which of the open parameters each of the instance's is.
  double log_scale = 0;       ///< The formula is to be multiplied by its exponential.
};

class GroupInformation {
 public:
  /// A pivot's error may be the rounding over the square of its share of its column. Below this share it is
  /// too large for a strict test.
  static constexpr double kStrictShare = 1e-4;
  /// In nanoseconds: of placing a law's nodes for one point alone, and the most that one value may take.
  static constexpr double kOwnNodesWork = 3e5, kMostValueWork = 6e10;

  virtual ~GroupInformation() = default;

  /// Half of log h for each group, and NaN where it cannot be had. If it `is_strict`, that is also where the
  /// later parameters explain so much of one that the rest may be rounding.
  [[nodiscard]] virtual std::vector<double> at(std::span<const double> values, bool is_strict) const = 0;
  /// Of one call, as in StatedInformation::work().
  [[nodiscard]] virtual double work() const = 0;
  /// It takes no quadrature.
  [[nodiscard]] virtual bool is_exact() const = 0;
  /// At these values of whatever is known.
  [[nodiscard]] virtual std::optional<PrintableInformation> printable(
      std::span<const double> values) const = 0;

  /// Positions at which it is finite, and as well conditioned as was found.
  Point anchor;
  /// For each parameter, as from feature_edges().
  std::vector<std::vector<double>> edges;
};

// These refer to the parameters and the context. They throw NotComputable, or InputError.

/// That in T over n, as n grows, or in one repetition of an experiment that has no n. With `checks_interest`,
/// the parameters of interest must be identified too.
std::unique_ptr<GroupInformation> limiting_information(const OpenParameters& parameters, bool checks_interest,
                                                       const RunContext& context);

/// That behind Jeffreys' prior, which has one group. No parameter may be conditional.
std::unique_ptr<GroupInformation> stated_group_information(const OpenParameters& parameters,
                                                           const RunContext& context);

/// Whether some statistic that is seen changes with n.
bool grows_with_n(const model::Spec& spec);

}  // namespace pirp::asymptotics
