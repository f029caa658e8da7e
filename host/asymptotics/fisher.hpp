// The Fisher information per observation in a model's statistics, as n grows.
//
// J_TS and J_S are the limits of (Fisher information) / n in (T, S) and in S. A statistic "settles" if its
// law concentrates as n grows. Those that do not, such as a fixed number of first draws, stay random, and the
// matrices are given for each of their values.
#pragma once

#include <memory>

#include "common/run_context.hpp"
#include "host/asymptotics/stated/information.hpp"
#include "host/numerics/not_computable.hpp"
#include "host/numerics/square_roots.hpp"

namespace pirp::asymptotics {

using namespace numerics;

/// At one value of every parameter. Each matrix is a square root, with a vector for each parameter of
/// interest. What the parameters that are integrated out can explain has been taken away.
struct LocalInformation {
  /// One value of the statistics that do not settle, where the others depend on them.
  struct Case {
    double weight = 1;
    ScaledRoot both,
        side;  ///< J_TS and J_S. Their logarithms are averaged, so no value is too small to count.
    double excess_entropy = 0;  ///< By how much the posterior's entropy exceeds that of a normal law.
  };
  std::vector<Case> cases;
  Table pirp;  ///< D eta' V^-1 D eta, the matrix of equation (3.8b) in Clarke and Yuan (2004).
};

class Fisher {
 public:
  virtual ~Fisher() = default;

  [[nodiscard]] virtual LocalInformation at(model::Values values) const = 0;
  /// What S, or T and S, settle on. Two values of the parameters with the same centres cannot be told apart.
  [[nodiscard]] virtual std::vector<double> centres(model::Values values, bool side_only) const = 0;
  /// Of one call of at(), as in StatedInformation::work(). It is 0 where that is never too much to integrate.
  [[nodiscard]] virtual double work() const { return 0; }

  /// The parameters behind every statistic, behind the parts of S that settle, and behind its other parts.
  model::Mask used = 0, settled_side = 0, unsettled_side = 0;
};

/// Each level takes a larger n and finer quadrature, so two levels agree only where the limit exists.
/// `typical` holds some value of every parameter. Both throw NotComputable.
std::unique_ptr<Fisher> fisher_of_laws(const model::Instance& instance, const model::Values& typical,
                                       int level, const RunContext& context);
std::unique_ptr<Fisher> fisher_of_sample(const model::Instance& instance, const model::Values& typical,
                                         int level);

/// For draws of several numbers, and for vectors that are too long to write out.
std::unique_ptr<Fisher> fisher_of_vectors(const model::Instance& instance, const model::Setting& setting,
                                          const Discretizer& discretize, int level,
                                          const RunContext& context);

inline bool has_variable(model::Mask variables, Index variable) { return (variables >> variable & 1) != 0; }

}  // namespace pirp::asymptotics
