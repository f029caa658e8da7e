// The two continuous priors of a model: the PIRP of Clarke and Yuan (2004), and the true limit of the
// finite-n priors. docs/limits.md states both, and the regimes.
#pragma once

#include "common/backend.hpp"
#include "host/asymptotics/asymptotic_model.hpp"
#include "host/asymptotics/asymptotic_prior.hpp"
#include "pirp/report.hpp"

namespace pirp::asymptotics {

class Jeffreys;

struct Analysis {
  std::shared_ptr<const AsymptoticModel> model;  ///< The priors refer to it.
  Regime regime = Regime::kNone;
  std::optional<AsymptoticPrior> pirp, limit;
  bool agree = false;             ///< The two are the same.
  std::string tendency;           ///< A clause on what the finite-n priors tend to.
  std::string reason;             ///< Sentences on why a prior is missing.
  bool cannot_integrate = false;  ///< That is why both are.

  // These are left to add_stated_priors().
  std::optional<AsymptoticPrior> jeffreys;
  std::shared_ptr<Jeffreys> jeffreys_source;  ///< What that prior is computed from.
  std::string why_no_jeffreys;
};

/// A model outside the theory gives a reason, and no exception. Throws InputError if it is invalid. The
/// result refers to the context.
Analysis analyze(const model::Spec& spec, const model::Setting& setting, const Discretizer& discretize,
                 const RunContext& context);

/// Adds what `limit` reports beyond that: Jeffreys' prior, and where nothing could be integrated, the other
/// two up to a constant. Their densities will be wanted at so many points, which the user may have named.
void add_stated_priors(const model::Spec& spec, const model::Setting& setting, const Discretizer& discretize,
                       Index points, bool are_named, const RunContext& context, Analysis& analysis);

/// The limit of a model with too many parameters to integrate over. Throws NotComputable.
void find_limit_up_to_constant(const model::Spec& spec, const model::Setting& setting,
                               const RunContext& context, Analysis& analysis);

// The parts of analyze(), which set the regime, the limit and the tendency. They throw NotComputable, and
// leave what they had found by then.

/// For a model where S has no information of order n.
void find_smooth_limit(const model::Setting& setting, const Discretizer& discretize, Analysis& analysis);
/// For one where it has some.
void find_collapsed_limit(Analysis& analysis);

}  // namespace pirp::asymptotics
