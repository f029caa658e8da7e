// The Fisher information per observation in a model's statistics, as n grows.
#pragma once

#include <memory>

#include "host/model/instance.hpp"
#include "host/numerics/square_roots.hpp"

namespace pirp::limits {

/// At one value of every parameter. Each matrix is a root, with a vector for each parameter of interest.
/// What the parameters that are integrated out can explain has been taken away.
struct LocalInformation {
  /// One value of the statistics that do not settle as n grows, where the others depend on them.
  struct Case {
    double weight = 1;
    Table both, side;   ///< In (T, S), and in S.
    double excess = 0;  ///< By how much the posterior's entropy exceeds that of a normal law.
  };
  std::vector<Case> cases;
  Table paper;  ///< The matrix of Clarke and Yuan's (3.8b).
};

class Fisher {
 public:
  virtual ~Fisher() = default;

  [[nodiscard]] virtual LocalInformation at(model::Values values) const = 0;
  /// What S, or T and S, settle on. Two values of the parameters with the same centres cannot be told apart.
  [[nodiscard]] virtual std::vector<double> centres(model::Values values, bool side_only) const = 0;

  /// The parameters behind every statistic, behind the parts of S that settle, and behind its other parts.
  model::Mask used = 0, settled_side = 0, unsettled_side = 0;
};

/// The parameters of interest, and then those that are integrated out under a continuous prior.
std::vector<int> unknowns(const model::Instance& instance);

/// Throws NoAnswer if the law's support or one of its jumps moves with an unknown parameter.
void refuse_moving_support(const model::Law& law, const model::Instance& instance,
                           const model::Values& typical, const std::string& name);

/// Each level takes a larger n and finer quadrature, so two levels agree only where the limit exists.
/// `typical` holds some value of every parameter. Both throw NoAnswer.
std::unique_ptr<Fisher> fisher_of_laws(const model::Instance& instance, const model::Values& typical,
                                       int level);
std::unique_ptr<Fisher> fisher_of_sample(const model::Instance& instance, const model::Values& typical,
                                         int level);

}  // namespace pirp::limits
