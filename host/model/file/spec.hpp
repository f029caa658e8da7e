// A model file as it was written: checked for form and for names, with no value of n or a constant chosen.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "host/expr/formula.hpp"
#include "host/model/variables.hpp"
#include "pirp/data.hpp"
#include "pirp/function.hpp"
#include "pirp/report.hpp"

namespace pirp::model {

inline constexpr Index kMaxFileBytes = 1 << 20;
inline constexpr Index kMaxGridPoints = 100'000'000;
inline constexpr Index kMaxParameters = 5000;  ///< Counting each component of a vector.
inline constexpr Index kMaxBatch = 100'000;
inline constexpr Index kMaxSampleSize = 1'000'000'000;

/// What `maximize` does with a parameter or a statistic.
enum class Role {
  kTarget,    ///< Before the bar: a parameter of interest, or a part of T.
  kAveraged,  ///< `| s`
  kFixed,     ///< `| s = 3`
  kEach,      ///< `| s = *`
  kHidden,    ///< Not named, and so integrated out.
};

/// A call of a law, a function of the sample, or the user's own log density.
struct Definition {
  Formula formula;
  std::vector<Formula> support;           ///< The two ends, for the user's own density alone.
  bool discrete = false;                  ///< That density is on the whole numbers.
  std::vector<Formula> truncate, censor;  ///< The two ends, or none.

  [[nodiscard]] std::vector<const Formula*> formulas() const;
};

struct Quantity {
  std::string name, place;
  Role role = Role::kHidden;
  std::optional<Formula> fixed;  ///< For Role::kFixed.

  [[nodiscard]] bool is_after_bar() const { return role != Role::kTarget && role != Role::kHidden; }
};

/// Where a nuisance parameter's prior comes from.
enum class PriorRule {
  kStated,
  kReference,  ///< Berger and Bernardo's, given the parameters before it.
  kJeffreys,   ///< The same, in one last group with all others that have this rule.
};

struct Parameter : Quantity {
  std::vector<Formula> range;  ///< The two ends, or none where there are `values`.
  Index points = 0;            ///< 0: a continuum.
  std::vector<Formula> values;
  std::vector<double> weights;  ///< One per value, or none.
  std::optional<Definition> prior;
  std::optional<Formula> size;  ///< Of a vector.
  bool is_whole = false;        ///< It takes the whole numbers in its range.
  bool is_logarithmic = false;  ///< Its points are even in the logarithm.
  PriorRule rule = PriorRule::kStated;
  /// It is a nuisance parameter whose prior follows a rule, or whose range or prior uses other parameters.
  bool is_conditional = false;

  [[nodiscard]] bool is_listed() const { return !values.empty() || is_whole; }
};

struct Statistic : Quantity {
  Definition definition;
};

struct Constant {
  std::string name;
  std::vector<double> values;
  bool reported = false;  ///< It is a list, or was overridden, so results name its value.
};

/// An entry of [define].
struct NamedFormula {
  std::string name;
  Formula formula;
};

/// An entry of [define] that stands for the user's own code.
struct DeclaredFunction {
  std::string name, place;
  Index size = 0;  ///< Of its result.
  UserFunction code;
};

struct FittedPrior;
struct Setting;
/// By the name of the component.
using FittedPriors = std::map<std::string, FittedPrior>;

struct Spec {
  std::string file, text;
  std::string maximize_place;
  std::vector<Index> n;  ///< Empty where none is given.
  std::optional<double> tolerance;
  bool approximate = false;  ///< approximation = "normal"
  std::vector<Constant> constants;
  Data data;
  Data outside_data;                         ///< Those of `data` whose numbers `text` does not hold.
  std::map<std::string, Array> data_arrays;  ///< The same, as formulas see them.
  std::vector<NamedFormula> definitions;
  std::vector<DeclaredFunction> functions;
  std::vector<Parameter> parameters;  ///< In the file's order, as are the statistics.
  std::vector<Statistic> statistics;
  /// The laws of one draw. A role here is that of all n values, so kTarget where T is the whole sample.
  std::vector<Statistic> observations;
  std::vector<Formula> where, subject_to;

  /// Its ranges only stand in for wider ones, so what is prepared for it must hold outside them too.
  bool is_open = false;
  /// Gives an Instance the priors of the conditional parameters, which take more than a model to work out.
  std::function<std::shared_ptr<const FittedPriors>(const Setting&)> fit_priors;

  [[nodiscard]] bool has_conditional_parameters() const;

  /// Overrides `n` or a constant.
  void set(const std::string& name, const std::vector<double>& values);
  void define(const std::string& name, UserFunction code);

  /// Whether a formula uses a name, itself or through [define].
  [[nodiscard]] bool mentions(const Syntax& tree, const std::string& name) const;
  [[nodiscard]] bool mentions(const Definition& definition, const std::string& name) const;
  /// Whether a parameter's range or prior does.
  [[nodiscard]] bool mentions(const Parameter& parameter, const std::string& name) const;
  /// The parameters in the order of their priors: of interest, others as in the file, and Jeffreys' group.
  [[nodiscard]] std::vector<const Parameter*> in_order_of_priors() const;
  /// Those of these statistics or observations that `maximize` names, or that such a one depends on.
  [[nodiscard]] std::vector<const Statistic*> needed(const std::vector<Statistic>& among) const;
  /// Whether a statistic uses none of the others, and none of them uses it.
  [[nodiscard]] bool stands_alone(const Statistic& statistic,
                                  const std::vector<const Statistic*>& others) const;
};

struct DataSources;

/// Throws InputError.
Spec read_spec(const std::string& text, const std::string& file, const DataSources& sources);
/// The part of resolve() that finds the conditional parameters, and checks what they use.
void mark_conditional_parameters(Spec& spec);
/// Gives each quantity its role, and checks every name. read_spec() ends with it.
void resolve(Spec& spec, const std::string& maximize);

}  // namespace pirp::model
