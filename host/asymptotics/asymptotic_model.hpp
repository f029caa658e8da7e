// A model's Fisher information for large n, averaged over its nuisance parameters.
#pragma once

#include "host/asymptotics/ranks.hpp"
#include "host/numerics/affordable_density.hpp"
#include "host/numerics/discrete_measure.hpp"
#include "host/numerics/preimages.hpp"

namespace pirp::asymptotics {

/// Which statistics are asked about.
enum class Seen { kSideOnly, kBoth };

/// No integral over the domain is within reach, though the information at a point may be.
class CannotIntegrate : public NotComputable {
 public:
  using NotComputable::NotComputable;
};

class AsymptoticModel {
 public:
  /// A grid counts as its whole range. Throws NotComputable, or InputError where a law is invalid.
  AsymptoticModel(const model::Spec& spec, const model::Setting& setting, const Discretizer& discretize,
                  const RunContext& context);
  AsymptoticModel(const AsymptoticModel&) = delete;
  AsymptoticModel& operator=(const AsymptoticModel&) = delete;
  ~AsymptoticModel() = default;

  [[nodiscard]] const model::Instance& instance() const { return instance_; }
  [[nodiscard]] const RunContext& context() const { return context_; }
  [[nodiscard]] const Domain& domain() const { return instance_.domain; }
  [[nodiscard]] int dimension() const { return instance_.dimension; }
  [[nodiscard]] const Fisher& fisher() const { return *fisher_; }
  [[nodiscard]] const Ranks& ranks() const { return ranks_; }
  /// A few generic points, at which the ranks and the errors were measured.
  [[nodiscard]] const std::vector<Point>& probes() const { return probes_; }
  [[nodiscard]] std::string describe(const Point& point) const;

  /// log E pdet(D eta' V^-1 D eta)^(1/2): the logarithm of the unnormalised PIRP.
  [[nodiscard]] double log_pirp(const Point& point) const;
  /// E log(|J_TS| / |J_S|)^(1/2), less any excess entropy, where J_S is cut down to `side_axes`.
  [[nodiscard]] double log_ratio(const Point& point, model::Mask side_axes = 0) const;
  /// From either of those. In three or more dimensions it is null if that takes over `most_work`, as in
  /// StatedInformation::work(). Throws NotComputable.
  [[nodiscard]] std::shared_ptr<const Density> density(const ScalarField& log_density,
                                                       double most_work) const;
  /// These throw NotComputable if log_pirp() or log_ratio() is of no use.
  void require_pirp() const;
  void require_ratio() const;

  /// A part of S that settles depends on a parameter that is integrated out.
  [[nodiscard]] bool side_measures_hidden() const { return (fisher_->settled_side & hidden_) != 0; }

  enum class Nuisance { kLowest, kHighest };
  /// What the statistics settle on, at one end of the likely values of the nuisance parameters.
  [[nodiscard]] VectorField centres(Seen seen, Nuisance nuisance = Nuisance::kLowest) const;
  /// Two points that the statistics cannot tell apart, if a search finds any.
  [[nodiscard]] std::optional<std::pair<Point, Point>> indistinguishable_points(Seen seen) const;

 private:
  /// Gauss's nodes converge fastest, but only a grid's follow a pole. Plain ones follow no feature.
  enum class NodeKind { kPlain, kGauss, kGrid };

  [[nodiscard]] DiscreteMeasure nuisance_rule(NodeKind kind, int level) const;
  [[nodiscard]] LocalInformation information_at(const Point& point, Index node) const;
  /// Sets the ranks, and returns logarithms that stand for the information at the probes.
  std::vector<double> measure_ranks();
  /// log_pirp() at each probe, and then log_ratio() at each.
  [[nodiscard]] std::vector<double> averages_at_probes() const;
  void take_limit_in_n(const std::function<std::unique_ptr<Fisher>(int level)>& fisher_at);
  void choose_nuisance_rule();

  model::Spec spec_;
  model::Instance instance_;
  const RunContext& context_;
  model::Mask hidden_ = 0;  ///< The parameters that are integrated out.
  std::vector<Point> probes_;
  std::unique_ptr<Fisher> fisher_;
  Ranks ranks_;
  DiscreteMeasure nuisance_, likely_;        ///< The rule for the nuisance parameters, and the coarsest one.
  double pirp_error_ = 0, ratio_error_ = 0;  ///< Of that rule.
};

}  // namespace pirp::asymptotics
