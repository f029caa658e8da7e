// The continuous priors that an export needs, worked out anew from the model that a report records.
#pragma once

#include "common/spline_table.hpp"
#include "host/api/command.hpp"
#include "host/asymptotics/analysis.hpp"
#include "pirp/export.hpp"

namespace pirp {

class ExportPriors {
 public:
  /// Keeps a reference to the report. Nothing is computed until it is asked for, and nothing twice.
  /// The work throws Stopped at the options' time limit or interrupt.
  ExportPriors(const Report& report, const Options& options);

  /// The report's own continuous priors, or else fresh ones.
  std::vector<Limit> limits();
  /// The density of one member's PIRP or limit. Throws InputError if it has no such table.
  SplineTable spline(const Limit& member, Exported prior);

 private:
  struct Member {
    model::Setting setting;
    model::Instance instance;
    std::optional<asymptotics::Analysis> analysis;
  };

  std::vector<Member>& members();
  const asymptotics::Analysis& analysis_of(Member& member);

  const Report& report_;
  Command command_;
  std::optional<Model> model_;
  std::vector<Member> members_;
};

}  // namespace pirp
