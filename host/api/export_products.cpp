// The priors that are exported as products: any on open ranges, and joint ones.
#include <algorithm>

#include "host/api/export_priors.hpp"
#include "host/asymptotics/assumptions.hpp"
#include "host/evaluate/ordered_priors.hpp"
#include "host/io/write/settings.hpp"
#include "host/lowering/product_program.hpp"

namespace pirp {
namespace {

using Continuous = io::SamplerPriors::Continuous;

/// A lone normalised table can be drawn from, and a lone formula takes its parameters as one vector.
void unwrap_lone_factor(Continuous& prior) {
  auto& product = std::get<ProductPrior>(prior.density);
  if (product.factors.size() != 1 || product.factors[0].divides) return;
  ProductPrior::Factor& factor = product.factors[0];
  for (int place = 0; place < std::ssize(product.axes); ++place) {
    if (factor.arguments.size() != product.axes.size() || factor.arguments[place].place != place) return;
    for (const auto* ends : {&product.axes[place].lower, &product.axes[place].upper}) {
      if (std::ranges::any_of(*ends, [](const SplineTable::Line& line) { return line.size() > 1; })) return;
    }
  }
  if (auto* table = std::get_if<SplineTable>(&factor.density); table != nullptr && prior.is_normalized) {
    for (double& value : table->log_density) value += product.log_constant;
    prior.density = SplineTable(std::move(*table));
  } else if (auto* formula = std::get_if<FormulaProgram>(&factor.density);
             formula != nullptr && !prior.is_normalized) {
    prior.density = FormulaProgram(std::move(*formula));
  }
}

}  // namespace

bool ExportPriors::has_continuous_nuisances() {
  if (members().empty() || !evaluation::has_nuisances(*spec_)) return false;
  const asymptotics::OpenParameters parameters(*spec_, members_[0].setting);
  return !std::ranges::all_of(std::span(parameters.all()).subspan(parameters.dimension()),
                              &asymptotics::OpenParameter::is_listed);
}

bool ExportPriors::opens_ends(Member& member) {
  try {
    model::Instance checked = *member.instance;
    asymptotics::check_laws(checked);
    if (!member.analysis || !member.analysis->diverges) return false;
  } catch (const InputError&) {
    // It may be invalid only at an end.
  }
  member.ordered = evaluation::with_open_ends(*spec_, member.setting, command_.context());
  return member.is_open = member.ordered.has_value();
}

Continuous ExportPriors::open_density(Member& member, Exported prior,
                                      const std::optional<ContinuousPrior>& recorded) {
  const RunContext& context = command_.context();
  if (!member.ordered) member.ordered = asymptotics::analyze_ordered(*spec_, member.setting, context);
  asymptotics::OrderedAnalysis& analysis = *member.ordered;
  const bool of_jeffreys = prior == Exported::kJeffreys;
  if (of_jeffreys && !analysis.jeffreys) asymptotics::add_open_jeffreys(analysis, context);
  const asymptotics::OrderedPrior* chosen = (of_jeffreys ? analysis.jeffreys : analysis.joint).get();
  if (chosen == nullptr) throw InputError(of_jeffreys ? analysis.why_no_jeffreys : analysis.reason);

  const int end = prior == Exported::kJoint ? analysis.parameters->size() : analysis.parameters->dimension();
  // Looking for a divergence again would take most of the time. On closed ranges, the record may not have
  // looked.
  const bool has_looked = recorded && asymptotics::has_open_parameters(*spec_, member.setting);
  Continuous found{
      title_of(prior) + io::at_settings(member.given, of_jeffreys ? member.setting.n : std::nullopt),
      lowering::product_program(*chosen, end, context), chosen->is_normalized(end),
      has_looked ? recorded->proper : chosen->is_proper(end)};
  unwrap_lone_factor(found);
  return found;
}

Continuous ExportPriors::closed_joint(Member& member) {
  const RunContext& context = command_.context();
  Continuous limit = member.limit ? *member.limit : closed_density(member, Exported::kLimit);
  std::shared_ptr<const asymptotics::OrderedPrior> nuisances;
  try {
    nuisances = asymptotics::stated_nuisance_prior(*spec_, member.setting, context);
  } catch (const numerics::NotComputable& error) {
    throw InputError(error.what());
  }
  const int count = nuisances->parameters().size();
  ProductPrior product = lowering::product_program(*nuisances, count, context);

  ProductPrior::Factor& factor = product.factors.emplace_back();
  std::vector<SplineTable::Axis> bounds;
  if (auto* table = std::get_if<SplineTable>(&limit.density)) {
    bounds = table->axes;
    factor.density = std::move(*table);
  } else {
    bounds = std::get<FormulaProgram>(limit.density).nested_bounds;
    factor.density = std::get<FormulaProgram>(std::move(limit.density));
  }
  for (int k = 0; k < member.instance->dimension; ++k) {
    factor.arguments.push_back({k});
    if (!bounds.empty()) product.axes[k] = {bounds[k].name, bounds[k].lower, bounds[k].upper};
  }
  return {title_of(Exported::kJoint) + io::at_settings(member.given), std::move(product),
          limit.is_normalized && nuisances->is_normalized(count), limit.is_proper};
}

}  // namespace pirp
