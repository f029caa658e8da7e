// A model file as it was written: checked for form and for names, with no value of n or a constant chosen.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "host/expr/formula.hpp"
#include "host/model/variables.hpp"
#include "pirp/report.hpp"

namespace pirp::model {

inline constexpr Index kMaxFileBytes = 1 << 20;
inline constexpr Index kMaxGridPoints = 100'000'000;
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
};

struct Quantity {
  std::string name, place;
  Role role = Role::kHidden;
  std::optional<Formula> fixed;  ///< For Role::kFixed.
};

struct Parameter : Quantity {
  std::vector<Formula> range;  ///< The two ends, or none where there are `values`.
  Index points = 0;            ///< 0: a continuum.
  std::vector<Formula> values;
  std::vector<double> weights;  ///< One per value, or none.
  std::optional<Definition> prior;
};

struct Statistic : Quantity {
  Definition definition;
};

struct Constant {
  std::string name;
  std::vector<double> values;
  bool reported = false;  ///< It is a list, or was overridden, so results name its value.
};

struct Spec {
  std::string file, text;
  std::string maximize_place;
  std::vector<Index> n;  ///< Empty where none is given.
  std::optional<double> tolerance;
  bool approximate = false;  ///< approximation = "normal"
  std::vector<Constant> constants;
  std::vector<Parameter> parameters;  ///< In the file's order, as are the statistics.
  std::vector<Statistic> statistics;
  /// The law of one draw. Its role is kTarget where T is the whole sample.
  std::optional<Statistic> observation;
  std::vector<Formula> where, subject_to;

  /// Overrides `n` or a constant.
  void set(const std::string& name, const std::vector<double>& values);
};

/// Throws InputError.
Spec read_spec(const std::string& text, const std::string& file);
/// Gives each quantity its role, and checks every name. read_spec() ends with it.
void resolve(Spec& spec, const std::string& maximize);

}  // namespace pirp::model
