#include "host/model/laws/derived_law.hpp"

#include <algorithm>
#include <map>

#include "common/invariant.hpp"
#include "host/model/laws/family.hpp"

namespace pirp::model {
namespace {

/// The arguments are two places, those of the origin, and the transitions.
class DerivedFamily final : public LawFamily {
 public:
  /// `shifted` is the family of the origin, if the law is only a shift of that.
  explicit DerivedFamily(const LawFamily* shifted = nullptr)
      : LawFamily(
            {.name = "a derived law", .limit = shifted != nullptr ? shifted->traits.limit : Limit::kUnknown}),
        shifted_(shifted) {}

  void define(Law&, const ArgumentChecks&) const override { invariant(false, "a derived law is never read"); }

  [[nodiscard]] std::optional<Expr> variance(Arguments arguments) const override {
    return shifted_ != nullptr ? shifted_->variance(arguments.subspan(2)) : std::nullopt;
  }

 private:
  const LawFamily* shifted_;
};

const LawFamily& derived_family(const LawFamily* shifted = nullptr) {
  static const auto kFamilies = [] {
    std::map<const LawFamily*, DerivedFamily> all;
    all.try_emplace(nullptr);
    for (const LawFamily* family : all_families()) all.try_emplace(family, family);
    return all;
  }();
  return kFamilies.at(kFamilies.contains(shifted) ? shifted : nullptr);
}

void add_arguments(const Law& law, std::vector<Expr>& into) {
  std::ranges::copy(law.arguments, std::back_inserter(into));
  for (const Law& part : law.components) add_arguments(part, into);
}

/// The size of a formula if nothing in it cancelled, to which its rounding is proportional.
Expr gross_size(const Expr& e) {
  if (e.is(Op::kAdd) || e.is(Op::kSubtract)) return gross_size(e[0]) + gross_size(e[1]);
  if (e.is(Op::kMultiply)) return gross_size(e[0]) * gross_size(e[1]);
  if (e.is(Op::kDivide)) return gross_size(e[0]) / abs(e[1]);
  return e.is(Op::kNegate) || e.is(Op::kAbs) ? gross_size(e[0]) : abs(e);
}

}  // namespace

void derive_from(Law& law, const Law& origin, const SymbolicInterval& places,
                 const std::vector<Expr>& transitions) {
  law.forget_family();
  if (origin.family == nullptr) return;
  law.family = &derived_family();
  law.origin = {origin};
  law.arguments = {places.low, places.high};
  add_arguments(origin, law.arguments);
  law.transitions = transitions;
  std::ranges::copy(transitions, std::back_inserter(law.arguments));
}

std::vector<Bump> original_bumps(const Law& law) {
  if (!law.origin.empty() && !law.coding) return original_bumps(law.origin[0]);
  if (!law.discrete || law.family == nullptr) return law.bumps;
  std::vector<Bump> bumps;
  for (const Law& part : law.components) std::ranges::copy(original_bumps(part), std::back_inserter(bumps));
  const SymbolicInterval bulk = law.with({{Expr::variable(kTail), 1}}).reach;
  if (bumps.empty()) bumps.push_back({(bulk.low + bulk.high) / 2, (bulk.high - bulk.low + 1) / 2});
  return bumps;
}

std::vector<Expr> transitions_at(std::span<const Expr> cuts, const Law& law) {
  std::vector<Expr> transitions;
  for (const Expr& cut : cuts) {
    if (std::isinf(cut.value())) continue;
    for (const Bump& bump : original_bumps(law))
      transitions.push_back(atan((cut - bump.centre) / bump.scale));
    // The peaks of the user's own density have no known width.
    for (const Expr& peak : law.bumps.empty() && law.family == nullptr
                                ? find_landmarks(law.log_density, law.variable)
                                : std::vector<Expr>())
      transitions.push_back(cut < peak);
  }
  return transitions;
}

Law shifted_count(const Law& count, const Expr& offset) {
  if (offset.is(0)) return count;
  Law law = count.shifted(offset);
  derive_from(law, count, {offset, 0});
  if (count.family != nullptr && count.family->variance(count.arguments))
    law.family = &derived_family(count.family);
  return law;
}

Law point_mass(const Expr& function, const Expr& possible, const Expr& variable) {
  // What is left of terms that cancel, as in 0.1 * 3 - 0.3, is a few roundings.
  constexpr double kCancelled = 16 * kEpsilon;
  const Expr is_finite = abs(function) < kInfinity;
  const Expr value = select(is_finite * (kCancelled * gross_size(function) < abs(function)), function, 0);
  const Expr slack = 2 * kSameValueOfFunction * abs(value);
  Law law{.family = &derived_family(), .arguments = {function}, .variable = variable, .discrete = true};
  law.support = law.reach = {value - slack, value + slack};
  law.log_density = select(law.support.contains(variable), 0, -kInfinity);
  law.determined = select(possible * is_finite, value, NAN);
  law.checks = {{select(possible, is_finite, 1), function, "a function of statistics must be finite"}};
  return law;
}

}  // namespace pirp::model
