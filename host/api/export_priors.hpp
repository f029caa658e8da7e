// The continuous priors that an export needs, worked out anew from the model that a report records.
#pragma once

#include "host/api/command.hpp"
#include "host/asymptotics/analysis.hpp"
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
  /// One member's PIRP, limit or Jeffreys prior. Throws InputError if that is neither a table nor a formula.
  io::SamplerPriors::Continuous density(const Limit& member, Exported prior);

 private:
  struct Member {
    model::Setting setting;
    model::Instance instance;
    std::optional<asymptotics::Analysis> analysis;
    bool has_stated_priors = false;
    std::optional<bool> has_formula_in_vectors;

    bool prefers_formula();
  };

  std::vector<Member>& members();
  const asymptotics::Analysis& analysis_of(Member& member, bool with_jeffreys = false);
  /// Nothing unless the prior is Jeffreys', and that has a formula.
  std::optional<FormulaProgram> formula(Member& member, Exported prior);
  SplineTable table(Member& member, Exported prior);

  const Report& report_;
  Exported wanted_;
  Command command_;
  std::optional<Model> model_;
  std::vector<Member> members_;
};

/// Such as "the PIRP".
std::string title_of(Exported prior);

}  // namespace pirp
