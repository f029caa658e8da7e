// The continuous priors of a model whose ranges are open, or whose nuisance parameters have conditional
// priors.
#pragma once

#include "host/asymptotics/analysis.hpp"
#include "host/asymptotics/ordered/ordered_prior.hpp"

namespace pirp::asymptotics {

struct OrderedAnalysis {
  std::shared_ptr<const OpenParameters> parameters;
  /// Of all parameters, so that its first part is the limit. Null if there is none.
  std::shared_ptr<const OrderedPrior> joint;
  bool is_pirp = false;  ///< The limit needs no mean, and so is the PIRP too.
  std::string reason;    ///< Sentences on why one of those is missing.
  std::string verdict;

  // These are left to add_open_jeffreys().
  std::shared_ptr<const OrderedPrior> jeffreys;
  std::string why_no_jeffreys;
};

/// A model outside the theory gives a reason, and no exception. Throws InputError if it is invalid. The
/// result refers to the context.
OrderedAnalysis analyze_ordered(const model::Spec& spec, const model::Setting& setting,
                                const RunContext& context);

/// Where no parameter is conditional.
void add_open_jeffreys(OrderedAnalysis& analysis, const RunContext& context);

/// The same limit as analyze() gives it, for comparing with finite-n priors. The model needs its fit_priors.
Analysis analyze_on_finite_ranges(const model::Spec& spec, const model::Setting& setting,
                                  const RunContext& context);

/// The stated priors of the nuisance parameters, given those of interest. Throws NotComputable.
std::shared_ptr<const OrderedPrior> stated_nuisance_prior(const model::Spec& spec,
                                                          const model::Setting& setting,
                                                          const RunContext& context);

/// The model with its fit_priors, which refers to the context.
model::Spec with_fitted_priors(const model::Spec& spec, const RunContext& context);

}  // namespace pirp::asymptotics
