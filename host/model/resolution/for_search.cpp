#include "host/model/resolution/for_search.hpp"

#include <algorithm>

#include "host/model/joint.hpp"
#include "host/model/resolution/resolver.hpp"

namespace pirp::model {
namespace {

constexpr Index kRowsOfVector = 4;

/// Of the laws of one number that use no other statistic.
std::vector<Law> some_rows(const Instance& instance) {
  const Spec& spec = instance.spec;
  const std::vector<const Statistic*> needed =
      spec.needed(spec.observations.empty() ? spec.statistics : spec.observations);
  std::vector<Law> laws;
  for (const Statistic* statistic : needed) {
    const auto is_parent = [&](const Statistic* other) {
      return other != statistic && spec.mentions(statistic->definition, other->name);
    };
    if (!states_law(statistic->definition) || std::ranges::any_of(needed, is_parent)) continue;
    const StatedLaw stated(statistic->definition, instance.scope, statistic->name);
    const Index count = stated.width() > 0 ? 0 : std::clamp<Index>(stated.rows(), 1, kRowsOfVector);
    for (Index k = 0; k < count && std::ssize(laws) < kMaxOutputs; ++k) {
      const Index row = count == 1 ? 0 : k * (stated.rows() - 1) / (count - 1);
      laws.push_back(stated.laws(static_cast<double>(row), kFirstOutput + static_cast<int>(laws.size()))[0]);
    }
  }
  return laws;
}

}  // namespace

void resolve_for_search(Instance& instance, const RunContext& context) {
  if (instance.is_wide() || !instance.spec.functions.empty()) return;
  std::vector<Law> rows;
  if (!can_write_out(instance) && (rows = some_rows(instance)).empty()) return;
  const std::vector<Edges> all = Resolver(instance, context, std::move(rows)).edges_of_interest();
  for (int k = 0; k < instance.dimension; ++k) instance.domain.axes[k].edges = all[k].fixed;
}

}  // namespace pirp::model
