#include "host/model/laws/read_law.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/model/laws/restriction.hpp"

namespace pirp::model {
namespace {

/// Of a categorical law and its like, each of which is an argument of its own.
constexpr Index kMostCategories = 1000;
constexpr const char* kMixtureRule =
    "the laws of a mixture must be of one number each, and all discrete or all continuous";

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

/// Where the arguments p1, p2, ... start, for which one vector may stand. -1 if the family has none.
Index start_of_list(const LawFamily& family) {
  const std::string_view signature = family.traits.signature;
  if (!signature.ends_with("...") || takes_laws(family)) return -1;
  return std::ranges::count(signature.substr(0, signature.find('1')), ',');
}

void check_argument_count(const LawFamily& family, Index given, const Formula& source) {
  const std::string_view signature = family.traits.signature;
  const Index commas = std::ranges::count(signature, ',');
  const bool fits = signature.ends_with("...") ? given >= commas : given == commas + 1;
  if (!fits || (takes_laws(family) && given % 2 != 0)) {
    source.fail(fmt::format("the law is written {}({})", family.traits.name, signature));
  }
}

std::vector<Law> defined(Law law, const Formula& source) {
  for (Law& part : law.components) {
    part = defined(part, source)[0];
    if (part.discrete != law.components[0].discrete) source.fail(kMixtureRule);
  }
  const auto* family = law.family;
  return family->define_each(std::move(law));
}

SymbolicInterval in_row(const SymbolicInterval& ends, const Expr& row) {
  return {substitute(ends.low, {{row_index(), row}}), substitute(ends.high, {{row_index(), row}})};
}

}  // namespace

bool states_law(const Definition& definition) {
  const Syntax& tree = definition.formula.tree;
  return !definition.support.empty() || !definition.truncate.empty() || !definition.censor.empty() ||
         (tree.kind == Syntax::kCall && std::ranges::count(law_names(), tree.name) > 0);
}

std::vector<std::string> law_names() {
  std::vector<std::string> names = {MultiNormal::kName};
  for (const LawFamily* family : all_families()) names.emplace_back(family->traits.name);
  return names;
}

StatedLaw::StatedLaw(const Definition& definition, Scope scope, const std::string& name)
    : definition_(&definition) {
  const auto read = [&](const Formula& formula) {
    return scope.array(formula.tree, formula, &index_checks_);
  };
  if (!definition.support.empty()) {
    undefined_.support = {element_of(read(definition.support[0])), element_of(read(definition.support[1]))};
    undefined_.variable = scope.names[name] = Expr::variable(kDraw);
    undefined_.log_density = element_of(read(source()));
  } else if (source().tree.name == MultiNormal::kName) {
    width_ = multi_normal_.emplace(source(), scope, index_checks_).mean.shape.rows;
  } else {
    undefined_ = read_call(source().tree, scope);
  }
  const auto ends = [&](const std::vector<Formula>& given) -> std::optional<SymbolicInterval> {
    if (given.empty()) return {};
    if (width_ > 0) source().fail("only the law of one number can be truncated or censored");
    return SymbolicInterval{element_of(read(given[0])), element_of(read(given[1]))};
  };
  truncation_ = ends(definition.truncate);
  censoring_ = ends(definition.censor);
  rows_ = common_shape(vectors_, source()).shape.rows;
}

Expr StatedLaw::element_of(const Array& argument) {
  if (argument.shape.rank() == 2) {
    source().fail(
        fmt::format("a law takes numbers and vectors, but {} has {}", argument.name, argument.shape.text()));
  }
  vectors_.push_back(argument);
  return argument.element;
}

Law StatedLaw::read_call(const Syntax& call, const Scope& scope) {
  const LawFamily& family = family_called(call, source());
  Law law{.family = &family, .variable = Expr::variable(kDraw)};
  read_arguments(call, scope, law);
  check_argument_count(family, std::ssize(law.arguments) + std::ssize(law.components), source());
  if (family.traits.is_vector) width_ = std::ssize(law.arguments) - start_of_list(family);
  return law;
}

void StatedLaw::read_arguments(const Syntax& call, const Scope& scope, Law& into) {
  const Index count = std::ssize(call.arguments);
  for (Index i = 0; i < count; ++i) {
    if (takes_laws(*into.family) && i % 2 != 0) {
      const bool is_of_vector =
          call.arguments[i].name == MultiNormal::kName ||
          into.components.emplace_back(read_call(call.arguments[i], scope)).is_part_of_vector();
      if (is_of_vector) source().fail(kMixtureRule);
      continue;
    }
    const Array argument = scope.array(call.arguments[i], source(), &index_checks_);
    if (i != start_of_list(*into.family) || i + 1 < count || argument.shape.rank() == 0) {
      into.arguments.push_back(element_of(argument));
      continue;
    }
    // A matrix has such a list in each row.
    const bool by_rows = argument.shape.rank() == 2;
    const Index length = by_rows ? argument.shape.columns : argument.shape.rows;
    if (length > kMostCategories) source().fail(fmt::format("a law may have {} categories", kMostCategories));
    for (Index k = 0; k < length; ++k) {
      const auto place = static_cast<double>(k);
      into.arguments.push_back(by_rows ? argument.at(row_index(), place) : argument.at(place));
    }
    if (by_rows)
      vectors_.push_back({0, {argument.shape.rows}, fmt::format("each column of {}", argument.name)});
  }
}

Index StatedLaw::laws_per_row() const {
  // The last count of a multinomial follows from the others.
  return multi_normal_ ? width_ : larger(width_ - 1, Index{1});
}

std::vector<Law> StatedLaw::unrestricted(const Expr& row, int first_variable) const {
  const Expr variable = Expr::variable(first_variable);
  const Law law = undefined_.with({{row_index(), row}, {Expr::variable(kDraw), variable}});
  std::vector<Law> all =
      multi_normal_ ? multi_normal_->chain(first_variable)
      : law.family != nullptr
          ? defined(law, source())
          : std::vector{make_density(law.log_density, law.support, definition_->discrete, variable)};
  all[0].checks.insert(all[0].checks.begin(), index_checks_.begin(), index_checks_.end());
  return all;
}

Law StatedLaw::uncensored(const Expr& row, int variable) const {
  const Law whole = unrestricted(row, variable)[0];
  return truncation_ ? truncated(whole, in_row(*truncation_, row)) : whole;
}

std::vector<Law> StatedLaw::laws(const Expr& row, int first_variable) const {
  if (width_ > 0) return unrestricted(row, first_variable);
  const Law law = uncensored(row, first_variable);
  const std::optional<Law> seen = censoring_ ? censored(law, in_row(*censoring_, row)) : law;
  if (!seen) {
    source().fail(
        "this law has no formula for its tails at these arguments, so it cannot be censored; clamp it in a "
        "statistic of its own, with min and max");
  }
  return {*seen};
}

Law StatedLaw::outline() const {
  if (width_ == 0) return laws(row_index(), kDraw)[0];
  Law law = undefined_;
  law.checks = index_checks_;
  if (multi_normal_) return law;
  const ArgumentChecks need(law);
  std::ignore = need.trials(0);
  std::ignore = need.simplex(1);
  return law;
}

std::vector<Expr> StatedLaw::numbers(const Expr& row, std::vector<Expr> values) const {
  if (std::ssize(values) < width_)
    values.push_back(substitute(undefined_.arguments[0], {{row_index(), row}}) - reduce(Op::kAdd, values));
  return values;
}

}  // namespace pirp::model
