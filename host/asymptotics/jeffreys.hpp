// Jeffreys' prior for an experiment as it is stated: the root determinant of the Fisher information in all
// that is seen, T and S, given what is fixed, and after integrating out what is integrated out.
#pragma once

#include "host/asymptotics/asymptotic_prior.hpp"
#include "host/asymptotics/stated/formula.hpp"

namespace pirp::asymptotics {

class Jeffreys {
 public:
  /// Throws NotComputable, also where one value would take more than `most_work`, as in
  /// StatedInformation::work(). Throws InputError where the model is at fault. It refers to the context.
  Jeffreys(const model::Spec& spec, const model::Setting& setting, const Discretizer& discretize,
           double most_work, const RunContext& context);
  Jeffreys(const Jeffreys&) = delete;
  Jeffreys& operator=(const Jeffreys&) = delete;
  ~Jeffreys() = default;

  [[nodiscard]] const model::Instance& instance() const { return instance_; }
  /// Up to a constant.
  [[nodiscard]] double log_density(const Point& point) const;
  /// Whether J is the mean of information_formula(instance(), {}) over nuisances().
  [[nodiscard]] bool has_formula() const { return information_->is_exact(); }
  [[nodiscard]] const DiscreteMeasure& nuisances() const { return nuisances_; }
  /// The domain with the edges that an integral needs. Nothing if they are too many.
  [[nodiscard]] std::optional<Domain> resolved_domain();
  /// Nothing if the integral is infinite, or out of reach.
  [[nodiscard]] std::shared_ptr<const Density> normalized(std::shared_ptr<const Jeffreys> self,
                                                          Domain domain) const;

 private:
  /// Sets the information and the rule for the nuisance parameters.
  void prepare(int level);
  [[nodiscard]] bool hides_only_common_scale() const;
  [[nodiscard]] DiscreteMeasure nuisance_rule(int level);
  [[nodiscard]] Table root(const Point& point) const;
  [[nodiscard]] double work() const { return information_->work() * static_cast<double>(nuisances_.size()); }
  void refine();
  /// One that adds nothing to those before it, unless the information has full rank at some probe.
  [[nodiscard]] std::optional<Index> parameter_without_effect() const;

  model::Spec spec_;
  model::Setting setting_;
  model::Instance instance_;
  Discretizer discretize_;
  double most_work_;
  const RunContext& context_;
  std::vector<bool> is_used_;  ///< Of each parameter.
  std::optional<bool> is_resolved_;
  std::unique_ptr<StatedInformation> information_;
  DiscreteMeasure nuisances_;  ///< J is averaged over these values of them all.
};

/// Normalised where that is within reach. If it is one of the other two priors, it shares that one's
/// integral.
AsymptoticPrior jeffreys_prior(const std::shared_ptr<Jeffreys>& jeffreys,
                               const std::optional<AsymptoticPrior>& pirp,
                               const std::optional<AsymptoticPrior>& limit);

}  // namespace pirp::asymptotics
