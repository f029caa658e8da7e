#include "host/model/laws/read_law.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/model/laws/restriction.hpp"

namespace pirp::model {
namespace {

const LawFamily& family_called(const Syntax& call, const Formula& source) {
  for (const LawFamily* family : all_families()) {
    if (call.kind == Syntax::kCall && call.name == family->traits.name) return *family;
  }
  source.fail("expected a law, such as binomial(n, p)");
}

/// Whether its arguments are pairs of a number and a law.
bool takes_laws(const LawFamily& family) {
  return family.traits.signature.find("law1") != std::string_view::npos;
}

void check_argument_count(const LawFamily& family, Index given, const Formula& source) {
  const std::string_view signature = family.traits.signature;
  const Index commas = std::ranges::count(signature, ',');
  const bool fits = signature.ends_with("...") ? given >= commas : given == commas + 1;
  if (!fits || (takes_laws(family) && given % 2 != 0)) {
    source.fail(fmt::format("the law is written {}({})", family.traits.name, signature));
  }
}

/// A vector of k + 1 counts takes k variables, since their total is known.
void check_room_for_vector(const Law& law, const Formula& source) {
  const int first = index_of(law.variable), counts = static_cast<int>(law.arguments.size()) - 1;
  if (first >= kFirstScratch) {
    source.fail(
        fmt::format("a {} can only be a statistic; one draw of it is categorical", law.family->traits.name));
  }
  if (first + counts - 1 > kFirstScratch) {
    source.fail(fmt::format("the statistics have over {} components", kMaxOutputs));
  }
}

std::vector<Law> read_call(const Syntax& call, const Formula& source, const Scope& scope, int variable) {
  const LawFamily& family = family_called(call, source);
  check_argument_count(family, std::ssize(call.arguments), source);
  Law law{.family = &family, .variable = Expr::variable(variable)};
  for (std::size_t i = 0; i < call.arguments.size(); ++i) {
    if (!takes_laws(family) || i % 2 == 0) {
      law.arguments.push_back(scope.expression(call.arguments[i], source));
      continue;
    }
    const Law& part = law.components.emplace_back(read_call(call.arguments[i], source, scope, variable)[0]);
    if (part.is_part_of_vector() || part.discrete != law.components[0].discrete) {
      source.fail("the laws of a mixture must be of one number each, and all discrete or all continuous");
    }
  }
  if (family.traits.is_vector) check_room_for_vector(law, source);
  return family.define_each(std::move(law));
}

/// Truncates, and then censors.
std::vector<Law> restricted(std::vector<Law> laws, const Definition& definition, const Scope& scope) {
  if (definition.truncate.empty() && definition.censor.empty()) return laws;
  const Formula& source = definition.formula;
  const auto ends = [&](const std::vector<Formula>& given) {
    return SymbolicInterval{scope.expression(given[0]), scope.expression(given[1])};
  };
  if (laws[0].is_part_of_vector()) source.fail("only the law of one number can be truncated or censored");
  const Law law = definition.truncate.empty() ? laws[0] : truncated(laws[0], ends(definition.truncate));
  const std::optional<Law> seen = definition.censor.empty() ? law : censored(law, ends(definition.censor));
  if (!seen)
    source.fail(
        "this law has no formula for its tails at these arguments, so it cannot be censored; clamp it in a "
        "statistic of its own, with min and max");
  return {*seen};
}

}  // namespace

bool states_law(const Definition& definition) {
  const Syntax& tree = definition.formula.tree;
  return !definition.support.empty() || !definition.truncate.empty() || !definition.censor.empty() ||
         (tree.kind == Syntax::kCall && std::ranges::count(law_names(), tree.name) > 0);
}

std::vector<std::string> law_names() {
  std::vector<std::string> names;
  for (const LawFamily* family : all_families()) names.emplace_back(family->traits.name);
  return names;
}

std::vector<Law> read_laws(const Definition& definition, Scope scope, const std::string& name,
                           int first_variable) {
  const Formula& source = definition.formula;
  if (definition.support.empty())
    return restricted(read_call(source.tree, source, scope, first_variable), definition, scope);
  const SymbolicInterval support{scope.expression(definition.support[0]),
                                 scope.expression(definition.support[1])};
  const Expr variable = scope.names[name] = Expr::variable(first_variable);
  return {make_density(scope.expression(source), support, definition.discrete, variable)};
}

}  // namespace pirp::model
