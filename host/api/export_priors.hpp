// The continuous priors that an export needs, worked out anew from the model that a report records.
#pragma once

#include "host/api/command.hpp"
#include "host/asymptotics/ordered/ordered_analysis.hpp"
#include "host/io/write/sampler_priors.hpp"
#include "pirp/export.hpp"

namespace pirp {

class ExportPriors {
 public:
  /// Keeps a reference to the report. Nothing is computed until it is asked for, and nothing twice.
  /// The work throws Stopped at the options' time limit or interrupt.
  ExportPriors(const Report& report, Exported wanted, const Options& options);

  /// The report's own continuous priors, or else fresh ones. They have Jeffreys' only if it is wanted.
  std::vector<Limit> limits();
  /// One of a member's priors. Throws InputError if it is no table or formula, nor a product of those.
  io::SamplerPriors::Continuous density(const Limit& member, Exported prior);
  /// Whether a sampler would draw more parameters than those of interest.
  bool has_continuous_nuisances();

 private:
  struct Member {
    model::Setting setting;
    Named<double> given;
    std::optional<model::Instance>
        instance;          ///< Where the ranges are closed. A conditional prior makes it late.
    bool is_open = false;  ///< Its limit is the ordered one.
    std::optional<asymptotics::OrderedAnalysis> ordered;
    std::optional<io::SamplerPriors::Continuous> limit;  ///< Of closed ranges, once it has been asked for.
    std::optional<asymptotics::Analysis> analysis;
    bool has_stated_priors = false;
    std::optional<bool> has_formula_in_vectors;

    bool prefers_formula();
  };

  std::vector<Member>& members();
  io::SamplerPriors::Continuous closed_density(Member& member, Exported prior);
  io::SamplerPriors::Continuous closed_joint(Member& member);
  io::SamplerPriors::Continuous open_density(Member& member, Exported prior,
                                             const std::optional<ContinuousPrior>& recorded);
  /// Sets `ordered` if the closed ranges fail at their ends, and open ones do not.
  bool opens_ends(Member& member);
  const asymptotics::Analysis& analysis_of(Member& member, bool with_jeffreys = false);
  /// Nothing unless the prior is Jeffreys', and that has a formula.
  std::optional<FormulaProgram> formula(Member& member, Exported prior);
  SplineTable table(Member& member, Exported prior);

  const Report& report_;
  Exported wanted_;
  Command command_;
  std::optional<model::Spec> spec_;
  std::vector<Member> members_;
};

const std::optional<ContinuousPrior>& prior_in(const Limit& limit, Exported prior);

/// Such as "the PIRP".
std::string title_of(Exported prior);

}  // namespace pirp
